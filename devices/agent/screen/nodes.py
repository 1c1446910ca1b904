"""Turns a phone's accessibility tree, whatever its format, into a screen."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

from devices.agent.screen.captions import with_captions
from devices.agent.screen.elements import ROUNDING, SHOWN_CHARS, SYSTEM_UI, Bounds, Element, Role, Screen

MAX_ELEMENTS = 2_000
PARTS_OF_A_LABEL = 4  # a control with more pieces of text than this is a container
CELLS_OF_A_ROW = 3
STRIP = 0.12  # of the display's shorter side: a window this thin is a handle or a bar, and no app
KEYBOARD_HEIGHT = 0.7  # of the display's. A taller window of a keyboard is mostly see-through.
CURSORS = "█▉▊▋▌▍▎▏"  # one that is drawn as text blinks, and would make every reading differ

# For a dump that comes with no word of the phone's keyboard.
_KEYBOARD_PACKAGE = re.compile(r"inputmethod|keyboard|honeyboard|swiftkey|baidu\.input|wetype")


class UnreadableTree(ValueError):
    pass


@dataclass
class Node:
    """One view, as an accessibility service sees it. A node that only lays others out is `text` with no words."""

    role: Role
    bounds: Bounds
    package: str = ""
    names: tuple[str, ...] = ()  # its text or a field's hint, and its description
    id: str = ""
    value: str = ""  # what a field holds, or what a slider says
    position: float | None = None  # of a slider's handle, from 0 to 1, if the phone tells
    is_push_button: bool = False  # drawn as a button, and not as a link, row or tab
    in_web_page: bool = False
    visible: bool = True
    enabled: bool = True
    focused: bool = False
    checked: bool = False
    password: bool = False
    children: list["Node"] = field(default_factory=list)

    @property
    def shows(self) -> bool:
        return self.visible and self.bounds.width > 0 and self.bounds.height > 0


def build_screen(
    windows: Sequence[Node], size: tuple[int, int] | None = None, focused_app: str = "", keyboard: str = ""
) -> Screen:
    """A dialog's tree covers only the dialog, so give the display's `size` where it is known."""
    width, height = size or (
        max((window.bounds.right for window in windows), default=0),
        max((window.bounds.bottom for window in windows), default=0),
    )
    packages = {window.package for window in windows}
    keyboards = {package for package in packages if package == keyboard != "" or _KEYBOARD_PACKAGE.search(package)}
    wide = [w for w in windows if min(w.bounds.width, w.bounds.height) >= STRIP * min(width, height)]
    overlays = frozenset({SYSTEM_UI, *keyboards, *packages - {window.package for window in wide}})
    app = _app(wide or windows, overlays, focused_app)

    if typed_into := next((node for window in windows for node in _all_in(window) if _is_typed_into(node)), None):
        windows = [_with_suggestions_apart(window, typed_into.bounds) for window in windows]
    elements: list[Element] = []
    # Windows come in no fixed order. What lies on top goes last.
    for window in sorted(windows, key=lambda w: (w.package != app and w.package in overlays, -w.bounds.area)):
        if window.package in keyboards - {app} and window.bounds.height <= KEYBOARD_HEIGHT * height:
            _collect(replace(window, role="button", children=[]), elements, within=(), owner=None)  # keys may be drawn
        _collect(window, elements, within=(), owner=None)
    marked = tuple(replace(e, on_keyboard=True) if e.package in keyboards else e for e in with_captions(elements))
    return Screen(marked, app, width, height, overlays=overlays)


def _app(windows: Sequence[Node], overlays: frozenset[str], focused_app: str) -> str:
    """The focus was read a moment apart from the tree, so a tree of some other app outranks it."""
    apps = [window for window in windows if window.package not in overlays]
    if focused_app and (not apps or focused_app in {SYSTEM_UI, *(window.package for window in windows)}):
        return focused_app
    largest = max(apps or windows, key=lambda window: window.bounds.area, default=None)
    return (largest.package if largest else "") or focused_app


def _distinct(*words: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, words)))


def _names(node: Node) -> tuple[str, ...]:
    # Flutter joins the labels of a control's parts with line breaks.
    lines = (line.rstrip(CURSORS) for name in node.names for line in name.splitlines())
    return _distinct(*(" ".join(line.split()) for line in lines))


def _parts(control: Node) -> Iterator[Node]:
    """The nodes inside a control that leave their touches to it, and so lend it their words."""
    for child in control.children:
        if child.role == "text" and child.shows:
            yield child
        if child.role == "text" or not child.shows:
            yield from _parts(child)


def _is_container(texts: list[Node]) -> bool:
    """Whether one label would lose something: a list's rows, a table's columns, or the end of a long text."""
    is_row = len(texts) >= CELLS_OF_A_ROW and all(a.bounds.level_with(b.bounds) for a, b in pairwise(texts))
    is_long = len(texts) > 1 and sum(len(name) for text in texts for name in text.names) > SHOWN_CHARS
    return is_row or is_long or len(texts) > PARTS_OF_A_LABEL


def _all_in(node: Node) -> Iterator[Node]:
    yield node
    for child in node.children:
        yield from _all_in(child)


def _is_typed_into(node: Node) -> bool:
    return node.role == "field" and node.focused and node.in_web_page and bool(node.value)


def _with_suggestions_apart(node: Node, box: Bounds) -> Node:
    """A web page's list of suggestions often takes taps as a whole, so that it would be read as one button."""
    hangs_from_it = max(abs(node.bounds.top - box.bottom), abs(node.bounds.left - box.left)) <= box.height / 2
    if hangs_from_it and node.role == "button" and all(each.role == "text" for each in [*_all_in(node)][1:]):
        lines = [part for part in _parts(node) if _names(part)]
        if not _names(node) and _are_lines_alike([line.bounds for line in lines]):
            rows = (node.bounds._replace(top=line.bounds.top, bottom=line.bounds.bottom) for line in lines)
            buttons = [replace(node, bounds=r, names=t.names, children=[]) for r, t in zip(rows, lines, strict=True)]
            return replace(node, role="text", children=buttons)
    return replace(node, children=[_with_suggestions_apart(child, box) for child in node.children])


def _are_lines_alike(lines: list[Bounds]) -> bool:
    """One row's title and the smaller words under it are not. A long line wraps, and a long list is cut off."""
    are_stacked = all(abs(a.left - b.left) <= ROUNDING and b.top >= a.bottom - ROUNDING for a, b in pairwise(lines))
    least = min((line.height for line in lines), default=0)
    have_one_size = not any(least + ROUNDING < line.height < 1.8 * least for line in lines)
    return len(lines) > 1 and are_stacked and (have_one_size or len(lines) > PARTS_OF_A_LABEL)


def _collect(node: Node, found: list[Element], within: tuple[int, ...], owner: Element | None) -> None:
    """`owner` is the nearest enclosing control."""
    is_listed = bool(_names(node)) and (owner is None or owner.is_container)
    if node.shows and (node.role != "text" or is_listed):
        element = _element(node, len(found), within)
        if element.is_control:
            element = owner = _with_its_parts(element, node)
        elif element.role == "list":
            owner = None
        else:
            element = replace(element, is_part=owner is not None)
        found.append(element)
        within = (*within, element.index)
        if element.is_container and _names(node):
            found.append(replace(_element(node, len(found), within), role="text", is_part=True))
        if len(found) > MAX_ELEMENTS:
            raise UnreadableTree(f"it has more than {MAX_ELEMENTS:,} elements")
    for child in node.children:
        _collect(child, found, within, owner)


def _element(node: Node, index: int, within: tuple[int, ...]) -> Element:
    return Element(
        index=index,
        role=node.role,
        bounds=node.bounds,
        package=node.package,
        names=_names(node),
        ids=_distinct(node.id),
        value=node.value,
        position=node.position,
        within=within,
        is_push_button=node.is_push_button,
        in_web_page=node.in_web_page,
        enabled=node.enabled,
        focused=node.focused,
        checked=node.checked,
        password=node.password,
    )


def _with_its_parts(control: Element, node: Node) -> Element:
    parts = list(_parts(node))
    return replace(
        control,
        names=_distinct(*control.names, *(name for part in parts for name in _names(part))),
        ids=_distinct(*control.ids, *(part.id for part in parts)),
        is_push_button=any(part.is_push_button for part in (node, *parts)),
        is_container=control.role == "button" and _is_container([part for part in parts if _names(part)]),
    )
