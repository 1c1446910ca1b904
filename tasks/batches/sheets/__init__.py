"""Reading rows from files as people save them."""

from collections.abc import Sequence
from typing import IO

from tasks.batches.sheets import text, workbook
from tasks.batches.sheets.table import DEVICE_COLUMN, MAX_BYTES, Sheet, Unreadable
from tasks.batches.sheets.workbook import HiddenRows
from tasks.lifecycle import BadInput

__all__ = ["DEVICE_COLUMN", "MAX_BYTES", "HiddenRows", "Sheet", "Unreadable", "read_file", "read_pasted"]

_ZIP = b"PK\x03\x04"
_OLE = b"\xd0\xcf\x11\xe0"


def read_file(file: IO[bytes], needed: Sequence[str], hidden_rows: HiddenRows | None = None) -> Sheet:
    """`needed` holds the keys of the columns that must be there. They tell the header from a title above it.

    A workbook with hidden rows is refused, unless `hidden_rows` says what to do with them.
    """
    data = file.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise BadInput(f"The file is larger than {MAX_BYTES >> 20} MB. Split it into several batches.")
    if not data:
        raise BadInput("The file is empty.")
    if data.startswith(_OLE):
        raise BadInput("This is an old .xls file, or a workbook with a password. Save it as plain .xlsx or as CSV.")
    if data.startswith(_ZIP):
        return workbook.read(data, needed, hidden_rows)
    return text.read(text.decode(data), needed)


def read_pasted(pasted: str, needed: Sequence[str]) -> Sheet:
    return text.read(pasted, needed)
