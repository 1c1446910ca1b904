"""A batch at a glance. Green means that every row was done or skipped."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from uuid import UUID

from django.db.models import Count

from tasks.models import Batch, BatchState, Row, RowState

TONES = {
    "running": "info", "active": "info", "done": "good", "finished": "good", "paused": "warn", "unanswered": "warn",
    "needs_attention": "bad",
}  # fmt: skip


@dataclass(frozen=True)
class BatchStanding:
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
    for pk, state, count in (
        Row.objects.filter(batch__in=batches).values_list("batch", "state").annotate(Count("state"))
    ):
        counts[pk][RowState(state)] = count
    return {batch.pk: BatchStanding(batch, counts[batch.pk]) for batch in batches}
