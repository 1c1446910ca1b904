"""The lines of an export, whatever kind of file they go to."""

from collections.abc import Iterator
from datetime import UTC, datetime

from django.db.models import prefetch_related_objects

from tasks import links
from tasks.batches import record, results
from tasks.batches.results import Value
from tasks.batches.sheets.cells import EXACT_BELOW
from tasks.batches.sheets.results_file import RESULT_COLUMNS
from tasks.models import Batch, Row, Terminal

ROWS_A_CHUNK = 50  # each may hold a megabyte of result


def header(batch: Batch) -> list[str]:
    return [*batch.columns, *results.headings(batch), *RESULT_COLUMNS]


def chunks(batch: Batch) -> Iterator[list[list[Value]]]:
    rows, after = batch.rows.select_related("latest__device").order_by("number"), 0
    while chunk := list(rows.filter(number__gt=after)[:ROWS_A_CHUNK]):
        prefetch_related_objects(list(filter(record.needs_explaining, chunk)), record.ATTEMPTS)
        yield [[*row.cells, *map(_exact, results.in_columns(batch, row.latest)), *_outcome(row)] for row in chunk]
        after = chunk[-1].number


def _exact(value: Value) -> Value:
    """A spreadsheet would turn the last digits of a long whole number into zeros, so that one goes as text."""
    return str(value) if isinstance(value, int) and abs(value) >= EXACT_BELOW else value


def _outcome(row: Row) -> list[Value]:
    attempt = row.latest
    return [
        row.state,
        attempt.terminal if attempt else None,
        results.in_words(attempt) if attempt and attempt.terminal == Terminal.OK else "",
        record.why_not_done(row),
        row.may_have_acted,
        ", ".join(row.approved_by or []),
        attempt.device.name if attempt else None,
        in_utc(row.started_at),
        in_utc(row.finished_at),
        attempt.number if attempt else 0,
        links.task_url(attempt.task_id) if attempt else None,
    ]


def in_utc(moment: datetime | None) -> str:
    return f"{moment.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}" if moment else ""
