"""Excel workbooks. They are read as a stream, so a stray cell in a far corner costs no memory."""

import io
import re
import warnings
import zipfile
from collections.abc import Iterator, Sequence
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any

from tasks.batches.errors import BadInput, quoted
from tasks.batches.sheets import table
from tasks.batches.sheets.table import Line, Sheet, Unreadable

MAX_UNPACKED_BYTES = 100 * 1024 * 1024
EXACT_BELOW = 10**15  # a spreadsheet keeps fifteen digits of a number

_ROW_WITH_A_VALUE = re.compile(rb"</(?:v|is)></c>(?:<c [^>]*/>)*</row>")
_LINE_END = re.compile(r"(?:\r|_x000D_)\n?")  # the second is how Excel writes the first
_DIGIT_PATTERN = re.compile(r"[-+() 0]*0[-+() 0]*")  # such as 00000 or +00 000-0000

warnings.filterwarnings("ignore", module="openpyxl")  # they are about features that it would not save


def read(data: bytes, needed: Sequence[str]) -> Sheet:
    import openpyxl  # slow to load, and few processes need it

    try:
        _check_size(data)
        book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True, keep_links=False)
        tab, top = _choose_tab([tab for tab in book.worksheets if tab.sheet_state == "visible"], needed)
        number, names = table.find_header(top, needed)
        # A workbook has no separators to mistake, so a cell beside the header is just a column with no name.
        width = max(len(cells) for _, cells in top)
        return table.tabulate((number, names + [""] * (width - len(names))), _lines(tab), needed)
    except BadInput:
        raise
    except Exception as error:  # a damaged file can fail anywhere in the zip, XML and workbook readers
        raise BadInput("This is not an .xlsx workbook, or it is damaged. Save it again as .xlsx or as CSV.") from error


def _check_size(data: bytes) -> None:
    # A part never unpacks to more than its declared size: `zipfile` stops there.
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise BadInput(f"The workbook unpacks to more than {MAX_UNPACKED_BYTES >> 20} MB. Save its rows as CSV.")
        # Parsing so many rows would take seconds. Counting their ends is quick, and never counts too many.
        tabs = {name for name in archive.namelist() if name.startswith("xl/worksheets/sheet")}
        counts = (sum(1 for _ in _ROW_WITH_A_VALUE.finditer(archive.read(name))) for name in tabs)
        if min(counts, default=0) > table.MAX_ROWS + table.HEADER_WITHIN:
            raise table.too_many_rows()


def _choose_tab(tabs: list[Any], needed: Sequence[str]) -> tuple[Any, list[Line]]:
    filled = [(tab, top) for tab in tabs if (top := table.top(_lines(tab)))]
    fitting = [(tab, top) for tab, top in filled if any(table.names_all(line, needed) for line in top)]
    if len(fitting) > 1:
        first, second, *_ = (quoted(tab.title) for tab, _ in fitting)
        raise BadInput(f"The tabs {first} and {second} both have the prompt's columns. Hide or delete all but one.")
    return next(iter(fitting or filled), (None, []))


def _lines(tab: Any) -> Iterator[Line]:
    tab.reset_dimensions()  # some programs declare too few rows
    # Past the last column that is allowed, the last cell is enough to tell formatting from data.
    rows = ((*row[: table.MAX_COLUMNS], *row[table.MAX_COLUMNS :][-1:]) for row in tab.iter_rows())
    return table.filled([_text(cell) for cell in row] for row in rows)


def _text(cell: Any) -> str:
    match value := cell.value:
        case None:
            return ""
        case str() if cell.data_type == "e":
            return Unreadable(value, f"holds the error {quoted(value)}")
        case bool():
            return str(value).upper()
        case int() | float():
            return _number(value, cell.number_format)
        case datetime() if value.time() == time():
            return value.date().isoformat()
        case datetime() | time():
            return value.isoformat(timespec="seconds" if value.second else "minutes").replace("T", " ")
        case date():
            return value.isoformat()
        case timedelta():
            minutes, seconds = divmod(round(value.total_seconds()), 60)
            return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    return _LINE_END.sub("\n", str(value)).strip()


def _number(value: float, number_format: str) -> str:
    if isinstance(value, float) and abs(value) >= EXACT_BELOW:
        return Unreadable(repr(value), "is a number too long for a spreadsheet. Retype it in a text cell")
    number = Decimal(value if isinstance(value, int) else f"{value:.15g}")
    if number_format.endswith("0%"):
        return f"{(number * 100).normalize():f}%"
    pattern = number_format.replace("\\", "").replace('"', "")
    if _DIGIT_PATTERN.fullmatch(pattern) and number >= 0 and number == int(number):
        return _in_pattern(str(int(number)), pattern)
    return f"{number:f}"


def _in_pattern(digits: str, pattern: str) -> str:
    """Postcodes and phone numbers are often numbers whose format holds their zeros and their plus."""
    places = pattern.count("0")
    digits = digits.zfill(places)
    first = len(digits) - places + 1
    return pattern.replace("0", "{}").format(digits[:first], *digits[first:]).strip()
