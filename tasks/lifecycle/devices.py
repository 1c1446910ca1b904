"""What operators do to a device."""

from devices import credentials
from devices.models import Device, Pool
from tasks.lifecycle import deadlines, endings
from tasks.lifecycle.actors import Actor
from tasks.lifecycle.connections import mark_offline
from tasks.lifecycle.locking import Id, changing_device
from tasks.lifecycle.refusals import no_such_device
from tasks.models import EventKind


def pause_device(actor: Actor, device_id: Id) -> Device:
    """Hold back tasks that have not started. A running one is left alone."""
    with changing_device(actor, device_id) as change:
        if not change.device.paused:
            change.device.paused = True
            change.record(EventKind.DEVICE_PAUSED)
        return change.device


def resume_device(actor: Actor, device_id: Id) -> Device:
    with changing_device(actor, device_id) as change:
        if change.device.paused:
            change.device.paused = False
            change.monitor_loop_due = True
            change.record(EventKind.DEVICE_RESUMED)
        return change.device


def edit_device(actor: Actor, device_id: Id, name: str, pool: Pool) -> Device:
    with changing_device(actor, device_id) as change:
        device = change.device
        if (device.name, device.pool_id) != (name, pool.pk):
            device.name, device.pool_id = name, pool.pk
            change.record(EventKind.DEVICE_EDITED, name=name, pool=pool.name)
        return device


def rotate_token(actor: Actor, device_id: Id) -> str:
    """A new token. The old one stops working at once, on an open socket too."""
    token = credentials.generate(credentials.TOKEN_PREFIX)
    with changing_device(actor, device_id) as change:
        if change.device.retired_at is not None:
            raise no_such_device()
        change.device.token_hash = credentials.digest(token)
        change.record(EventKind.TOKEN_ROTATED)
        mark_offline(change)
    return token


def retire_device(actor: Actor, device_id: Id) -> Device:
    """Take the phone out of service for good, ending its sessions. Its history stays."""
    with changing_device(actor, device_id) as change:
        if change.device.retired_at is None:
            for session in change.device.sessions.filter(ended_at__isnull=True):
                deadlines.settle_session(change, change.track(session))
                endings.end(change, session)
            change.device.retired_at = change.now
            change.record(EventKind.RETIRED)
            mark_offline(change)
        return change.device
