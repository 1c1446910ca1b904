"""Starting and ending a session, and what a job is told of the earlier ones in it."""

from datetime import timedelta

from django.db.models import TextField
from django.db.models.functions import Cast, Left, Length

from tasks.lifecycle import endings
from tasks.lifecycle.actors import Actor
from tasks.lifecycle.change import Change
from tasks.lifecycle.locking import Id, changing_session, operating_device
from tasks.lifecycle.refusals import no_such_device
from tasks.models import EventKind, JobOutcome, Session, Status, Terminal

DEFAULT_TTL_S = 24 * 60 * 60

EARLIER_JOBS = 5
EARLIER_PROMPT_CHARS = 500
EARLIER_RESULT_CHARS = 8_000  # for all of them together, newest first


def start_session(actor: Actor, device_id: Id, ttl_s: float = DEFAULT_TTL_S) -> Session:
    with operating_device(actor, device_id) as change:
        return open_session(change, ttl_s)


def end_session(actor: Actor, session_id: Id) -> Session:
    with changing_session(actor, session_id) as (change, session):
        actor.require_operator(change.device.pool_id)
        endings.end(change, session)
        return session


def open_session(change: Change, ttl_s: float = DEFAULT_TTL_S) -> Session:
    if change.device.retired_at is not None:
        raise no_such_device()
    session = Session(device=change.device, created_at=change.now, expires_at=change.now + timedelta(seconds=ttl_s))
    change.record(EventKind.SESSION_STARTED, session)
    return change.add(session)


def earlier_jobs(session: Session) -> list[dict[str, str]]:
    """How the session's latest jobs ended, oldest first, for the next one's planner."""
    ended = session.tasks.filter(status=Status.COMPLETED).exclude(terminal=Terminal.NEEDS_USER_CONTROL)
    # A result can be a megabyte, and the device is locked: only its start is fetched, as text.
    as_text = Cast("data", TextField())
    newest = ended.order_by("-created_at").values_list(
        "job__prompt", "terminal", "job__outcome", "message", Left(as_text, EARLIER_RESULT_CHARS), Length(as_text)
    )
    jobs, room = [], EARLIER_RESULT_CHARS
    for prompt, terminal, outcome, message, data, data_chars in newest[:EARLIER_JOBS]:
        result = _shortened(f"{message} {data}", room, data_chars - len(data)) if data else _shortened(message, room)
        room = max(0, room - len(result))
        ending = outcome if terminal == Terminal.OK and outcome != JobOutcome.DONE else terminal
        jobs.append({"prompt": _shortened(prompt, EARLIER_PROMPT_CHARS), "terminal": str(ending), "result": result})
    return jobs[::-1]


def _shortened(text: str, limit: int, already_cut: int = 0) -> str:
    left_out = max(len(text) - limit, 0) + already_cut
    return f"{text[:limit]}…({left_out} more characters are left out)" if left_out else text
