"""From lines of cells to a header and rows, whatever kind of file they came from."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from tasks.batches.errors import BadInput, quoted
from tasks.batches.template import column_key

MAX_BYTES = 20 * 1024 * 1024
MAX_ROWS = 100_000
MAX_COLUMNS = 256
MAX_LINES = 1_048_576  # empty ones included: as many as a spreadsheet has
HEADER_WITHIN = 30  # filled lines
DEVICE_COLUMN = "device"

Line = tuple[int, list[str]]  # its number in a spreadsheet, and its cells


class Unreadable(str):
    """A cell that does not hold what was typed into it. It is refused only if a prompt needs it."""

    reason: str

    def __new__(cls, shown: str, reason: str) -> "Unreadable":
        cell = super().__new__(cls, shown)
        cell.reason = reason
        return cell


@dataclass(frozen=True)
class Sheet:
    columns: list[str]
    rows: list[Line]


def too_many_rows() -> BadInput:
    return BadInput(f"There are more than {MAX_ROWS:,} rows. Split them into several batches.")


def filled(lines: Iterable[list[str]]) -> Iterator[Line]:
    characters = 0
    for number, cells in enumerate(lines, 1):
        # A small workbook can point to one long text from every cell.
        if (characters := characters + sum(map(len, cells))) > MAX_BYTES:
            raise BadInput(f"The cells hold more than {MAX_BYTES >> 20} MB of text. Split them into several batches.")
        if number > MAX_LINES:
            raise too_many_rows()
        if any(cells):
            yield number, cells


def top(lines: Iterable[Line]) -> list[Line]:
    return list(islice(lines, HEADER_WITHIN))


def likeness(line: Line, needed: Sequence[str]) -> int:
    """How many of the columns that matter this line names."""
    return len({*needed, DEVICE_COLUMN}.intersection(map(column_key, line[1][:MAX_COLUMNS])))


def names_all(line: Line, needed: Sequence[str]) -> bool:
    return set(needed) <= set(map(column_key, line[1][:MAX_COLUMNS]))


def find_header(lines: list[Line], needed: Sequence[str]) -> Line:
    """The first line that names the most of the needed columns."""
    if not lines:
        raise BadInput("There are no rows, and no header.")
    header = max(lines, key=lambda line: likeness(line, needed))
    if not likeness(header, needed):
        # With no name to go by, a line of one cell above wider ones is a title.
        return next((line for line in lines if _width(line) > 1), header)
    for line in lines:
        if needed and names_all(line, needed) and _width(line) > _width(header):
            raise BadInput(
                f"Row {header[0]} and row {line[0]} both look like the header. Delete whatever stands above the "
                "header, or rename the column."
            )
    return header


def tabulate(header: Line, lines: Iterable[Line], needed: Sequence[str]) -> Sheet:
    header_number, names = header
    _check_header(header, needed)
    rows: list[Line] = []
    width = min(len(names), MAX_COLUMNS)
    for number, cells in lines:
        if number <= header_number or (cells == names and _width(header) > 1):  # joined files repeat their header
            continue
        if len(rows) == MAX_ROWS:
            raise too_many_rows()
        if any(cells[width:]):
            extra = next(filter(None, cells[width:]))
            raise BadInput(
                f"Row {number} has more cells than the header: {quoted(extra)} is in no column. Name that column, "
                "or put quotes around a cell that holds the separator."
            )
        rows.append((number, cells[:width] + [""] * (width - len(cells))))
    if not rows:
        raise BadInput(f"There are no rows below the header in row {header_number}.")
    kept = [place for place in range(width) if names[place] or any(cells[place] for _, cells in rows)]
    if len(kept) < width:
        rows = [(number, [cells[place] for place in kept]) for number, cells in rows]
    return Sheet([str(names[place]) for place in kept], rows)


def require_columns(names: list[str], needed: Sequence[str], where: str) -> None:
    keys = set(map(column_key, names))
    if missing := [key for key in needed if key not in keys]:
        found = ", ".join([quoted(name) for name in names if name][:20])
        raise BadInput(
            f"There is no column named {' or '.join(map(quoted, missing[:20]))}. {where} has {found}. Fix the "
            "header or the prompt; to keep braces as text, double them."
        )


def _check_header(header: Line, needed: Sequence[str]) -> None:
    number, names = header
    if any(names[MAX_COLUMNS:]):
        raise BadInput(f"Row {number} has more than {MAX_COLUMNS} columns. Delete those that are not needed.")
    require_columns(names[:MAX_COLUMNS], needed, f"The header in row {number}")
    for key, count in Counter(map(column_key, names[:MAX_COLUMNS])).items():
        if key and count > 1:
            raise BadInput(f"The header in row {number} names the column {quoted(key)} twice. Rename or delete one.")


def _width(line: Line) -> int:
    return sum(map(bool, line[1]))
