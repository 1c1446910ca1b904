"""A run's looks at the phone, and its waiting: for a screen to load, and to answer the last action."""

import re
import time
from collections.abc import Generator
from dataclasses import dataclass, field
from typing import Literal, TypeVar

from devices.agent.actions import Action
from devices.agent.observer import Patience
from devices.agent.routine.sight import Scrolled, Sight
from devices.agent.screen import Element
from devices.agent.view import View
from devices.routines.calls import USUAL_WAIT_S
from devices.routines.errors import Unsure

WAIT_S = USUAL_WAIT_S
QUIET_S = 1.5  # for a phone that tells when its app waits for an answer, and says that it does not
FEWEST_LOOKS = 3
KEPT_VIEWS = 12

T = TypeVar("T")


@dataclass(frozen=True)
class Last:
    """An action with which its call is done, so that nothing can make the call take it twice."""

    action: Action


# The work of a call. It yields each action that it needs, or None for another look, and goes on after that.
Work = Generator[Action | Last | None, None, T]

_TRAILS_OFF = re.compile(r"(?:[^\W\d]+ ?){1,3}(?:…|\.\.\.)")  # as "Loading…" does in any language
_STANDS_IN = re.compile(r"[….•· ]+|(?i:loading|please wait)")


def is_placeholder(text: str) -> bool:
    return bool(_TRAILS_OFF.fullmatch(text) or _STANDS_IN.fullmatch(text))


@dataclass
class LastAction:
    """The latest action that the app may still be answering."""

    by: Literal["type", "tap", "commit"]
    on: Sight
    at: float
    since: list[View] = field(default_factory=list)  # the first that said something new, after a commit
    is_answered: bool = False  # the page has changed since
    is_overdue: bool = False
    awaits_input: bool = False  # nothing has changed since something was typed, before this action or by it


class Clock:
    """One wait. A phone that takes no time still gets a few looks."""

    def __init__(self, patience: Patience, since: float | None = None) -> None:
        self._scale, self._since, self._looks = patience.wait_scale, since or time.monotonic(), 0

    def has_run(self, seconds: float) -> bool:
        self._looks += 1
        is_over = time.monotonic() - self._since >= seconds * self._scale
        return is_over and (self._scale > 0 or self._looks > FEWEST_LOOKS)


class Eyes:
    def __init__(self, view: View, fixed_words: frozenset[str], patience: Patience, tells_loading: bool) -> None:
        self.sight = Sight(view, fixed_words, None, None)
        self.patience, self.tells_loading = patience, tells_loading
        self.asked: LastAction | None = None
        self.scrolled: Scrolled | None = None  # by the step before the next look
        self._fixed_words = fixed_words
        self._lasting: set[object] = set()  # what looked like loading, and never went

    def see(self, view: View) -> None:
        if view is self.sight.view:
            return
        before, self.sight = self.sight, Sight(view, self._fixed_words, self.sight, self.scrolled)
        if (asked := self.asked) and asked.by == "commit" and (view.fleeting or before.words != self.sight.words):
            asked.since = [*dict.fromkeys([*asked.since, *view.fleeting, view])][:KEPT_VIEWS]
        if (asked := self.asked) and not self.scrolled:
            has_new_words = asked.on.words != self.sight.words
            asked.is_answered |= has_new_words or (asked.by != "type" and asked.on.state != self.sight.state)
            asked.awaits_input &= not has_new_words
        self.scrolled = None

    def acted(self, by: Literal["type", "tap", "commit"]) -> None:
        awaits_input = by == "type" or (self.asked is not None and self.asked.awaits_input)
        self.asked = LastAction(by, self.sight, time.monotonic(), awaits_input=awaits_input)

    def clock(self) -> Clock:
        return Clock(self.patience)

    def since_the_action(self) -> Clock:
        return Clock(self.patience, self.asked.at if self.asked else None)

    @property
    def answer_s(self) -> float:
        """How long a screen that shows no sign of work may still change."""
        return QUIET_S if self.tells_loading else WAIT_S

    @property
    def may_be_stale(self) -> bool:
        """Whether something was typed to which nothing has answered, so that the page may be the last row's."""
        return self.asked is not None and self.asked.awaits_input and not self.tells_loading

    def ready(self, to_read: bool = False) -> Work[None]:
        """Wait while the screen loads, or has not answered the last tap. To read, wait for an answer to typing too."""
        loading, answering = self.clock(), self.since_the_action()
        while True:
            if signs := self._signs_of_loading():
                if loading.has_run(WAIT_S):
                    self._give_up_on(signs)
                    continue
            elif not self._awaits_an_answer(to_read):
                return
            elif self.asked and answering.has_run(self.answer_s):
                self.asked.is_overdue = True
                return
            yield None

    def _awaits_an_answer(self, to_read: bool) -> bool:
        asked = self.asked
        return asked is not None and not (asked.is_answered or asked.is_overdue) and (to_read or asked.by != "type")

    def _signs_of_loading(self) -> list[Element | None]:
        """None stands for the phone's own word."""
        signs: list[Element | None] = [None] if self.sight.screen.loading else []
        for element in self.sight.screen.listed:
            spins = element.role == "progress" and element.position is None
            says_so = element.role == "text" and not element.is_part and _TRAILS_OFF.fullmatch(element.label)
            if (spins or says_so) and element.identity not in self._lasting:
                signs.append(element)
        return signs

    def _give_up_on(self, signs: list[Element | None]) -> None:
        """A bar may be a meter, and words may be a name that is cut short. A spinner is neither."""
        for sign in signs:
            if sign is None or (sign.role == "progress" and sign.bounds.width < 3 * sign.bounds.height):
                raise Unsure(f"The screen is still loading after {WAIT_S} s.")
            self._lasting.add(sign.identity)
