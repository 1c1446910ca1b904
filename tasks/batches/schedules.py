"""Saving, pausing and resuming schedules. Each of these voids a claim to fire, which then starts afresh."""

from datetime import datetime
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from devices.ids import new_id
from tasks.batches import plans, replaying, timetable
from tasks.batches.creating import checked_rows
from tasks.batches.sheets import Sheet
from tasks.batches.sheets.table import require_columns
from tasks.lifecycle import BadInput, Refusal
from tasks.models import RunOutcome, Schedule, ScheduledSheet, ScheduleRun

TIME_HAS_PASSED = "No run is coming: its time has passed."
DELETED = "This schedule has been deleted, so nothing was saved. To have it again, make a new schedule."


def save_schedule(schedule: Schedule, sheet: Sheet | None = None, *, drop_sheet: bool = False) -> None:
    """Store a new or edited schedule, which keeps its sheet unless given another. Saving never makes a run due."""
    plans.check_plan(schedule)
    timetable.check_timing(schedule)
    stored = ScheduledSheet.objects.filter(schedule=schedule.pk)
    if sheet:
        checked_rows(schedule, sheet)
    elif drop_sheet or not (kept := stored.first()):
        plans.require_no_columns(schedule)
    elif is_ready(schedule, kept):
        checked_rows(schedule, sheet_of(kept))

    with transaction.atomic():
        before = _locked().filter(pk=schedule.pk).first()
        if before:
            schedule.paused, schedule.next_run_at = before.paused, before.next_run_at
        elif not schedule._state.adding:
            raise BadInput(DELETED)
        if before is None or _timing(before) != _timing(schedule):
            upcoming = first_run(schedule)
            schedule.next_run_at = None if _is_dormant(schedule) else upcoming
        _save(schedule)
        if sheet:
            _replace_sheet(schedule, sheet)
        elif drop_sheet:
            stored.delete()
        elif (kept := stored.defer("rows").first()) and is_ready(schedule, kept):
            require_columns(kept.columns, plans.needed_columns(schedule), "The sheet")  # it may be another by now


def first_run(schedule: Schedule) -> datetime:
    if upcoming := next_run(schedule, timezone.now()):
        return upcoming
    raise BadInput("That time is past." if schedule.once_at else "That cron expression is never due.")


def give_sheet(schedule_id: UUID, sheet: Sheet) -> None:
    """Replace the rows for the next run."""
    schedule = Schedule.objects.get(pk=schedule_id)
    replaying.move_to_latest(schedule)
    checked_rows(schedule, sheet)
    with transaction.atomic():
        schedule = _locked().get(pk=schedule_id)
        replaying.move_to_latest(schedule)
        _replace_sheet(schedule, sheet)
        schedule.approval_id, schedule.sheet_changed = new_id(), True
        _save(schedule)


def _replace_sheet(schedule: Schedule, sheet: Sheet) -> None:
    if is_over(schedule):
        raise BadInput(f"{TIME_HAS_PASSED} Give the schedule a new time along with the sheet.")
    require_columns(sheet.columns, plans.needed_columns(schedule), "The sheet")  # its prompt may be another by now
    ScheduledSheet(
        schedule=schedule,
        columns=sheet.columns,
        rows=sheet.rows,
        row_count=len(sheet.rows),
        unreadable=sheet.unreadable(),
        given_at=timezone.now(),
    ).save()


def sheet_of(stored: ScheduledSheet) -> Sheet:
    return Sheet.stored(stored.columns, stored.rows, stored.unreadable)


@transaction.atomic
def set_paused(schedule_id: UUID, paused: bool) -> None:
    """Times that pass during a pause are not made up for."""
    schedule, now = _locked().get(pk=schedule_id), timezone.now()
    if schedule.paused == paused:
        return
    schedule.paused = paused
    if _is_dormant(schedule):
        schedule.next_run_at = None
    elif not paused:
        if schedule.next_run_at and schedule.next_run_at <= now:  # no tick has seen it yet
            missed_in_a_pause(schedule, schedule.next_run_at).save()
        schedule.next_run_at = next_run(schedule, now)
    _save(schedule)


def missed_in_a_pause(schedule: Schedule, due_at: datetime) -> ScheduleRun:
    return ScheduleRun(schedule=schedule, due_at=due_at, outcome=RunOutcome.MISSED, note="The schedule was paused.")


def why_no_run_is_coming(schedule: Schedule) -> str | None:
    if is_over(schedule):
        return TIME_HAS_PASSED
    return "No run is coming until it is resumed." if schedule.paused else None


def why_a_run_would_fail(schedule: Schedule, sheet: ScheduledSheet | None) -> str | None:
    """Its routine may have been retired, or have gained an input, since it was saved."""
    try:
        replaying.check_routine(schedule)
        if sheet:
            require_columns(sheet.columns, plans.needed_columns(schedule), "The sheet")
        else:
            plans.require_no_columns(schedule)
    except Refusal as refusal:
        return refusal.message
    return None


def is_over(schedule: Schedule) -> bool:
    return schedule.next_run_at is None and not _is_dormant(schedule)


def is_ready(schedule: Schedule, sheet: ScheduledSheet) -> bool:
    return schedule.repeat_sheet or sheet.used_at is None


def next_run(schedule: Schedule, now: datetime) -> datetime | None:
    # After the last run too, in case this host's clock is behind that of the host which fired it.
    last = schedule.runs.order_by("-due_at").values_list("due_at", flat=True).first()
    return next(timetable.runs_after(schedule, max(now, last or now)), None)


def _is_dormant(schedule: Schedule) -> bool:
    """Whether a pause leaves it with no due time. One for a single run stays due, so that the miss is recorded."""
    return schedule.paused and bool(schedule.cron)


def _timing(schedule: Schedule) -> tuple[str, str, str]:
    return schedule.cron, schedule.once_at, schedule.time_zone


def _save(schedule: Schedule) -> None:
    schedule.claimed_until = None
    schedule.save()


def _locked() -> QuerySet[Schedule]:
    return Schedule.objects.select_for_update(no_key=True)
