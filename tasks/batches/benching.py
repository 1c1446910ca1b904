"""Keeping a phone that fails everything from using up a batch's rows. The caller holds the batch's lock."""

from uuid import UUID

from django.db.models import Q

from devices.models import Device
from tasks.batches.finishing import pause_itself
from tasks.batches.outcomes import Outcome
from tasks.models import Batch, BatchState, RowState

ROWS_TO_BENCH = 3


def record(batch: Batch, device_id: UUID, row_number: int, outcome: Outcome) -> None:
    """One bad row counts once, however often it is retried."""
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
    """Most of the phones that could work, that is: a drawer of offline ones must not hide the trouble."""
    is_benched = Q(pk__in=batch.streaks.filter(benched=True).values("device"))
    phones = Device.objects.filter(pool=batch.pool_id, retired_at=None)
    benched = phones.filter(is_benched).count()
    working = phones.filter(~is_benched, process_id__isnull=False, paused=False).count()
    if benched > working:
        pause_itself(
            batch,
            f"{benched} of {benched + working} phones failed {ROWS_TO_BENCH} rows one after another. Read the rows' "
            "errors, put the cause right, then resume.",
        )
