"""A planner takes its time, so its action is aimed anew on a fresh reading of the screen."""

from devices.agent.actions.base import BadMove, Move, PhoneAction, element_at
from devices.agent.screen import Screen

CHANGED = "The screen changed while you were deciding, so nothing was done."


def aim_again(action: PhoneAction, planned_on: Screen, screen: Screen, *, follows_another: bool = False) -> Move:
    """The move on the newer screen, if it would still hit the same thing.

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
    if was and now and was.identity == now.identity and (may_shift or was.bounds == now.bounds):
        return move
    if was or now:
        raise BadMove(CHANGED)
    return move
