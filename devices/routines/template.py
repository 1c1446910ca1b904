"""Text with {names}. It only substitutes: whatever stands between the braces is a name."""

import re
from collections.abc import Mapping

from devices.routines.errors import RoutineError
from devices.routines.texts import folded

_TOKEN = re.compile(r"\{\{|\}\}|\{(?P<name>[^{}]*)\}|[{}]")
_NEEDS_ESCAPING = re.compile(r"[\\\x00-\x1f\x7f-\x9f\u2028\u2029]")


class StrayBrace(RoutineError):
    def __init__(self, rest: str) -> None:
        super().__init__(
            f"The brace at “{rest[:40]}” names no input. Write {{input}}, or double the brace to keep it as text."
        )
        self.rest = rest


def column_key(name: str) -> str:
    """Equal for names that differ only in case or spacing."""
    return folded(name).casefold()


def literal(text: str) -> str:
    """A template that stands for just this text."""
    return text.replace("{", "{{").replace("}", "}}")


def in_python(text: str) -> str:
    """A Python literal for any text, on one line."""
    escaped = _NEEDS_ESCAPING.sub(lambda found: found[0].encode("unicode_escape").decode(), text)
    return '"' + escaped.replace('"', r"\"") + '"'


class Template:
    def __init__(self, text: str) -> None:
        self.pieces = [""]  # plain text, and a name at each odd place
        end = 0
        for token in _TOKEN.finditer(text):
            self.pieces[-1] += text[end : token.start()]
            end = token.end()
            if token[0] in ("{{", "}}"):
                self.pieces[-1] += token[0][0]
            elif key := column_key(token["name"] or ""):
                self.pieces += [key, ""]
            else:
                raise StrayBrace(text[token.start() :])
        self.pieces[-1] += text[end:]

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(self.pieces[1::2]))

    @property
    def plain(self) -> list[str]:
        return self.pieces[::2]

    def fill(self, values: Mapping[str, str]) -> str:
        return "".join(values[piece] if place % 2 else piece for place, piece in enumerate(self.pieces))
