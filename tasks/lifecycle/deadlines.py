"""When time alone ends a task or a session."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from django.conf import settings

from devices.models import Device
from tasks.lifecycle import endings, leases
from tasks.lifecycle.actors import SYSTEM
from tasks.lifecycle.assignments import on_offer
from tasks.lifecycle.change import Change
from tasks.models import CloseReason, EventKind, Session, Status, Task, Terminal

Deadline = tuple[datetime, Terminal, str]

TURN_LIMIT = timedelta(minutes=10)


def grace_ends(gone_since: datetime, now: datetime) -> datetime:
    """When a phone that is gone counts as lost. The server's own downtime is not held against it."""
    return _while_serving(gone_since, timedelta(seconds=settings.OFFLINE_GRACE_S), now)


def _while_serving(since: datetime, term: timedelta, now: datetime) -> datetime:
    if since + term > now:
        return since + term
    return max(since, leases.serving_since(now) or now) + term


def is_lost(device: Device, now: datetime) -> bool:
    if device.online:
        return False
    return device.offline_since is None or grace_ends(device.offline_since, now) <= now


def _deadlines(task: Task, device: Device, now: datetime) -> Iterator[Deadline]:
    yield task.expires_at, Terminal.SESSION_EXPIRED, "Its session expired."
    if task.status == Status.PENDING and (due := _pickup_due(task, now)):
        yield (
            due,
            Terminal.QUEUE_WAIT_EXCEEDED,
            f"The phone did not start it within {task.job.queue_wait_timeout_s:g} s.",
        )
    if task.turn_since is not None:
        yield task.turn_since + TURN_LIMIT, Terminal.TIMEOUT, "Its caller gave no action for ten minutes."
    if task.running_since is not None:
        yield (
            task.running_since + timedelta(seconds=task.job.per_call_timeout_s - task.ran_for_s),
            Terminal.TIMEOUT,
            f"It ran for longer than {task.job.per_call_timeout_s:g} s.",
        )
        if device.offline_since is not None:
            yield (
                grace_ends(max(device.offline_since, task.running_since), now),
                Terminal.DEVICE_OFFLINE,
                "The phone went offline while it was running.",
            )


def _pickup_due(task: Task, now: datetime) -> datetime | None:
    """When the phone must have started the task.

    An answer cannot be given again, so a continuation's clock runs only while its phone could start it.
    """
    wait = timedelta(seconds=task.job.queue_wait_timeout_s)
    if task.parent_id is None:
        return task.created_at + wait
    return _while_serving(task.offered_at, wait, now) if task.offered_at else None


def settle(change: Change) -> None:
    """End the live task if it is overdue. The earliest deadline names the terminal."""
    task = change.task
    if task is None or task.deadline is None or task.deadline > change.now:
        return
    due, terminal, message = min(_deadlines(task, change.device, change.now))
    if due <= change.now:
        endings.complete(change, terminal, message, by=SYSTEM)


def schedule(change: Change) -> None:
    task, device = change.task, change.device
    if task is None:
        return
    if task.parent_id is not None and task.status == Status.PENDING:
        task.offered_at = (task.offered_at or change.now) if device.online and on_offer(device, task) else None
    task.deadline = min(_deadlines(task, device, change.now))[0]


def settle_session(change: Change, session: Session) -> None:
    """Expire the session if it is overdue. Its live task shares that deadline, so `settle` has ended it."""
    if session.ended_at is None and session.expires_at <= change.now:
        endings.close_handoffs(change, session, CloseReason.SESSION_EXPIRED, by=SYSTEM)
        session.ended_at = session.expires_at
        change.record(EventKind.SESSION_EXPIRED, session, by=SYSTEM)


def is_overdue(task: Task, now: datetime) -> bool:
    due = next_deadline(task)
    return due is not None and due <= now


def next_deadline(task: Task) -> datetime | None:
    """When time alone will next change what a reader sees of the task."""
    return task.expires_at if task.is_asking else task.deadline
