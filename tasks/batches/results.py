"""What a row brought back."""

import contextlib
import json
from datetime import date
from decimal import Decimal

from devices.routines.errors import Unsure
from devices.routines.figures import read_figure
from devices.routines.template import column_key
from tasks.batches.sheets.results_file import RESULT_COLUMNS
from tasks.models import Attempt, Batch, Terminal

Value = str | int | float | bool | date | None


CLASH_MARK = " (found)"


def headings(batch: Batch) -> list[str]:
    """For its result columns. One that is named as another column of the export gets a mark."""
    taken, found = {*RESULT_COLUMNS, *map(column_key, batch.columns)}, []
    for name, _ in batch.results:
        heading = name
        while column_key(heading) in taken:
            heading += CLASH_MARK
        taken.add(column_key(heading))
        found.append(heading)
    return found


def in_words(attempt: Attempt) -> str:
    """The phone's summary or what went wrong, then its data, if any, as one line of JSON."""
    data = "" if attempt.data is None else json.dumps(attempt.data, ensure_ascii=False)
    return f"{attempt.message}\n{data}".strip()


def in_columns(batch: Batch, attempt: Attempt | None) -> list[Value]:
    """A value for each result column. What a failed attempt found is left out, since it may be wrong."""
    found = attempt.data if batch.results and attempt and attempt.terminal == Terminal.OK else None
    data = found if isinstance(found, dict) else {}
    return [_typed(data.get(name), kind) for name, kind in batch.results]


def spell(value: Value) -> str:
    if isinstance(value, bool):
        return json.dumps(value)
    return "" if value is None else str(value)


def _typed(value: object, kind: str) -> Value:
    if isinstance(value, str) and kind == "date":
        with contextlib.suppress(ValueError):  # a declined job's data need not fit
            return date.fromisoformat(value)
    if isinstance(value, str) and kind == "number":
        with contextlib.suppress(Unsure):  # a routine may give as text what its batch wants as a number
            figure = read_figure(value).value
            if Decimal(repr(float(figure))) == figure:
                return int(figure) if figure == int(figure) else float(figure)
    return value if isinstance(value, str | int | float | None) else json.dumps(value, ensure_ascii=False)
