"""Reads that never show an overdue task as live."""

from django.utils import timezone

from devices.ids import lookup_id
from tasks.lifecycle import deadlines
from tasks.lifecycle.actors import Actor
from tasks.lifecycle.locking import Id, changing_task, check_reach
from tasks.lifecycle.refusals import no_such_task
from tasks.lifecycle.sql import queries
from tasks.models import Task


def read_task(actor: Actor, task_id: Id, session_id: Id | None = None) -> Task:
    """The task with its job, device and handoff, all from one moment."""
    task = queries.whole_task(lookup_id(task_id))
    if task is None:
        raise no_such_task()
    check_reach(actor, task, session_id)
    return settled(actor, task)


def read_newest(actor: Actor, task_id: Id, session_id: Id | None = None) -> Task:
    """The newest task of this task's job."""
    task = read_task(actor, task_id, session_id)
    while task.pk != task.job.newest_task_id:
        task = read_task(actor, task.job.newest_task_id)
    return task


def settled(actor: Actor, task: Task) -> Task:
    if not deadlines.is_overdue(task, timezone.now()):
        return task
    with changing_task(actor, task.pk) as (_, current):
        return current
