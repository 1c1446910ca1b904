"""Rows that a program gives as JSON objects."""

import json
from collections.abc import Mapping, Sequence
from decimal import Decimal

from devices.routines.template import column_key
from devices.values import storable_text
from tasks.batches.sheets import table
from tasks.batches.sheets.table import Sheet
from tasks.lifecycle import BadInput, quoted

Cell = str | bool | int | float | None


def read_objects(objects: Sequence[Mapping[str, Cell]]) -> Sheet:
    """They are numbered from 1. A key that an object lacks is an empty cell."""
    columns = list(dict.fromkeys(name for cells in objects for name in cells))
    if len(objects) > table.MAX_ROWS:
        raise table.too_many_rows()
    if len(columns) > table.MAX_COLUMNS or len(columns) * len(objects) > table.MAX_CELLS:
        raise BadInput(f"Rows may have {table.MAX_COLUMNS} different keys, and {table.MAX_CELLS:,} cells in all.")
    names: dict[str, str] = {}
    for name in columns:
        if (first := names.setdefault(column_key(_text(name)), name)) != name:
            raise BadInput(f"The keys {quoted(first)} and {quoted(name)} name one column. Spell it one way.")
    return Sheet(columns, [(n, [_text(cells.get(name)) for name in columns]) for n, cells in enumerate(objects, 1)])


def _text(cell: Cell) -> str:
    if isinstance(cell, float):
        return f"{Decimal(repr(cell)):f}"  # never as 5e-05
    if not isinstance(cell, str):
        return "" if cell is None else json.dumps(cell)
    if storable_text(cell) != cell:
        raise BadInput(f"{quoted(cell)} holds a character that is not text.")
    return cell.strip()
