"""Where on a screen an action lands."""

from devices.agent.actions.base import BadMove, Move, PhoneAction
from devices.agent.screen import Bounds, Element, Point, Screen

CHANGED = "The screen changed while you were deciding, so nothing was done."


def element_at(index: int, screen: Screen) -> Element:
    if found := next((element for element in screen.listed if element.index == index), None):
        return found
    raise BadMove(f"There is no element {index} on this screen.")


def point_at(x: int, y: int, screen: Screen) -> Point:
    """A planner's point, in the screen's own pixels."""
    width, height = screen.picture_size
    if not Bounds(0, 0, width, height).holds((x, y)):
        raise BadMove(f"{x},{y} is outside the {width}×{height} screen.")
    return screen.from_picture((x, y))


def free_point(element: Element, screen: Screen) -> Point:
    point = screen.point_on(element)
    if not element.on_keyboard and any(hit.on_keyboard for hit in screen.under(point)):
        raise BadMove(f"The keyboard covers element {element.index}. Press back to close it.")
    if element.covered:
        raise BadMove(f"Element {element.index} is covered. First close what lies over it, or scroll it clear.")
    return point


def topmost(point: Point, screen: Screen) -> Element | None:
    return next(iter(screen.under(point)), None)


def named(target: Element | None, otherwise: str) -> str:
    if target and target.label and not target.is_container:
        return f"the {target.role} near “{target.label}”" if target.borrows_its_label else f"“{target.label}”"
    return f"the control named {target.id}" if target and target.id else otherwise


def aim_again(action: PhoneAction, planned_on: Screen, screen: Screen, *, follows_another: bool = False) -> Move:
    """The move on a newer screen than it was planned on, if it would still hit the same thing.

    An action that follows another in one plan may find its element shifted, or the focus moved, by that one.
    """
    if action.needs_its_screen and screen.signature != planned_on.signature:
        raise BadMove(CHANGED)
    index = getattr(action, "element", None)
    if index is not None:
        found = screen.find(element_at(index, planned_on), planned_on)
        if found is None:
            raise BadMove(CHANGED)
        move = action.model_copy(update={"element": found.index}).aim(screen)
    else:
        move = action.aim(screen)
    goes_by_focus = index is None and getattr(action, "x", None) is None
    if not action.needs_its_target or (follows_another and goes_by_focus):
        return move
    was, now = action.aim(planned_on).target, move.target
    may_shift = follows_another and index is not None
    if was is None and now is None:
        return move
    if was and now and was.identity == now.identity and (may_shift or was.bounds == now.bounds):
        return move
    raise BadMove(CHANGED)
