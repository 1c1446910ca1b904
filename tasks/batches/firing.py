"""What becomes of a schedule's due time."""

from datetime import datetime, timedelta
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from tasks.batches import finishing, replaying, retention, schedules, timetable
from tasks.batches.creating import create_batch
from tasks.lifecycle import Refusal
from tasks.models import Batch, RunOutcome, Schedule, ScheduledSheet, ScheduleRun
from tasks.models.batch import UNDER_WAY

LATE_LIMIT = timedelta(hours=1)
CLAIM_TERM = timedelta(minutes=5)  # longer than the largest sheet takes to store


def due() -> QuerySet[Schedule]:
    now = timezone.now()
    return Schedule.objects.filter(next_run_at__lte=now).exclude(claimed_until__gt=now)


def fire(schedule_id: UUID) -> None:
    """Start a due schedule's batch. It is stored as a draft under a claim, and starts only if that claim stands."""
    now = timezone.now()
    if not due().filter(pk=schedule_id).update(claimed_until=now + CLAIM_TERM):
        return
    claimed = Schedule.objects.filter(pk=schedule_id, claimed_until=now + CLAIM_TERM)
    if (schedule := claimed.first()) is None:
        return
    runs = _runs(schedule, now)
    # One transaction, so a due time is recorded once and starts one batch.
    with transaction.atomic():
        if not claimed.update(claimed_until=None, next_run_at=schedules.next_run(schedule, now)):
            retention.abandon([run.batch_id for run in runs if run.batch_id])
            return
        for run in runs:
            run.save()
            if run.batch:
                # From the due time, or one dead phone would keep a daily run open a moment too long, and cost the next.
                run.batch.start_clock(run.due_at)
                run.batch.save()
                ScheduledSheet.objects.filter(schedule=schedule).update(used_at=now)


def _runs(schedule: Schedule, now: datetime) -> list[ScheduleRun]:
    first = schedule.next_run_at
    assert first is not None
    if schedule.paused:
        return [schedules.missed_in_a_pause(schedule, first)]
    latest = _latest_in_time(schedule, first, now)
    runs = [_run(schedule, latest)] if latest else []
    if latest != first:
        others = " So were any later ones until it was back." if schedule.cron else ""
        note = f"Handrail was not running when this was due.{others}"
        runs.insert(0, ScheduleRun(schedule=schedule, due_at=first, outcome=RunOutcome.MISSED, note=note))
    return runs


def _latest_in_time(schedule: Schedule, first: datetime, now: datetime) -> datetime | None:
    latest = first if now - first < LATE_LIMIT else None
    for due_at in timetable.runs_after(schedule, max(first, now - LATE_LIMIT)):
        if due_at > now:
            break
        latest = due_at
    return latest


def _run(schedule: Schedule, due_at: datetime) -> ScheduleRun:
    def run(outcome: RunOutcome, note: str = "", batch: Batch | None = None) -> ScheduleRun:
        return ScheduleRun(schedule=schedule, due_at=due_at, outcome=outcome, note=note, batch=batch)

    unfinished = Batch.objects.filter(UNDER_WAY, run__schedule=schedule)
    for pk in unfinished.values_list("pk", flat=True):
        finishing.wind_down(pk)
    if unfinished.exists():
        return run(RunOutcome.SKIPPED, "The last run had not finished.")
    stored = ScheduledSheet.objects.filter(schedule=schedule).first()
    if stored and not schedules.is_ready(schedule, stored):
        return run(RunOutcome.SKIPPED, "Its sheet had run already, and no new one was given.")
    schedule.allow_repeats |= schedule.repeat_sheet
    try:
        replaying.move_to_latest(schedule)
        replaying.check_routine(schedule)
        draft = create_batch(schedule, schedules.sheet_of(stored) if stored else None, draft=True, due_at=due_at)
    except Refusal as error:
        return run(RunOutcome.FAILED, str(error))
    return run(RunOutcome.STARTED, batch=draft)
