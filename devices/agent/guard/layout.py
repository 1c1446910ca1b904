"""What the shape of a screen tells, in any language."""

from collections import Counter
from dataclasses import replace
from functools import cached_property

from devices.agent.guard.plain_text import length
from devices.agent.screen import Element, Point, Screen

PEERS = 3  # so many controls alike, in a line, are a menu or a bar of tabs
HEADING_REACH = 12  # elements before a field
HEADING_LINES = 3
CAPTION_WORDS = 3


class Layout:
    def __init__(self, screen: Screen) -> None:
        self._screen = screen

    @cached_property
    def buttons(self) -> list[Element]:
        return [e for e in self._screen.content if e.role == "button"]

    def is_in_list(self, element: Element) -> bool:
        return bool(self._lists_around(element))

    def is_tab(self, button: Element) -> bool:
        """Push buttons side by side are a dialog's choices, unless one of them is selected."""
        line = button.bounds.top, button.bounds.bottom
        return self._side_by_side[line] >= PEERS and (not button.is_push_button or line in self._lines_with_a_choice)

    def is_row(self, button: Element) -> bool:
        has_peers = self._stacked[button.bounds.left, button.bounds.right] >= PEERS
        return not button.is_push_button and (has_peers or (len(button.names) > 1 and self.is_in_list(button)))

    def moves_about(self, button: Element) -> bool:
        """A tab, a row, a link, or the arrow or menu in the top left corner."""
        box, screen = button.bounds, self._screen
        in_corner = box.right <= screen.width / 5 and box.bottom <= screen.height / 7 and not button.in_web_page
        is_link = button.in_web_page and not button.is_push_button
        return in_corner or is_link or button.is_container or self.is_tab(button) or self.is_row(button)

    def touched(self, point: Point) -> list[Element]:
        """Whatever may take a touch here, each with the words that say what the touch does."""
        hit = self._screen.under(point)
        return [self._narrowed(e, point) for e in hit if not _is_backdrop(e, hit[0])]

    def _narrowed(self, element: Element, point: Point) -> Element:
        """A card does one thing wherever it is touched. In a table or page, the words at the finger tell."""
        if not element.is_container or element.bounds.height < self._screen.height / 4:
            return element
        parts = [e for e in self._screen.elements if e.is_part and element.index in e.within]
        own = [part for part in parts if part.bounds == element.bounds]
        beside = [part for part in parts if part not in own and part.bounds.top <= point[1] < part.bounds.bottom]
        if not beside:
            return element
        chosen = own + ([part for part in beside if part.bounds.holds(point)] or beside)
        names = tuple(name for part in chosen for name in part.names)
        return replace(element, names=names, ids=tuple(name for part in chosen for name in part.ids))

    def lines_of(self, card: Element) -> list[Element]:
        """The texts of a container that holds no other control, so that any of them may be its button."""
        inside = [e for e in self._screen.elements if card.index in e.within] if card.is_container else []
        return [] if any(e.is_control for e in inside) else inside

    def headings_over(self, field: Element) -> list[str]:
        """The texts between a field and the one before it, up to the first that is short enough to be its own."""
        headings: list[str] = []
        box, lists = field.bounds, self._lists_around(field)
        for other in reversed(self._screen.elements[max(0, field.index - HEADING_REACH) : field.index]):
            if other.role == "field" and not other.bounds.level_with(box):
                break
            is_above = other.bounds.top < box.bottom and box.top - other.bounds.bottom < self._screen.height / 4
            # What scrolls apart from the field, such as a conversation, is no heading of it.
            if other.role == "text" and other.package == field.package and is_above:
                if not self._lists_around(other) <= lists:
                    break
                headings += other.names
                is_caption = length(other.label) <= CAPTION_WORDS and any(map(str.isalpha, other.label))
                if is_caption or len(headings) >= HEADING_LINES:
                    break
        return headings

    def main_buttons(self, candidates: list[Element], total: Element) -> list[Element]:
        """The largest beside or below a total. Where none is drawn as a button, the lowest wide one."""
        below = [e for e in candidates if e.bounds.bottom > total.bounds.top and not self.is_tab(e)]
        if pushed := [e for e in below if e.is_push_button and e.label and not _is_icon(e)]:
            largest = max(e.bounds.area for e in pushed)
            return [e for e in pushed if e.bounds.area >= 0.8 * largest]
        wide = [e for e in below if e.bounds.width >= self._screen.width / 4 and not self.moves_about(e)]
        return sorted(wide, key=lambda e: (e.bounds.bottom, e.bounds.right))[-1:]

    def _lists_around(self, element: Element) -> set[int]:
        return {index for index in element.within if self._screen.elements[index].role == "list"}

    @cached_property
    def _side_by_side(self) -> Counter[tuple[int, int]]:
        return Counter((e.bounds.top, e.bounds.bottom) for e in self._labelled)

    @cached_property
    def _stacked(self) -> Counter[tuple[int, int]]:
        return Counter((e.bounds.left, e.bounds.right) for e in self._labelled if not e.is_push_button)

    @cached_property
    def _lines_with_a_choice(self) -> set[tuple[int, int]]:
        return {(e.bounds.top, e.bounds.bottom) for e in self._labelled if e.checked or e.selected}

    @cached_property
    def _labelled(self) -> list[Element]:
        """The selected tab often takes no taps, and so is a text."""
        return [e for e in self._screen.content if e.label and (e.role == "button" or e.checked or e.selected)]


def _is_backdrop(element: Element, top: Element) -> bool:
    """Text that a named control happens to cover a part of, as a pop-up's arrow covers the heading behind it."""
    is_behind = element.role == "text" and element.index < top.index and element.package == top.package
    return is_behind and top.is_control and bool(top.names) and not top.bounds.holds(element.bounds.centre)


def _is_icon(element: Element) -> bool:
    return element.bounds.width < 1.3 * element.bounds.height
