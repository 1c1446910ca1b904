"""Every action by its name, and reading one from what a planner wrote."""

from difflib import get_close_matches
from typing import get_args

from pydantic import JsonValue, ValidationError

from devices.agent.actions.base import Action, Effect, PhoneAction
from devices.agent.actions.gestures import Drag, LongPress, Slide, Swipe, Tap
from devices.agent.actions.navigation import OpenApp, OpenLink, Press, Wait
from devices.agent.actions.passive import Ask, Finish, Look, Read
from devices.agent.actions.scroll import Scroll
from devices.agent.actions.type_text import Type
from devices.protocol import explain

MAX_FOLLOWING = 20

ACTIONS: dict[str, type[Action]] = {
    kind.name: kind
    for kind in (
        Tap,
        LongPress,
        Type,
        Scroll,
        Swipe,
        Drag,
        Slide,
        Press,
        OpenApp,
        OpenLink,
        Wait,
        Look,
        Read,
        Ask,
        Finish,
    )
}

_ARGUMENTS = {name for kind in ACTIONS.values() for name in kind.model_fields} - {"thought"}


class BadAction(ValueError):
    """It is no action at all. The message says why, and never repeats a value."""


def parse_action(given: JsonValue) -> Action:
    """`{"name": "tap", "element": 4, "effect": "none"}`, with any actions that follow it in `then`."""
    following = (given.get("then") if isinstance(given, dict) else None) or []
    if not isinstance(following, list) or len(following) > MAX_FOLLOWING:
        raise BadAction(f"then must be a list of up to {MAX_FOLLOWING} actions")
    if any(isinstance(each, dict) and each.get("then") for each in following):
        raise BadAction("only the first action may have then")
    then = tuple(_one(each, f"then.{number}: ") for number, each in enumerate(following))
    first = _one(given, "")
    if any(isinstance(action, Ask | Finish) for action in (first, *then)[:-1]):
        raise BadAction("nothing can follow ask or finish")
    return first.model_copy(update={"then": then})


def _one(given: JsonValue, where: str) -> Action:
    if not isinstance(given, dict) or not isinstance(name := given.get("name"), str) or name not in ACTIONS:
        raise BadAction(f"{where}an action is an object whose name is one of {', '.join(ACTIONS)}")
    kind = ACTIONS[name]
    # Models fill in what they mean to leave out: null anywhere, and blanks for other actions' arguments.
    arguments = {
        key: value
        for key, value in given.items()
        if key not in ("name", "then")
        and value is not None
        and (key in kind.model_fields or (value and _may_be_meant(key, value, kind, given)))
    }
    if issubclass(kind, PhoneAction) and kind.needs_effect and "effect" not in arguments:
        raise BadAction(f"{where}{name} needs effect, which is one of {', '.join(get_args(Effect))}")
    try:
        return kind.model_validate(arguments)
    except ValidationError as error:
        raise BadAction(f"{where}{name}: {explain(error)}") from None


def _may_be_meant(key: str, value: JsonValue, kind: type[Action], given: dict[str, JsonValue]) -> bool:
    """Whether a key that the action lacks may be an argument under a wrong name, and no remark such as `confidence`.

    Without that argument the action would do something else, so it is refused where a remark is ignored.
    """
    left_out = {name for name in kind.model_fields if given.get(name) is None}
    if isinstance(value, int) and "element" in left_out and given.get("x") is None:
        return True
    if isinstance(value, dict | list) and "data" in left_out:
        return True
    return bool(get_close_matches(key[:100].lower(), _ARGUMENTS, cutoff=0.75))
