"""Rows as the pages show them."""

from collections.abc import Iterable

from tasks.batches import inputs, record, results
from tasks.batches.pages.standing import TONES
from tasks.batches.template import values_of
from tasks.models import Batch, Handoff
from tasks.models.batch import Cost
from tasks.models.handoff import OPEN

ROWS_A_PAGE = 50


def lines_of(batch: Batch, numbers: Iterable[int]) -> list[dict[str, object]]:
    rows = batch.rows.filter(number__in=list(numbers)).select_related("latest__device", "pinned_to")
    if not batch.results:
        rows = rows.defer("latest__data")
    asking = dict(Handoff.objects.filter(OPEN, task__job__batch_id=batch.pk).values_list("task__job", "pk"))
    return [
        {
            "row": row,
            "prompt": inputs.prompt_for(batch, batch.notations, values_of(batch, row)),
            "readings": inputs.readings(batch, batch.notations, values_of(batch, row)),
            "tone": TONES.get(row.state),
            "outcome": record.why_not_done(row) or (row.latest.message if row.latest and row.finished_at else ""),
            "results": [
                (name, kind, results.spell(value))
                for (name, kind), value in zip(batch.results, results.in_columns(batch, row.latest), strict=True)
            ],
            "usage": Cost.total(*row.attempts.all()),
            "labels": record.labels(row),
            "account": record.account(row),
            "why_asked": row.latest and row.latest.job_id in asking and row.latest.why_asked,
            "handoff_id": row.latest and asking.get(row.latest.job_id),
        }
        for row in rows.prefetch_related(record.ATTEMPTS).order_by("number")
    ]
