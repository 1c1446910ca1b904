"""A batch's rows and results as a file, in which no text can become a formula."""

from tasks.batches.export.table import in_utc
from tasks.batches.export.text import BOM, csv_chunks, csv_lines
from tasks.batches.export.workbook import write_workbook

__all__ = ["BOM", "csv_chunks", "csv_lines", "in_utc", "write_workbook"]
