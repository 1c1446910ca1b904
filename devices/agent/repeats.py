"""Noticing that a task goes nowhere."""

import re
from collections import Counter

from devices.agent.actions import Move, Wait
from devices.agent.screen import Element, Screen
from devices.agent.view import View

REPEATS = 3
WAITS = 20


class Repeats:
    """Counts each move on each screen, and starts afresh at every screen that is new."""

    def __init__(self) -> None:
        self._screens: set[int] = set()
        self._moves: Counter[tuple[int, str, int | None]] = Counter()
        self._ticking: set[tuple[str, str]] = set()

    def forgive(self) -> None:
        self._moves.clear()

    def note_idle_change(self, before: Screen, after: Screen) -> None:
        """Note the numbers that change with nobody acting, such as a count of viewers. They make no screen new."""
        for was, now in zip(before.content, after.content, strict=False):
            if was.label != now.label and _without_numbers(was) == _without_numbers(now):
                self._ticking.add(_without_numbers(now))

    def is_one_too_many(self, move: Move, view: View) -> bool:
        screen = self._key(view)
        if screen not in self._screens:
            self._screens.add(screen)
            self.forgive()
        attempt = screen, move.wording.done, move.target.index if move.target else None
        self._moves[attempt] += 1
        return self._moves[attempt] > (WAITS if isinstance(move.action, Wait) else REPEATS)

    def _key(self, view: View) -> int:
        if not view.screen.usable:
            return hash(view.signature)
        steady = [e for e in view.screen.content if not self._ticking or _without_numbers(e) not in self._ticking]
        states = ((e.identity, e.value, e.checked, e.selected, e.enabled, e.bounds[:2]) for e in steady)
        return hash((view.screen.app, *states))


def _without_numbers(element: Element) -> tuple[str, str]:
    return element.id, re.sub(r"\d[\d.,]*", "0", element.label)
