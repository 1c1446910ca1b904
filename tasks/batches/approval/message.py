"""Which part of a prompt is the message to send."""

import re

_COLUMN = r"\{\{|\}\}|\{[^{}]*\}"  # is taken whole: a quote within a column's name opens and closes nothing
_QUOTED = re.compile(
    "|".join(
        [
            _COLUMN,
            *(rf"{left}((?:{_COLUMN}|[^{{}}{right}])++){right}" for left, right in ('""', "„“", "“”", "«»", "「」")),
            rf"(?<!\w)['‘]((?:{_COLUMN}|[^{{}}'‘’]|(?<=\w)['’](?=\w))++)['’](?!\w)",  # not at an apostrophe
        ]
    )
)
_BARE_COLUMN = re.compile(r"\b(?:send|post)\s+(\{[^{}]+\})\s+(?:to|on|in)\s", re.IGNORECASE)


def message_in(prompt: str, recipient: str) -> str:
    """The one passage in quotes that is not the recipient, or the column in `Send {text} to`. Else it is empty."""
    passages = {"".join(groups) for groups in _QUOTED.findall(prompt)} - {recipient, ""}
    found = passages or set(_BARE_COLUMN.findall(prompt))
    return found.pop() if len(found) == 1 else ""
