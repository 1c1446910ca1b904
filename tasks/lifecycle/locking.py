"""The only ways into a change. Each locks the device first, so changes cannot deadlock."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any
from uuid import UUID

from django.conf import settings
from django.db import transaction
from django.db.models import BooleanField, Expression, FilteredRelation, OuterRef, Q, QuerySet, Subquery
from django.utils import timezone

from devices.ids import lookup_id
from devices.models import Device
from tasks.lifecycle import deadlines
from tasks.lifecycle.actors import Actor
from tasks.lifecycle.change import Change
from tasks.lifecycle.refusals import Refusal, no_such_device, no_such_session, no_such_task
from tasks.lifecycle.sql.compiled import AN_ID, Compiled
from tasks.models import Session, Task

Id = UUID | str


class _WhileAwake(Expression):
    """Always true. It has the database undo the change of a process that freezes or vanishes with the lock.

    Otherwise calls for that one device would take up every database thread of every other process.
    """

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, Any]:
        return "1 = 1", []

    def as_postgresql(self, compiler: Any, connection: Any) -> tuple[str, Any]:
        return "set_config('idle_in_transaction_session_timeout', %s, true) <> ''", [f"{settings.LOCK_IDLE_S}s"]


locked_devices = Device.objects.select_for_update(of=["self"], no_key=True).filter(_WhileAwake(BooleanField()))
_with_live_task: QuerySet[Device] = locked_devices.annotate(
    live_task=FilteredRelation("tasks", condition=Q(tasks__deadline__isnull=False)),
    version_at_first=Subquery(Device.objects.filter(pk=OuterRef("pk")).values("version")),
).select_related("live_task__job")  # type: ignore[misc]
_lock_device = Compiled(_with_live_task.filter(pk=AN_ID))
_lock_device_of_session = Compiled(_with_live_task.filter(sessions=AN_ID))
_lock_device_of_task = Compiled(_with_live_task.filter(tasks=AN_ID))
_task_and_handoff = Compiled(Task.objects.filter(pk=AN_ID).select_related("job", "handoff"))


def _lock(query: Compiled[Device], pk: UUID) -> tuple[Device | None, Task | None]:
    """The device and its live task."""
    while device := query.first(pk):
        # After a wait for the lock, only the device's own row is fresh: its task is as it was before the wait.
        if device.version == vars(device).pop("version_at_first"):
            return device, vars(device).pop("live_task", None)
    return None, None


@contextmanager
def _changing(actor: Actor, missing: Callable[[], Refusal], lock: Compiled[Device], pk: UUID) -> Iterator[Change]:
    with transaction.atomic():
        device, task = _lock(lock, pk)
        if device is None:
            raise missing()
        change = Change(actor, device, timezone.now())
        change.track(device)
        if task:
            change.task = change.track_task(task)
        deadlines.settle(change)
        yield change
        deadlines.schedule(change)
        change.write()


@contextmanager
def changing_device(actor: Actor, device_id: Id) -> Iterator[Change]:
    with _changing(actor, no_such_device, _lock_device, lookup_id(device_id)) as change:
        if not actor.reaches(change.device.pool_id):
            raise no_such_device()
        yield change


@contextmanager
def changing_session(actor: Actor, session_id: Id) -> Iterator[tuple[Change, Session]]:
    pk = lookup_id(session_id)
    with _changing(actor, no_such_session, _lock_device_of_session, pk) as change:
        session = Session.objects.filter(pk=pk).first()
        if session is None or not actor.reaches(change.device.pool_id):
            raise no_such_session()
        deadlines.settle_session(change, change.track(session))
        yield change, session


@contextmanager
def changing_task(actor: Actor, task_id: Id, session_id: Id | None = None) -> Iterator[tuple[Change, Task]]:
    pk = lookup_id(task_id)
    with _changing(actor, no_such_task, _lock_device_of_task, pk) as change:
        task = task_within(change, pk)
        check_reach(actor, task, session_id)
        yield change, task


def check_reach(actor: Actor, task: Task, session_id: Id | None) -> None:
    """A task belongs to the pool in which it happened, wherever its phone is now."""
    if not actor.reaches(task.job.pool_id) or (session_id is not None and lookup_id(session_id) != task.session_id):
        raise no_such_task()


def task_within(change: Change, pk: UUID) -> Task:
    """One of the locked device's tasks, ready to be changed."""
    if tracked := change.tracked(Task, pk):
        return tracked
    task = _task_and_handoff.first(pk)
    if task is None:
        raise no_such_task()
    change.track_task(task)
    if task.asked:
        change.track(task.asked)
        if task.asked.is_open and task.expires_at <= change.now:
            deadlines.settle_session(change, change.track(task.session))
    return task
