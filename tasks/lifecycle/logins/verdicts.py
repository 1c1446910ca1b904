"""What became of one try of a stored login, as the tasks of its job show it. Nothing here writes."""

from datetime import datetime, timedelta
from enum import Enum, auto
from uuid import UUID

from devices.kinds import UNKNOWN
from devices.protocol import LoginRequest
from tasks.lifecycle.change import Change
from tasks.lifecycle.logins.values import LoginValues
from tasks.models import EventKind, Handoff, JobOutcome, LoginTry, Status, Task, Terminal
from tasks.models.login import CODE

STANDS_STILL_FOR = timedelta(minutes=5)  # after this, a job that is not running no longer has the login to itself
LATE_STEP_COMES_WITHIN = timedelta(seconds=30)  # of the end of its task, from a phone that is online

_ENDED_BY_THE_AGENT = (Terminal.OK, Terminal.AGENT_ERROR, Terminal.NEEDS_USER_CONTROL)
_MAY_BE_THE_LOGIN_BUTTON = ("blind", "submit", UNKNOWN)


class LoginVerdict(Enum):
    UNDER_WAY = auto()
    STALLED = auto()  # it may yet be typed, or be shown to have worked
    WORKED = auto()
    NEVER_SENT = auto()
    UNCLEAR = auto()
    FOR_ANOTHER_NAME = auto()  # it did not work with a user name that is not the stored one
    REFUSED = auto()


def verdict_on(
    attempt: LoginTry, values: LoginValues, change: Change, seen: LoginVerdict | None
) -> tuple[LoginVerdict, UUID]:
    """What became of a try, and which task showed it. `seen` is what its agent has just read off the screen."""
    verdict, shown_in = _verdict_of_its_job(attempt, values, change, seen)
    if attempt.for_another_name and verdict in (LoginVerdict.REFUSED, LoginVerdict.UNCLEAR):
        return LoginVerdict.FOR_ANOTHER_NAME, shown_in
    if attempt.for_another_name and verdict == LoginVerdict.WORKED:
        return LoginVerdict.NEVER_SENT, shown_in
    return verdict, shown_in


def may_yet_be_told(attempt: LoginTry, change: Change) -> bool:
    """Whether its job was stopped so lately that the step under way may still show what became of it."""
    if not (tasks := _tasks_from(attempt.task_id, change)):
        return False
    last = tasks[-1]
    if last.finished_at is None or last.terminal in _ENDED_BY_THE_AGENT or not last.device.online:
        return False
    has_come = last.events.filter(kind=EventKind.LATE_STEP).exists()
    return not has_come and change.now < last.finished_at + LATE_STEP_COMES_WITHIN


def _verdict_of_its_job(
    attempt: LoginTry, values: LoginValues, change: Change, seen: LoginVerdict | None
) -> tuple[LoginVerdict, UUID]:
    tasks = [] if attempt.doubted_at and not seen else _tasks_from(attempt.task_id, change)
    if not tasks:
        return LoginVerdict.UNCLEAR, attempt.task_id
    asker, last = tasks[0], tasks[-1]
    first = asker.handoff.login_request
    assert first
    if seen:
        return seen, last.pk
    steps_since, is_unsent = 0, attempt.unsent_at_step == last.job.steps
    for task in tasks[1:]:
        steps_since += task.step_count
        if _got_in(task, asker) and not is_unsent:
            return LoginVerdict.WORKED, task.pk
        request = task.asked and task.asked.login_request
        if request and (request.site or request.app) == (first.site or first.app):
            is_wanted_again = attempt.name in values.secrets_for(request)
            is_untyped = not steps_since or attempt.part in request.untyped
            if is_wanted_again and is_untyped:
                return LoginVerdict.NEVER_SENT, task.pk
            # A form may still wait for another of its parts, such as a code that came too late.
            if is_wanted_again or (steps_since and not (request.untyped or is_unsent)):
                return _verdict_of_asking(attempt, values, first, task.handoff), task.pk
    if last.status == Status.RUNNING:
        return LoginVerdict.UNDER_WAY, last.pk
    if last.live or last.is_asking:
        is_recent = change.now < (last.finished_at or last.created_at) + STANDS_STILL_FOR
        return LoginVerdict.UNDER_WAY if is_recent else LoginVerdict.STALLED, last.pk
    if steps_since and not is_unsent:
        return LoginVerdict.UNCLEAR, last.pk
    return _verdict_of_unsent(attempt, last, change.now), last.pk


def _verdict_of_unsent(attempt: LoginTry, last: Task, now: datetime) -> LoginVerdict:
    """For a job that had not sent it by its last report. It may have taken one more step."""
    if last.started_at is None or last.terminal == Terminal.NEEDS_USER_CONTROL:
        return LoginVerdict.NEVER_SENT
    if last.terminal in _ENDED_BY_THE_AGENT:
        # Its ending would have said so, had the agent not lost track.
        return LoginVerdict.NEVER_SENT if attempt.unsent_at_step is None else LoginVerdict.UNCLEAR
    if last.events.filter(kind=EventKind.LATE_STEP).exists():
        return LoginVerdict.UNCLEAR
    # An agent reports a late step before it starts anything else.
    later = Task.objects.filter(device=last.device_id, created_at__gte=last.created_at, runner__isnull=False)
    later = later.exclude(job=last.job_id)
    if next_runner := later.order_by("created_at").values_list("runner", flat=True).first():
        return LoginVerdict.NEVER_SENT if next_runner == last.runner else LoginVerdict.UNCLEAR
    if last.terminal == Terminal.DEVICE_OFFLINE or not last.device.online:
        return LoginVerdict.UNCLEAR
    assert last.finished_at
    return LoginVerdict.STALLED if now < last.finished_at + LATE_STEP_COMES_WITHIN else LoginVerdict.NEVER_SENT


def _verdict_of_asking(attempt: LoginTry, values: LoginValues, first: LoginRequest, question: Handoff) -> LoginVerdict:
    """What it shows that the app asked for a login once more, after this try was typed."""
    again = question.login_request
    assert again
    moved_on_to_a_pin = again.box == "pin" and first.box != "pin"
    if attempt.name in values.secrets_for(again) and not moved_on_to_a_pin:
        was_late = attempt.expires_at is not None and attempt.expires_at <= question.opened_at
        return LoginVerdict.UNCLEAR if was_late else LoginVerdict.REFUSED
    parts = set(again.wants.values())
    if parts == {"code"} and "code" not in first.wants.values():
        return LoginVerdict.WORKED
    is_next_secret = moved_on_to_a_pin or (first.box != "pin" and "password" in first.wants.values())
    if parts == {"password"} and is_next_secret and attempt.name != CODE:
        return LoginVerdict.WORKED
    return LoginVerdict.UNCLEAR


def _tasks_from(task_id: UUID, change: Change) -> list[Task]:
    """A task and its continuations, as this change has them. There are none once retention has deleted them."""
    asker = Task.objects.filter(pk=task_id)
    chain = Task.objects.filter(job__in=asker.values("job"))
    by_parent = {task.parent_id: task for task in chain.select_related("job", "handoff").defer("data", "handoff__memo")}
    tasks = [task for task in by_parent.values() if task.pk == task_id]
    while tasks and tasks[-1].pk in by_parent:
        tasks.append(by_parent[tasks[-1].pk])
    return [change.tracked(Task, task.pk) or task for task in tasks]


def _got_in(task: Task, asker: Task) -> bool:
    """Whether it is done, or has reached a sensitive step in the app that asked."""
    if task.terminal == Terminal.OK and task.job.outcome in (JobOutcome.DONE, JobOutcome.SKIPPED):
        # A rehearsal is done wherever it stops, even at the login.
        return task.job.rehearsal is None or (isinstance(task.data, dict) and task.data.get("ended") != "stopped")
    step, request = task.asked and task.asked.stopped, asker.handoff.login_request
    if not (step and request):
        return False
    return step["kind"] not in _MAY_BE_THE_LOGIN_BUTTON and step.get("app") in (None, "", request.app)
