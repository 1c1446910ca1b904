"""What a finger does: tapping, holding, swiping, dragging and sliding."""

from typing import Self

from pydantic import Field, model_validator

from devices.agent.actions.aiming import element_at, free_point, named, point_at, topmost
from devices.agent.actions.base import BadMove, Controls, Index, Move, PhoneAction, Pixel, Wording
from devices.agent.actions.risks import Drops, Swipes, Touches
from devices.agent.screen import Bounds, Element, Point, Screen


class Touch(PhoneAction):
    element: Index | None = None
    x: Pixel | None = None
    y: Pixel | None = None

    @model_validator(mode="after")
    def _has_one_place(self) -> Self:
        is_an_element = self.element is not None and self.x is None and self.y is None
        is_a_point = self.element is None and self.x is not None and self.y is not None
        if not (is_an_element or is_a_point):
            raise ValueError("give element, or both x and y")
        return self

    def aim(self, screen: Screen) -> Move:
        if self.element is None:
            point = point_at(self.x or 0, self.y or 0, screen)
            return Move(self, Touches(point), topmost(point, screen), point)
        chosen = element_at(self.element, screen)
        point = free_point(chosen, screen)
        hit = topmost(point, screen)
        # A container's text says better than the container what is meant.
        target = chosen if chosen.is_part and hit and hit.is_container else hit
        seen_at = None if named(target, "") else screen.in_picture(point)
        return Move(self, Touches(point), target, point, seen_at=seen_at)

    def place(self, target: Element | None) -> str:
        if self.element is None:
            return named(target, f"the point {self.x},{self.y}")
        return named(target, f"the nameless {target.role if target else 'control'}")


class Tap(Touch):
    """Tap an element, or a point where no element fits."""

    name = "tap"

    def wording(self, target: Element | None) -> Wording:
        return Wording.of("Tap", "Tapped", self.place(target))

    async def perform(self, move: Move, screen: Screen, controls: Controls) -> None:
        assert move.at
        await controls.driver.tap(*move.at)


class LongPress(Touch):
    """Press and hold."""

    name = "long_press"

    def wording(self, target: Element | None) -> Wording:
        return Wording.of("Long-press", "Long-pressed", self.place(target))

    async def perform(self, move: Move, screen: Screen, controls: Controls) -> None:
        assert move.at
        await controls.driver.long_press(*move.at)


class Stroke(PhoneAction):
    x: Pixel
    y: Pixel
    to_x: Pixel
    to_y: Pixel

    def ends(self, screen: Screen) -> tuple[Point, Point]:
        return point_at(self.x, self.y, screen), point_at(self.to_x, self.to_y, screen)

    def path(self, target: Element | None) -> str:
        return f"from {self.x},{self.y} to {self.to_x},{self.to_y}, on {named(target, 'the screen')}"


class Swipe(Stroke):
    """Flick a finger between two points."""

    name = "swipe"

    def aim(self, screen: Screen) -> Move:
        start, end = self.ends(screen)
        return Move(self, Swipes(start, end), topmost(start, screen), start, end)

    def wording(self, target: Element | None) -> Wording:
        return Wording.of("Swipe", "Swiped", self.path(target))

    async def perform(self, move: Move, screen: Screen, controls: Controls) -> None:
        await controls.driver.swipe(*move.path)


class Drag(Stroke):
    """Hold, move slowly and let go: to move a thing or select text."""

    name = "drag"

    def aim(self, screen: Screen) -> Move:
        start, end = self.ends(screen)
        return Move(self, Drops(start, end), topmost(start, screen), start, end)

    def wording(self, target: Element | None) -> Wording:
        return Wording.of("Drag", "Dragged", self.path(target))

    async def perform(self, move: Move, screen: Screen, controls: Controls) -> None:
        await controls.driver.drag(*move.path)


class Slide(PhoneAction):
    """Move a slider's handle to about this far along."""

    name = "slide"

    element: Index
    percent: float = Field(ge=0, le=100)

    def aim(self, screen: Screen) -> Move:
        slider = element_at(self.element, screen)
        if slider.role != "slider":
            raise BadMove(f"Element {self.element} is not a slider. Use drag.")
        # Where the handle is not known, the track takes it to the finger.
        start = _along(slider.bounds, 0.5 if slider.position is None else slider.position)
        end = _along(slider.bounds, self.percent / 100)
        return Move(self, Swipes(start, end), slider, start, end)

    def wording(self, target: Element | None) -> Wording:
        return Wording.of("Slide", "Slid", f"{named(target, 'a slider')} to {self.percent:g}%")

    async def perform(self, move: Move, screen: Screen, controls: Controls) -> None:
        await controls.driver.swipe(*move.path)


def _along(track: Bounds, fraction: float) -> Point:
    """The point so far along a track. The handle stops half its own width short of each end."""
    thickness, length = sorted((track.width, track.height))
    inset = min(thickness // 2, length // 10)
    distance = min(round(inset + fraction * (length - 2 * inset)), length - 1)
    x, y = track.centre
    return (track.left + distance, y) if track.width >= track.height else (x, track.bottom - 1 - distance)
