"""A uiautomator dump as a flat list of what can be read and touched."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple
from xml.etree import ElementTree

MAX_DUMP_CHARS = 5_000_000
MAX_DEPTH = 200
MAX_ELEMENTS = 2_000
SHOWN_LABEL_CHARS = 300

Role = Literal["button", "field", "switch", "list", "text"]
Point = tuple[int, int]

_BOUNDS = re.compile(r"\[(-?\d{1,9}),(-?\d{1,9})\]\[(-?\d{1,9}),(-?\d{1,9})\]")
_FIELD_CLASS = re.compile("EditText|AutoComplete")
_KEYBOARD_PACKAGE = re.compile("inputmethod|keyboard|honeyboard|swiftkey")
_CLOCK = re.compile(
    r"(?<!\bat )(?<!\bum )(?<!\bà )(?<!\bàs )(?<!\blas )"  # "at 19:30" is an appointment, not a clock
    r"(?<![\d:])\d{1,2}(:[0-5]\d){1,2}(?![\d:])(\s?[ap]m\b)?"
    r"|\b\d{1,3}\s?(s|secs?|seconds?|mins?|minutes?|segundos?|minutos?|secondes?|sekunden|minuten)\b"
    r"|\d{1,3}\s?(秒|分钟|分前)",
    re.IGNORECASE,
)
_SYSTEM_BARS = "com.android.systemui"


class UnreadableDump(ValueError):
    pass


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
    def centre(self) -> Point:
        return (self.left + self.right) // 2, (self.top + self.bottom) // 2

    def holds(self, point: Point) -> bool:
        return self.left <= point[0] < self.right and self.top <= point[1] < self.bottom

    def level_with(self, other: "Bounds") -> bool:
        return self.top < other.bottom and other.top < self.bottom


@dataclass(frozen=True)
class Element:
    index: int
    role: Role
    bounds: Bounds
    package: str = ""
    names: tuple[str, ...] = ()  # its own words, then those of the children that take no touches
    ids: tuple[str, ...] = ()  # resource ids without their package, in the same order
    value: str = ""  # what a field holds
    caption: str = ""  # the neighbouring text that names a control with no name of its own
    within: tuple[int, ...] = ()  # the indexes of the elements that enclose it
    enabled: bool = True
    focused: bool = False
    checked: bool = False
    password: bool = False

    @property
    def label(self) -> str:
        return " · ".join(self.names) or self.caption

    @property
    def id(self) -> str:
        return self.ids[0] if self.ids else ""

    @property
    def is_control(self) -> bool:
        return self.role in ("button", "field", "switch")

    @property
    def on_keyboard(self) -> bool:
        return bool(_KEYBOARD_PACKAGE.search(self.package))

    @property
    def identity(self) -> tuple[str, ...]:
        """What stays the same when the screen is redrawn, rotated or its clock ticks."""
        return self.role, self.package, self.id, without_clocks(self.label), str(self.password)

    def is_same(self, other: "Element | None") -> bool:
        return other is not None and (self.identity, self.bounds) == (other.identity, other.bounds)

    def describe(self) -> str:
        """One line. The screen's words are quoted, so they cannot pose as another line."""
        words = [str(self.index), "password" if self.password else self.role]
        if self.label:
            words.append(_quote(self.label))
        else:
            words += [f"#{self.id}"] if re.fullmatch(r"[\w.-]{1,60}", self.id) else []
            words.append("at {},{}".format(*self.bounds.centre))
        if self.value:
            words.append(f"={_quote(self.value)}")
        states = {
            "on": self.checked,
            "focused": self.focused and self.is_control,
            "disabled": not self.enabled,
        }
        return " ".join(words + [state for state, holds in states.items() if holds])


@dataclass(frozen=True)
class Screen:
    elements: tuple[Element, ...] = ()
    app: str = ""
    width: int = 0
    height: int = 0

    @classmethod
    def parse(cls, xml: str) -> "Screen":
        windows = _windows(xml)
        elements: list[Element] = []
        for window in windows:
            _collect(window, elements, within=(), owner=None, depth=0)
        frames = [(window.get("package", ""), _bounds(window)) for window in windows]
        apps = [frame for frame in frames if not _is_overlay(frame[0])] or frames
        return cls(
            elements=tuple(_captioned(element, elements) for element in elements),
            app=max(apps, key=lambda frame: frame[1].width * frame[1].height)[0] if apps else "",
            width=max((bounds.right for _, bounds in frames), default=0),
            height=max((bounds.bottom for _, bounds in frames), default=0),
        )

    @property
    def content(self) -> list[Element]:
        """Everything but the status bar and the keyboard."""
        return [e for e in self.elements if e.package == self.app or not _is_overlay(e.package)]

    @property
    def usable(self) -> bool:
        """False for games, canvases and failed dumps, where the tree says nothing of what a tap hits."""
        return any(e.label or e.role == "field" or (e.is_control and e.ids) for e in self.content)

    @property
    def text(self) -> str:
        return "\n".join(words for e in self.content for words in (*e.names, e.value) if words)

    @property
    def signature(self) -> str:
        """Equal for two screens that say the same, wherever it is drawn and whatever the time."""
        return repr([self.app, *((e.identity, e.value, e.checked, e.enabled) for e in self.content)])

    @property
    def focused(self) -> Element | None:
        return next((e for e in reversed(self.content) if e.focused and e.is_control), None)

    def under(self, point: Point) -> list[Element]:
        """Whatever may take a touch here, likeliest first. A dump does not say which window is on top."""
        there = [e for e in reversed(self.elements) if e.role != "list" and e.bounds.holds(point)]
        enclosing = {index for e in there if e.is_control for index in e.within}
        return sorted((e for e in there if e.index not in enclosing), key=lambda e: not e.is_control)

    def point_on(self, element: Element) -> Point:
        """The centre, unless another control covers it and some other spot is free."""
        box = element.bounds
        spots = [
            (box.left + box.width * across // 8, box.top + box.height * down // 8)
            for down in (4, 1, 7)
            for across in (4, 1, 7)
        ]
        return next((spot for spot in spots if self.under(spot)[:1] == [element]), box.centre)

    def describe(self) -> str:
        """The compact form that a model reads."""
        return "\n".join(element.describe() for element in self.elements)


def without_clocks(text: str) -> str:
    return _CLOCK.sub("⏱", text)


def _quote(text: str) -> str:
    shown = text if len(text) <= SHOWN_LABEL_CHARS else text[:SHOWN_LABEL_CHARS] + "…"
    return json.dumps(shown, ensure_ascii=False)


def _is_overlay(package: str) -> bool:
    return package == _SYSTEM_BARS or bool(_KEYBOARD_PACKAGE.search(package))


def _windows(xml: str) -> list[ElementTree.Element]:
    if len(xml) > MAX_DUMP_CHARS:
        raise UnreadableDump(f"it is longer than {MAX_DUMP_CHARS:,} characters")
    if "<!DOCTYPE" in xml:
        raise UnreadableDump("it declares a DOCTYPE, which uiautomator never writes")
    # `uiautomator dump /dev/tty` prints a line of its own after the document.
    document, end, _ = xml.strip().partition("</hierarchy>")
    try:
        root = ElementTree.fromstring(document + end)
    except (ElementTree.ParseError, UnicodeError) as error:
        raise UnreadableDump(f"it is not well-formed XML ({error})") from None
    if root.tag != "hierarchy":
        raise UnreadableDump("its root element is not <hierarchy>")
    return list(root)


def _bounds(node: ElementTree.Element) -> Bounds:
    found = _BOUNDS.fullmatch(node.get("bounds", "").strip())
    if not found:
        raise UnreadableDump("a node has no bounds of the form [left,top][right,bottom]")
    return Bounds(*map(int, found.groups()))


def _is(node: ElementTree.Element, attribute: str) -> bool:
    return node.get(attribute) == "true"


def _role(node: ElementTree.Element, owned: bool) -> Role:
    if _FIELD_CLASS.search(node.get("class", "")) or _is(node, "password"):
        return "field"
    if _is(node, "checkable"):
        return "switch"
    looks_like_button = node.get("class", "").endswith("Button") and not owned
    if _is(node, "clickable") or _is(node, "long-clickable") or looks_like_button:
        return "button"
    return "list" if _is(node, "scrollable") else "text"


def _distinct(*words: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, words)))


def _lines(node: ElementTree.Element, *attributes: str) -> Iterator[str]:
    # Flutter joins the labels of a control's parts with line breaks.
    for attribute in attributes:
        yield from (" ".join(line.split()) for line in node.get(attribute, "").splitlines())


def _read(node: ElementTree.Element, index: int, within: tuple[int, ...], owned: bool) -> Element:
    role = _role(node, owned)
    text = node.get("text", "")
    names = _lines(node, "hint" if role == "field" else "text", "content-desc")
    return Element(
        index=index,
        role=role,
        bounds=_bounds(node),
        package=node.get("package", ""),
        names=_distinct(*names),
        ids=_distinct(node.get("resource-id", "").rpartition("/")[2]),
        value=text if role == "field" and text != node.get("hint") else "",
        within=within,
        enabled=node.get("enabled") != "false",
        focused=_is(node, "focused"),
        checked=_is(node, "checked") or _is(node, "selected"),
        password=_is(node, "password"),
    )


def _collect(
    node: ElementTree.Element, found: list[Element], within: tuple[int, ...], owner: int | None, depth: int
) -> None:
    """`owner` is the nearest enclosing control: it takes this node's touches, and so its words."""
    if depth > MAX_DEPTH:
        raise UnreadableDump(f"it is nested more than {MAX_DEPTH} levels deep")
    element = _read(node, len(found), within, owned=owner is not None)
    visible = element.bounds.width > 0 and element.bounds.height > 0 and node.get("visible-to-user") != "false"
    if visible and element.role == "text" and owner is not None:
        control = found[owner]
        found[owner] = replace(
            control,
            names=_distinct(*control.names, *element.names),
            ids=_distinct(*control.ids, *element.ids),
        )
    elif visible and (element.role != "text" or element.names):
        if len(found) == MAX_ELEMENTS:
            raise UnreadableDump(f"it has more than {MAX_ELEMENTS:,} elements")
        found.append(element)
        within = (*within, element.index)
        owner = element.index if element.is_control else None
    for child in node:
        _collect(child, found, within, owner, depth + 1)


def _captioned(element: Element, elements: list[Element]) -> Element:
    if element.names or not element.is_control:
        return element
    box = element.bounds
    if element.role == "button":
        # Some toolkits draw a button's label as its sibling. A backdrop lies under many labels.
        over = [e for e in elements if e.role == "text" and box.holds(e.bounds.centre)]
        return replace(element, caption=" ".join(e.label for e in over)) if len(over) <= 2 else element
    for other in reversed(elements[max(0, element.index - 3) : element.index]):
        names_it = other.role == "text" or other.index in element.within
        above = 0 <= box.top - other.bounds.bottom <= box.height
        if other.names and names_it and (above or other.bounds.level_with(box)):
            return replace(element, caption=other.names[0])
    return element
