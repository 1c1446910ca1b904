"""What the pages show of a batch: how it stands, its rows, and its approval in advance."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from uuid import UUID

from django.db.models import Count

from tasks.batches import inputs, record, results
from tasks.batches.approval import ledger, sums, terms
from tasks.batches.template import values_of
from tasks.models import Batch, BatchPlan, BatchState, Handoff, Row, RowState
from tasks.models.batch import Cost
from tasks.models.handoff import OPEN

TONES = {
    "running": "info", "active": "info", "done": "good", "finished": "good", "paused": "warn", "unanswered": "warn",
    "needs_attention": "bad",
}  # fmt: skip


@dataclass(frozen=True)
class BatchStanding:
    """A batch at a glance. Green means that every row was done or skipped."""

    batch: Batch
    counts: Mapping[RowState, int]

    @property
    def done(self) -> int:
        return self.counts.get(RowState.DONE, 0)

    @property
    def skipped(self) -> int:
        return self.counts.get(RowState.SKIPPED, 0)

    @property
    def need_attention(self) -> int:
        return self.counts.get(RowState.NEEDS_ATTENTION, 0)

    @property
    def not_done(self) -> int:
        """Of the rows that have finished."""
        hopeful = (RowState.QUEUED, RowState.ACTIVE, RowState.DONE, RowState.SKIPPED)
        return sum(count for state, count in self.counts.items() if state not in hopeful)

    @property
    def tone(self) -> str:
        return "" if self.batch.state == BatchState.FINISHED and self.not_done else TONES.get(self.batch.state, "")


def standings_of(batches: list[Batch]) -> dict[UUID, BatchStanding]:
    counts: dict[UUID, dict[RowState, int]] = defaultdict(dict)
    found = Row.objects.filter(batch__in=batches).values_list("batch", "state").annotate(Count("state"))
    for pk, state, count in found:
        counts[pk][RowState(state)] = count
    return {batch.pk: BatchStanding(batch, counts[batch.pk]) for batch in batches}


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


def approval_facts(plan: BatchPlan) -> dict[str, object]:
    """What `plan.html` says of an approval in advance."""
    if not plan.approve:
        return {}
    facts: dict[str, object] = {
        "approved_message": terms.approved_message(plan),
        "approval_is_void": terms.why_void(plan),
    }
    amounts = {"at_most": plan.approve_at_most, "total": plan.approve_total}
    if isinstance(plan, Batch) and plan.approves_money:
        amounts |= {"spent": ledger.spent(plan), "left": ledger.left(plan)}
        facts["awaits_first_payment"] = ledger.awaits_first_payment(plan)
    written = {name: sums.written(value, plan.approve_currency) for name, value in amounts.items() if value is not None}
    return facts | {"sums": written}
