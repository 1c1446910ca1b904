"""A workbook's cell as the spreadsheet shows it. Dates and times are the exception: they are written in ISO order."""

import re
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any

from xlfmt import format_value

from tasks.batches.sheets.table import Unreadable
from tasks.lifecycle import quoted

EXACT_BELOW = 10**15  # a spreadsheet keeps fifteen digits of a number
MAX_FORMAT_CHARS = 255  # as in Excel
UNFORMATTED = ("General", "@")

_LINE_END = re.compile(r"(?:\r|_x000D_)\n?")  # the second is how Excel writes the first
_LITERAL = r'"[^"]*"|[\\_*].|\[[^\]]*\]'
_GENERAL = re.compile(rf"({_LITERAL})|General", re.IGNORECASE)
_LOCALE_ALONE = re.compile(r"\[\$-[^\]]*\]")  # xlfmt would print a dollar sign for it
_JOINED_SECTIONS = re.compile(r"(?<=[\\_]\))(?=_\()")  # openpyxl's built-in Accounting format lacks its semicolons


def shown(cell: Any) -> str:
    if (value := cell.value) is None:
        return ""
    if cell.data_type == "e":
        return Unreadable(value, f"holds the error {quoted(value)}")
    number_format = cell.number_format or "General"
    match value:
        case bool():
            return str(value).upper()
        case int() | float():
            return _number(value, number_format)
        case datetime() | time():
            return _moment(value, number_format)
        case date():
            return value.isoformat()
        case timedelta():
            return _formatted(value / timedelta(days=1), number_format)
    text = _LINE_END.sub("\n", str(value)).strip()
    return text if number_format in UNFORMATTED else _formatted(text, number_format)


def _number(value: float, number_format: str) -> str:
    if isinstance(value, float) and abs(value) >= EXACT_BELOW:
        return Unreadable(repr(value), "is a number too long for a spreadsheet. Retype it in a text cell")
    number = Decimal(value if isinstance(value, int) else f"{value:.15g}")
    digits = f"{number:f}"
    if number_format in UNFORMATTED:
        return digits
    # How much General leaves out depends on the column's width. Here it leaves out nothing.
    every_digit = f"0.{'0' * len(digits.partition('.')[2])}".rstrip(".")
    number_format = _GENERAL.sub(lambda found: found[1] or every_digit, number_format)
    text = _formatted(number, number_format)
    if number < 0 and re.search("[1-9]", text) and text == _formatted(-number, number_format):
        return Unreadable(digits, f"is {digits}, but its format shows no minus sign. Give it a format that does")
    return text


def _formatted(value: Decimal | float | str, number_format: str) -> str:
    try:
        if len(number_format) <= MAX_FORMAT_CHARS:
            return str(format_value(value, _JOINED_SECTIONS.sub(";", _LOCALE_ALONE.sub("", number_format)))).strip()
    except (ArithmeticError, LookupError, ValueError):
        pass
    return Unreadable(str(value), f"has the format {quoted(number_format)}, which cannot be read. Give it another")


def _moment(value: datetime | time, number_format: str) -> str:
    """Only the parts that the format shows."""
    parts = set(re.sub(_LITERAL, "", number_format).lower())
    clock = value.time() if isinstance(value, datetime) else value
    time_of_day = clock.isoformat("seconds" if clock.second and "s" in parts else "minutes")
    shows_time = bool(parts & {"h", "s"})
    if isinstance(value, time) or (shows_time and not parts & {"d", "y"}):
        return time_of_day
    return f"{value.date()} {time_of_day}" if shows_time and clock != time() else str(value.date())
