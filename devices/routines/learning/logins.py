"""Which steps make up a login, and so are skipped when the app no longer asks for one."""

import re
from dataclasses import dataclass
from itertools import groupby, pairwise

from devices.routines.finding import landmark
from devices.routines.records import RecordedStep, Snapshot
from devices.routines.steps import MAX_LISTED, Expected, Step

SIGNING_IN = re.compile(r"(log|sign)[ _-]?(in|on)(?![a-z])", re.IGNORECASE)


@dataclass(frozen=True)
class Login:
    """One that is skipped when it is not asked for."""

    fields: frozenset[str]  # as landmarks
    origin: Snapshot | None  # the page whose link led to it, where a replay that skips it still is

    def after(self, expected: Expected, screen: Snapshot, from_origin: bool) -> Expected:
        """For the step that follows it on `screen`. A menu that every page has does not show that the login worked."""
        marks = expected.landmarks
        if self.origin and from_origin:
            marks = tuple(mark for mark in marks if mark in map(landmark, self.origin.items))
        gone = sorted(self.fields - {*map(landmark, screen.items)})[:MAX_LISTED]
        return expected.model_copy(update={"landmarks": marks, "without": tuple(gone)})


def logins_in(steps: list[Step], recorded: list[RecordedStep]) -> dict[int, Login]:
    """Each under the number of the recorded step that follows it."""
    logins = {}
    runs = [list(run) for _, run in groupby(with_optional_logins(steps, recorded), lambda step: step.optional)]
    for run, (following, *_) in pairwise(runs):
        typed_into = (recorded[step.source].screen.item(recorded[step.source].target) for step in run if step.secret)
        if run[0].optional and (fields := frozenset(filter(None, map(landmark, filter(None, typed_into))))):
            first = recorded[run[0].source].screen
            logins[following.source] = Login(fields, first if fields.isdisjoint(map(landmark, first.items)) else None)
    return logins


def with_optional_logins(steps: list[Step], recorded: list[RecordedStep]) -> list[Step]:
    """A login is the typing of secrets, with the tap on “Sign in” and the other steps on the screens that take them.

    One that uses an input is never skipped: whoever is still signed in may be the last row's user.
    """
    typed_into = (each.screen.item(each.target) for each in recorded if each.secret)
    fields = {(item.id, item.texts) for item in typed_into if item and (item.id or item.texts)}

    def is_part(step: Step) -> bool:
        if step.sensitive or not step.screen.app or step.reading:
            return False
        items = recorded[step.source].screen.items
        leads_to_it = step.target is not None and any(map(SIGNING_IN.match, step.target.texts))
        return bool(step.secret or leads_to_it) or any(i.role == "field" and (i.id, i.texts) in fields for i in items)

    marked: list[Step] = []
    for _, group in groupby(steps, is_part):
        run = list(group)
        is_login = is_part(run[0]) and any(step.secret for step in run) and not any(step.inputs for step in run)
        marked += [step.model_copy(update={"optional": True}) for step in run] if is_login else run
    return marked
