from typing import Self

from pydantic import model_validator

from devices.agent.actions.base import (
    Controls,
    Index,
    Move,
    PhoneAction,
    Pixel,
    Wording,
    element_at,
    free_point,
    named,
    point_at,
    topmost,
)
from devices.agent.actions.risks import Touches
from devices.agent.screen import Element, Screen


class Touch(PhoneAction):
    element: Index | None = None
    x: Pixel | None = None
    y: Pixel | None = None

    @model_validator(mode="after")
    def _has_one_place(self) -> Self:
        if not (self.element is not None) == (self.x is None) == (self.y is None):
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
