"""Counting a stored login's tries, so that a wrong one cannot lock its account.

Each password or code that is given to a job is a `LoginTry`. It counts as wrong until that job shows otherwise, and no
more are given while `MOST_WRONG_TRIES` count. So it does not matter when the password changed at the service. Whoever
next wants the login looks at how those jobs stand, so no way of ending can be missed.

The same name and password, stored for another app or site, may or may not be the same account. So their tries count
here too, but what they show neither fails this login nor vouches for it.
"""

from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime, timedelta
from functools import cached_property
from uuid import UUID

from django.db.models import Exists, OuterRef, Q, QuerySet

from devices.protocol import Asked, Finished, Stepped
from devices.sites import without_port
from tasks.lifecycle.change import Change
from tasks.lifecycle.logins.values import LoginValues
from tasks.lifecycle.logins.verdicts import LoginVerdict, may_yet_be_told, verdict_on
from tasks.models import Installation, LoginTry, StoredLogin, Task
from tasks.models.login import CODE, MOST_WRONG_TRIES

TRUSTED_FOR = timedelta(hours=1)  # for this long after it worked, two jobs may try it at once

_HAS_TRIES = Exists(LoginTry.objects.filter(login=OuterRef("pk")))
_SETTLED = (LoginVerdict.UNCLEAR, LoginVerdict.REFUSED)


def take_turns() -> None:
    """Lock out other changes that give or judge a login, since one account may be stored in any number of rows."""
    list(Installation.objects.select_for_update().values_list("pk"))


class Account:
    """A login, and the tries of every stored login that holds the same secrets. Call `take_turns` first."""

    def __init__(self, change: Change, login: StoredLogin, seen: dict[int, LoginVerdict] | None = None) -> None:
        """Judges the tries. `seen` holds, by a try's key, the verdicts that an agent has just read off the screen."""
        assert login.sealed is not None
        self._change, self._login, self._seen = change, login, seen or {}
        self.values = LoginValues.unseal(login.sealed)
        self._counted: dict[str, list[tuple[LoginTry, LoginVerdict]]] = {}
        self.has_failed_with_other_names = False  # which may be aliases, so it must now go with its own
        self._copies = {login.pk: (login, self.values)}
        self._load_copies(Q(_HAS_TRIES, failed_in=None))
        for name, tries in self._tries_by_secret().items():
            self._judge(name, tries)

    def has_room_for(self, names: Iterable[str]) -> bool:
        """Whether one more job may try these secrets now."""
        return all(map(self._has_room, names))

    def is_spent_elsewhere(self, names: Iterable[str]) -> bool:
        """Whether tries at other apps or sites leave no room for one of these secrets, however long it waits."""
        for name in names:
            here = sum(verdict in _SETTLED for _, verdict in self._counted.get(name, []))
            elsewhere = sum(verdict in _SETTLED for verdict in self._elsewhere[name])
            if elsewhere and here + elsewhere >= MOST_WRONG_TRIES:
                return True
        return False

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
        has_a_try_left = len(counted) + len(self._elsewhere[name]) < MOST_WRONG_TRIES
        return has_a_try_left and (is_trusted or LoginVerdict.UNDER_WAY not in own)

    @cached_property
    def _elsewhere(self) -> defaultdict[str, list[LoginVerdict]]:
        """For each secret, its tries with this user name at other apps and sites that may have been wrong."""
        found = defaultdict[str, list[LoginVerdict]](list)
        others = StoredLogin.objects.filter(_HAS_TRIES, sealed__isnull=False).exclude(_for_the_app_of(self._login))
        for other in others:
            assert other.sealed is not None
            values = LoginValues.unseal(other.sealed)
            if self.values.user_names.isdisjoint(values.user_names):
                continue
            shared = self.values.shared_with(values)
            for attempt in other.tries.filter(name__in=shared, for_another_name=False):
                verdict, shown_in = verdict_on(attempt, values, self._change, None)
                is_past = verdict in _SETTLED and self._is_newer_than(attempt, shown_in, shared[attempt.name])
                if verdict not in (LoginVerdict.WORKED, LoginVerdict.NEVER_SENT) and not is_past:
                    found[shared[attempt.name]].append(verdict)
        return found

    def _is_newer_than(self, attempt: LoginTry, shown_in: UUID, name: str) -> bool:
        """Whether this login was stored, or has worked, since that try ended."""
        ended_at = attempt.doubted_at or Task.objects.filter(pk=shown_in).values_list("finished_at", flat=True).first()
        known_at = max(self._login.given_at.timestamp(), self._login.worked_at.get(name, 0))
        return ended_at is not None and ended_at.timestamp() < known_at

    def _load_copies(self, which: Q) -> None:
        others = StoredLogin.objects.filter(which, _for_the_app_of(self._login))
        for other in others.exclude(pk__in=self._copies).order_by("pk"):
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
        judged = [(attempt, *self._verdict_on(attempt)) for attempt in tries]
        worked_since = [attempt.given_at for attempt, verdict, _ in judged if verdict == LoginVerdict.WORKED]
        counted = self._counted[name] = []
        for_other_names = 0
        for attempt, verdict, shown_in in judged:
            if verdict == LoginVerdict.WORKED:
                self._login.worked_at[name] = attempt.given_at.timestamp()
            # Only a try that began after this one ended shows that the password had not changed by then.
            is_cleared = attempt.doubted_at is not None and any(at >= attempt.doubted_at for at in worked_since)
            if verdict in (LoginVerdict.WORKED, LoginVerdict.NEVER_SENT) or is_cleared:
                attempt.delete()
                continue
            if verdict == LoginVerdict.REFUSED:
                self._stop_using(name, shown_in, is_sure=True)
            if verdict in (*_SETTLED, LoginVerdict.FOR_ANOTHER_NAME) and attempt.doubted_at is None:
                attempt.doubted_at = self._change.now
                attempt.save(update_fields=["doubted_at"])
            if verdict != LoginVerdict.FOR_ANOTHER_NAME:
                counted.append((attempt, verdict))
            elif (for_other_names := for_other_names + 1) > MOST_WRONG_TRIES:
                counted.append((attempt, LoginVerdict.UNCLEAR))
        self.has_failed_with_other_names |= for_other_names >= MOST_WRONG_TRIES
        unclear = [attempt for attempt, verdict in counted if verdict == LoginVerdict.UNCLEAR]
        if sum(not may_yet_be_told(attempt, self._change) for attempt in unclear) >= MOST_WRONG_TRIES:
            self._stop_using(name, counted[-1][0].task_id, is_sure=False)

    def _verdict_on(self, attempt: LoginTry) -> tuple[LoginVerdict, UUID]:
        _, values = self._copies[attempt.login_id]
        return verdict_on(attempt, values, self._change, self._seen.get(attempt.pk))

    def _stop_using(self, name: str, task_id: UUID, is_sure: bool) -> None:
        self._load_copies(Q(failed_in=None))
        for login, values in self._copies.values():
            if name in self.values.shared_with(values).values() and not login.failed_in:
                login.failed_in, login.unconfirmed = task_id, not is_sure


def _for_the_app_of(login: StoredLogin) -> Q:
    """Logins for the same app, or the same site on any port."""
    host = without_port(login.site)
    return Q(Q(site=host) | Q(site__startswith=f"{host}:"), app=login.app)


def note_login_news(change: Change, task: Task, report: Stepped | Finished) -> None:
    """Settle a job's tries by what its agent sees, at once, so that it does not matter how the job then ends."""
    if not (news := report.login_news):
        return
    take_turns()
    is_last_word = not task.live or (isinstance(report, Finished) and not isinstance(report, Asked))
    # A try may have been doubted while this step, which its task did not wait for, was on its way.
    is_open = Q(doubted_at=None) | Q(doubted_at__gte=task.finished_at) if task.finished_at else Q(doubted_at=None)
    tries = LoginTry.objects.filter(is_open, task_id__in=task.chain().values("pk"))
    for login in StoredLogin.objects.filter(pk__in=tries.values("login"), sealed__isnull=False, failed_in=None):
        assert login.sealed is not None
        seen = {}
        for attempt in _latest_of_each_part(tries.filter(login=login)):
            if attempt.part in news.unsent:
                attempt.unsent_at_step = task.job.steps
                if is_last_word:
                    seen[attempt.pk] = LoginVerdict.NEVER_SENT
            else:
                attempt.for_another_name |= not LoginValues.unseal(login.sealed).may_be_for(news.name)
                if news.verdict:
                    seen[attempt.pk] = LoginVerdict.WORKED if news.verdict == "worked" else LoginVerdict.REFUSED
            attempt.save(update_fields=["unsent_at_step", "for_another_name"])
        if seen:
            Account(change, change.track(login), seen)


def _latest_of_each_part(tries: QuerySet[LoginTry]) -> list[LoginTry]:
    """Those that an agent's news is of. A password and a PIN that were given together are one part."""
    given = list(tries.order_by("given_at", "pk"))
    latest = {attempt.part: attempt.task_id for attempt in given}
    return [attempt for attempt in given if latest[attempt.part] == attempt.task_id]
