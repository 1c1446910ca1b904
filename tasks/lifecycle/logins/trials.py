"""Counting a stored login's tries, so that a wrong one cannot lock its account.

Each password or code that is given to a job is a `LoginTry`. It counts as wrong until that job shows otherwise, and no
more are given while `MOST_WRONG_TRIES` count. So it does not matter when the password changed at the service. Whoever
next wants the login looks at how those jobs stand, so no way of ending can be missed.
"""

from collections.abc import Iterable
from datetime import datetime, timedelta
from enum import Enum, auto
from uuid import UUID

from django.db.models import Exists, OuterRef, Q, QuerySet

from devices.kinds import UNKNOWN
from devices.protocol import Asked, Finished, LoginPart, LoginRequest, Stepped
from tasks.lifecycle.change import Change
from tasks.lifecycle.logins.values import CODE, LoginValues
from tasks.models import EventKind, Installation, JobOutcome, LoginTry, Status, StoredLogin, Task, Terminal
from tasks.models.login import MOST_WRONG_TRIES

TRUSTED_FOR = timedelta(hours=1)  # for this long after it worked, two jobs may try it at once
STANDS_STILL_FOR = timedelta(minutes=5)  # after this, a job that is not running no longer has the login to itself
LATE_STEP_COMES_WITHIN = timedelta(seconds=30)  # of the end of its task, from a phone that is online

_ENDED_BY_THE_AGENT = (Terminal.OK, Terminal.AGENT_ERROR, Terminal.NEEDS_USER_CONTROL)
_MAY_BE_THE_LOGIN_BUTTON = ("blind", "submit", UNKNOWN)


class Verdict(Enum):
    UNDER_WAY = auto()
    STALLED = auto()  # it may yet be typed, or be shown to have worked
    WORKED = auto()
    NEVER_SENT = auto()
    UNCLEAR = auto()
    FOR_ANOTHER_NAME = auto()  # it did not work with a user name that is not the stored one
    REFUSED = auto()


def take_turns() -> None:
    """Lock out other changes that give or judge a login, since one account may be stored in any number of rows."""
    list(Installation.objects.select_for_update().values_list("pk"))


class Account:
    """A login, and the tries of every stored login that holds the same secrets. Call `take_turns` first."""

    def __init__(self, change: Change, login: StoredLogin, seen: dict[int, Verdict] | None = None) -> None:
        """Judges the tries. `seen` holds, by a try's key, the verdicts that an agent has just read off the screen."""
        assert login.sealed is not None
        self._change, self._login, self._seen = change, login, seen or {}
        self.values = LoginValues.unseal(login.sealed)
        self._counted: dict[str, list[tuple[LoginTry, Verdict]]] = {}
        self.has_failed_with_other_names = False  # which may be aliases, so it must now go with its own
        self._copies = {login.pk: (login, self.values)}
        tried = Exists(LoginTry.objects.filter(login=OuterRef("pk")))
        self._load_copies(Q(tried, failed_in=None))
        for name, tries in self._tries_by_secret().items():
            self._judge(name, tries)

    def has_room_for(self, names: Iterable[str]) -> bool:
        """Whether one more job may try these secrets now."""
        return all(map(self._has_room, names))

    def note_try(self, task: Task, names: Iterable[str], code_expires_at: datetime | None) -> None:
        for name in names:
            expires_at = code_expires_at if name == CODE else None
            LoginTry.objects.create(
                login=self._login, task_id=task.pk, name=name, given_at=self._change.now, expires_at=expires_at
            )

    def _has_room(self, name: str) -> bool:
        counted = self._counted.get(name, [])
        own = [verdict for attempt, verdict in counted if attempt.login_id == self._login.pk]
        is_trusted = self._login.worked_at.get(name, 0) > (self._change.now - TRUSTED_FOR).timestamp()
        return len(counted) < MOST_WRONG_TRIES and (is_trusted or Verdict.UNDER_WAY not in own)

    def _load_copies(self, which: Q) -> None:
        login = self._login
        others = StoredLogin.objects.filter(which, app=login.app, site=login.site).exclude(pk__in=self._copies)
        for other in others.order_by("pk"):
            if other.sealed is not None and self.values.shared_with(values := LoginValues.unseal(other.sealed)):
                self._copies[other.pk] = self._change.track(other), values

    def _tries_by_secret(self) -> dict[str, list[LoginTry]]:
        """By this login's name for the secret."""
        found: dict[str, list[LoginTry]] = {}
        for attempt in LoginTry.objects.filter(login__in=self._copies).order_by("given_at", "pk"):
            if name := self.values.shared_with(self._copies[attempt.login_id][1]).get(attempt.name):
                found.setdefault(name, []).append(attempt)
        return found

    def _judge(self, name: str, tries: list[LoginTry]) -> None:
        judged = [(attempt, *self._verdict(attempt)) for attempt in tries]
        worked_since = [attempt.given_at for attempt, verdict, _ in judged if verdict == Verdict.WORKED]
        counted = self._counted[name] = []
        for_other_names = 0
        for attempt, verdict, shown_in in judged:
            if verdict == Verdict.WORKED:
                self._login.worked_at[name] = attempt.given_at.timestamp()
            # Only a try that began after this one ended shows that the password had not changed by then.
            is_cleared = attempt.doubted_at is not None and any(at >= attempt.doubted_at for at in worked_since)
            if verdict in (Verdict.WORKED, Verdict.NEVER_SENT) or is_cleared:
                attempt.delete()
                continue
            if verdict == Verdict.REFUSED:
                self._stop_using(name, shown_in, is_sure=True)
            elif verdict in (Verdict.UNCLEAR, Verdict.FOR_ANOTHER_NAME) and attempt.doubted_at is None:
                attempt.doubted_at = self._change.now
                attempt.save(update_fields=["doubted_at"])
            if verdict != Verdict.FOR_ANOTHER_NAME:
                counted.append((attempt, verdict))
            elif (for_other_names := for_other_names + 1) > MOST_WRONG_TRIES:
                counted.append((attempt, Verdict.UNCLEAR))
        self.has_failed_with_other_names |= for_other_names >= MOST_WRONG_TRIES
        if sum(verdict == Verdict.UNCLEAR for _, verdict in counted) >= MOST_WRONG_TRIES:
            self._stop_using(name, counted[-1][0].task_id, is_sure=False)

    def _stop_using(self, name: str, task_id: UUID, is_sure: bool) -> None:
        self._load_copies(Q(failed_in=None))
        for login, values in self._copies.values():
            if name in self.values.shared_with(values).values() and not login.failed_in:
                login.failed_in, login.unconfirmed = task_id, not is_sure

    def _verdict(self, attempt: LoginTry) -> tuple[Verdict, UUID]:
        """What became of a try, and which task showed it."""
        verdict, shown_in = self._verdict_of_its_job(attempt)
        if attempt.for_another_name and verdict in (Verdict.REFUSED, Verdict.UNCLEAR):
            return Verdict.FOR_ANOTHER_NAME, shown_in
        return Verdict.NEVER_SENT if attempt.for_another_name and verdict == Verdict.WORKED else verdict, shown_in

    def _verdict_of_its_job(self, attempt: LoginTry) -> tuple[Verdict, UUID]:
        tasks = [] if attempt.doubted_at else _tasks_from(attempt.task_id, self._change)
        if not tasks:
            return Verdict.UNCLEAR, attempt.task_id
        asker, last = tasks[0], tasks[-1]
        if attempt.pk in self._seen:
            return self._seen[attempt.pk], last.pk
        steps_since, is_unsent = 0, attempt.unsent_at_step == last.job.steps
        for task in tasks[1:]:
            steps_since += task.step_count
            if _got_in(task, asker) and not is_unsent:
                return Verdict.WORKED, task.pk
            request = task.asked and task.asked.login_request
            if request and (request.site or request.app) == (self._login.site or self._login.app):
                is_wanted_again = attempt.name in self._secrets_for(attempt, request)
                is_untyped = not steps_since or _part_of(attempt) in request.untyped
                if is_wanted_again and is_untyped:
                    return Verdict.NEVER_SENT, task.pk
                # A form may still wait for another of its parts, such as a code that came too late.
                if is_wanted_again or (steps_since and not (request.untyped or is_unsent)):
                    return self._verdict_of_asking(attempt, asker, task), task.pk
        if last.status == Status.RUNNING:
            return Verdict.UNDER_WAY, last.pk
        if last.live or last.is_asking:
            is_recent = self._change.now < (last.finished_at or last.created_at) + STANDS_STILL_FOR
            return Verdict.UNDER_WAY if is_recent else Verdict.STALLED, last.pk
        if steps_since and not is_unsent:
            return Verdict.UNCLEAR, last.pk
        return self._verdict_of_unsent(attempt, last), last.pk

    def _verdict_of_unsent(self, attempt: LoginTry, last: Task) -> Verdict:
        """For a job that had not sent it by its last report. It may have taken one more step."""
        if last.started_at is None or last.terminal == Terminal.NEEDS_USER_CONTROL:
            return Verdict.NEVER_SENT
        if last.terminal in _ENDED_BY_THE_AGENT:
            # Its ending would have said so, had the agent not lost track.
            return Verdict.NEVER_SENT if attempt.unsent_at_step is None else Verdict.UNCLEAR
        if last.events.filter(kind=EventKind.LATE_STEP).exists():
            return Verdict.UNCLEAR
        # An agent reports a late step before it starts anything else.
        later = Task.objects.filter(device=last.device_id, created_at__gte=last.created_at, runner__isnull=False)
        later = later.exclude(job=last.job_id)
        if next_runner := later.order_by("created_at").values_list("runner", flat=True).first():
            return Verdict.NEVER_SENT if next_runner == last.runner else Verdict.UNCLEAR
        if last.terminal == Terminal.DEVICE_OFFLINE or not last.device.online:
            return Verdict.UNCLEAR
        assert last.finished_at
        return Verdict.STALLED if self._change.now < last.finished_at + LATE_STEP_COMES_WITHIN else Verdict.NEVER_SENT

    def _verdict_of_asking(self, attempt: LoginTry, asker: Task, task: Task) -> Verdict:
        """What it shows that the app asked for a login once more, after this try was typed."""
        first, again = asker.handoff.login_request, task.handoff.login_request
        assert first
        assert again
        moved_on_to_a_pin = again.box == "pin" and first.box != "pin"
        if attempt.name in self._secrets_for(attempt, again) and not moved_on_to_a_pin:
            was_late = attempt.expires_at is not None and attempt.expires_at <= task.handoff.opened_at
            return Verdict.UNCLEAR if was_late else Verdict.REFUSED
        parts = set(again.wants.values())
        if parts == {"code"} and "code" not in first.wants.values():
            return Verdict.WORKED
        is_next_secret = moved_on_to_a_pin or (first.box != "pin" and "password" in first.wants.values())
        return Verdict.WORKED if parts == {"password"} and is_next_secret and attempt.name != CODE else Verdict.UNCLEAR

    def _secrets_for(self, attempt: LoginTry, request: LoginRequest) -> set[str]:
        return self._copies[attempt.login_id][1].secrets_for(request)


def note_login_news(change: Change, task: Task, report: Stepped | Finished) -> None:
    """Settle a job's tries by what its agent sees, at once, so that it does not matter how the job then ends."""
    if not (news := report.login_news):
        return
    take_turns()
    is_last_word = not task.live or (isinstance(report, Finished) and not isinstance(report, Asked))
    tries = LoginTry.objects.filter(task_id__in=task.chain().values("pk"), doubted_at=None)
    for login in StoredLogin.objects.filter(pk__in=tries.values("login"), sealed__isnull=False, failed_in=None):
        assert login.sealed is not None
        seen = {}
        for attempt in _latest_of_each_part(tries.filter(login=login)):
            if _part_of(attempt) in news.unsent:
                attempt.unsent_at_step = task.job.steps
                if is_last_word:
                    seen[attempt.pk] = Verdict.NEVER_SENT
            else:
                attempt.for_another_name |= not LoginValues.unseal(login.sealed).may_be_for(news.name)
                if news.verdict:
                    seen[attempt.pk] = Verdict.WORKED if news.verdict == "worked" else Verdict.REFUSED
            attempt.save(update_fields=["unsent_at_step", "for_another_name"])
        if seen:
            Account(change, change.track(login), seen)


def _latest_of_each_part(tries: QuerySet[LoginTry]) -> list[LoginTry]:
    """Those that an agent's news is of. A password and a PIN that were given together are one part."""
    given = list(tries.order_by("given_at", "pk"))
    latest = {_part_of(attempt): attempt.task_id for attempt in given}
    return [attempt for attempt in given if latest[_part_of(attempt)] == attempt.task_id]


def _part_of(attempt: LoginTry) -> LoginPart:
    return "code" if attempt.name == CODE else "password"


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
