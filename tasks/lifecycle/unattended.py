"""What the monitor loop does to a chain of tasks, within a change, so that its own records share the transaction."""

from datetime import timedelta
from uuid import UUID

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from devices.models import Device
from tasks.lifecycle import deadlines, endings, handoffs
from tasks.lifecycle.actors import Actor
from tasks.lifecycle.answers import Answer
from tasks.lifecycle.change import Change
from tasks.lifecycle.refusals import Refusal
from tasks.lifecycle.sessions import open_session
from tasks.lifecycle.starting import Job, add_task
from tasks.models import Attempt, CloseReason, EventKind, Handoff, Session, StopReason, Task
from tasks.models.handoff import OPEN
from tasks.models.task import LIVE

QUESTION_HOLDS_PHONE = timedelta(hours=1)


def holding_questions() -> QuerySet[Handoff]:
    """Those that keep batches off their phones. An old one does while a reviewer has it open, to let the answer in."""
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


def start_chain(change: Change, job: Job, ttl_s: float) -> Task:
    """A first task in a session of its own, on a device that is free."""
    session = open_session(change, ttl_s)
    return add_task(change, job, session.pk, session.expires_at)


def open_chain(change: Change, session_id: UUID, chain_id: UUID) -> list[Task]:
    """The chain, oldest first, with its deadlines settled and its last task ready to be changed.

    It is empty if retention has deleted it.
    """
    stored = Task.objects.filter(session=session_id, chain_id=chain_id).select_related("handoff__continuation")
    by_parent = {task.parent_id: task for task in stored}
    chain: list[Task] = []
    while task := by_parent.get(chain[-1].pk if chain else None):
        chain.append(change.tracked(Task, task.pk) or task)
    if chain:
        if chain[-1].asked:
            change.track(chain[-1].asked)
        deadlines.settle_session(change, change.track(Session.objects.get(pk=session_id)))
    return chain


def approve(change: Change, task: Task, by: Actor) -> bool:
    """Whether the approval was taken. It is not while the phone is offline or doing a side task."""
    change.actor = by
    try:
        handoffs.answer_within(change, task, Answer(approved=True))
    except Refusal:
        return False
    return True


def give_up(change: Change, handoff: Handoff) -> None:
    endings.close(change, handoff, CloseReason.UNANSWERED)


def cancel(change: Change, last: Task, message: str) -> None:
    if last.live:
        endings.stop(change, StopReason.CANCELLED, message)
    elif last.is_asking:
        endings.close(change, last.handoff, CloseReason.CANCELLED)


def close_chain(change: Change, last: Task) -> None:
    """End the session of a chain that is over, unless someone has started work of their own in it."""
    session = change.tracked(Session, last.session_id)
    if session and session.ended_at is None and not session.tasks.exclude(chain_id=last.chain_id).exists():
        session.ended_at = change.now
        change.record(EventKind.SESSION_ENDED, session)


def with_earlier_attempts(task: Task, question: str) -> str:
    """The question of a row that is being retried, with what was done for that row before."""
    if (attempt := Attempt.of(task)) is None:
        return question
    earlier = Attempt.objects.filter(row=attempt.row_id, number__lt=attempt.number).order_by("number")
    accounts = " ".join(filter(None, (each.account for each in earlier.prefetch_related("deeds"))))
    return f"{question}\n\nThis row has run before. {accounts}" if accounts else question


def why_asked(task: Task) -> str:
    """Why the batch's approval in advance left the task's question to a person, if it has one."""
    attempt = Attempt.of(task)
    return attempt.why_asked if attempt and attempt.task_id == task.pk else ""
