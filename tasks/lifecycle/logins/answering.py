"""A stored login answers in the change that opens the question, so no reviewer is ever called for it.

While other jobs are trying the login, the question is held instead: it stays open, but nobody is called for it yet.
"""

from dataclasses import replace
from datetime import datetime, timedelta
from uuid import UUID

from django.db.models import Exists, OuterRef, Q
from django.utils import timezone

from devices.models import pools_of
from devices.protocol import LoginPart, LoginRequest
from tasks.lifecycle import endings, handoffs
from tasks.lifecycle.actors import SYSTEM, Actor
from tasks.lifecycle.answers import Answer
from tasks.lifecycle.change import Change
from tasks.lifecycle.chores import ROWS_A_RUN, each, some
from tasks.lifecycle.locking import changing_task
from tasks.lifecycle.logins import codes, keeping, trials
from tasks.lifecycle.logins.values import LoginValues
from tasks.models import ActorKind, Continuation, ControlType, Handoff, Status, StoredLogin, Task, Terminal
from tasks.models.handoff import ANSWERED_FROM_THE_STORE, HELD, OPEN
from tasks.models.login import CODE
from tasks.models.task import LIVE

LONGEST_WAIT_S = 600  # for a code: twenty phones that share a seed
LONGEST_HOLD = timedelta(minutes=10)  # with the login given to no job
MOST_ANSWERS = 3  # to one request in one job
LOGIN_QUESTIONS = (ControlType.NEED_LOGIN, ControlType.NEED_LOGIN_DETAILS)

_PART_NAMES: dict[LoginPart, str] = {"identity": "user name", "password": "password", "code": "authenticator's seed"}
_NOTE = "\n\nThe stored login “"
_COULD_GO_ON = Q(device__process_id__isnull=False) & ~Exists(Task.objects.filter(LIVE, device=OuterRef("device")))


class _NotUsed(Exception):
    """The message says why, to the person who is asked instead."""


def answer_if_stored(change: Change, handoff: Handoff, request: LoginRequest | None) -> None:
    """Let a stored login answer or hold a question that this change has just added."""
    if request and handoff.control_type in LOGIN_QUESTIONS and change.device.takes_logins:
        handoff.login = request.model_dump()
        _answer_or_hold(change, handoff, request)


def settle_held_questions() -> None:
    """For the tick: answer those whose turn has come, or leave them to a person."""
    each(some(StoredLogin.objects.filter(is_new=True)), _offer_to_waiting_questions)
    may_change = _COULD_GO_ON | Q(opened_at__lte=timezone.now() - LONGEST_HOLD)
    held = Handoff.objects.filter(HELD, may_change).order_by("opened_at", "pk")
    lines: dict[UUID, str] = {
        pk: f"{login_id} {sorted(set(LoginRequest.model_validate(request).wants.values()))}"
        for pk, login_id, request in held.values_list("pk", "held_for", "login")[:ROWS_A_RUN]
    }
    standing_still: set[str] = set()

    def settle_held(task_id: UUID) -> None:
        if lines[task_id] not in standing_still and _answer_again(task_id, only_if_held=True):
            standing_still.add(lines[task_id])

    each(lines, settle_held)


def _offer_to_waiting_questions(login_id: UUID) -> None:
    """A login that was just stored or mended answers the questions that were put to a person for want of it."""
    if login := StoredLogin.objects.filter(pk=login_id).first():
        its_site = Q(login__site=login.site) | Q(login__site__startswith=f"{login.site}:")
        asker = its_site if login.site else Q(login__site="", login__app=login.app)
        phones = Q(device=login.device_id) if login.device_id else Q(device__pool=login.pool_id)
        waiting = Handoff.objects.filter(OPEN, asker, phones, held_for=None).order_by("opened_at", "pk")
        for task_id in some(waiting):
            _answer_again(task_id, only_if_held=False)
    StoredLogin.objects.filter(pk=login_id).update(is_new=False)


def _answer_again(task_id: UUID, only_if_held: bool) -> bool:
    """Returns whether the question still waits for the login, though its phone is free."""
    with changing_task(SYSTEM, task_id) as (change, task):
        handoff = task.handoff
        was_held = handoff.is_held
        if not (handoff.is_open and handoff.login_request and (was_held or not only_if_held)):
            return False
        _answer_or_hold(change, handoff, handoff.login_request)
        if was_held and handoff.is_open and not handoff.is_held:
            handoff.opened_at, change.needs_follow_up = change.now, True  # a person's time to answer starts now
        return handoff.is_held and change.device.online and change.task is None


def _answer_or_hold(change: Change, handoff: Handoff, request: LoginRequest) -> None:
    handoff.held_for, handoff.prompt = None, handoff.prompt.partition(_NOTE)[0]
    logins = keeping.logins_for(change.device, request)
    if not (change.device.takes_logins and logins.exists()):
        return
    trials.take_turns()
    if (login := logins.select_for_update().first()) is None:
        return
    try:
        _answer_with(change.track(login), change, handoff, request)
    except _NotUsed as reason:
        handoff.prompt += f"{_NOTE}{login}” was not used: {reason}."


def _answer_with(login: StoredLogin, change: Change, handoff: Handoff, request: LoginRequest) -> None:
    task = handoff.task
    if login.why_unusable:
        raise _NotUsed(login.why_unusable)
    account = trials.Account(change, login)
    if login.why_unusable:  # judging its tries has just failed it
        raise _NotUsed(login.why_unusable)
    earlier = _answered_in_this_job(login, task)
    _check_may_be_used(login, change, task)
    fields, secrets = _fields_from(account.values, request, earlier), account.values.secrets_for(request)
    gives_its_name = any("identity" in asked.wants.values() for asked in (*earlier, request))
    if secrets and account.has_failed_with_other_names and account.values.user_names and not gives_its_name:
        raise _NotUsed("it was twice sent with another user name, so now it is given only together with its own")
    if account.is_spent_elsewhere(secrets):
        raise _NotUsed(
            "the same name and password are stored for another app or site, and two tries have not worked. "
            "If they are right here, replace this login"
        )

    obstacle, since = None, max(handoff.opened_at, login.given_at)
    if change.task or not change.device.online:
        obstacle = "the phone was offline or doing another task"
    elif secrets and not (account.has_room_for(secrets) and (earlier or _is_first_in_line(login, handoff))):
        obstacle = "other jobs are trying it, and have not shown that it works"
        since = max(since, login.used_at or since)
    if obstacle:
        if change.now >= since + LONGEST_HOLD:
            raise _NotUsed(obstacle)
        handoff.held_for = login.pk
        return

    answer = Answer(fields=fields, kind="fields", login_id=login.pk)
    code = None
    if CODE in secrets:
        is_slow = any("code" in before.wants.values() for before in earlier)
        code = codes.next_code(account.values.seed, change.now, _codes_spent_until(account.values, change), is_slow)
        if code.wait_s > LONGEST_WAIT_S:
            raise _NotUsed("too many phones are waiting for its next one-time code")
        login.codes_spent_until = code.expires_at
        fields = dict.fromkeys(request.wants, code.digits) | fields
        expires_s = (code.expires_at - handoff.opened_at).total_seconds()
        answer = replace(answer, fields=fields, wait_s=code.wait_s, expires_s=expires_s)
    actor, change.actor = change.actor, Actor(ActorKind.BATCH, f"{login.given_by} (stored login {login})")
    handoffs.answer_within(change, task, answer)
    change.actor = actor
    login.used_at, task.message = change.now, ANSWERED_FROM_THE_STORE
    account.note_try(task, secrets, code.expires_at if code else None)
    if code and change.task:
        change.task.ran_for_s = -code.wait_s  # waiting for a code takes none of the task's time


def note_if_takes_logins(change: Change, takes_logins: bool) -> None:
    """Store whether the phone takes logins, and end a task that would give it one if not.

    An answer may still be waiting for the agent that asked, when another connects with its token.
    """
    change.device.takes_logins = takes_logins
    task = change.task
    if takes_logins or task is None or task.status != Status.PENDING or task.parent_id is None:
        return
    if Continuation.objects.filter(pk=task.parent_id, login_id__isnull=False, actor_kind=ActorKind.BATCH).exists():
        message = "The phone's agent or link changed to one that may not be given a stored login. Start the job again."
        endings.complete(change, Terminal.AGENT_ERROR, message, by=SYSTEM)


def _check_may_be_used(login: StoredLogin, change: Change, task: Task) -> None:
    if left := [user for user in login.givers.all() if not pools_of(user).filter(pk=login.pool_id).exists()]:
        raise _NotUsed(f"{left[0]}, who gave it, has left the pool")
    if any(no["kind"] == "login" for no in task.job.declines):
        raise _NotUsed("a person has declined a login in this job")
    if change.device.paused or change.device.busy or task.taken_over:
        raise _NotUsed("the phone is paused or in a person's hands")


def _fields_from(values: LoginValues, request: LoginRequest, earlier: list[LoginRequest]) -> dict[str, str]:
    """The answer to each field but those for a one-time code."""
    if sum(before.wants == request.wants and before.box == request.box for before in earlier) >= MOST_ANSWERS:
        raise _NotUsed(f"this job has been given it {MOST_ANSWERS} times")
    passwords = {name for before in earlier if before.box != "pin" for name in values.secrets_for(before)} - {CODE}
    found, fields = values.answering_all(request), {}
    for name, part in request.wants.items():
        value = found[name]
        if value is None and not (part == "code" and values.seed):
            raise _NotUsed(f"it holds no {_PART_NAMES[part]}")
        if value is None:
            continue
        if request.box == "pin" and value.name in passwords:
            raise _NotUsed("it holds no PIN")
        if list(found.values()).count(value) > 1:
            raise _NotUsed(f"it cannot be told which of the fields takes its {value.name}")
        fields[name] = value.text
    return fields


def _answered_in_this_job(login: StoredLogin, task: Task) -> list[LoginRequest]:
    answered = Handoff.objects.filter(task__in=task.chain(), continuation__login_id=login.pk)
    return [LoginRequest.model_validate(request) for request in answered.values_list("login", flat=True)]


def _is_first_in_line(login: StoredLogin, handoff: Handoff) -> bool:
    """Whether no older question waits for the login.

    Otherwise a phone that logs in for each row could keep the others waiting for ever.
    """
    ahead = Handoff.objects.filter(HELD, _COULD_GO_ON, held_for=login.pk, opened_at__lt=handoff.opened_at)
    return not ahead.exists()


def _codes_spent_until(values: LoginValues, change: Change) -> datetime | None:
    """When the last code of this seed expires, whichever login, pool or app it was given for."""
    recent = StoredLogin.objects.filter(codes_spent_until__gt=change.now).order_by("-codes_spent_until")
    for login in recent:
        if login.sealed is not None and codes.are_one_seed(values.seed, LoginValues.unseal(login.sealed).seed):
            return login.codes_spent_until
    return None
