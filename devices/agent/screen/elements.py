"""A screen as a flat list of what can be read and touched."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

from devices.agent.screen.clocks import agreed_times, without_clocks

SHOWN_CHARS = 300  # of one text, until a planner asks for all of it
PICTURE_SIDES = (720, 1200)  # within these, providers do not shrink a picture again
HIDDEN = "••••"  # in place of what a secret field holds
ROUNDING = 3  # pixels
FINGERTIP = 0.05  # of the display's shorter side
SYSTEM_UI = "com.android.systemui"

Role = Literal["button", "field", "switch", "slider", "list", "progress", "text"]
Axis = Literal["vertical", "horizontal"]
Direction = Literal["up", "down", "left", "right"]
Takes = Literal["text", "number", "date", "time", "datetime"]
Path = tuple[int, ...]  # the way down the tree: a window's number, then each child's
Point = tuple[int, int]
Identity = tuple[str, ...]

_ADDRESS_BARS = {
    "url_bar", "url_field", "location_bar_edit_text", "mozac_browser_toolbar_url_view", "omnibarTextInput",
    "ADDRESSBAR_URL_BOX",
}  # fmt: skip


class Bounds(NamedTuple):
    left: int
    top: int
    right: int
    bottom: int

    @property
    def width(self) -> int:
        return self.right - self.left

    @property
    def height(self) -> int:
        return self.bottom - self.top

    @property
    def area(self) -> int:
        return self.width * self.height

    @property
    def centre(self) -> Point:
        return (self.left + self.right) // 2, (self.top + self.bottom) // 2

    @property
    def spots(self) -> list[Point]:
        """Nine places where it could be touched, the centre first."""
        eighths = (4, 1, 7)
        return [(self.left + self.width * x // 8, self.top + self.height * y // 8) for y in eighths for x in eighths]

    @property
    def fingertip(self) -> int:
        """How far a touch may be moved, on a display of this size."""
        return round(FINGERTIP * min(self.width, self.height))

    @staticmethod
    def around(boxes: Iterable["Bounds"]) -> "Bounds":
        """The smallest box that holds them all."""
        lefts, tops, rights, bottoms = zip(*boxes, strict=True)
        return Bounds(min(lefts), min(tops), max(rights), max(bottoms))

    def holds(self, point: Point) -> bool:
        return self.left <= point[0] < self.right and self.top <= point[1] < self.bottom

    def grown(self, by: int) -> "Bounds":
        return Bounds(self.left - by, self.top - by, self.right + by, self.bottom + by)

    def cut_to(self, frame: "Bounds") -> "Bounds":
        """The part of it that lies within the frame, which may have no area."""
        left, right = (min(max(x, frame.left), frame.right) for x in (self.left, self.right))
        top, bottom = (min(max(y, frame.top), frame.bottom) for y in (self.top, self.bottom))
        return Bounds(left, top, right, bottom)

    def overlaps(self, other: "Bounds") -> bool:
        return self.level_with(other) and self.left < other.right and other.left < self.right

    def level_with(self, other: "Bounds") -> bool:
        return self.top < other.bottom and other.top < self.bottom


class Cell(NamedTuple):
    """A place in a table or list, counted from 0 over all of it, in view or not."""

    row: int
    column: int
    table: Path = ()  # of the table itself. `build_screen` fills it in.


@dataclass(frozen=True)
class Element:
    """Something on a screen. A driver nests them as the phone does, and `build_screen` lists those that matter.

    One that only lays others out is `text` with no names.
    """

    role: Role
    bounds: Bounds  # of the part that is in view, which may be none
    package: str = ""
    names: tuple[str, ...] = ()  # its own words; once listed, also those of the children that take no touches
    ids: tuple[str, ...] = ()  # resource ids without their package, in the same order
    value: str = ""  # what a field holds, a drop-down shows, or a slider says
    position: float | None = None  # of a slider's handle, from 0 to 1, if the phone tells
    whole: Bounds | None = None  # where all of it lies, on or off the display, if the phone tells
    extent: Bounds | None = None  # where all of a list's content lies, drawn or not, if the phone tells
    cell: Cell | None = None  # once listed, also of what lies inside a cell
    scrolls: tuple[Axis, ...] = ()  # of a list; empty if the phone does not tell
    more: tuple[Direction, ...] | None = None  # where a list has more to show; None if the phone does not tell
    takes: Takes = "text"  # a field for a date or a time holds, and is given, ISO 8601
    is_table: bool = False  # the cells inside it are its own
    is_heading: bool = False  # of a page, a section or a column. Once listed, also its words.
    is_pop_up: bool = False  # a dialog, menu or picker. Once listed, also what lies inside one.
    is_drop_down: bool = False  # a button that opens a list of options
    is_push_button: bool = False  # drawn as a button, and not as a link, row or tab
    leads_to: int = 0  # a checksum of a link's address, if that names one thing
    in_web_page: bool = False
    visible: bool = True  # false for what is hidden, and not for what is only scrolled out of view
    covered: bool = False  # a pop-up or the keyboard would take a touch that is meant for it
    covers: tuple[Bounds, ...] = ()  # what lies over some or all of it, if the phone tells where
    enabled: bool = True
    read_only: bool = False
    focused: bool = False
    checked: bool = False
    selected: bool = False
    password: bool = False
    children: tuple["Element", ...] = ()  # none once it is listed

    # What listing it adds
    index: int = 0
    path: Path = ()
    within: tuple[int, ...] = ()  # the indexes of the elements that enclose it
    caption: str = ""  # the neighbouring text that names a control with no name of its own
    is_container: bool = False  # a control with too many words for one label, so each is an element too
    is_part: bool = False  # one of those
    on_keyboard: bool = False

    @property
    def shows(self) -> bool:
        return self.visible and self.bounds.width > 0 and self.bounds.height > 0

    def but(self, **changes: object) -> "Element":
        """Like `dataclasses.replace`, in a tenth of the time, for what is done to every node of every reading."""
        changed, fields = object.__new__(Element), vars(self) | changes
        fields.pop("identity", None)
        object.__setattr__(changed, "__dict__", fields)
        return changed

    def is_covered_at(self, point: Point) -> bool:
        return self.covered or any(box.holds(point) for box in self.covers)

    def walk(self) -> Iterator["Element"]:
        """It and all that is nested in it, in reading order."""
        waiting = [self]
        while waiting:
            yield (node := waiting.pop())
            waiting += reversed(node.children)

    @property
    def label(self) -> str:
        return " · ".join(self.names) or self.caption

    @property
    def borrows_its_label(self) -> bool:
        """Whether its label is a text beside it, which may be about something else."""
        return not self.names and self.role != "button"

    @property
    def id(self) -> str:
        return self.ids[0] if self.ids else ""

    @property
    def is_control(self) -> bool:
        return self.role in ("button", "field", "switch", "slider")

    @property
    def is_address_bar(self) -> bool:
        """Whether it is a browser's own. A page chooses its elements' ids, so none of them counts."""
        return self.id in _ADDRESS_BARS and not self.in_web_page

    @cached_property
    def identity(self) -> Identity:
        """What stays the same when the screen is redrawn, rotated or its clock ticks."""
        return self.role, self.package, self.id, without_clocks(self.label), str(self.password)


@dataclass(frozen=True)
class Screen:
    elements: tuple[Element, ...] = ()
    app: str = ""
    width: int = 0
    height: int = 0
    locale: str = ""  # the phone's, as a language tag: "" or "und" with a region, if its language is not known
    overlays: frozenset[str] = frozenset({SYSTEM_UI})  # the packages that only draw over the app
    loading: bool = False  # the phone says that the app still waits for an answer
    windows: tuple[Element, ...] = field(default=(), compare=False, repr=False)  # the tree, with what is out of view

    @cached_property
    def listed(self) -> list[Element]:
        """Everything but the keyboard, edge handles and the status bar, which shows other apps' notifications."""
        return [e for e in self.elements if e.package == self.app or e.package not in self.overlays]

    @cached_property
    def content(self) -> list[Element]:
        """The same, with a container's words only once."""
        return [e for e in self.listed if not e.is_part]

    @property
    def display(self) -> Bounds:
        return Bounds(0, 0, self.width, self.height)

    @property
    def usable(self) -> bool:
        """False for games, canvases and failed dumps, where the tree says nothing of what a tap hits."""
        return any(e.label or e.role == "field" or (e.is_control and e.ids) for e in self.content)

    @property
    def text(self) -> str:
        return "\n".join(words for e in self.content for words in (*e.names, e.value) if words)

    @cached_property
    def signature(self) -> str:
        """Equal for two screens that say the same, wherever it is drawn and however its clocks have ticked."""
        said = [
            (e.identity, agreed_times(e.label, e.id), e.value, e.checked or e.selected, e.enabled) for e in self.content
        ]
        return repr([self.app, *said])

    @property
    def focused(self) -> Element | None:
        return next((e for e in reversed(self.content) if e.focused and e.is_control), None)

    def find(self, element: Element, seen_on: "Screen") -> Element | None:
        """The same element on this later screen. Twins, such as each row's Delete, are told by their neighbours."""
        alike = [e for e in self.listed if e.identity == element.identity]
        if len(alike) == 1 == sum(e.identity == element.identity for e in seen_on.listed):
            return alike[0]
        return next((e for e in alike if self._places[e.index] == seen_on._places[element.index]), None)

    @cached_property
    def _places(self) -> dict[int, tuple[Identity, Identity, int]]:
        """For each element, the unmistakable ones before and after it, and which of its twins between them it is."""
        counts = Counter(e.identity for e in self.listed)
        anchors: list[Identity] = [()]
        spots, twins = {}, Counter[tuple[int, Identity]]()
        for e in self.listed:
            twins[len(anchors), e.identity] += 1
            spots[e.index] = len(anchors), twins[len(anchors), e.identity]
            if counts[e.identity] == 1 and e.names and e.role != "field":
                anchors.append(e.identity)
        anchors.append(())
        return {index: (anchors[gap - 1], anchors[gap], twin) for index, (gap, twin) in spots.items()}

    def under(self, point: Point) -> list[Element]:
        """Whatever may take a touch here, likeliest first.

        What is covered comes last. It is left out only under a pop-up's control, as a cover may let touches through.
        """
        there = [e for e in reversed(self.elements) if e.bounds.holds(point) and _may_take_a_touch(e)]
        if any(e.is_pop_up and e.is_control and not e.is_covered_at(point) for e in there):
            there = [e for e in there if not e.is_covered_at(point)]
        enclosing = {index for e in there if e.is_control for index in e.within}
        innermost = (e for e in there if e.index not in enclosing)
        return sorted(innermost, key=lambda e: (e.is_covered_at(point), not e.is_control, not e.is_pop_up))

    def point_on(self, element: Element) -> Point:
        """The centre, unless something covers it and some other spot is free."""
        uncovered = [spot for spot in element.bounds.spots if not element.is_covered_at(spot)]
        free = (spot for spot in uncovered if self.under(spot)[:1] == [element])
        clear = (spot for spot in free if not self.is_by_a_cover(spot, element))
        return next(clear, uncovered[0] if uncovered else element.bounds.centre)

    def is_by_a_cover(self, point: Point, element: Element) -> bool:
        """Whether a button or field that lies over the element could take this touch.

        A pop-up's own backdrop is often not listed, and a browser moves a touch on that to the nearest control.
        """
        reach = self.display.fingertip
        return any(
            other.bounds.grown(reach).holds(point) and other.bounds.grown(-ROUNDING).overlaps(element.bounds)
            for other in self.elements[element.index + 1 :]
            if (other.is_push_button or other.role == "field") and element.index not in other.within
            if not other.is_covered_at(point)
        )

    @property
    def picture_scale(self) -> float:
        """A planner's pixels to one of the screen's. It sees pictures, and gives points, in its own."""
        shorter, longer = sorted((max(self.width, 1), max(self.height, 1)))
        return min(1, PICTURE_SIDES[0] / shorter, PICTURE_SIDES[1] / longer)

    @property
    def picture_size(self) -> Point:
        return self.in_picture((self.width, self.height))

    def in_picture(self, point: Point) -> Point:
        return round(point[0] * self.picture_scale), round(point[1] * self.picture_scale)

    def from_picture(self, point: Point) -> Point:
        return round(point[0] / self.picture_scale), round(point[1] / self.picture_scale)


def _may_take_a_touch(element: Element) -> bool:
    is_a_bare_spinner = element.role == "progress" and not element.names
    return not (element.role == "list" or element.is_part or is_a_bare_spinner)
