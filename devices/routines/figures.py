"""Figures as people and apps write them. One is read only if all of its text is accounted for."""

import re
import unicodedata
from collections.abc import Iterable
from decimal import Decimal
from functools import cache
from typing import Literal, NamedTuple

from babel import Locale, numbers

from devices.routines.errors import Unsure
from devices.routines.texts import plain_digits, visible

Mark = Literal[".", ","]
MARKS: tuple[Mark, ...] = (".", ",")
MAX_CHARS = 60

_FIGURE = re.compile(
    r"(?P<before>[^0-9]*?)(?P<digits>(?:(?<![^\W\d])[.,])?[0-9](?:[0-9.,' ]*[0-9])?)(?P<after>[^0-9]*)"
)
_GROUPED = re.compile(r"[0-9]*|[1-9][0-9]{0,2}(?:(?:_[0-9]{3})+|(?:_[0-9]{2})+_[0-9]{3})")
_SAME_MARKS = str.maketrans({"−": "-", "–": "-", "’": "'", "٫": ".", "٬": ",", "．": ".", "，": ","})
_SMALL_CHANGE = "¢₥"
# Signs that CLDR gives only in their own country's locale.
_LOCAL_SIGNS = {"Rs", "Rp", "RM", "kr", "zł", "Kč", "Ft", "lei", "KSh", "Fr", "руб", "грн", "лв", "円", "元", "원"}


class Figure(NamedTuple):
    value: Decimal
    currency: str  # its sign or code as it is written, or ""


def read_figure(text: str, mark: Mark | None = None) -> Figure:
    """`mark` is the decimal mark, where it is known. Raises `Unsure`, with a reason that follows the text."""
    readings = readings_of(text)
    found = {figure for each, figure in readings.items() if mark in (None, each)}
    if len(found) == 1:
        return found.pop()
    if found:
        raise Unsure("could have its mark for decimals or for thousands")
    raise Unsure(f"is not written with “{mark}” for decimals" if readings else "is not just a number")


def readings_of(text: str) -> dict[Mark, Figure]:
    """What a text is worth with each decimal mark that fits it."""
    found = _FIGURE.fullmatch(plain_digits(visible(text)).translate(_SAME_MARKS)) if len(text) <= MAX_CHARS else None
    if not found:
        return {}
    before, after = found["before"], re.sub(r"^[.,]-", "", found["after"])  # 12,- is a round sum
    signs = re.findall("[-+]", before)
    currencies = [each for each in (re.sub("[-+]", "", before).strip(), after.strip()) if each]
    if len(signs) > 1 or len(currencies) > 1 or not all(map(_is_currency, currencies)):
        return {}
    values = {mark: _with_mark(found["digits"], mark) for mark in MARKS}
    return {
        mark: Figure(-value if signs == ["-"] else value, "".join(currencies))
        for mark, value in values.items()
        if value is not None
    }


def mark_used_in(texts: Iterable[str]) -> Mark | None:
    """The decimal mark of those texts that are figures and can be read in only one way, if they agree."""
    marks = {next(iter(readings)) for readings in map(readings_of, texts) if len(readings) == 1}
    return marks.pop() if len(marks) == 1 else None


def mark_of(locale: Locale) -> Mark:
    return "," if numbers.get_decimal_symbol(locale) == "," else "."


def written(value: Decimal, mark: Mark) -> str:
    return f"{value:f}".replace(".", mark)


def _with_mark(digits: str, mark: Mark) -> Decimal | None:
    whole, has_mark, fraction = digits.partition(mark)
    separators = set(re.findall("[^0-9]", whole))
    whole = re.sub("[^0-9]", "_", whole)
    if len(separators) > 1 or not _GROUPED.fullmatch(whole) or (has_mark and not fraction.isdigit()):
        return None
    return Decimal(f"{whole.replace('_', '') or 0}{'.' if has_mark else ''}{fraction}")


def _is_currency(written: str) -> bool:
    sign = written.removesuffix(".")
    if sign in _LOCAL_SIGNS or sign in _codes():
        return True
    symbol = re.sub("^[A-Z]{1,3}|[A-Z]{2}$", "", sign)  # as in US$ and $US
    return len(symbol) == 1 and unicodedata.category(symbol) == "Sc" and symbol not in _SMALL_CHANGE


@cache
def _codes() -> set[str]:
    return numbers.list_currencies()
