"""Every change to a task, session, handoff or device.

Each change is one function. It takes an actor, locks the device, settles overdue deadlines, re-checks, writes
the change and its events in one transaction, and wakes others after the commit; or it raises `Refusal`, having
changed nothing.
"""

from tasks.lifecycle import connections, forgetting, leases, screenshots, sweeps, tidying, unattended
from tasks.lifecycle.actors import SYSTEM, Actor, operator_required
from tasks.lifecycle.answers import Answer
from tasks.lifecycle.change import Change
from tasks.lifecycle.chores import delete_some, each, kept_since, some
from tasks.lifecycle.connections import Connection, ConnectionOver, Update
from tasks.lifecycle.devices import (
    edit_device,
    hold_phones,
    pause_device,
    resume_device,
    retire_device,
    rotate_token,
    why_it_cannot_move,
)
from tasks.lifecycle.driving import act_on_turn, waiting_turn
from tasks.lifecycle.handoffs import answer_handoff, answering, close_handoff, send_message
from tasks.lifecycle.jobs import MAX_PROMPT_CHARS, MAX_QUEUE_WAIT_S, MAX_RUN_S, MAX_STEPS, JobSpec
from tasks.lifecycle.leases import THIS_PROCESS
from tasks.lifecycle.locking import changing_device
from tasks.lifecycle.logins.keeping import delete_login, remembering_scopes, retry_login, store_login
from tasks.lifecycle.logins.places import app_or_site
from tasks.lifecycle.logins.values import LoginValues
from tasks.lifecycle.permission import awaits_showing, mark_shown
from tasks.lifecycle.reading import read_newest, read_task, settled
from tasks.lifecycle.refusals import (
    BadInput,
    Code,
    Refusal,
    no_such_device,
    no_such_session,
    no_such_task,
    quoted,
    routine_is_elsewhere,
    routine_is_retired,
)
from tasks.lifecycle.requests import answer_request, request_screen, request_state
from tasks.lifecycle.results import check_schema
from tasks.lifecycle.reviewing import (
    claim_handoff,
    hand_back,
    release_handoff,
    request_as_controller,
)
from tasks.lifecycle.screenshots import Moment
from tasks.lifecycle.sessions import DEFAULT_TTL_S, end_session, start_session
from tasks.lifecycle.sql.queries import holder_of_key
from tasks.lifecycle.sql.threads import in_thread
from tasks.lifecycle.starting import find_pool, start_task
from tasks.lifecycle.steering import MAX_TEXT_CHARS, cancel_task, guide_task, pause_task, resume_task
from tasks.lifecycle.unlocked import without_lock
from tasks.lifecycle.waking import wakeups, watching
from tasks.lifecycle.waking.waiting import wait_for_result, wait_for_task
from tasks.lifecycle.waking.wakeups import FOLLOW_UP_JOB, Weight
from tasks.lifecycle.waking.watching import Watch, watch_device, watch_pools

__all__ = [
    "DEFAULT_TTL_S",
    "FOLLOW_UP_JOB",
    "MAX_PROMPT_CHARS",
    "MAX_QUEUE_WAIT_S",
    "MAX_RUN_S",
    "MAX_STEPS",
    "MAX_TEXT_CHARS",
    "SYSTEM",
    "THIS_PROCESS",
    "Actor",
    "Answer",
    "BadInput",
    "Change",
    "Code",
    "Connection",
    "ConnectionOver",
    "JobSpec",
    "LoginValues",
    "Moment",
    "Refusal",
    "Update",
    "Watch",
    "Weight",
    "act_on_turn",
    "answer_handoff",
    "answer_request",
    "answering",
    "app_or_site",
    "awaits_showing",
    "cancel_task",
    "changing_device",
    "check_schema",
    "claim_handoff",
    "close_handoff",
    "connections",
    "delete_login",
    "delete_some",
    "each",
    "edit_device",
    "end_session",
    "find_pool",
    "forgetting",
    "guide_task",
    "hand_back",
    "hold_phones",
    "holder_of_key",
    "in_thread",
    "kept_since",
    "leases",
    "mark_shown",
    "no_such_device",
    "no_such_session",
    "no_such_task",
    "operator_required",
    "pause_device",
    "pause_task",
    "quoted",
    "read_newest",
    "read_task",
    "release_handoff",
    "remembering_scopes",
    "request_as_controller",
    "request_screen",
    "request_state",
    "resume_device",
    "resume_task",
    "retire_device",
    "retry_login",
    "rotate_token",
    "routine_is_elsewhere",
    "routine_is_retired",
    "screenshots",
    "send_message",
    "settled",
    "some",
    "start_session",
    "start_task",
    "store_login",
    "sweeps",
    "tidying",
    "unattended",
    "wait_for_result",
    "wait_for_task",
    "waiting_turn",
    "wakeups",
    "watch_device",
    "watch_pools",
    "watching",
    "why_it_cannot_move",
    "without_lock",
]
