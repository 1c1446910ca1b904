"""From lines of cells to a header and rows, whatever kind of file they came from."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from devices.routines.template import column_key
from tasks.batches.sheets import results_file
from tasks.batches.template import DAYS_AHEAD
from tasks.lifecycle import BadInput, quoted

MAX_BYTES = 20 * 1024 * 1024
MAX_ROWS = 100_000
MAX_COLUMNS = 256
MAX_CELLS = 5_000_000  # empty ones included: a small file of short rows is stored at the width of its header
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
    was_exported: bool = False

    def unreadable(self) -> list[tuple[int, int, str]]:
        """Where each column has its first unreadable cell, and why. Stored as JSON, such a cell is plain text."""
        first: dict[int, tuple[int, int, str]] = {}
        for line, (_, cells) in enumerate(self.rows):
            for place, cell in enumerate(cells):
                if type(cell) is Unreadable:
                    first.setdefault(place, (line, place, cell.reason))
        return list(first.values())

    @classmethod
    def stored(cls, columns: list[str], rows: list[Line], unreadable: list[tuple[int, int, str]]) -> "Sheet":
        for line, place, reason in unreadable:
            cells = rows[line][1]
            cells[place] = Unreadable(cells[place], reason)
        return cls(columns, rows)

    def without(self, keys: Collection[str]) -> "Sheet":
        kept = [place for place, name in enumerate(self.columns) if column_key(name) not in keys]
        if len(kept) == len(self.columns):
            return self
        rows = [(number, [cells[place] for place in kept]) for number, cells in self.rows]
        return Sheet([self.columns[place] for place in kept], rows)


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


def required(needed: Sequence[str]) -> list[str]:
    """A date's name needs no column, though it may have one."""
    return [key for key in needed if key not in DAYS_AHEAD]


def names_all(line: Line, needed: Sequence[str]) -> bool:
    return set(required(needed)) <= set(map(column_key, line[1][:MAX_COLUMNS]))


def find_header(lines: list[Line], needed: Sequence[str]) -> Line:
    """The first line that names the most of the needed columns."""
    if not lines:
        raise BadInput("There are no rows, and no header.")
    header = max(lines, key=lambda line: likeness(line, needed))
    if not likeness(header, needed):
        # With no name to go by, a line of one cell above wider ones is a title.
        return next((line for line in lines if _width(line) > 1), header)
    for line in lines:
        if required(needed) and names_all(line, needed) and _width(line) > _width(header):
            raise BadInput(
                f"Row {header[0]} and row {line[0]} both look like the header. Delete whatever stands above the "
                "header, or rename the column."
            )
    return header


def tabulate(header: Line, lines: Iterable[Line], needed: Sequence[str], marked: bool = True) -> Sheet:
    """`marked`: if this is a results file, it has apostrophes to undo."""
    number, names = header
    if any(names[MAX_COLUMNS:]):
        raise BadInput(f"Row {number} has more than {MAX_COLUMNS} columns. Delete those that are not needed.")
    columns = dict(enumerate(map(str, names[:MAX_COLUMNS])))
    rows = _rows_below(header, lines, len(columns))
    if results := results_file.result_places([column_key(name) for name in columns.values()]):
        columns = _inputs(columns, results, needed)
    if results and marked:
        columns = {place: results_file.as_typed(name) for place, name in columns.items()}
        rows = ((line[0], list(map(results_file.as_typed, line[1]))) for line in rows)
    _check_header(number, list(columns.values()), needed)
    if not (found := list(rows)):
        raise BadInput(f"There are no rows below the header in row {number}.")
    kept = [place for place, name in columns.items() if name or any(cells[place] for _, cells in found)]
    if len(kept) < len(found[0][1]):
        found = [(line[0], [line[1][place] for place in kept]) for line in found]
    return Sheet([columns[place] for place in kept], found, was_exported=bool(results))


def _rows_below(header: Line, lines: Iterable[Line], width: int) -> Iterator[Line]:
    header_number, names = header
    count = 0
    for number, cells in lines:
        if number <= header_number or (cells == names and _width(header) > 1):  # joined files repeat their header
            continue
        if (count := count + 1) > MAX_ROWS:
            raise too_many_rows()
        if count * width > MAX_CELLS:
            raise BadInput(f"There are more than {MAX_CELLS:,} cells. Delete the columns that are not needed.")
        if any(cells[width:]):
            extra = next(filter(None, cells[width:]))
            raise BadInput(
                f"Row {number} has more cells than the header: {quoted(extra)} is in no column. Name that column, "
                "or put quotes around a cell that holds the separator."
            )
        yield number, cells[:width] + [""] * (width - len(cells))


def _inputs(columns: dict[int, str], results: list[int], needed: Sequence[str]) -> dict[int, str]:
    """Of a results file: the columns that it was made from, and any result that the prompt names.

    Never the result `device`, which tells where a row ran and would pin it there.
    """
    own = {column_key(name) for place, name in columns.items() if place not in results}
    wanted = set(needed) - own - {DEVICE_COLUMN}
    return {place: name for place, name in columns.items() if place not in results or column_key(name) in wanted}


def require_columns(names: list[str], needed: Sequence[str], where: str) -> None:
    keys = set(map(column_key, names))
    if missing := [key for key in required(needed) if key not in keys]:
        found = ", ".join([quoted(name) for name in names if name][:20])
        raise BadInput(
            f"There is no column named {' or '.join(map(quoted, missing[:20]))}. {where} has {found}. Each "
            "{name} in the prompt, or input of the routine, needs one. To keep braces as text, double them."
        )


def _check_header(number: int, names: list[str], needed: Sequence[str]) -> None:
    require_columns(names, needed, f"The header in row {number}")
    for key, count in Counter(map(column_key, names)).items():
        if key and count > 1:
            raise BadInput(f"The header in row {number} names the column {quoted(key)} twice. Rename or delete one.")


def _width(line: Line) -> int:
    return sum(map(bool, line[1]))
