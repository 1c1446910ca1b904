"""A routine's step as an action on this screen."""

from collections.abc import Mapping
from urllib.parse import quote

from pydantic import JsonValue

from devices.agent.actions import Action, BadAction, parse_action
from devices.agent.actions.base import UnderKeyboard, free_point
from devices.agent.screen import Screen
from devices.routines import Step
from devices.routines.records import Item
from devices.routines.template import Template

_ARGUMENT = {"type": "text", "slide": "percent", "press": "key", "open_app": "app", "open_link": "url"}


class Differs(Exception):
    """The step cannot be replayed on this screen. The message says why."""

    def __init__(self, why: str, *, may_pass: bool = False, is_final: bool = False) -> None:
        super().__init__(why)
        self.may_pass = may_pass  # the screen may still be on its way
        self.may_retry = may_pass and not is_final  # or something may be in the way, which the model can clear


def action_for(step: Step, item: Item | None, inputs: Mapping[str, str], secret: str | None = None) -> Action:
    given: dict[str, JsonValue] = {"name": step.action, "effect": step.effect, **dict.fromkeys(step.manner, True)}
    given |= {"element": item.number if item else None, "secret": secret}
    if step.text is not None and step.action in _ARGUMENT:
        template = Template(step.text)
        if step.action == "open_link" and any(template.plain):  # an input stays inside its part of the address
            inputs = {name: quote(value, safe="", errors="replace") for name, value in inputs.items()}
        given[_ARGUMENT[step.action]] = template.fill(inputs)
    try:
        return parse_action(given)
    except BadAction as problem:
        raise Differs(f"its input makes no valid action ({problem})") from None


def is_under_keyboard(item: Item, screen: Screen) -> bool:
    element = screen.elements[item.number]
    try:
        free_point(element, screen)
    except UnderKeyboard:
        return not (element.role == "field" and element.focused)
    return False


def is_covered(item: Item, screen: Screen) -> bool:
    """Whether a touch that is meant for it would land on something else."""
    element = screen.elements[item.number]
    if screen.is_by_a_cover(element.bounds.centre, element):
        return True  # what looks free of it may be the rest of a pop-up
    hit = next(iter(screen.under(screen.point_on(element))), None)
    return hit is not element and not (hit and element.is_part and hit.is_container and hit.index in element.within)
