"""After a restore. The backup does not know what phones have done since, so nothing goes on until a person says so."""

from django.utils import timezone

from tasks.batches import record, schedules
from tasks.batches.approval import ledger
from tasks.lifecycle import hold_phones
from tasks.models import Batch, BatchState, Schedule


def hold_everything() -> None:
    record.doubt_active_rows(timezone.now())
    hold_phones()
    ledger.withdraw_all_money("a restore, which cannot know what has been paid since the backup")
    Batch.objects.filter(state=BatchState.RUNNING).update(
        state=BatchState.PAUSED,
        note="Paused by a restore. Rows that ran after the backup was taken show as queued: check before you resume.",
    )
    for schedule_id in Schedule.objects.exclude(next_run_at=None).values_list("pk", flat=True):
        schedules.set_paused(schedule_id, True)
