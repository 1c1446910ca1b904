"""Why a routine is refused, or stops."""


class RoutineError(ValueError):
    """A routine, or what it was given, is not valid. The message is for a person."""


class ProgramError(RoutineError):
    """A mistake at one line of a program."""

    def __init__(self, line: int, cause: str) -> None:
        super().__init__(f"Line {line}: {cause}")
        self.line, self.cause = line, cause


class Unsure(Exception):
    """The screen does not settle something, so a run must stop. The message says why, in plain words."""
