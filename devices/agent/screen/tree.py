"""Turns a phone's accessibility tree, whatever its format, into a screen."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from devices.agent.screen.captions import with_captions
from devices.agent.screen.elements import ROUNDING, SHOWN_CHARS, SYSTEM_UI, Bounds, Cell, Element, Path, Screen

MAX_ELEMENTS = 2_000
MAX_PAGE_ELEMENTS = 20_000
PARTS_OF_A_LABEL = 4  # a control with more pieces of text than this is a container
CELLS_OF_A_ROW = 3
STRIP = 0.12  # of the display's shorter side: a window this thin is a handle or a bar, and no app
KEYBOARD_HEIGHT = 0.7  # of the display's. A taller window of a keyboard is mostly see-through.
CURSORS = "█▉▊▋▌▍▎▏"  # one that is drawn as text blinks, and would make every reading differ

# For a dump that comes with no word of the phone's keyboard.
_KEYBOARD_PACKAGE = re.compile(r"inputmethod|keyboard|honeyboard|swiftkey|baidu\.input|wetype")


class UnreadableTree(ValueError):
    pass


def build_screen(
    windows: Sequence[Element], size: tuple[int, int] | None = None, focused_app: str = "", keyboard: str = ""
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
    # Windows come in no fixed order. What lies on top goes last.
    stack: list[Element] = []
    for window in sorted(windows, key=lambda w: (w.package != app and w.package in overlays, -w.bounds.area)):
        if window.package in keyboards - {app} and window.bounds.height <= KEYBOARD_HEIGHT * height:
            stack.append(replace(window, role="button", children=()))  # keys may be drawn
        stack.append(window)
    marked = tuple(replace(e, on_keyboard=True) if e.package in keyboards else e for e in _listed(stack, MAX_ELEMENTS))
    return Screen(marked, app, width, height, overlays=overlays, windows=tuple(stack))


def whole_page(screen: Screen) -> Screen:
    """The screen with all that the phone tells of beyond its edges. An element has the same path on both."""
    if not any(node.whole for window in screen.windows for node in _all_in(window)):
        return screen
    return replace(screen, elements=tuple(_listed([_uncut(window) for window in screen.windows], MAX_PAGE_ELEMENTS)))


def _uncut(node: Element) -> Element:
    if not node.whole and not node.children:
        return node
    return replace(node, bounds=node.whole or node.bounds, children=tuple(map(_uncut, node.children)))


def _listed(windows: Sequence[Element], limit: int) -> Iterator[Element]:
    found: list[Element] = []
    for number, window in enumerate(windows):
        _collect(window, found, _Place((number,)))
    if len(found) > limit:
        raise UnreadableTree(f"it has more than {limit:,} elements")
    return with_captions(found)


def _app(windows: Sequence[Element], overlays: frozenset[str], focused_app: str) -> str:
    """The focus was read a moment apart from the tree, so a tree of some other app outranks it."""
    apps = [window for window in windows if window.package not in overlays]
    if focused_app and (not apps or focused_app in {SYSTEM_UI, *(window.package for window in windows)}):
        return focused_app
    largest = max(apps or windows, key=lambda window: window.bounds.area, default=None)
    return (largest.package if largest else "") or focused_app


def _distinct(*words: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, words)))


def _names(node: Element) -> tuple[str, ...]:
    # Flutter joins the labels of a control's parts with line breaks.
    lines = (line.rstrip(CURSORS) for name in node.names for line in name.splitlines())
    return _distinct(*(" ".join(line.split()) for line in lines))


def _parts(control: Element) -> Iterator[Element]:
    """The nodes inside a control that leave their touches to it, and so lend it their words."""
    for child in control.children:
        if child.role == "text" and child.shows:
            yield child
        if child.role == "text" or not child.shows:
            yield from _parts(child)


def _is_container(texts: list[Element]) -> bool:
    """Whether one label would lose something: a list's rows, a table's columns, or the end of a long text."""
    is_row = len(texts) >= CELLS_OF_A_ROW and all(a.bounds.level_with(b.bounds) for a, b in pairwise(texts))
    is_long = len(texts) > 1 and sum(len(name) for text in texts for name in text.names) > SHOWN_CHARS
    return is_row or is_long or len(texts) > PARTS_OF_A_LABEL


def _all_in(node: Element) -> Iterator[Element]:
    yield node
    for child in node.children:
        yield from _all_in(child)


def _is_typed_into(node: Element) -> bool:
    return node.role == "field" and node.focused and node.in_web_page and bool(node.value)


def _with_suggestions_apart(node: Element, box: Bounds) -> Element:
    """A web page's list of suggestions often takes taps as a whole, so that it would be read as one button."""
    hangs_from_it = max(abs(node.bounds.top - box.bottom), abs(node.bounds.left - box.left)) <= box.height / 2
    if hangs_from_it and node.role == "button" and all(each.role == "text" for each in [*_all_in(node)][1:]):
        lines = [part for part in _parts(node) if _names(part)]
        if not _names(node) and _are_lines_alike([line.bounds for line in lines]):
            rows = (node.bounds._replace(top=line.bounds.top, bottom=line.bounds.bottom) for line in lines)
            buttons = [replace(node, bounds=r, names=t.names, children=()) for r, t in zip(rows, lines, strict=True)]
            return replace(node, role="text", children=tuple(buttons))
    return replace(node, children=tuple(_with_suggestions_apart(child, box) for child in node.children))


def _are_lines_alike(lines: list[Bounds]) -> bool:
    """One row's title and the smaller words under it are not. A long line wraps, and a long list is cut off."""
    are_stacked = all(abs(a.left - b.left) <= ROUNDING and b.top >= a.bottom - ROUNDING for a, b in pairwise(lines))
    least = min((line.height for line in lines), default=0)
    have_one_size = not any(least + ROUNDING < line.height < 1.8 * least for line in lines)
    return len(lines) > 1 and are_stacked and (have_one_size or len(lines) > PARTS_OF_A_LABEL)


class _Place(NamedTuple):
    """Where a node stands in the tree, and what it takes from the nodes round it."""

    path: Path
    within: tuple[int, ...] = ()
    owner: Element | None = None  # the nearest enclosing control
    table: Path = ()
    cell: Cell | None = None
    in_heading: bool = False
    in_pop_up: bool = False


def _collect(node: Element, found: list[Element], place: _Place) -> None:
    """List a node if it shows and says or does something, and then the nodes inside it."""
    path, within, owner, table, cell, in_heading, in_pop_up = place
    if node.cell:
        cell = node.cell._replace(table=table)
    in_heading, in_pop_up = in_heading or node.is_heading, in_pop_up or node.is_pop_up
    says_something = any(node.names) and (owner is None or owner.is_container)
    if node.shows and (node.role != "text" or (says_something and _names(node))):
        own = replace(
            node, names=_names(node), ids=_distinct(*node.ids), children=(), index=len(found), path=path,
            within=within, cell=cell, is_heading=in_heading, is_pop_up=in_pop_up,
        )  # fmt: skip
        element = own
        if own.is_control:
            element = owner = _with_its_parts(own, node)
        elif own.role == "list":
            owner = None
        elif owner is not None:
            element = replace(own, is_part=True)
        found.append(element)
        within = (*within, element.index)
        if element.is_container and own.names:
            found.append(replace(own, index=len(found), within=within, role="text", is_part=True))
    if node.is_table:
        table = path
    for number, child in enumerate(node.children):
        _collect(child, found, _Place((*path, number), within, owner, table, cell, in_heading, in_pop_up))


def _with_its_parts(control: Element, node: Element) -> Element:
    parts = list(_parts(node))
    return replace(
        control,
        names=_distinct(*control.names, *(name for part in parts for name in _names(part))),
        ids=_distinct(*control.ids, *(part.id for part in parts)),
        is_push_button=any(part.is_push_button for part in (node, *parts)),
        is_container=control.role == "button" and _is_container([part for part in parts if _names(part)]),
    )
