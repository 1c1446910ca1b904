"""How tasks, jobs, handoffs and sessions end, within a change."""

from tasks.lifecycle import deeds
from tasks.lifecycle.actors import Actor
from tasks.lifecycle.change import Change
from tasks.models import (
    CloseReason,
    Continuation,
    EventKind,
    Handoff,
    HandoffState,
    Job,
    JobOutcome,
    Session,
    Status,
    StopReason,
    Task,
    Terminal,
    Turn,
)
from tasks.models.handoff import OPEN

_OUTCOME_OF_CLOSING = {
    CloseReason.CANCELLED: JobOutcome.CANCELLED,
    CloseReason.SESSION_ENDED: JobOutcome.CANCELLED,
    CloseReason.DISMISSED: JobOutcome.DISMISSED,
    CloseReason.UNANSWERED: JobOutcome.UNANSWERED,
    CloseReason.SESSION_EXPIRED: JobOutcome.UNANSWERED,
}


def complete(
    change: Change,
    terminal: Terminal,
    message: str,
    *,
    outcome: JobOutcome | None = None,
    reason: StopReason | None = None,
    by: Actor | None = None,
    accounted_for: bool = False,
) -> None:
    """End the device's live task, and unless it asks a question its job.

    `outcome` is needed where the terminal does not name it. `accounted_for`: its phone has reported all that it did.
    """
    task = change.task
    assert task is not None
    if task.status == Status.PENDING:
        erase_secrets(change, task)
    elif not accounted_for:
        deeds.lose_track(task)
    stop_clock(change, task)
    close_turn(task)
    task.earlier = None
    task.status, task.terminal, task.stop_reason, task.message = Status.COMPLETED, terminal, reason, message
    task.finished_at, task.deadline, task.pause_requested = change.now, None, False
    change.task = None
    change.needs_follow_up = True
    change.record(EventKind.COMPLETED, task, by=by, terminal=terminal, reason=reason)
    if terminal != Terminal.NEEDS_USER_CONTROL:
        _end_job(change, task.job, outcome or JobOutcome(terminal), message)


def _end_job(change: Change, job: Job, outcome: JobOutcome, summary: str) -> None:
    """The one place where a job gets its outcome. Whatever followed it, a no that stands decides."""
    job.outcome = JobOutcome.DECLINED if job.declines else outcome
    job.summary, job.ended_at = summary, change.now


def stop(change: Change, reason: StopReason, message: str) -> None:
    outcome = JobOutcome.DISPLACED if reason == StopReason.DISPLACED else JobOutcome.CANCELLED
    complete(change, Terminal.STOPPED_BY_USER, message, outcome=outcome, reason=reason)


def cancel(change: Change, newest: Task, message: str, reason: str | None = None) -> None:
    """End a job, given its newest task: stop that if it is live, or close its question if that is open."""
    if newest.live:
        stop(change, StopReason.CANCELLED, message)
    elif newest.is_asking:
        close(change, newest.handoff, CloseReason.CANCELLED, text=reason)


def stop_clock(change: Change, task: Task) -> None:
    if task.running_since is not None:
        task.ran_for_s += (change.now - task.running_since).total_seconds()
        task.running_since = None


def close_turn(task: Task, fingerprint: str | None = None) -> None:
    if task.turn_since is not None:
        waiting = Turn.objects.filter(task=task.pk, number=task.turn_number)
        waiting.update(briefing="", screenshot=None, screen=None, fingerprint=fingerprint)
    task.turn_since = task.action = None


def erase_secrets(change: Change, task: Task) -> None:
    if task.parent_id is not None:
        change.overwrite(Continuation(pk=task.parent_id, sealed=None), "sealed")


def close(
    change: Change, handoff: Handoff, reason: CloseReason, *, by: Actor | None = None, text: str | None = None
) -> None:
    handoff.state, handoff.close_reason, handoff.ended_at = HandoffState.CLOSED, reason, change.now
    change.needs_follow_up = True
    change.record(EventKind.HANDOFF_CLOSED, handoff.task, by=by, reason=reason, text=text)
    _end_job(change, handoff.task.job, _OUTCOME_OF_CLOSING[reason], reason.sentence((by or change.actor).name))


def close_handoffs(change: Change, session: Session, reason: CloseReason, *, by: Actor | None = None) -> None:
    still_open = Handoff.objects.filter(OPEN, device=change.device, task__session=session)
    for stored in still_open.select_related("task__job"):
        if (handoff := change.tracked(Handoff, stored.pk)) is None:
            handoff = change.track(stored)
            change.track_task(handoff.task)
        if handoff.is_open:  # this very change may have closed it
            close(change, handoff, reason, by=by)


def end(change: Change, session: Session) -> None:
    if session.ended_at is not None:
        return
    if change.task and change.task.session_id == session.pk:
        stop(change, StopReason.SESSION_ENDED, "Its session was ended.")
    close_handoffs(change, session, CloseReason.SESSION_ENDED)
    session.ended_at = change.now
    change.record(EventKind.SESSION_ENDED, session)
