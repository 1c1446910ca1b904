"""The export as CSV."""

import csv
import io
from collections.abc import Iterable, Iterator

from tasks.batches.export import table
from tasks.batches.results import Value, spell
from tasks.batches.sheets.results_file import as_text
from tasks.models import Batch

BOM = "\ufeff"  # without it Excel reads UTF-8 as the local code page


def csv_chunks(batch: Batch, for_excel: bool = False) -> Iterator[str]:
    yield BOM + csv_lines([table.header(batch)], for_excel)
    yield from (csv_lines(chunk, for_excel) for chunk in table.chunks(batch))


def csv_lines(lines: Iterable[Iterable[Value]], for_excel: bool = True) -> str:
    def cell(value: Value) -> str:
        return as_text(value, for_excel) if isinstance(value, str) else spell(value)

    file = io.StringIO()
    csv.writer(file).writerows(map(cell, line) for line in lines)
    return file.getvalue()
