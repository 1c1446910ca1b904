"""The action that scrolls a list."""

from pydantic import PrivateAttr

from devices.agent.actions.aiming import element_at, topmost
from devices.agent.actions.base import Controls, Index, Move, PhoneAction, Wording
from devices.agent.actions.risks import Swipes
from devices.agent.screen import Element, Screen
from devices.agent.screen.elements import Direction
from devices.protocol import Name
from devices.routines.texts import folded

DIRECTIONS = {"down": (0, 1), "up": (0, -1), "right": (1, 0), "left": (-1, 0)}
MOST_SWIPES = 30  # for one text, since a feed may have no end


class Scroll(PhoneAction):
    """Bring into view what lies that way, by half the element or the screen. With text, go on until it shows."""

    name = "scroll"
    needs_its_target = False

    direction: Direction
    element: Index | None = None
    text: Name = ""
    _swipes: int = PrivateAttr(default=1)

    def aim(self, screen: Screen) -> Move:
        scrolled = self._scrolled(screen)
        box = scrolled.bounds if scrolled else screen.display
        (x, y), (across, down) = box.centre, DIRECTIONS[self.direction]
        dx, dy = across * (box.width // 4), down * (box.height // 4)
        start, end = (x + dx, y + dy), (x - dx, y - dy)
        return Move(self, Swipes(start, end, is_scroll=True), topmost(start, screen), start, end)

    def wording(self, target: Element | None) -> Wording:
        return Wording.of("Scroll", "Scrolled", f"{self.direction} for “{self.text}”" if self.text else self.direction)

    async def perform(self, move: Move, screen: Screen, controls: Controls) -> None:
        await controls.driver.swipe(*move.path)

    def shortfall(self, move: Move, before: Screen, after: Screen) -> str:
        if not self.text or self._has_brought_it(before, after):
            return ""
        if _layout(before.content) == _layout(after.content):
            return "but nothing listed moves any further, and that text has not come into view"
        return f"but {MOST_SWIPES} swipes did not bring that text into view" if self._swipes == MOST_SWIPES else ""

    def sequel(self, before: Screen, after: Screen) -> "Scroll | None":
        if not self.text or self._has_brought_it(before, after):
            return None
        again = self.model_copy(update={"thought": ""})
        again._swipes += 1
        return again

    def _has_brought_it(self, before: Screen, after: Screen) -> bool:
        """Whether the text has come into view. A heading or search box that stays where it was does not count."""
        wanted, stayed = folded(self.text).casefold(), set(_layout(before.content))
        saying = [e for e in after.content if wanted in folded(f"{e.label} {e.value}").casefold() and not e.covered]
        return not stayed.issuperset(_layout(saying))

    def _scrolled(self, screen: Screen) -> Element | None:
        """The element that was named, or else the largest list that may move this way."""
        if self.element is not None:
            return element_at(self.element, screen)
        axis = "vertical" if self.direction in ("up", "down") else "horizontal"
        lists = [e for e in screen.content if e.role == "list" and (axis in e.scrolls or not e.scrolls)]
        return max(lists, key=lambda e: (not e.covered, e.bounds.area), default=None)


def _layout(elements: list[Element]) -> list[object]:
    return [(element.identity, element.whole or element.bounds) for element in elements]
