"""Excel workbooks. They are read as a stream, so a stray cell in a far corner costs no memory."""

import io
import re
import warnings
import zipfile
from collections.abc import Iterator, Sequence
from enum import StrEnum
from typing import Any
from xml.parsers import expat

from tasks.batches.sheets import cells, results_file, table
from tasks.batches.sheets.table import Line, Sheet, Unreadable
from tasks.lifecycle import BadInput, quoted

MAX_UNPACKED_BYTES = 100 * 1024 * 1024
MAX_MERGES_NAMED = 10_000  # a cell of any other is refused as empty

_ROW_WITH_A_VALUE = re.compile(rb"</(?:v|is)></c>(?:<c [^>]*/>)*</row>")

warnings.filterwarnings("ignore", module="openpyxl")  # they are about features that it would not save


class HiddenRows(StrEnum):
    """What to do with rows that are hidden or filtered out."""

    SKIP = "skip"
    INCLUDE = "include"


def read(data: bytes, needed: Sequence[str], hidden_rows: HiddenRows | None) -> Sheet:
    import openpyxl  # slow to load, and few processes need it

    try:
        _check_size(data)
        book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True, keep_links=False)
        tab, top = _choose_tab([tab for tab in book.worksheets if tab.sheet_state == "visible"], needed)
        number, names = table.find_header(top, needed)
        # A workbook has no separators to mistake, so a cell beside the header is just a column with no name.
        width = max(len(line) for _, line in top)
        hidden, merged = _hidden_and_merged(tab)
        skipped = hidden if hidden_rows == HiddenRows.SKIP else set()
        lines = _naming_merges((line for line in _lines(tab) if line[0] not in skipped), merged)
        header = (number, names + [""] * (width - len(names)))
        sheet = table.tabulate(header, lines, needed, marked=tab.title != results_file.TAB_NAME)
        if hidden_rows != HiddenRows.INCLUDE:
            _require_visible(sheet, hidden)
        return sheet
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
    return table.filled([cells.shown(cell) for cell in row] for row in rows)


def _hidden_and_merged(tab: Any) -> tuple[set[int], list[str]]:
    """The numbers of hidden rows, and merged ranges. openpyxl tells them only of a workbook that it holds whole."""
    hidden: set[int] = set()
    merged: list[str] = []
    number = 0

    def note(tag: str, attributes: dict[str, str]) -> None:
        nonlocal number
        if tag.endswith("/main row"):
            number = int(float(attributes.get("r", number + 1)))
            if attributes.get("hidden") in ("1", "true") or float(attributes.get("ht", 1)) == 0:
                hidden.add(number)
        elif tag.endswith("/main mergeCell") and len(merged) < MAX_MERGES_NAMED:
            merged.append(attributes["ref"])

    parser = expat.ParserCreate(namespace_separator=" ")
    parser.StartElementHandler = note
    with tab._get_source() as source:
        parser.ParseFile(source)
    return hidden, merged


def _naming_merges(lines: Iterator[Line], merged: list[str]) -> Iterator[Line]:
    """A merged value is not filled in, since a sum over two rows may be meant for each or for both together."""
    from openpyxl.utils import range_boundaries

    ranges = sorted(((range_boundaries(name), name) for name in merged), key=lambda each: -each[0][1])
    covering: dict[int, tuple[int, str]] = {}  # by column: the last row and the name of its latest range
    for number, line in lines:
        while ranges and ranges[-1][0][1] <= number:
            (left, _, right, bottom), name = ranges.pop()
            covering |= dict.fromkeys(range(left - 1, min(right, table.MAX_COLUMNS)), (bottom, name))
        covering = {place: (bottom, name) for place, (bottom, name) in covering.items() if bottom >= number}
        for place, (_, name) in covering.items():
            line.extend([""] * (place + 1 - len(line)))
            reason = f"is one of the merged cells {name}. Unmerge them, and give each its own value"
            line[place] = line[place] or Unreadable("", reason)
        yield number, line


def _require_visible(sheet: Sheet, hidden: set[int]) -> None:
    if unseen := [number for number, _ in sheet.rows if number in hidden]:
        raise BadInput(
            f"The workbook hides or filters out {len(unseen):,} of its {len(sheet.rows):,} rows, starting with row "
            f"{unseen[0]}. Which are meant: the {len(sheet.rows) - len(unseen):,} visible, or all? Choose under "
            "“Hidden rows”, or give the command --hidden-rows skip or --hidden-rows include."
        )
