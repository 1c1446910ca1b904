"""Scrolling for a program: to see all of a list, and to bring one element under the finger."""

from collections.abc import Iterator

from devices.agent.actions import Move, Press
from devices.agent.actions.aiming import topmost
from devices.agent.actions.base import Controls, PhoneAction, Wording
from devices.agent.actions.risks import Swipes
from devices.agent.guard import Guard
from devices.agent.routine.eyes import Eyes, Work
from devices.agent.routine.joining import span_along
from devices.agent.routine.sight import AXES, Scrolled, Sight
from devices.agent.screen import Bounds, Element, Point, Screen
from devices.agent.screen.elements import Axis, Direction
from devices.routines.arrangement import is_inside
from devices.routines.errors import Unsure

MAX_SWIPES = 150  # for one call, since a feed may have no end
# Of a list's length. A real list flings on, and each reading must share some rows with the one before.
STRIDE, EXACT_STRIDE = 0.5, 0.85
LOSSES = 2  # of the thread, after each of which the stride is halved
LONG_LIST = 8  # rows. A page with no such list has nothing that loads as it scrolls

_WAYS: dict[Axis, tuple[Direction, Direction]] = {"vertical": ("up", "down"), "horizontal": ("left", "right")}


class Nudge(PhoneAction):
    """A scroll by a measured distance."""

    name = "scroll"
    needs_its_target = False

    direction: Direction
    start: Point
    end: Point

    def aim(self, screen: Screen) -> Move:
        risk = Swipes(self.start, self.end, is_scroll=True)
        return Move(self, risk, topmost(self.start, screen), self.start, self.end)

    def wording(self, target: Element | None) -> Wording:
        return Wording.of("Scroll", "Scrolled", self.direction)

    async def perform(self, move: Move, screen: Screen, controls: Controls) -> None:
        await controls.driver.swipe(*move.path)


class Scroller:
    """Scrolls for one call."""

    def __init__(self, eyes: Eyes, guard: Guard) -> None:
        self._eyes, self._guard = eyes, guard
        self._swipes = self._losses = 0

    def look_further(self, around: list[Element] | None = None, hopeful: bool = False) -> Work[bool]:
        """Scroll once towards an end that has not been seen. False if there is none.

        With `around`, only in the lists that hold those elements, and where a namesake could be out of the tree.
        `hopeful` goes forward first, as the search may end before the list does.
        """
        sight = self._eyes.sight
        for holder in sight.lists:
            if around is None or (any(is_inside(each, holder.path) for each in around) and _hides_rows(holder, sight)):
                for axis in _axes_to_search(holder, sight):
                    for way in reversed(_WAYS[axis]) if hopeful else _WAYS[axis]:
                        if Scrolled(holder.path, way) not in sight.ends:
                            yield from self._scroll(holder, way, None)
                            return True
        return False

    def towards(self, element: Element) -> Work[bool]:
        """Scroll once to bring an element to the middle of its list. False if no list moves that way."""
        sight = self._eyes.sight
        holders = [each for each in sight.page.elements if each.role == "list" and is_inside(element, each.path)]
        wishes = []
        for place, holder in enumerate(holders):
            shown = next((each for each in sight.lists if each.path == holder.path), None)
            if shown is None or holder is element:
                continue
            box = element.bounds
            for inner in reversed(holders[place + 1 :]):
                box = _drawn_into(box, inner.bounds)
            for axis in _axes_of(shown, sight):
                (start, end), (first, last) = span_along(box, axis), span_along(shown.bounds, axis)
                distance = (start + min(end, start + last - first) - first - last) // 2
                way = _WAYS[axis][distance > 0]
                is_outside = not first <= (start + end) // 2 < last
                if abs(distance) > (last - first) / 8 and (shown.more is None or way in shown.more):
                    wishes.append((not is_outside, axis != "vertical", shown, way, abs(distance)))
        if not wishes:
            return False
        _, _, shown, way, distance = min(wishes, key=lambda wish: wish[:2])
        yield from self._scroll(shown, way, distance)
        return self._eyes.sight.has_moved

    def _scroll(self, holder: Element, way: Direction, distance: int | None) -> Work[None]:
        eyes = self._eyes
        self._swipes += 1
        if self._swipes > MAX_SWIPES:
            raise Unsure(f"The list has no end within {MAX_SWIPES} swipes.")
        if any(element.on_keyboard for element in eyes.sight.screen.elements):
            yield Press(key="back")
            return
        first, last = span_along(holder.bounds, AXES[way])
        stride = round((last - first) * (EXACT_STRIDE if eyes.tells_loading else STRIDE) / 2**self._losses)
        nudge = self._harmless(holder, way, min(distance or stride, stride))
        eyes.scrolled = Scrolled(holder.path, way)
        yield nudge
        self._losses += eyes.sight.is_lost
        if self._losses > LOSSES:
            raise Unsure("The list moves in a way that cannot be followed, so some of it may be unseen.")
        yield from eyes.ready()

    def _harmless(self, holder: Element, way: Direction, distance: int) -> Nudge:
        """Choose a swipe that can only scroll this list: it avoids inner lists, and whatever the guard minds."""
        screen = self._eyes.sight.view.screen
        inner = [e for e in screen.listed if e.role == "list" and holder.index in e.within]
        takers = [e.bounds for e in inner if (e.more is None and not e.scrolls) or AXES[way] in e.scrolls]
        distance = max(distance, min(screen.width, screen.height) // 12)  # a shorter one is a tap
        strokes = [each for each in _strokes(holder.bounds, way, distance) if not holder.is_covered_at(each[0])]
        for start, end in sorted(strokes, key=lambda stroke: any(box.holds(stroke[0]) for box in takers)):
            nudge = Nudge(direction=way, start=start, end=end)
            if self._guard.judge(nudge.aim(screen), screen) is None:
                return nudge
        raise Unsure(f"The list cannot be scrolled {way} without the risk of setting something off.")


def _strokes(box: Bounds, way: Direction, distance: int) -> Iterator[tuple[Point, Point]]:
    axis, sign = AXES[way], 1 if way in ("down", "right") else -1
    first, last = span_along(box, axis)
    near, far = span_along(box, "horizontal" if axis == "vertical" else "vertical")
    middle, half = (first + last) // 2, min(distance, last - first - 2) // 2
    room = (last - first) // 2 - half
    for along in (middle, middle - room * 3 // 4, middle + room * 3 // 4):
        for share in (0.5, 0.25, 0.75, 0.03, 0.97):
            across = round(near + (far - near) * share)
            start, end = (across, along + sign * half), (across, along - sign * half)
            yield (start, end) if axis == "vertical" else (start[::-1], end[::-1])


def _drawn_into(box: Bounds, frame: Bounds) -> Bounds:
    """Where a box would be once its own list had scrolled to it."""
    left = max(frame.left, min(box.left, frame.right - box.width))
    top = max(frame.top, min(box.top, frame.bottom - box.height))
    return Bounds(left, top, min(left + box.width, frame.right), min(top + box.height, frame.bottom))


def _axes_of(holder: Element, sight: Sight) -> tuple[Axis, ...]:
    """Where the phone does not tell, a list scrolls the way in which its rows follow each other."""
    if holder.scrolls:
        return holder.scrolls
    rows = {
        e.path[len(holder.path)]: e.bounds for e in sight.live if is_inside(e, holder.path) and e.path != holder.path
    }
    boxes = list(rows.values())
    return ("horizontal",) if len(boxes) > 1 and all(box.level_with(boxes[0]) for box in boxes) else ("vertical",)


def _axes_to_search(holder: Element, sight: Sight) -> tuple[Axis, ...]:
    axes = _axes_of(holder, sight)
    if holder.whole:  # the tree has all that is drawn, so only a long list can have more
        may_have_more = sight.page.longest_list_in(holder.path) >= LONG_LIST or _hides_rows(holder, sight)
        return ("vertical",) if "vertical" in axes and may_have_more else ()
    # Something tall that moves sideways and has no columns is a set of tabs, each another screen.
    is_tall = holder.bounds.height > sight.screen.height / 2
    if is_tall and not sight.page.has_columns_in(holder.path):
        return tuple(axis for axis in axes if axis == "vertical")
    return axes


def _hides_rows(holder: Element, sight: Sight) -> bool:
    """Whether the tree has only some of a list, as with Android's own, and a web page's that draws only what shows."""
    if not holder.whole or not holder.extent:
        return not holder.whole
    drawn = [e.bounds for e in sight.live if is_inside(e, holder.path) and e.path != holder.path] or [holder.bounds]
    reach = Bounds.around(drawn)
    above, below = reach.top - holder.extent.top, holder.extent.bottom - reach.bottom
    return max(above, below) > holder.bounds.height
