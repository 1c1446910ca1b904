"""Saving schedules, and firing those that are due."""

from datetime import datetime, timedelta
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from tasks.batches import finishing, plans, timetable
from tasks.batches.creating import checked_rows, create_batch
from tasks.batches.errors import BadInput
from tasks.batches.sheets import Sheet
from tasks.models import Batch, RunOutcome, Schedule, ScheduledSheet
from tasks.models.batch import UNDER_WAY

LATE_LIMIT = timedelta(hours=1)


def save_schedule(schedule: Schedule, sheet: Sheet | None = None, *, drop_sheet: bool = False) -> None:
    """Store a new or edited schedule, which keeps its sheet unless given another. Saving never makes a run due."""
    plans.check_plan(schedule)
    timetable.check_timing(schedule)
    with transaction.atomic():
        before = _locked().filter(pk=schedule.pk).first()
        if before:
            schedule.paused, schedule.next_run_at = before.paused, before.next_run_at
        if before is None or _timing(before) != _timing(schedule):
            upcoming = first_run(schedule)
            schedule.next_run_at = None if schedule.paused else upcoming
        schedule.save()
        if drop_sheet:
            ScheduledSheet.objects.filter(schedule=schedule).delete()
        if sheet:
            give_sheet(schedule.pk, sheet)
        elif stored := ScheduledSheet.objects.filter(schedule=schedule).first():
            if is_ready(schedule, stored):
                checked_rows(schedule, Sheet(stored.columns, stored.rows))
        else:
            plans.require_no_columns(schedule)


def first_run(schedule: Schedule) -> datetime:
    if upcoming := _next_run(schedule, timezone.now()):
        return upcoming
    raise BadInput("That time is past." if schedule.once_at else "That cron expression is never due.")


@transaction.atomic
def give_sheet(schedule_id: UUID, sheet: Sheet) -> None:
    """Replace the rows for the next run."""
    schedule = _locked().get(pk=schedule_id)
    checked_rows(schedule, sheet)
    ScheduledSheet(
        schedule=schedule, columns=sheet.columns, rows=sheet.rows, row_count=len(sheet.rows), given_at=timezone.now()
    ).save()


@transaction.atomic
def set_paused(schedule_id: UUID, paused: bool) -> None:
    """Times that pass during a pause are not made up for."""
    schedule = _locked().get(pk=schedule_id)
    if schedule.paused != paused:
        schedule.paused, schedule.next_run_at = paused, None if paused else _next_run(schedule, timezone.now())
        schedule.save()


def due() -> QuerySet[Schedule]:
    return Schedule.objects.filter(next_run_at__lte=timezone.now())


@transaction.atomic
def fire(schedule_id: UUID) -> None:
    """The run, its batch and the next due time are one transaction, so a second beat finds nothing left to do."""
    schedule = due().select_for_update(no_key=True, skip_locked=True).filter(pk=schedule_id).first()
    if schedule is None:
        return
    first, now = schedule.next_run_at, timezone.now()
    assert first is not None
    latest = _latest_in_time(schedule, first, now)
    if latest != first:
        others = " So were any later ones until it was back." if schedule.cron else ""
        _record(schedule, first, RunOutcome.MISSED, f"Handrail was not running when this was due.{others}")
    if latest is not None:
        _run(schedule, latest)
    schedule.next_run_at = _next_run(schedule, now)
    schedule.save(update_fields=["next_run_at"])


def _latest_in_time(schedule: Schedule, first: datetime, now: datetime) -> datetime | None:
    latest = first if now - first < LATE_LIMIT else None
    for due_at in timetable.runs_after(schedule, max(first, now - LATE_LIMIT)):
        if due_at > now:
            break
        latest = due_at
    return latest


def _run(schedule: Schedule, due_at: datetime) -> None:
    unfinished = Batch.objects.filter(UNDER_WAY, run__schedule=schedule)
    for pk in unfinished.values_list("pk", flat=True):
        finishing.expire(pk)
    if unfinished.exists():
        return _record(schedule, due_at, RunOutcome.SKIPPED, "The last run had not finished.")
    stored = ScheduledSheet.objects.filter(schedule=schedule).first()
    if stored and not is_ready(schedule, stored):
        return _record(schedule, due_at, RunOutcome.SKIPPED, "Its sheet had run already, and no new one was given.")
    try:
        batch = create_batch(schedule, Sheet(stored.columns, stored.rows) if stored else None)
    except BadInput as error:
        return _record(schedule, due_at, RunOutcome.FAILED, str(error))
    # Counted from the due time, or one dead phone would keep a daily run open a moment too long, and cost the next.
    batch.start_clock(due_at)
    batch.save(update_fields=["finish_by"])
    ScheduledSheet.objects.filter(schedule=schedule).update(used_at=timezone.now())
    _record(schedule, due_at, RunOutcome.STARTED, batch=batch)


def _record(
    schedule: Schedule, due_at: datetime, outcome: RunOutcome, note: str = "", batch: Batch | None = None
) -> None:
    schedule.runs.create(due_at=due_at, outcome=outcome, note=note, batch=batch)


def is_ready(schedule: Schedule, sheet: ScheduledSheet) -> bool:
    return schedule.repeat_sheet or sheet.used_at is None


def _next_run(schedule: Schedule, now: datetime) -> datetime | None:
    # After the last run too, in case this host's clock is behind that of the host which fired it.
    last = schedule.runs.order_by("-due_at").values_list("due_at", flat=True).first()
    return next(timetable.runs_after(schedule, max(now, last or now)), None)


def _timing(schedule: Schedule) -> tuple[str, str, str]:
    return schedule.cron, schedule.once_at, schedule.time_zone


def _locked() -> QuerySet[Schedule]:
    return Schedule.objects.select_for_update(no_key=True)
