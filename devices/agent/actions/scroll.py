from typing import Literal

from devices.agent.actions.base import Controls, Index, Move, PhoneAction, Wording, element_at, topmost
from devices.agent.actions.risks import Swipes
from devices.agent.screen import Bounds, Element, Screen

DIRECTIONS = {"down": (0, 1), "up": (0, -1), "right": (1, 0), "left": (-1, 0)}


class Scroll(PhoneAction):
    """Bring into view what lies that way, by half the element or the screen."""

    name = "scroll"
    needs_its_target = False

    direction: Literal["down", "up", "left", "right"]
    element: Index | None = None

    def aim(self, screen: Screen) -> Move:
        box = self._box(screen)
        (x, y), (across, down) = box.centre, DIRECTIONS[self.direction]
        dx, dy = across * (box.width // 4), down * (box.height // 4)
        start, end = (x + dx, y + dy), (x - dx, y - dy)
        return Move(self, Swipes(start, end, is_scroll=True), topmost(start, screen), start, end)

    def wording(self, target: Element | None) -> Wording:
        return Wording.of("Scroll", "Scrolled", self.direction)

    async def perform(self, move: Move, screen: Screen, controls: Controls) -> None:
        await controls.driver.swipe(*move.path)

    def _box(self, screen: Screen) -> Bounds:
        if self.element is not None:
            return element_at(self.element, screen).bounds
        lists = [element.bounds for element in screen.content if element.role == "list"]
        return max(lists, key=lambda box: box.area, default=Bounds(0, 0, screen.width, screen.height))
