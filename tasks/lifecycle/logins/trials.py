"""Learning whether a stored login works, from one job at a time, so that a wrong one cannot lock its account.

One job at a time is watched. Unless the login has worked lately, the others wait for that job. It does nothing for
this itself: whoever next wants the login looks at how the job stands, so no way of ending can be missed.
"""

from datetime import datetime, timedelta

from devices.consent import UNKNOWN
from devices.protocol import LoginPart, LoginRequest
from tasks.lifecycle.change import Change
from tasks.models import Handoff, JobOutcome, Status, StoredLogin, Task, Terminal
from tasks.models.login import MAX_UNCLEAR_TRIES

TRUSTED_FOR = timedelta(hours=1)  # after that, the password may have been changed at the service
STANDS_STILL_FOR = timedelta(minutes=5)  # at most: a job that is not running has no deadline for hours
# A job that is stuck at a login ends so. Where its agent ends it, the agent has looked for the login's fields.
_STUCK = (Terminal.TIMEOUT, Terminal.ITERATION_LIMIT)


def secret_parts(request: LoginRequest | None) -> set[LoginPart]:
    """Those that count against the account if they are wrong."""
    return {part for part in request.wants.values() if part != "identity"} if request else set()


def may_try(login: StoredLogin, change: Change, handoff: Handoff) -> bool:
    """Whether this question may have the login now. Call `judge` first."""
    parts = secret_parts(handoff.login_request)
    if login.on_trial_in is None or not parts or _is_trusted(login, parts, change.now):
        return True
    return handoff.task.chain().filter(pk=login.on_trial_in).exists()


def is_pending(login: StoredLogin, now: datetime) -> bool:
    """Whether others must go on waiting. It takes no lock, and spares each of their phones a change."""
    if login.why_unusable or not (tasks := _tasks_of_trial(login)):
        return False
    is_trusted = _is_trusted(login, secret_parts(tasks[0].handoff.login_request), now)
    return not is_trusted and not _got_in(tasks) and _is_under_way(tasks[-1], now)


def judge(login: StoredLogin, change: Change) -> None:
    """End the login's trial, if its job has got far enough. The caller holds the login's lock."""
    if tasks := [change.tracked(Task, task.pk) or task for task in _tasks_of_trial(login)]:
        asker, last = tasks[0], tasks[-1]
        parts = secret_parts(asker.handoff.login_request)
        if proof := _got_in(tasks):
            login.worked_at |= dict.fromkeys(parts, (proof.finished_at or change.now).timestamp())
            login.unclear_tries = 0
        elif _is_under_way(last, change.now):
            return
        elif last.chain_steps > asker.chain_steps and (
            last.terminal in _STUCK or not _worked(login, parts, last.created_at)
        ):
            login.unclear_tries += 1
            if login.unclear_tries >= MAX_UNCLEAR_TRIES:
                login.failed_in = login.failed_in or last.pk
    login.on_trial_in = None


def _is_trusted(login: StoredLogin, parts: set[LoginPart], now: datetime) -> bool:
    return not login.unclear_tries and _worked(login, parts, now)


def _worked(login: StoredLogin, parts: set[LoginPart], by: datetime) -> bool:
    return all(login.worked_at.get(part, 0) > (by - TRUSTED_FOR).timestamp() for part in parts)


def _tasks_of_trial(login: StoredLogin) -> list[Task]:
    """The task that was answered, and its continuations. There are none once retention has deleted them."""
    if login.on_trial_in is None:
        return []
    asker = Task.objects.filter(pk=login.on_trial_in)
    chain = Task.objects.filter(session__in=asker.values("session"), chain_id__in=asker.values("chain_id"))
    by_parent = {task.parent_id: task for task in chain.select_related("handoff").defer("data", "handoff__memo")}
    tasks = [task for task in by_parent.values() if task.pk == login.on_trial_in]
    while tasks and tasks[-1].pk in by_parent:
        tasks.append(by_parent[tasks[-1].pk])
    return tasks


def _got_in(tasks: list[Task]) -> Task | None:
    """The first task to be done, to reach a sensitive step, or to be asked for the code that follows a password."""
    gave_a_code = "code" in secret_parts(tasks[0].handoff.login_request)
    for task in tasks[1:]:
        if task.outcome == JobOutcome.DONE:
            return task
        if asked := task.asked:
            at_a_step = asked.stopped and asked.stopped["kind"] not in ("blind", UNKNOWN)
            if at_a_step or (not gave_a_code and secret_parts(asked.login_request) == {"code"}):
                return task
    return None


def _is_under_way(last: Task, now: datetime) -> bool:
    if last.status == Status.RUNNING:
        return True
    return (last.live or last.is_asking) and now < (last.finished_at or last.created_at) + STANDS_STILL_FOR
