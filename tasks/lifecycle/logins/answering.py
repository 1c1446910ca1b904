"""A stored login answers in the change that opens the question, so no reviewer is ever called for it.

While another job is trying the login, the question is held instead: it stays open, but nobody is called for it yet.
"""

from datetime import timedelta
from uuid import UUID

from django.db.models import Q
from django.utils import timezone

from devices.models import pools_of
from devices.protocol import LoginPart, LoginRequest
from tasks.lifecycle import endings, handoffs
from tasks.lifecycle.actors import SYSTEM, Actor
from tasks.lifecycle.answers import Answer
from tasks.lifecycle.change import Change
from tasks.lifecycle.chores import each, some
from tasks.lifecycle.locking import changing_task
from tasks.lifecycle.logins import codes, keeping, trials
from tasks.lifecycle.logins.values import LoginValues
from tasks.models import ActorKind, Continuation, ControlType, Handoff, Status, StoredLogin, Task, Terminal
from tasks.models.handoff import HELD

LONGEST_WAIT_S = 600  # for a code: twenty phones that share a seed
LONGEST_HOLD = timedelta(minutes=10)
LOGIN_QUESTIONS = (ControlType.NEED_LOGIN, ControlType.NEED_LOGIN_DETAILS)

_PART_NAMES: dict[LoginPart, str] = {"identity": "user name", "password": "password", "code": "authenticator's seed"}


class _NotUsed(Exception):
    """The message says why, to the person who is asked instead."""


def answer_if_stored(change: Change, handoff: Handoff, request: LoginRequest | None) -> None:
    """For a question that this change has just added."""
    if request and handoff.control_type in LOGIN_QUESTIONS and change.device.takes_logins:
        handoff.login = request.model_dump()
        _answer_or_hold(change, handoff, request)


def settle_held_questions() -> None:
    """For the tick: answer those whose login's trial is over, or leave them to a person."""
    held, now = Handoff.objects.filter(HELD), timezone.now()
    if login_ids := {pk for pk in held.values_list("held_for", flat=True) if pk}:
        pending = [login.pk for login in StoredLogin.objects.filter(pk__in=login_ids) if trials.is_pending(login, now)]
        may_go_on = ~Q(held_for__in=pending) & Q(device__process_id__isnull=False)
        each(some(held.filter(may_go_on | Q(opened_at__lte=now - LONGEST_HOLD)).order_by("opened_at")), _settle_held)


def _settle_held(task_id: UUID) -> None:
    with changing_task(SYSTEM, task_id) as (change, task):
        handoff = task.handoff
        if handoff.is_held and handoff.login_request:
            _answer_or_hold(change, handoff, handoff.login_request)
            if handoff.is_open and not handoff.is_held:
                handoff.opened_at, change.needs_follow_up = change.now, True  # a person's time to answer starts now


def _answer_or_hold(change: Change, handoff: Handoff, request: LoginRequest) -> None:
    handoff.held_for = None
    login = keeping.logins_for(change.device, request).select_for_update().first()
    if login is None or not change.device.takes_logins:
        return
    trials.judge(change.track(login), change)
    try:
        answer, code = _answer_from(login, change, handoff.task, request)
        if obstacle := _obstacle(login, change, handoff):
            if change.now >= handoff.opened_at + LONGEST_HOLD:
                raise _NotUsed(obstacle)
            handoff.held_for = login.pk
            return
    except _NotUsed as reason:
        handoff.prompt += f"\n\nThe stored login “{login}” was not used: {reason}."
        return
    actor, change.actor = change.actor, Actor(ActorKind.BATCH, f"{login.given_by} (stored login {login})")
    handoffs.answer_within(change, handoff.task, answer)
    change.actor, login.used_at = actor, change.now
    if login.on_trial_in is None and trials.secret_parts(request):
        login.on_trial_in = handoff.pk
    if code:
        assert change.task
        login.codes_spent_until = code.expires_at
        change.task.ran_for_s = -code.wait_s  # waiting for a code takes none of the task's time


def _obstacle(login: StoredLogin, change: Change, handoff: Handoff) -> str | None:
    """One that may pass."""
    if not trials.may_try(login, change, handoff):
        return "another job is trying it, and has not shown that it works"
    if change.task or not change.device.online:
        return "the phone was offline or doing another task"
    return None


def note_if_takes_logins(change: Change, takes_logins: bool) -> None:
    """An answer may still be waiting for the agent that asked, when another connects with its token."""
    change.device.takes_logins = takes_logins
    task = change.task
    if takes_logins or task is None or task.status != Status.PENDING or task.parent_id is None:
        return
    if Continuation.objects.filter(pk=task.parent_id, login_id__isnull=False, actor_kind=ActorKind.BATCH).exists():
        message = "The phone's agent or link changed to one that may not be given a stored login. Start the job again."
        endings.complete(change, Terminal.AGENT_ERROR, message, by=SYSTEM)


def _answer_from(
    login: StoredLogin, change: Change, task: Task, request: LoginRequest
) -> tuple[Answer, codes.OneTimeCode | None]:
    if login.sealed is not None and not login.failed_in and _is_asked_again(login, task, request):
        login.failed_in = task.pk
    if login.sealed is None or login.failed_in:
        raise _NotUsed(login.why_unusable)
    if left := [user for user in login.givers.all() if not pools_of(user).filter(pk=login.pool_id).exists()]:
        raise _NotUsed(f"{left[0]}, who gave it, has left the pool")
    if any(no["kind"] == "login" for no in task.noes):
        raise _NotUsed("a person has declined a login in this job")
    if change.device.paused or change.device.busy or task.taken_over:
        raise _NotUsed("the phone is paused or in a person's hands")

    values, fields, code = LoginValues.unseal(login.sealed), {}, None
    found = {name: values.answering(name, part) for name, part in request.wants.items()}
    for name, part in request.wants.items():
        if value := found[name]:
            if list(found.values()).count(value) > 1:
                raise _NotUsed(f"it cannot be told which of the fields takes its {value.name}")
            fields[name] = value.text
        elif part == "code" and values.seed:
            code = code or codes.next_code(values.seed, change.now, login.codes_spent_until)
            fields[name] = code.digits
        else:
            raise _NotUsed(f"it holds no {_PART_NAMES[part]}")
    if code and code.wait_s > LONGEST_WAIT_S:
        raise _NotUsed("too many phones are waiting for its next one-time code")
    return Answer(fields=fields, kind="fields", login_id=login.pk, wait_s=code.wait_s if code else 0), code


def _is_asked_again(login: StoredLogin, task: Task, request: LoginRequest) -> bool:
    """A login that takes a screen for each part asks for each once, though it may show the user name on two."""
    in_this_job = Handoff.objects.filter(
        task__session=task.session_id, task__chain_id=task.chain_id, continuation__login_id=login.pk
    )
    given = {
        part
        for asked, names in in_this_job.values_list("login", "continuation__field_names")
        for name, part in LoginRequest.model_validate(asked).wants.items()
        if name in names
    }
    return not given.isdisjoint(trials.secret_parts(request) or {"identity"})
