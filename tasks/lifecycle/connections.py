"""A phone's socket: which one counts, and what its frames change."""

import asyncio
from dataclasses import dataclass, field
from uuid import UUID

import pybase64
from django.db import transaction
from django.utils import timezone

from devices import credentials, protocol
from devices.ids import lookup_id
from devices.models import Device
from tasks.lifecycle import deadlines, endings, reports, requests, results, screenshots
from tasks.lifecycle.actors import PHONE, SYSTEM
from tasks.lifecycle.assignments import assignment_for
from tasks.lifecycle.change import Change
from tasks.lifecycle.jobs import why_unable
from tasks.lifecycle.locking import changing_device
from tasks.lifecycle.logins.answering import note_if_takes_logins
from tasks.lifecycle.sql import queries, saving
from tasks.lifecycle.sql.queries import Standing
from tasks.lifecycle.sql.threads import in_thread
from tasks.lifecycle.unlocked import without_lock
from tasks.lifecycle.waking.wakeups import Weight
from tasks.models import EventKind, Lease, Terminal


@dataclass
class Connection:
    device_id: UUID
    token_hash: str
    number: int
    process_id: UUID
    requests_seen: int
    # While it has a task. Most reports then need no read, since the write checks the device's version.
    last_seen: Standing | None = None


@dataclass(frozen=True)
class Update:
    """What to send, and the device's version that it reflects."""

    version: int
    assignment: protocol.Assignment
    requests: list[protocol.Request] = field(default_factory=list)


class ConnectionOver(Exception):
    def __init__(self, close_code: int) -> None:
        self.close_code = close_code


def shake_hands(token: str, process_id: UUID) -> Connection | None:
    """Give the connection its place in the order, so that a slow old one cannot take over from a newer."""
    with transaction.atomic():
        if (standing := queries.lock_device("token", credentials.digest(token))) is None:
            return None
        device = standing.device
        device.handshakes += 1
        saving.save([saving.update(device, ["handshakes"])])
    return Connection(device.pk, device.token_hash, device.handshakes, process_id, device.requests_made)


async def take_in(connection: Connection, frame: protocol.PhoneFrame) -> Update:
    """Apply a frame from the phone, and say what to send back.

    A screenshot is stored first and under no lock, so it is there when its report is, and nobody waits for it.
    """
    picture = await without_lock(picture_in, connection, frame) if getattr(frame, "screenshot", None) else None
    stored = picture if picture and await screenshots.store(picture) else None
    run = without_lock if isinstance(frame, protocol.Report) else in_thread
    try:
        return await run(receive, connection, frame, stored)
    except results.Unchecked as result:
        return await run(receive, connection, await asyncio.to_thread(result.check))


def picture_in(connection: Connection, frame: protocol.PhoneFrame) -> screenshots.Picture | None:
    """The screenshot of a report that is still to be applied, and the moment that it will belong to."""
    if not isinstance(frame, protocol.Stepped | protocol.Asked) or frame.screenshot is None:
        return None
    device, task, *_ = connection.last_seen or _standing_of(connection)
    if task is None or task.pk != lookup_id(frame.task_id) or frame.seq <= task.last_seq:
        return None
    _check_current(connection, device)
    moment: screenshots.Moment = task.step_count + 1 if isinstance(frame, protocol.Stepped) else "handoff"
    return screenshots.Picture(task.pk, moment, pybase64.b64decode(frame.screenshot))


def receive(
    connection: Connection, frame: protocol.PhoneFrame | None, stored: screenshots.Picture | None = None
) -> Update:
    """Apply a frame, or none, and say what to send once that is committed."""
    seen, connection.last_seen = connection.last_seen, None
    with changing_device(PHONE, connection.device_id, seen) as change:
        _apply(connection, frame, stored, change)
        has_requests = change.device.requests_made != connection.requests_seen
        to_send = requests.take_requests(change) if has_requests else []
        after = change.standing()
        assignment = assignment_for(after)
    connection.requests_seen = change.device.requests_made
    _remember(connection, after)
    return Update(change.device.version, assignment, to_send)


def _apply(
    connection: Connection, frame: protocol.PhoneFrame | None, stored: screenshots.Picture | None, change: Change
) -> None:
    device = change.device
    if isinstance(frame, protocol.Hello) and connection.number > device.connection:
        device.connection = connection.number
        requests.supersede_requests(change)
    _check_current(connection, device)
    # Any frame proves the phone present, even if a lapsed lease had it marked as gone.
    _mark_online(change, connection)
    match frame:
        case protocol.Hello():
            _note_hello(change, frame)
        case protocol.Lane():
            _set_lane(change, frame.busy)
        case protocol.Received():
            reports.confirm_guidance(change, frame)
        case protocol.Report():
            reports.apply_report(change, frame, stored)
        case None:
            change.weight = Weight.REQUEST


def _note_hello(change: Change, hello: protocol.Hello) -> None:
    """Store what the phone is and can do, and end its live task if it can no longer do that."""
    device = change.device
    device.model, device.kind = hello.model, hello.kind or ""
    device.reports_deeds = hello.reports_deeds
    device.can_be_driven, device.can_replay = hello.can_be_driven, hello.can_replay
    if change.task and (why := why_unable(device, change.task.job)):
        endings.complete(change, Terminal.AGENT_ERROR, why, by=SYSTEM)
    note_if_takes_logins(change, hello.takes_logins)
    _set_lane(change, hello.busy)


def _remember(connection: Connection, standing: Standing) -> None:
    connection.last_seen = standing if standing.task else None


def refresh(connection: Connection, standing: Standing | None = None) -> Update:
    """What to send after someone else's change, which left `standing`. It locks only if there is something to write."""
    standing = standing or _standing_of(connection)
    device, task, *_ = standing
    is_overdue = task is not None and deadlines.is_overdue(task, timezone.now())
    if is_overdue or not device.online or device.requests_made != connection.requests_seen:
        return receive(connection, None)
    _check_current(connection, device)
    _remember(connection, standing)
    return Update(device.version, assignment_for(standing))


def _standing_of(connection: Connection) -> Standing:
    standing = queries.read_device("device", connection.device_id)
    assert standing, "a device is never deleted"
    return standing


def disconnect(connection: Connection) -> None:
    with changing_device(PHONE, connection.device_id) as change:
        if change.device.connection == connection.number:
            mark_offline(change)


def abandon(device_id: UUID) -> None:
    """Start the grace period of a phone whose process has let its lease lapse."""
    with changing_device(SYSTEM, device_id) as change:
        holder = change.device.process_id
        if holder and not Lease.objects.filter(pk=holder, expires_at__gt=change.now).exists():
            mark_offline(change)


def mark_offline(change: Change) -> None:
    if change.device.online:
        change.device.process_id, change.device.offline_since = None, change.now
        change.record(EventKind.DISCONNECTED)


def _mark_online(change: Change, connection: Connection) -> None:
    if not change.device.online:
        change.needs_follow_up = True
        change.record(EventKind.CONNECTED)
    change.device.process_id, change.device.offline_since = connection.process_id, None


def _check_current(connection: Connection, device: Device) -> None:
    if device.token_hash != connection.token_hash or device.retired_at is not None:
        raise ConnectionOver(protocol.CLOSE_REVOKED)
    if device.connection != connection.number:
        raise ConnectionOver(protocol.CLOSE_REPLACED)


def _set_lane(change: Change, busy: bool) -> None:
    if change.device.busy != busy:
        change.device.busy = busy
        change.needs_follow_up |= not busy
        change.record(EventKind.LANE_TAKEN if busy else EventKind.LANE_FREED)
