"""What the monitor loop does to a job, within a change, so that its own records share the transaction."""

from datetime import timedelta
from uuid import UUID

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from devices.models import Device
from tasks.lifecycle import deadlines, endings, handoffs
from tasks.lifecycle.actors import SYSTEM, Actor
from tasks.lifecycle.answers import Answer
from tasks.lifecycle.change import Change
from tasks.lifecycle.jobs import JobSpec, add_job
from tasks.lifecycle.locking import task_within
from tasks.lifecycle.refusals import Refusal
from tasks.lifecycle.sessions import open_session
from tasks.models import Attempt, CloseReason, EventKind, Handoff, Job, Session, Task
from tasks.models.handoff import OPEN
from tasks.models.task import LIVE

QUESTION_HOLDS_PHONE = timedelta(hours=1)


def holding_questions() -> QuerySet[Handoff]:
    """The questions that keep batches off their phones. An old one does while a reviewer has it open to answer."""
    now = timezone.now()
    return Handoff.objects.filter(OPEN, Q(opened_at__gt=now - QUESTION_HOLDS_PHONE) | Q(claimed_until__gt=now))


def free_devices() -> QuerySet[Device]:
    return Device.objects.filter(
        ~Exists(Task.objects.filter(LIVE, device=OuterRef("pk"))),
        ~Exists(holding_questions().filter(device=OuterRef("pk"))),
        Q(controlled_until=None) | Q(controlled_until__lte=timezone.now()),
        process_id__isnull=False,
        retired_at=None,
        paused=False,
        busy=False,
    )


def start_job(change: Change, spec: JobSpec, ttl_s: float) -> Task:
    """Add a job in a session of its own, on a device that is free. Returns its first task."""
    return add_job(change, spec, open_session(change, ttl_s))


def open_job(change: Change, job_id: UUID) -> Task | None:
    """The job's newest task, with its deadlines settled and ready to be changed. None if retention has deleted it."""
    if (job := Job.objects.filter(pk=job_id).select_related("session").first()) is None:
        return None
    task = task_within(change, job.newest_task_id)
    deadlines.settle_session(change, change.tracked(Session, job.session_id) or change.track(job.session))
    return task


def say_yes(change: Change, task: Task) -> None:
    handoffs.answer_within(change, task, Answer(approved=True))


def approve(change: Change, task: Task, by: Actor) -> bool:
    """Say yes as `by`. False if that was refused, as it is while the phone is offline or doing a side task."""
    change.actor = by
    try:
        say_yes(change, task)
    except Refusal:
        return False
    return True


def give_up(change: Change, handoff: Handoff) -> None:
    endings.close(change, handoff, CloseReason.UNANSWERED, by=SYSTEM)


def cancel(change: Change, last: Task, message: str, by: Actor) -> None:
    change.actor = by
    endings.cancel(change, last, message)


def close_session(change: Change, last: Task) -> None:
    """End the session of a job that is over, unless someone has started work of their own in it."""
    session = change.tracked(Session, last.session_id)
    if session and session.ended_at is None and not session.jobs.exclude(pk=last.job_id).exists():
        session.ended_at = change.now
        change.record(EventKind.SESSION_ENDED, session)


def why_asked(task: Task) -> str:
    """Why the batch's approval in advance left the task's question to a person, if it has one."""
    attempt = Attempt.of(task.job)
    return attempt.why_asked if attempt and attempt.task_id == task.pk else ""
