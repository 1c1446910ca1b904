"""The only ways into a change. Each locks the device first, so changes cannot deadlock.

Within `without_lock`, each only reads the device, and leaves the storing to that.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from uuid import UUID

from django.db import transaction

from devices.ids import lookup_id
from tasks.lifecycle import deadlines, unlocked
from tasks.lifecycle.actors import Actor
from tasks.lifecycle.change import Change
from tasks.lifecycle.refusals import Refusal, no_such_device, no_such_session, no_such_task
from tasks.lifecycle.sql import queries
from tasks.lifecycle.sql.queries import Standing
from tasks.models import Session, Task

Id = UUID | str


@contextmanager
def _changing(
    actor: Actor, missing: Callable[[], Refusal], by: queries.LockBy, pk: UUID, seen: Standing | None = None
) -> Iterator[Change]:
    if run := unlocked.current.get():
        if not (standing := seen or queries.read_device(by, pk)):
            raise unlocked.NeedsTheLock
        change = _begin(actor, standing)
        yield change
        deadlines.schedule(change)
        run.put_by(change)
        return
    with transaction.atomic():
        if (standing := queries.lock_device(by, pk)) is None:
            raise missing()
        change = _begin(actor, standing)
        yield change
        deadlines.schedule(change)
        change.write()


def _begin(actor: Actor, standing: Standing) -> Change:
    change = Change(actor, standing)
    deadlines.settle(change)
    return change


@contextmanager
def changing_device(actor: Actor, device_id: Id, seen: Standing | None = None) -> Iterator[Change]:
    """Change a device within the actor's reach.

    `seen` are rows that were read earlier. With no lock, the change is made on those, which spoils them.
    """
    with _changing(actor, no_such_device, "device", lookup_id(device_id), seen) as change:
        if not actor.reaches(change.device.pool_id):
            raise no_such_device()
        yield change


@contextmanager
def operating_device(actor: Actor, device_id: Id) -> Iterator[Change]:
    """Change a device in a way that only an operator of its pool may."""
    with changing_device(actor, device_id) as change:
        actor.require_operator(change.device.pool_id)
        yield change


@contextmanager
def changing_session(actor: Actor, session_id: Id) -> Iterator[tuple[Change, Session]]:
    pk = lookup_id(session_id)
    with _changing(actor, no_such_session, "session", pk) as change:
        session = Session.objects.filter(pk=pk).first()
        if session is None or not actor.reaches(change.device.pool_id):
            raise no_such_session()
        deadlines.settle_session(change, change.track(session))
        yield change, session


@contextmanager
def changing_task(actor: Actor, task_id: Id, session_id: Id | None = None) -> Iterator[tuple[Change, Task]]:
    pk = lookup_id(task_id)
    with _changing(actor, no_such_task, "task", pk) as change:
        task = task_within(change, pk)
        check_reach(actor, task, session_id)
        yield change, task


def check_reach(actor: Actor, task: Task, session_id: Id | None) -> None:
    """Refuse a task out of reach. A task belongs to the pool in which it happened, wherever its phone is now."""
    if not actor.reaches(task.job.pool_id) or (session_id is not None and lookup_id(session_id) != task.session_id):
        raise no_such_task()


def task_within(change: Change, pk: UUID) -> Task:
    """One of the locked device's tasks, ready to be changed."""
    if tracked := change.tracked(Task, pk):
        return tracked
    task = queries.whole_task(pk)
    if task is None:
        raise no_such_task()
    change.track_task(task)
    if task.asked:
        change.track(task.asked)
        if task.asked.is_open and task.expires_at <= change.now:
            deadlines.settle_session(change, change.track(task.session))
    return task
