"""Dates as people and apps write them, in any common language. Nothing that could be two days is guessed."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import date
from functools import cache
from typing import Literal

from babel import Locale, UnknownLocaleError
from babel.dates import format_date

from devices.routines.errors import Unsure
from devices.routines.texts import plain_digits, visible

Order = Literal["dmy", "mdy", "ymd"]
MAX_CHARS = 80
YEARS = range(1900, 2200)  # beyond them, it is a year of another calendar

# An app may speak another language than its phone.
_LANGUAGES = (
    "en", "de", "fr", "es", "pt", "it", "nl", "sv", "da", "nb", "fi", "pl", "cs", "sk", "hr", "hu", "ro", "bg", "el",
    "tr", "ru", "uk", "ca", "id", "ms", "ar", "he", "hi", "bn",
)  # fmt: skip
_TIME = re.compile(
    r"(?:t|,? (?:at |um |à |a las |às |om )?)\d{1,2}:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[ap]\.?m\.?| uhr| h)?$"
)
_FILLERS = {"st", "nd", "rd", "th", "er", "º", "of", "de", "del", "г", "р", "r", "年", "月", "日", "년", "월", "일"}
_TOKEN = re.compile(r"[0-9]+|[^0-9 .,/-]+")
# The letters with which a field's hint stands for a day, month and year, as in TT.MM.JJJJ and jj/mm/aaaa.
_HINT = re.compile(r"\b(\w)\1{1,3}([./-])(\w)\3\2(\w)\4{1,3}\b")


def locale_of(tag: str) -> Locale | None:
    try:
        return Locale.parse(tag.replace("-", "_"))
    except (ValueError, UnknownLocaleError):
        return None


def read_date(text: str, order: Order | None = None, locale: Locale | None = None) -> date:
    """`order` settles one that is all digits. Raises `Unsure`, with a reason that follows the text."""
    readings = readings_of(text, locale, short_years=order is not None)
    days = {day for each, day in readings.items() if each in (order, None) or order is None}
    if len(days) == 1:
        return days.pop()
    raise Unsure("could have its day and month either way round" if days else "is not a whole date")


def readings_of(text: str, locale: Locale | None = None, short_years: bool = False) -> dict[Order | None, date]:
    """The day that a text names in each order that fits it, or under None if the order plays no part."""
    bare = _TIME.sub("", plain_digits(visible(text)).casefold()) if len(text) <= MAX_CHARS else ""
    tokens = _TOKEN.findall(bare)
    figures = [token for token in tokens if token.isascii() and token.isdigit()]
    words = [token for token in tokens if token not in figures and token not in _FILLERS]
    if len(figures) == 2 and (month := month_in(words, locale)):
        day, year = sorted(figures, key=len)
        return _valid({None: (year, str(month), day)}, short_years=False)
    if len(figures) != 3 or (words and not are_weekdays(words, locale)):
        return {}
    first, second, third = figures
    if len(first) == 4:
        return _valid({None: (first, second, third)}, short_years)
    orders: dict[Order | None, tuple[str, str, str]] = {"dmy": (third, second, first)}
    if "." not in bare:  # no country writes the month first with dots
        orders["mdy"] = third, first, second
    if short_years:
        orders["ymd"] = first, second, third
    return _valid(orders, short_years)


def month_in(words: list[str], locale: Locale | None) -> int | None:
    """The month that these words name, beside nothing but a weekday."""
    if not 0 < len(words) <= 3:
        return None
    *weekday, name = words
    for languages in ([str(locale or "en")], ["en"], _LANGUAGES):
        months = {_months(language).get(name) for language in languages} - {None}
        if months:
            return months.pop() if len(months) == 1 and are_weekdays(weekday, locale) else None
    return None


def month_and_year(text: str, locale: Locale | None) -> tuple[int, int] | None:
    """Read a calendar's title, such as "March 2027". The year comes first in the result."""
    tokens = [token for token in _TOKEN.findall(plain_digits(visible(text)).casefold()) if token not in _FILLERS]
    years = [token for token in tokens if re.fullmatch("[0-9]{4}", token)]
    if len(tokens) != 2 or len(years) != 1:
        return None
    month = month_in([token for token in tokens if token not in years], locale)
    return (int(years[0]), month) if month else None


def order_used_in(texts: Iterable[str]) -> Order | None:
    """The order of those texts that are dates in digits and can be read in only one way, if they agree."""
    orders = {next(iter(readings)) for readings in map(_in_digits, texts) if len(readings) == 1} - {None}
    return orders.pop() if len(orders) == 1 else None


def order_in(pattern: str) -> Order:
    """Of a pattern such as "dd/MM/yyyy"."""
    letters = re.sub("[^dmy]", "", pattern.lower())
    if letters.startswith("y"):
        return "ymd"
    return "mdy" if letters.startswith("m") else "dmy"


def pattern_of(locale: Locale) -> str:
    """The locale's way of writing a date in digits, in full."""
    pattern = locale.date_formats["short"].pattern
    return re.sub("y+", "yyyy", re.sub("M+", "MM", re.sub("d+", "dd", pattern)))


def pattern_shown_by(text: str) -> str | None:
    """The pattern that a hint such as "DD/MM/YYYY" spells out, or that a date in digits can only have."""
    if (hint := _HINT.search(text)) and not any(map(str.isdigit, hint[0])):
        parts = hint[0].lower().split(hint[2])
        year = 0 if len(parts[0]) == 4 else 2
        spelt = ["MM" if part[0] in "mм" else "dd" for part in parts]
        spelt[year] = "y" * len(parts[year])
        return hint[2].join(spelt) if {"MM", "dd"} < set(spelt) else None
    joint = re.fullmatch(r"\d+([./-])\d+\1\d+", text)
    if not joint or len(readings := _in_digits(text)) != 1:
        return None
    letters = {"d": "dd", "m": "MM", "y": "yyyy"}
    return joint[1].join(letters[letter] for letter in next(iter(readings)) or "ymd")


def written(day: date, pattern: str, locale: Locale | None = None) -> str:
    try:
        return format_date(day, pattern, locale or "en")
    except (KeyError, ValueError, AttributeError):
        raise Unsure(f"“{pattern}” is not a date's pattern, such as dd/MM/yyyy") from None


def _in_digits(text: str) -> dict[Order | None, date]:
    return readings_of(text) if re.match(r"\d+[./-]\d+[./-]\d", text) else {}


def _valid(orders: dict[Order | None, tuple[str, str, str]], short_years: bool) -> dict[Order | None, date]:
    days = {}
    for order, (year, month, day) in orders.items():
        number = int(year) + (2000 if short_years and len(year) == 2 else 0)
        if number in YEARS and len(month) <= 2 and len(day) <= 2:
            with suppress(ValueError):
                days[order] = date(number, int(month), int(day))
    return days


def are_weekdays(words: list[str], locale: Locale | None) -> bool:
    languages = (str(locale or "en"), *_LANGUAGES)
    return all(any(word in _weekdays(language) for language in languages) for word in words)


@cache
def _months(language: str) -> dict[str, int]:
    forms = Locale.parse(language).months
    lists = (forms[use][width] for use in ("format", "stand-alone") for width in ("wide", "abbreviated"))
    named = {_TOKEN.findall(name.casefold())[-1]: number for names in lists for number, name in names.items()}
    return named | ({"sept": 9} if language.startswith("en") else {})


@cache
def _weekdays(language: str) -> set[str]:
    forms = Locale.parse(language).days["format"]
    names = (name for width in ("wide", "abbreviated") for name in forms[width].values())
    return {word for name in names for word in _TOKEN.findall(name.casefold())}
