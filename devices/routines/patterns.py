"""A screen's text with what varies left open.

That is {an input}, {#} for any figure or date, {*} for any text or none, and {?} for the value to read.
"""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache

from devices.routines.template import Template, literal, tidy

FIGURE, ANYTHING, VALUE = "#", "*", "?"
WILDCARDS = {FIGURE, ANYTHING, VALUE}
FIGURE_CHARS = 100

# A letter or digit of a script that puts spaces between its words.
LETTER = r"[^\W\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]"
_CALENDAR = (
    "(?:Jan|Febr?)(?:uary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?|Oct(?:ober)?|(?:Sept?|Nov|Dec)(?:ember)?"
    "|(?:Mon|Tues?|Wed(?:nes)?|Thu(?:rs)?|Fri|Sat(?:ur)?|Sun)(?:day)?|[AaPp]\\.?[Mm]"
)
_WORD = re.compile(rf"(?<!{LETTER})(?:{_CALENDAR})(?!{LETTER})|{LETTER}+")
_IS_CALENDAR = re.compile(_CALENDAR)
_JOINT = re.compile(r"[ .,:/'’-]{1,3}")


def figures_in(text: str) -> list[tuple[int, int]]:
    """Where it has a number, code, time or date. The parts of one, such as "3 May 2026, 10:15", count as one."""
    spans: list[tuple[int, int]] = []
    for word in _WORD.finditer(text):
        if has_digits(word[0]) or _IS_CALENDAR.fullmatch(word[0]):
            is_joined = bool(spans) and _JOINT.fullmatch(text, spans[-1][1], word.start())
            spans.append((spans.pop()[0] if is_joined else word.start(), word.end()))
    return [(start, end) for start, end in spans if has_digits(text[start:end])]


def has_digits(text: str) -> bool:
    return any(map(str.isdigit, text))


def has_letters(text: str) -> bool:
    return any(map(str.isalpha, text))


@lru_cache(maxsize=4096)
def without_figures(text: str) -> str:
    """As a pattern."""
    pieces, position = [], 0
    for start, end in figures_in(text):
        pieces += [literal(text[position:start]), f"{{{FIGURE}}}"]
        position = end
    return "".join(pieces) + literal(text[position:])


@lru_cache(maxsize=4096)
def id_stem(resource_id: str) -> str:
    """A number in an id is a place in a list, or a count of what the page has drawn."""
    return re.sub(r"\d+", "#", resource_id)


@lru_cache(maxsize=1024)
def _parsed(pattern: str) -> Template:
    return Template(pattern)


def inputs_in(patterns: Iterable[str]) -> list[str]:
    names = (name for pattern in patterns for name in _parsed(pattern).names)
    return [name for name in dict.fromkeys(names) if name not in WILDCARDS]


def fixed_part(pattern: str) -> str:
    return "".join(_parsed(pattern).plain)


@dataclass(frozen=True)
class Matcher:
    """Compares patterns with texts, for one row's inputs. An input is only ever compared, never interpreted."""

    inputs: Mapping[str, str]

    def fits(self, pattern: str, text: str, any_case: bool = False) -> bool:
        return self.value_in(pattern, text, any_case) is not None

    def any_fits(self, pattern: str, texts: Iterable[str], any_case: bool = False) -> bool:
        return any(self.fits(pattern, text, any_case) for text in texts)

    def is_blank(self, template: str) -> bool:
        return not tidy(_parsed(template).fill({**dict.fromkeys(WILDCARDS, "0"), **self.inputs}))

    def value_in(self, pattern: str, text: str, any_case: bool = False) -> str | None:
        """What stands for {?}, which is "" if the pattern has none. None if the text does not fit."""
        pieces = _parsed(pattern).pieces
        states = {0: slice(0)}  # how far the text may have been matched, with the value on the way there
        for place, piece in enumerate(pieces):
            if place % 2 and piece == VALUE:
                start = max(states)
                states = {end: slice(start, end) for end in range(start + 1, len(text) + 1)}
            elif place % 2 and piece == ANYTHING:
                states = dict.fromkeys(range(min(states), len(text) + 1), states[min(states)])
            elif place % 2 and piece == FIGURE:
                states = {
                    at + size: value
                    for at, value in states.items()
                    for size in _figure_sizes(text[at : at + FIGURE_CHARS])
                }
            else:
                wanted = tidy(self.inputs[piece]) if place % 2 else piece
                if place % 2 and not wanted:
                    return None  # a blank cell selects nothing
                states = {
                    at + len(wanted): value
                    for at, value in states.items()
                    if _same(text[at : at + len(wanted)], wanted, any_case)
                }
            if not states:
                return None
        return text[states[len(text)]] if len(text) in states else None


def _figure_sizes(text: str) -> list[int]:
    """Of the figure that the text starts with, and of its first parts, since an input may be the rest."""
    size = next((end for start, end in figures_in(text) if start == 0), 0)
    return [word.end() for word in _WORD.finditer(text, 0, size)]


def _same(one: str, other: str, any_case: bool) -> bool:
    return one.lower() == other.lower() if any_case else one == other
