"""CSV, TSV and pasted text."""

import contextlib
import csv
import io
import re
from collections.abc import Iterator, Sequence

import webencodings

from tasks.batches.sheets import table
from tasks.batches.sheets.table import Line, Sheet
from tasks.lifecycle import BadInput

SEPARATORS = ",;\t"
NO_SEPARATOR = "\x1f"
CODE_FENCE = "```"  # comes along with rows that are copied from a chat
TOP_CHARS = 256 * 1024


def decode(data: bytes) -> str:
    """As UTF-8, or as UTF-16 if it starts with that mark. A code page cannot be told from its bytes."""
    try:
        text, _ = webencodings.decode(data, "utf-8", errors="strict")
    except UnicodeDecodeError as error:
        line = len((error.object[: error.start].decode(error.encoding) + ".").splitlines())
        raise BadInput(
            f"Line {line} is not {error.encoding[:6].upper()} text: it holds the byte "
            f"{error.object[error.start]:#04x}. Save the file as CSV UTF-8 or as .xlsx."
        ) from None
    return str(text)


def read(text: str, needed: Sequence[str]) -> Sheet:
    if (place := text.find("\0")) >= 0:
        line = text.count("\n", 0, place) + 1
        raise BadInput(f"Line {line} holds a NUL character, so this is not plain text. Save it as CSV UTF-8 or .xlsx.")
    tops = {separator: _top(text, separator) for separator in SEPARATORS}
    # The right separator is the one that brings out the needed names, so nothing is guessed from the rows.
    separator = max(tops, key=lambda separator: _fit(tops[separator], needed))
    header = table.find_header(tops[separator], needed)
    if len(header[1]) == 1:
        separator = NO_SEPARATOR  # a single column is saved without quotes around its commas
    return table.tabulate(header, table.filled(_lines(text, separator, strict=True)), needed)


def _top(text: str, separator: str) -> list[Line]:
    lines: list[Line] = []
    with contextlib.suppress(BadInput):  # the wrong separator, or a fault that the full reading will name
        for line in table.filled(_lines(text[:TOP_CHARS], separator, strict=False)):
            lines.append(line)
            if len(lines) == table.HEADER_WITHIN:
                break
    return lines


def _fit(lines: list[Line], needed: Sequence[str]) -> tuple[int, int, bool, int]:
    def fit(line: Line) -> tuple[int, int, bool, int]:
        number, cells = line
        likeness = table.likeness(line, needed)
        return likeness, len(cells) if likeness else 0, len(cells) > 1, -number

    return max(map(fit, lines), default=(-1, 0, False, 0))


def _lines(text: str, separator: str, strict: bool) -> Iterator[list[str]]:
    # The strict reader would refuse spaces after a closing quote.
    text = re.sub(rf'(?<![^{separator}\r\n]) *+("(?:[^"]++|"")*+") *+', r"\1", text)
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True, strict=strict)
    number = 1
    try:
        for cells in reader:
            yield [] if cells == [CODE_FENCE] else [cell.strip() for cell in cells]
            number += 1
    except csv.Error as error:
        if "field limit" in str(error):
            cause = f"has a cell of over {csv.field_size_limit():,} characters, or a quote that is never closed."
        else:
            cause = (
                "has a cell that opens with a quote and does not end with one. Put quotes around the whole cell, "
                "and double each quote inside it."
            )
        raise BadInput(f"Row {number} {cause}") from None
