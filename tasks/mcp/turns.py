"""What is new in a turn. A caller's model still has the earlier ones in its conversation."""

from collections import Counter
from collections.abc import Iterator

_SECTION = "\n\n# "
_SCREEN = f"{_SECTION}Screen"


def news(briefing: str, answered: str) -> str:
    """The briefing without the lines that the `answered` one had. The screen and what follows it stay whole."""
    memory, heading, screen = briefing.rpartition(_SCREEN)
    if not heading:
        return briefing
    known = Counter((title, line) for title, lines in _sections(answered.rpartition(_SCREEN)[0]) for line in lines)
    written = ""
    for title, lines in _sections(memory):
        new = []
        for line in lines:
            known[title, line] -= 1
            if known[title, line] < 0:
                new.append(line)
        if new:
            written += "\n".join([_SECTION + title, *new])
    return (written + heading + screen).lstrip("\n")


def _sections(text: str) -> Iterator[tuple[str, list[str]]]:
    for section in f"\n\n{text}".split(_SECTION)[1:]:
        title, *lines = section.split("\n")
        yield title, lines
