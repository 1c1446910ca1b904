"""Why a change was not made, in the codes and words that callers get."""

from enum import StrEnum


class Code(StrEnum):
    INVALID_ARGUMENT = "invalid_argument"
    DEVICE_NOT_FOUND = "device_not_found"
    SESSION_NOT_FOUND = "session_not_found_or_inactive"
    TASK_NOT_FOUND = "task_not_found"
    ROUTINE_NOT_FOUND = "routine_not_found"
    BATCH_NOT_FOUND = "batch_not_found"
    TASK_COMPLETED = "task_completed"
    ALREADY_ANSWERED = "handoff_already_answered"
    HANDOFF_CLOSED = "handoff_closed"
    REVIEWER_REQUIRED = "reviewer_required"
    OPERATOR_REQUIRED = "operator_required"
    QUESTION_NOT_SEEN = "question_not_seen"
    TURN_OVER = "turn_over"
    NOT_THE_DRIVER = "not_the_driver"
    DEVICE_BUSY = "device_busy"
    DEVICE_OFFLINE = "device_offline"
    DEVICE_TIMEOUT = "device_timeout"
    DEVICE_ERROR = "device_error"


class Refusal(Exception):
    """Nothing was changed. The message names the cause and the way out."""

    def __init__(self, code: Code, message: str, **extra: object) -> None:
        super().__init__(message)
        self.code, self.message, self.extra = code, message, extra


class BadInput(Refusal):
    def __init__(self, message: str) -> None:
        super().__init__(Code.INVALID_ARGUMENT, message)


def quoted(text: str) -> str:
    """Quote a user's text for a refusal: short, and without control characters."""
    return repr(text if len(text) <= 60 else f"{text[:59]}…")


# Whatever is out of reach gets the same words as what does not exist.


def no_such_device() -> Refusal:
    return Refusal(Code.DEVICE_NOT_FOUND, "There is no such device in your pools. List your devices for its id.")


def no_such_session() -> Refusal:
    return Refusal(
        Code.SESSION_NOT_FOUND, "That session does not exist, has ended or has expired. Start a new session."
    )


def no_such_task() -> Refusal:
    return Refusal(
        Code.TASK_NOT_FOUND,
        "There is no such task in your pools, or in that session if you named one. List your tasks for its id.",
    )


def routine_is_retired(name: str) -> Refusal:
    return BadInput(f"The routine {name!r} is retired. An operator can restore it on its page.")


def routine_is_elsewhere(name: str, pool: str) -> Refusal:
    return BadInput(
        f"The routine {name!r} belongs to the pool {pool!r}. Run it there, or export it and import it into this pool."
    )
