"""The only ways into a change. Each locks the device first, so changes cannot deadlock."""

from collections.abc import Iterator
from contextlib import contextmanager
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from devices.ids import parse_id
from devices.models import Device
from tasks.lifecycle import deadlines
from tasks.lifecycle.actors import Actor
from tasks.lifecycle.change import Change
from tasks.lifecycle.refusals import Refusal, no_such_device, no_such_session, no_such_task
from tasks.models import Session, Task
from tasks.models.task import LIVE

Id = UUID | str


@contextmanager
def _changing(actor: Actor, missing: Refusal, **lookup: object) -> Iterator[Change]:
    with transaction.atomic():
        locked = Device.objects.select_for_update(of=["self"], no_key=True).filter(**lookup)
        device = next(iter(locked), None)
        if device is None or not actor.reaches(device):
            raise missing
        change = Change(actor, device, timezone.now())
        change.track(device)
        # A query of its own: rows joined to the locking query would date from before the wait for the lock.
        for task in Task.objects.filter(LIVE, device=device):
            task.device = device
            change.task = change.track(task)
        deadlines.settle(change)
        yield change
        deadlines.schedule(change)
        change.write()


@contextmanager
def changing_device(actor: Actor, device_id: Id) -> Iterator[Change]:
    with _changing(actor, no_such_device(), pk=_parsed(device_id, no_such_device())) as change:
        yield change


@contextmanager
def changing_session(actor: Actor, session_id: Id) -> Iterator[tuple[Change, Session]]:
    pk = _parsed(session_id, no_such_session())
    with _changing(actor, no_such_session(), sessions=pk) as change:
        session = Session.objects.filter(pk=pk).first()
        if session is None:
            raise no_such_session()
        deadlines.settle_session(change, change.track(session))
        yield change, session


@contextmanager
def changing_task(actor: Actor, task_id: Id, session_id: Id | None = None) -> Iterator[tuple[Change, Task]]:
    pk = _parsed(task_id, no_such_task())
    with _changing(actor, no_such_task(), tasks=pk) as change:
        task = change.tracked(Task, pk) or _completed_task(change, pk)
        if session_id is not None and parse_id(session_id) != task.session_id:
            raise no_such_task()
        yield change, task


def _completed_task(change: Change, pk: UUID) -> Task:
    task = next(iter(Task.objects.filter(pk=pk).select_related("handoff")), None)
    if task is None:
        raise no_such_task()
    task.device = change.device
    change.track(task)
    if task.asked:
        change.track(task.asked)
        if task.asked.is_open and task.expires_at <= change.now:
            deadlines.settle_session(change, change.track(task.session))
    return task


def _parsed(given: Id, missing: Refusal) -> UUID:
    if (parsed := parse_id(given)) is None:
        raise missing
    return parsed
