from datetime import timedelta

from tasks.lifecycle import endings
from tasks.lifecycle.actors import Actor
from tasks.lifecycle.change import Change
from tasks.lifecycle.locking import Id, changing_device, changing_session
from tasks.lifecycle.refusals import no_such_device
from tasks.models import EventKind, Session

DEFAULT_TTL_S = 24 * 60 * 60


def start_session(actor: Actor, device_id: Id, ttl_s: float = DEFAULT_TTL_S) -> Session:
    with changing_device(actor, device_id) as change:
        return open_session(change, ttl_s)


def end_session(actor: Actor, session_id: Id) -> Session:
    with changing_session(actor, session_id) as (change, session):
        endings.end(change, session)
        return session


def open_session(change: Change, ttl_s: float = DEFAULT_TTL_S) -> Session:
    if change.device.retired_at is not None:
        raise no_such_device()
    session = Session(device=change.device, created_at=change.now, expires_at=change.now + timedelta(seconds=ttl_s))
    change.record(EventKind.SESSION_STARTED, session)
    return change.add(session)
