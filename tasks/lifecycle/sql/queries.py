"""The hot paths' reads. `tests/tasks/lifecycle/test_queries.py` holds a handoff cycle to its count of statements."""

from contextlib import nullcontext
from datetime import datetime
from typing import Literal, NamedTuple
from uuid import UUID

from django.db import transaction

from devices.models import Device, Pool
from tasks.lifecycle.sql.rows import LOCK_DEVICE, ON_SQLITE, as_moment, read, run, select, stored_key, table_of
from tasks.models import Continuation, Handoff, Job, Task

_DEVICE, _TASK, _JOB = table_of(Device).columns("device"), table_of(Task).columns("task"), table_of(Job).columns("job")
_HANDOFF, _ANSWER = table_of(Handoff).columns("handoff"), table_of(Continuation).columns("answer")

_DEVICE_AND_LIVE_TASK = """
    FROM devices_device device
        LEFT JOIN tasks_task task ON task.device_id = device.id AND task.deadline IS NOT NULL
        LEFT JOIN tasks_job job ON job.id = task.job_id
"""

_OPEN_HANDOFFS = "(SELECT count(*) FROM tasks_handoff WHERE device_id = device.id AND ended_at IS NULL)"
_HAS_NOTES_OR_RULES = """
    EXISTS (SELECT 1 FROM tasks_poolnote WHERE pool_id = device.pool_id)
    OR EXISTS (SELECT 1 FROM tasks_guardrule WHERE pool_id = device.pool_id AND removed_at IS NULL)
"""

LockBy = Literal["device", "session", "task", "token"]
_WHICH_DEVICE: dict[LockBy, str] = {
    "device": "device.id = %s",
    "session": "device.id = (SELECT device_id FROM tasks_session WHERE id = %s)",
    "task": "device.id = (SELECT device_id FROM tasks_task WHERE id = %s)",
    "token": "device.token_hash = %s AND device.retired_at IS NULL",
}
_LOCK_DEVICE = {
    by: f"""
        SELECT {_DEVICE}, {_TASK}, {_JOB}, {_OPEN_HANDOFFS}, (SELECT version FROM devices_device WHERE id = device.id)
        {_DEVICE_AND_LIVE_TASK} WHERE {which} {LOCK_DEVICE}
    """
    for by, which in _WHICH_DEVICE.items()
}

_DEVICE_UNLOCKED = f"""
    SELECT {_DEVICE}, {_TASK}, {_JOB}, {_HANDOFF}, {_ANSWER}, {_OPEN_HANDOFFS}, {_HAS_NOTES_OR_RULES}
    {_DEVICE_AND_LIVE_TASK}
        LEFT JOIN tasks_handoff handoff ON handoff.task_id = task.parent_id AND task.status = 'pending'
        LEFT JOIN tasks_continuation answer ON answer.handoff_id = handoff.task_id
    WHERE device.id = %s
"""

_WHOLE_TASK = f"""
    SELECT {_DEVICE}, {_TASK}, {_JOB}, {_HANDOFF}, {table_of(Pool).columns("pool")},
        {_OPEN_HANDOFFS}, {_HAS_NOTES_OR_RULES},
        EXISTS (SELECT 1 FROM tasks_task WHERE device_id = device.id AND deadline IS NOT NULL)
    FROM tasks_task task
        JOIN devices_device device ON device.id = task.device_id
        JOIN tasks_job job ON job.id = task.job_id
        JOIN devices_pool pool ON pool.id = job.pool_id
        LEFT JOIN tasks_handoff handoff ON handoff.task_id = task.id
    WHERE task.id = %s
"""

# One statement, so that no rival's mark is lost.
_MARK_SEEN = "UPDATE tasks_handoff SET seen_by = seen_by || %s WHERE task_id = %s"

_KEY_WITH_ROLES = """
    SELECT api_key.name, api_key.hint, api_key.expires_at, holder.id, holder.username, holder.is_superuser,
        member.pool_id, member.role,
        EXISTS (
            SELECT 1 FROM devices_pool WHERE requires_second_factor AND (id = member.pool_id OR holder.is_superuser)
        )
    FROM devices_apikey api_key
        JOIN auth_user holder ON holder.id = api_key.user_id
        LEFT JOIN devices_pool_members member ON member.user_id = holder.id
    WHERE api_key.key_hash = %s AND api_key.revoked_at IS NULL AND holder.is_active
"""


class Standing(NamedTuple):
    """A device and its live task, as of the device's version."""

    device: Device
    task: Task | None
    open_handoffs: int
    has_notes_or_rules: bool = True  # its pool may have
    answer: Continuation | None = None  # that a pending task goes on from


def lock_device(by: LockBy, key: UUID | str) -> Standing | None:
    while found := read(_LOCK_DEVICE[by], key, Device, Task, Job):
        device, task, job, open_handoffs, version_at_first = found
        # After a wait for the lock, only the device's own row is fresh: its task is as it was before the wait.
        if device.version == version_at_first:
            return Standing(device, _joined(task, device, job), open_handoffs)
    return None


def read_device(by: LockBy, key: UUID) -> Standing | None:
    """With no lock. None if there is no such device, or if one query cannot tell."""
    if by == "device" and (found := read(_DEVICE_UNLOCKED, key, Device, Task, Job, Handoff, Continuation)):
        device, task, job, handoff, answer, open_handoffs, has_notes_or_rules = found
        if answer:
            answer.handoff = handoff
        return Standing(device, _joined(task, device, job), open_handoffs, has_notes_or_rules, answer)
    if by == "task" and (found := read(_WHOLE_TASK, key, Device)):  # the change will ask for these rows next
        device, *_, open_handoffs, has_notes_or_rules, has_live_task = found
        return None if has_live_task else Standing(device, None, open_handoffs, has_notes_or_rules)
    return None


def whole_task(pk: UUID) -> Task | None:
    """With its job, pool, device and handoff, all from one moment."""
    if (found := read(_WHOLE_TASK, pk, Device, Task, Job, Handoff, Pool)) is None:
        return None
    device, task, job, handoff, job.pool, *_ = found
    if handoff:
        handoff.task = task
    return _joined(task, device, job)


def mark_seen(task_id: UUID, user_id: int | None) -> None:
    # SQLite's writers queue by their transactions. One that has none sleeps and retries, and makes the others do so.
    with transaction.atomic() if ON_SQLITE else nullcontext():
        run(_MARK_SEEN, f" {user_id}", stored_key(task_id))


class KeyHolder(NamedTuple):
    key_name: str
    expires_at: datetime | None
    user_id: int
    username: str
    is_superuser: bool
    roles: dict[int, str]  # by pool
    needs_second_factor: bool


def holder_of_key(key_hash: str) -> KeyHolder | None:
    if not (rows := select(_KEY_WITH_ROLES, key_hash)):
        return None
    name, hint, expires_at, user_id, username, is_superuser, *_ = rows[0]
    roles = {pool_id: role for *_, pool_id, role, _ in rows if role}
    needs_factor = any(row[-1] for row in rows)
    return KeyHolder(
        name or hint, expires_at and as_moment(expires_at), user_id, username, bool(is_superuser), roles, needs_factor
    )


def _joined(task: Task | None, device: Device, job: Job) -> Task | None:
    if task:
        task.device, task.job = device, job
    return task
