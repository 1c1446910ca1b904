"""What rows cost, and the cap on a batch's tokens. Whoever changes a batch here holds its lock."""

from collections.abc import Mapping
from typing import Any

from tasks.batches import finishing
from tasks.models import Attempt, Batch, BatchState, Job, RowState
from tasks.models.batch import Cost


def count(batch: Batch, attempt: Attempt, job: Job) -> None:
    """Bring both up to date with the attempt's job. The attempt is left for the caller to save."""
    used: Mapping[str, Any] = job.usage
    if more := {name: change for name in Cost.COUNTS if (change := used[name] - getattr(attempt, name))}:
        for name, change in more.items():
            setattr(attempt, name, used[name])
            setattr(batch, name, getattr(batch, name) + change)
        batch.save(update_fields=more)


def pause_at_cap(batch: Batch) -> None:
    """With no row left to start, a pause would save nothing."""
    if batch.is_at_cap and batch.state == BatchState.RUNNING and finishing.first_row(batch, RowState.QUEUED):
        finishing.pause_itself(batch, f"it has used {batch.tokens:,} tokens, and its cap is {batch.max_tokens:,}.")
