"""What operators do to a device."""

from uuid import UUID

from devices import credentials
from devices.models import Device, Pool
from tasks.lifecycle import deadlines, endings
from tasks.lifecycle.actors import SYSTEM, Actor
from tasks.lifecycle.change import Change
from tasks.lifecycle.connections import mark_offline
from tasks.lifecycle.locking import Id, operating_device
from tasks.lifecycle.refusals import Code, Refusal, no_such_device
from tasks.lifecycle.steering import cancel_task
from tasks.models import EventKind, Handoff, Job, Task
from tasks.models.handoff import OPEN
from tasks.models.task import LIVE

RESTORED = "the server was restored from a backup. It may have been carried out since that was taken."


def pause_device(actor: Actor, device_id: Id) -> Device:
    """Hold back tasks that have not started. A running one is left alone."""
    with operating_device(actor, device_id) as change:
        if not change.device.paused:
            change.device.paused = True
            change.record(EventKind.DEVICE_PAUSED)
        return change.device


def resume_device(actor: Actor, device_id: Id) -> Device:
    with operating_device(actor, device_id) as change:
        if change.device.paused:
            change.device.paused = False
            change.needs_follow_up = True
            change.record(EventKind.DEVICE_RESUMED)
        return change.device


def edit_device(actor: Actor, device_id: Id, name: str, pool: Pool | None = None) -> Device:
    with operating_device(actor, device_id) as change:
        pool = pool or change.device.pool
        actor.require_operator(pool.pk)
        device = change.device
        if (device.name, device.pool_id) != (name, pool.pk):
            if device.pool_id != pool.pk:
                _leave_pool(change)
            device.name, device.pool_id = name, pool.pk
            change.record(EventKind.DEVICE_EDITED, name=name, pool=pool.name)
        return device


def why_it_cannot_move(device_id: UUID) -> str | None:
    """A job belongs to one pool from start to end, so a phone moves only between jobs."""
    if Task.objects.filter(LIVE, device=device_id).exists() or Handoff.objects.filter(OPEN, device=device_id).exists():
        return "The phone has a job under way or a question open. Let that end, or cancel it, and then move the phone."
    return None


def _leave_pool(change: Change) -> None:
    if why := why_it_cannot_move(change.device.pk):
        raise Refusal(Code.DEVICE_BUSY, why)
    _end_sessions(change)  # or the next job in one would be told how the old pool's ended


def _end_sessions(change: Change) -> None:
    for session in change.device.sessions.filter(ended_at__isnull=True):
        deadlines.settle_session(change, change.track(session))
        endings.end(change, session)


def rotate_token(actor: Actor, device_id: Id) -> str:
    """A new token. The old one stops working at once, on an open socket too."""
    token = credentials.generate(credentials.TOKEN_PREFIX)
    with operating_device(actor, device_id) as change:
        if change.device.retired_at is not None:
            raise no_such_device()
        change.device.token_hash = credentials.digest(token)
        change.record(EventKind.TOKEN_ROTATED)
        mark_offline(change)
    return token


def retire_device(actor: Actor, device_id: Id) -> Device:
    """Take the phone out of service for good, ending its sessions. Its history stays."""
    with operating_device(actor, device_id) as change:
        if change.device.retired_at is None:
            _end_sessions(change)
            change.device.retired_at = change.now
            change.record(EventKind.RETIRED)
            mark_offline(change)
        return change.device


def hold_phones() -> None:
    """Pause every phone after a restore, since the backup does not know what they have done since it was taken.

    Live tasks end, since any key can resume a phone, and an approved payment must not then be made again.
    """
    live = Task.objects.filter(LIVE)
    # First, as a change would end an overdue one as never started.
    Job.objects.filter(pk__in=live.values("job")).update(acted=True, lost_track=True)
    for task_id in live.values_list("pk", flat=True):
        cancel_task(SYSTEM, task_id, reason=RESTORED)
    for device_id in Device.objects.filter(retired_at=None).values_list("pk", flat=True):
        pause_device(SYSTEM, device_id)
