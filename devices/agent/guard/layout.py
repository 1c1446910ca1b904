"""What the shape of a screen tells, in any language."""

from collections import Counter
from dataclasses import replace
from functools import cached_property
from math import inf

from devices.agent.guard.plain_text import length
from devices.agent.screen import Bounds, Element, Point, Screen
from devices.agent.screen.elements import Direction

PEERS = 3  # so many controls alike, in a line, are a menu or a bar of tabs
TOOLS = 5  # so many push buttons in a line are a bar of tools
HEADING_REACH = 12  # elements before a field
HEADING_LINES = 3
CAPTION_WORDS = 3


class Layout:
    def __init__(self, screen: Screen, content: list[Element]) -> None:
        self._screen, self._content = screen, content

    @cached_property
    def buttons(self) -> list[Element]:
        return [e for e in self._content if e.role == "button"]

    @cached_property
    def unseen(self) -> list[Element]:
        """What is scrolled out of view, where the phone tells."""
        return [e for window in self._screen.windows for e in window.walk() if e.visible and not e.shows]

    @cached_property
    def form(self) -> list[Element]:
        """Every field that can be reached, in view or not."""
        fields = (e for e in (*self._screen.content, *self.unseen) if e.role == "field")
        return [e for e in fields if not (e.covered or e.is_address_bar)]

    @cached_property
    def push_buttons(self) -> list[Element]:
        """Every worded one that can be reached, in view or not."""
        unseen = (replace(e, names=_names_within(e)) for e in self.unseen if e.is_push_button)
        return [e for e in (*self.buttons, *unseen) if e.is_push_button and e.label and not e.covered]

    def submitted_by(self, button: Element) -> list[Element]:
        """The fields between a button and the line of buttons before it. For an app's top bar, all of them."""
        if self.is_in_the_bar(button):
            return self.form
        box = place_of(button)
        start = max((end for end in self._ends_of_forms if end <= box.top), default=-inf)
        return [e for e in self.form if start <= place_of(e).top < box.bottom and e.is_pop_up == button.is_pop_up]

    @cached_property
    def _ends_of_forms(self) -> set[int]:
        """The lower edges of the lines of buttons. One beside a box, such as "Show", belongs to that box."""
        lines = (place_of(e) for e in self.push_buttons if not is_icon(e))
        return {line.bottom for line in lines if not any(line.level_with(place_of(e)) for e in self.form)}

    def only_tells(self, element: Element) -> bool:
        """Whether it is a text, or a dialog's own panel, which takes taps only to keep them from the page behind."""
        is_a_panel = element.is_pop_up and not element.is_push_button and element.index in self._around_buttons
        return is_a_panel or not (element.is_control or element.is_address_bar)

    def is_ticked(self, control: Element) -> bool:
        """Whether a tap on it works a switch: its own, or that of its row."""
        return any(e.role == "switch" and control.index in (e.index, *e.within[-1:]) for e in self._content)

    def is_in_list(self, element: Element) -> bool:
        return bool(self._lists_around(element))

    def is_tab(self, button: Element) -> bool:
        """A few push buttons side by side are a dialog's choices, unless one of them is selected."""
        line = button.bounds.top, button.bounds.bottom
        may_be_choices = button.is_push_button and line not in self._lines_with_a_choice
        return self._side_by_side[line] >= (TOOLS if may_be_choices else PEERS)

    def is_row(self, button: Element) -> bool:
        """Two are enough where one of them is selected, as in a drop-down's list."""
        column = button.bounds.left, button.bounds.right
        has_peers = self._stacked[column] >= (2 if column in self._columns_with_a_choice else PEERS)
        return not button.is_push_button and (has_peers or (len(button.names) > 1 and self.is_in_list(button)))

    def moves_about(self, button: Element) -> bool:
        """A tab, a row, a link, or the arrow or menu in the top left corner."""
        is_link = button.in_web_page and not button.is_push_button
        is_one_of_many = button.is_container or self.is_tab(button) or self.is_row(button)
        return self.is_in_the_corner(button) or is_link or is_one_of_many

    def is_in_the_corner(self, button: Element) -> bool:
        box, screen = button.bounds, self._screen
        return box.right <= screen.width / 5 and box.bottom <= screen.height / 7 and not button.in_web_page

    def is_in_the_bar(self, button: Element) -> bool:
        """Whether it is a worded action at the top right of an app."""
        box, screen = button.bounds, self._screen
        is_there = box.bottom <= screen.height / 7 and box.left >= screen.width * 0.6
        return is_there and not button.in_web_page and not is_icon(button)

    def are_paired(self, button: Element, other: Element) -> bool:
        """Side by side, or one just over the other, as a dialog's choices are."""
        box = button.bounds
        return not self.is_in_the_corner(other) and box.grown(box.height).overlaps(other.bounds)

    def is_beside_a_pop_up(self, point: Point) -> bool:
        """Whether a touch here is clear of an open pop-up, and of every control that a browser might move it to."""
        screen = self._screen
        parts = [e.bounds for e in screen.content if e.is_pop_up and not e.covered]
        if not parts:
            return False
        boxes = [Bounds.around(parts), *(e.bounds for e in screen.content if e.is_control and not e.covered)]
        return not any(box.grown(screen.display.fingertip).holds(point) for box in boxes)

    def scrolls_under_a_finger(self, element: Element) -> bool:
        """Whether a finger that moves up or down on it moves the page, and so clicks nothing."""
        lists = (self._screen.elements[index] for index in self._lists_around(element))
        return element.in_web_page or any(each.more != () and each.scrolls != ("horizontal",) for each in lists)

    def pans(self, point: Point, direction: Direction) -> bool:
        """Whether the innermost list here says that it has more that way, so that a swipe moves it and not a row."""
        lists = [e for e in self._content if e.role == "list" and e.bounds.holds(point) and not e.covered]
        return any(direction in (each.more or ()) for each in lists[-1:])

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

    def heads_a_column(self, element: Element) -> bool:
        cell = element.cell
        beside = (e for e in self._content if cell and e.cell and (e.cell.table, e.cell.row) == (cell.table, cell.row))
        return element.is_heading and sum(each.is_heading for each in beside) > 1

    def headings_over(self, field: Element) -> list[str]:
        """The texts between a field and the one before it, up to the first that is short enough to be its own."""
        headings: list[str] = []
        box, lists = field.bounds, self._lists_around(field)
        for other in reversed(self._screen.elements[max(0, field.index - HEADING_REACH) : field.index]):
            if other.role == "field" and not other.bounds.level_with(box):
                break
            is_above = other.bounds.top < box.bottom and box.top - other.bounds.bottom < self._screen.height / 4
            # What scrolls apart from the field, such as a conversation, is no heading of it.
            is_behind = other.covered and field.is_pop_up and not other.is_pop_up
            if other.role == "text" and other.package == field.package and is_above and not is_behind:
                if not self._lists_around(other) <= lists:
                    break
                headings += other.names
                is_caption = length(other.label) <= CAPTION_WORDS and any(map(str.isalpha, other.label))
                if is_caption or len(headings) >= HEADING_LINES:
                    break
        return headings

    def main_buttons(self, candidates: list[Element], above: Element) -> list[Element]:
        """The largest beside or below a total or a draft. Where none is drawn as a button, the lowest wide one."""
        below = [e for e in candidates if e.bounds.bottom > place_of(above).top and not self.is_tab(e)]
        if pushed := [e for e in below if e.is_push_button and e.label and not is_icon(e)]:
            largest = max(e.bounds.area for e in pushed)
            return [e for e in pushed if e.bounds.area >= 0.8 * largest]
        wide = [e for e in below if e.bounds.width >= self._screen.width / 4 and not self.moves_about(e)]
        return sorted(wide, key=lambda e: (e.bounds.bottom, e.bounds.right))[-1:]

    def _lists_around(self, element: Element) -> set[int]:
        return {index for index in element.within if self._screen.elements[index].role == "list"}

    @cached_property
    def _around_buttons(self) -> set[int]:
        return {index for button in self.buttons for index in button.within}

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
    def _columns_with_a_choice(self) -> set[tuple[int, int]]:
        return {(e.bounds.left, e.bounds.right) for e in self._labelled if e.selected}

    @cached_property
    def _labelled(self) -> list[Element]:
        """The selected tab often takes no taps, and so is a text."""
        return [e for e in self._screen.content if e.label and (e.role == "button" or e.checked or e.selected)]


def _is_backdrop(element: Element, top: Element) -> bool:
    """Text that a named control happens to cover a part of, as a pop-up's arrow covers the heading behind it."""
    is_behind = element.role == "text" and element.index < top.index and element.package == top.package
    return is_behind and top.is_control and bool(top.names) and not top.bounds.holds(element.bounds.centre)


def _names_within(element: Element) -> tuple[str, ...]:
    return tuple(name for part in element.walk() for name in part.names if name)


def place_of(element: Element) -> Bounds:
    """Where all of it lies, in view or not."""
    return element.whole or element.bounds


def is_icon(element: Element) -> bool:
    return place_of(element).width < 1.3 * place_of(element).height
