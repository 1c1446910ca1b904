"""An operator's "always ask" and "never ask", for one control in one app."""

from collections.abc import Sequence
from dataclasses import replace

from devices.agent.actions import Move, risks
from devices.agent.actions.commit import Commit
from devices.agent.guard import Guard, Verdict
from devices.agent.guard.plain_text import plain
from devices.agent.guard.rules import entered_by, pressed_by
from devices.agent.screen import Element, Screen
from devices.agent.secrets.owners import owner_of
from devices.kinds import LIFTABLE
from devices.protocol import Control, GuardRule


def control_of(move: Move, screen: Screen) -> Control | None:
    """What a rule about this move would name. None unless it plainly presses one control, in an app that is known."""
    owner, pressed = owner_of(screen), pressed_by(move.risk, screen)
    if owner is None or len(pressed) != 1 or not isinstance(move.risk, risks.Touches | risks.PressesEnter):
        return None
    by_enter = isinstance(move.risk, risks.PressesEnter) and pressed[0].role == "field"
    return Control.named(owner.site or owner.app, pressed[0].label, pressed[0].id, by_enter)


class Rulebook:
    def __init__(self, rules: Sequence[GuardRule], guard: Guard) -> None:
        self._always = [rule for rule in rules if rule.ask == "always"]
        self._never = [rule for rule in rules if rule.ask == "never"]
        self._guard = guard

    def tightened(self, verdict: Verdict | None, move: Move, screen: Screen) -> Verdict | None:
        """The verdict, with a stop wherever the move may press an "always ask" control."""
        if not (self._always and self._always_asks(move, screen)):
            return verdict
        return replace(verdict or Verdict("other"), by_rule=True)

    def lifts(self, verdict: Verdict, move: Move, screen: Screen) -> bool:
        """A rule holds only for the kind of stop that it was made from: one OK may delete, and the next may pay."""
        if verdict.by_rule or verdict.kind not in LIFTABLE or isinstance(move.action, Commit):
            return False
        control = control_of(move, screen)
        return control is not None and any(
            (rule.app, rule.name, rule.by_enter, rule.kind)
            == (control.app, control.name, control.by_enter, verdict.kind)
            for rule in self._never
        )

    def _always_asks(self, move: Move, screen: Screen) -> bool:
        owner = owner_of(screen)  # where the site cannot be told, it may be any
        rules = [rule for rule in self._always if owner is None or rule.app in (owner.site, owner.app)]
        field = entered_by(move.risk, screen)
        pressed = [e for e in pressed_by(move.risk, screen) if e != field]
        if field and self._guard.purpose(field, screen) != "search":  # Enter may press any button of its form
            pressed += [e for e in screen.content if e.is_push_button and not e.covered]
        entered = [field] if field else []
        return any(_is_named_by(rule, e) for rule in rules for e in (entered if rule.by_enter else pressed))


def _is_named_by(rule: GuardRule, element: Element) -> bool:
    """Whatever its case or punctuation, since a miss here would let the step through."""
    control = Control.named(rule.app, element.label, element.id)
    return control is not None and (plain(control.name) or control.name) == (plain(rule.name) or rule.name)
