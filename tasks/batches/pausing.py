"""When a batch pauses itself: at its cap of tokens, or with most phones benched. The caller holds its lock."""

from uuid import UUID

from django.db.models import Q

from devices.models import Device
from tasks.batches import finishing
from tasks.batches.outcomes import Outcome
from tasks.models import Batch, BatchState, RowState
from tasks.notifications.models import Topic

ROWS_TO_BENCH = 3


def pause_at_cap(batch: Batch) -> None:
    """Pause a batch that has used its tokens, unless no row is left to start."""
    if batch.is_at_cap and batch.state == BatchState.RUNNING and finishing.first_row(batch, RowState.QUEUED):
        _pause(batch, f"it has used {batch.tokens:,} tokens, and its cap is {batch.max_tokens:,}.")


def count_for_phone(batch: Batch, device_id: UUID, row_number: int, outcome: Outcome) -> None:
    """Bench a phone that fails row after row. One bad row counts once, however often it is retried."""
    if outcome.state in (RowState.DONE, RowState.SKIPPED, RowState.DECLINED):
        batch.streaks.filter(device=device_id).delete()
    if not outcome.phone_failed:
        return
    streak, _ = batch.streaks.get_or_create(device_id=device_id)
    streak.row_numbers = sorted({*streak.row_numbers, row_number})
    streak.benched = len(streak.row_numbers) >= ROWS_TO_BENCH
    streak.save()
    if streak.benched and batch.state == BatchState.RUNNING:
        _pause_if_most_are_benched(batch)


def _pause_if_most_are_benched(batch: Batch) -> None:
    """Count only the phones that could work, so that a drawer of offline ones does not hide the trouble."""
    is_benched = Q(pk__in=batch.streaks.filter(benched=True).values("device"))
    phones = Device.objects.filter(pool=batch.pool_id, retired_at=None)
    benched = phones.filter(is_benched).count()
    working = phones.filter(~is_benched, process_id__isnull=False, paused=False).count()
    if benched > working:
        _pause(
            batch,
            f"{benched} of {benched + working} phones failed {ROWS_TO_BENCH} rows one after another. Read the rows' "
            "errors, put the cause right, then resume.",
        )


def _pause(batch: Batch, reason: str) -> None:
    batch.state, batch.note = BatchState.PAUSED, f"It paused itself: {reason}"
    batch.save(update_fields=["state", "note"])
    finishing.notify(batch, Topic.BATCH_PAUSED, "paused", batch.note)
