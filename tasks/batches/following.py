"""The follow-up of a row that is on a phone: look at its task, and act on what became of it."""

from collections.abc import Mapping
from datetime import datetime, timedelta
from typing import Any
from uuid import UUID

from django.db.models import Exists, OuterRef, Q, QuerySet

from tasks.batches import finishing, outcomes, pausing, record, reporting
from tasks.batches.approval import deciding
from tasks.batches.dispatch import MONITOR_LOOP, waits_for_a_reviewer
from tasks.batches.outcomes import Outcome, Repeat
from tasks.lifecycle import MAX_RUN_S, Actor, Change, changing_device, unattended
from tasks.models import ActorKind, Attempt, Batch, BatchState, Job, Row, RowState, Task, Terminal
from tasks.models.batch import UNSETTLED, Cost
from tasks.models.task import LIVE

FIRST_BACK_OFF_S = 2
LONGEST_BACK_OFF_S = 300
LOOK_AGAIN = timedelta(seconds=2)


def attempts_to_follow() -> QuerySet[Attempt]:
    """Those that need a follow-up. One whose task is live, or waits for a reviewer, costs no job."""
    running = Task.objects.filter(LIVE, device=OuterRef("device"), job=OuterRef("job_id"))
    return Attempt.objects.filter(
        UNSETTLED, Q(batch__state=BatchState.CANCELLED) | (~Exists(running) & ~waits_for_a_reviewer())
    )


def follow(job_id: UUID) -> None:
    unsettled = Attempt.objects.filter(UNSETTLED, job_id=job_id)
    if (device_id := unsettled.values_list("device", flat=True).first()) is None:
        return
    with changing_device(MONITOR_LOOP, device_id) as change:
        attempt = unsettled.select_related("row").first()
        if attempt is None:
            return
        locked = Batch.objects.select_for_update(no_key=True).annotate(has_listeners=reporting.has_listeners())
        batch = locked.get(pk=attempt.batch_id)
        change.actor = Actor(ActorKind.BATCH, batch.name)
        row, last = attempt.row, unattended.open_job(change, job_id)
        if last:
            if batch.state == BatchState.CANCELLED:
                unattended.cancel(change, last, batch.note, by=Actor(ActorKind.BATCH, batch.cancelled_by or batch.name))
            elif last.is_asking and not last.handoff.is_held:
                _approve_or_wait(change, batch, row, attempt, last)
            _take_note(batch, row, attempt, last)
        outcome = _settle(change, batch, row, attempt, last) if last is None or last.job.outcome else None
        attempt.save()
        row.save()
        if row.finished_at and batch.has_listeners:
            reporting.announce_rows(batch, [row.number])
        if outcome and not finishing.finish_if_done(batch, change.now):
            pausing.count_for_phone(batch, device_id, row.number, outcome)
        pausing.pause_at_cap(batch)


def _take_note(batch: Batch, row: Row, attempt: Attempt, last: Task) -> None:
    job = last.job
    attempt.task_id = last.pk
    if attempt.started_at is None:
        first = Task.objects.only("started_at").get(pk=job.pk) if last.parent_id else last
        attempt.started_at = first.started_at
    _count_cost(batch, attempt, job)
    row.started_at = row.started_at or attempt.started_at
    attempt.let_through |= job.let_through
    row.never_repeat |= job.let_through or bool(job.deeds or job.approved_by)
    row.approved_by = list(dict.fromkeys([*(row.approved_by or []), *job.approved_by]))


def _count_cost(batch: Batch, attempt: Attempt, job: Job) -> None:
    """Bring both up to date with the attempt's job. The attempt is left for the caller to save."""
    used: Mapping[str, Any] = job.usage
    changed = [name for name in Cost.COUNTS if used[name] != getattr(attempt, name)]
    for name in changed:
        setattr(batch, name, getattr(batch, name) + used[name] - getattr(attempt, name))
        setattr(attempt, name, used[name])
    batch.save(update_fields=changed)  # no query if there are none


def _approve_or_wait(change: Change, batch: Batch, row: Row, attempt: Attempt, task: Task) -> None:
    device = change.device
    in_question = bool(batch.approve) and task.handoff.confirms
    attempt.why_asked = deciding.Case(batch, row, task).why_asked if in_question else ""
    covered = in_question and not attempt.why_asked
    if covered and unattended.approve(change, task, deciding.approver(batch)):
        row.never_repeat = True
        return
    change.actor = Actor(ActorKind.BATCH, batch.name)
    give_up_at = task.handoff.opened_at + timedelta(minutes=batch.wait_minutes)
    if task.taken_over and device.controlled_until:
        give_up_at = max(give_up_at, device.controlled_until)  # never from under a reviewer's hands
    if give_up_at <= change.now:
        unattended.give_up(change, task.handoff)
    else:
        attempt.wait_until = min(give_up_at, change.now + LOOK_AGAIN) if covered else give_up_at


def _settle(change: Change, batch: Batch, row: Row, attempt: Attempt, last: Task | None) -> Outcome:
    outcome = outcomes.judge(last)
    attempt.ended_at, attempt.message, row.error = change.now, outcome.error, outcome.error
    attempt.state = outcome.state
    row.acted |= last is None or last.job.may_have_acted
    if last:
        attempt.terminal, attempt.data = last.terminal, last.data
        if last.terminal == Terminal.OK:
            attempt.message = last.message
        row.approval_spent |= bool(last.job.declines or last.job.approved_by)
        unattended.close_session(change, last)
    else:
        row.started_at = row.started_at or attempt.created_at  # nobody knows, so it may have

    if not _may_repeat(batch, row, outcome):
        row.state, row.finished_at = record.final_state(attempt, outcome.state), change.now
    elif batch.state == BatchState.CANCELLED:
        row.state, row.finished_at = record.final_state(attempt, RowState.CANCELLED), change.now
    else:
        _queue_again(batch, row, attempt, outcome, change.now)
    return outcome


def _may_repeat(batch: Batch, row: Row, outcome: Outcome) -> bool:
    if outcome.repeat is Repeat.IF_SAFE:
        return batch.safe_to_repeat and row.retries < batch.max_retries and not row.never_repeat
    return outcome.repeat is Repeat.ALWAYS


def _queue_again(batch: Batch, row: Row, attempt: Attempt, outcome: Outcome, now: datetime) -> None:
    if outcome.repeat is Repeat.IF_SAFE:
        row.retries += 1
    if attempt.terminal == Terminal.TIMEOUT:
        row.timeout_s = min(2 * (row.timeout_s or batch.timeout_s), MAX_RUN_S)
    back_off_s = min(FIRST_BACK_OFF_S * 2 ** (attempt.number - 1), LONGEST_BACK_OFF_S)
    row.state, row.due_at = RowState.QUEUED, now + timedelta(seconds=back_off_s)
