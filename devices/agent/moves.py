"""An action tied to the pixels that it will touch. The guard judges, and the driver gets, the same move."""

from dataclasses import dataclass, replace
from typing import NamedTuple

from devices.agent.actions import Action, LongPress, OpenApp, Press, Scroll, Swipe, Tap, Touch, Type, Wait
from devices.agent.screen import Bounds, Element, Point, Screen


class BadMove(Exception):
    """The action cannot be carried out. The message is for the planner."""


class Wording(NamedTuple):
    to_do: str
    done: str


@dataclass(frozen=True)
class Move:
    action: Action
    target: Element | None = None
    at: Point | None = None
    to: Point | None = None

    @property
    def presses_enter(self) -> bool:
        return isinstance(self.action, Press) and self.action.key == "enter"

    @property
    def wording(self) -> Wording:
        place = self._place()
        match self.action:
            case Tap():
                verbs, rest = ("Tap", "Tapped"), place
            case LongPress():
                verbs, rest = ("Long-press", "Long-pressed"), place
            case Type(text=text, secret=secret):
                what = f"“{text}”" if secret is None else f"the secret «{secret}»"
                verbs, rest = ("Type", "Typed"), f"{what} into {place}"
            case Scroll(direction=direction):
                verbs, rest = ("Scroll", "Scrolled"), direction
            case Swipe(to_x=x, to_y=y):
                verbs, rest = ("Swipe", "Swiped"), f"from {place} to {x},{y}"
            case Press(key=key):
                verbs, rest = ("Press", "Pressed"), key.capitalize()
            case OpenApp(package=package):
                verbs, rest = ("Open", "Opened"), package
            case Wait(seconds=seconds):
                verbs, rest = ("Wait", "Waited"), f"{seconds:g} s"
            case _:
                raise TypeError(f"{type(self.action).__name__} does not touch the phone")
        return Wording(*(f"{verb} {rest}" for verb in verbs))

    def _place(self) -> str:
        if self.target and self.target.label:
            return f"“{self.target.label}”"
        if self.target and self.target.id:
            return f"the control named {self.target.id}"
        return "the point {},{}".format(*self.at) if self.at else ""


def aim(action: Action, screen: Screen) -> Move:
    match action:
        case Touch(element=None, x=int(x), y=int(y)):
            return _touch(action, screen, (x, y))
        case Touch(element=int(index)):
            return _touch(action, screen, screen.point_on(_element(index, screen)))
        case Type(element=index):
            field = _element(index, screen)
            if field.role != "field":
                raise BadMove(f"Element {index} is not a field.")
            return Move(action, field, screen.point_on(field))
        case Swipe(x=x, y=y, to_x=to_x, to_y=to_y):
            return replace(_touch(action, screen, (x, y)), to=_on_screen((to_x, to_y), screen))
        case Scroll():
            start, end = _scroll_path(action, screen)
            return replace(_touch(action, screen, start), to=end)
        case Press(key="enter"):
            return Move(action, screen.focused)
    return Move(action)


def aim_again(move: Move, screen: Screen) -> Move:
    """The same move on a newer reading of the screen, if it would still hit the same thing."""
    if move.presses_enter:
        target = screen.focused
    elif isinstance(move.action, Type):
        target = next((e for e in screen.elements if e.is_same(move.target)), None)
    else:
        target = next(iter(screen.under(move.at)), None) if move.at else None
    unmoved = target.is_same(move.target) if target else move.target is None
    if not unmoved and not isinstance(move.action, Scroll):
        raise BadMove("The screen changed while you were deciding, so nothing was done.")
    return replace(move, target=target)


def _element(index: int, screen: Screen) -> Element:
    if index >= len(screen.elements):
        raise BadMove(f"There is no element {index} on this screen.")
    return screen.elements[index]


def _on_screen(point: Point, screen: Screen) -> Point:
    if not Bounds(0, 0, screen.width, screen.height).holds(point):
        raise BadMove(f"{point[0]},{point[1]} is outside the {screen.width}×{screen.height} screen.")
    return point


def _touch(action: Action, screen: Screen, point: Point) -> Move:
    return Move(action, next(iter(screen.under(point)), None), _on_screen(point, screen))


def _scroll_path(scroll: Scroll, screen: Screen) -> tuple[Point, Point]:
    if scroll.element is None:
        lists = [e.bounds for e in screen.content if e.role == "list"]
        box = max(lists, key=lambda b: b.width * b.height, default=Bounds(0, 0, screen.width, screen.height))
    else:
        box = _element(scroll.element, screen).bounds
    x, y = box.centre
    across, down = {"down": (0, 1), "up": (0, -1), "right": (1, 0), "left": (-1, 0)}[scroll.direction]
    dx, dy = across * box.width // 4, down * box.height // 4
    return (x + dx, y + dy), (x - dx, y - dy)
