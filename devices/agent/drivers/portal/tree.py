"""Reads the app's tree into a screen: what a cable would give, by way of uiautomator's attributes, and the rest."""

from dataclasses import replace
from xml.etree import ElementTree

from devices.agent.drivers.portal.replies import AndroidView, State, ViewAction
from devices.agent.screen import Bounds, Element, Screen
from devices.agent.screen.elements import Axis, Cell, Direction
from devices.agent.screen.tree import UnreadableTree, build_screen, with_pop_ups_on_top
from devices.agent.screen.uiautomator import read_node

KEYBOARD = "keyboard"

_WAYS: dict[int, tuple[Direction, Axis]] = {
    ViewAction.SCROLL_UP: ("up", "vertical"),
    ViewAction.SCROLL_DOWN: ("down", "vertical"),
    ViewAction.SCROLL_LEFT: ("left", "horizontal"),
    ViewAction.SCROLL_RIGHT: ("right", "horizontal"),
}
_BACK_AND_FORTH: dict[Axis, tuple[Direction, Direction]] = {"vertical": ("up", "down"), "horizontal": ("left", "right")}


def read_screen(state: State) -> Screen:
    """With no elements if the tree is past the limits."""
    display, app = Bounds(0, 0, *state.size), state.phone_state.package_name
    try:
        windows = [_window(root, display, state.is_whole) for root in state.windows]
        if state.phone_state.keyboard_visible:
            windows.append(_keyboard_under(windows, display))
        return build_screen(windows, state.size, app, in_order=True)
    except UnreadableTree:
        return Screen((), app, *state.size)


def _window(root: AndroidView, display: Bounds, is_whole: bool) -> Element:
    return with_pop_ups_on_top(_with_the_rest(read_node(_as_dumped(root, display)), root, is_whole))


def _as_dumped(view: AndroidView, frame: Bounds) -> ElementTree.Element:
    box = view.bounds.cut_to(frame)  # a web page's views reach past the list and the screen that show them
    if view.extras.is_off_screen:  # Chrome leaves a sliver of it at the edge of whatever hides it
        box = box._replace(bottom=box.top)
    flags = {
        "visible-to-user": view.is_visible_to_user,
        "enabled": view.is_enabled,
        "clickable": view.is_clickable,
        "long-clickable": view.is_long_clickable,
        "scrollable": view.is_scrollable,
        "checkable": view.is_checkable,
        "checked": view.is_checked,
        "selected": view.is_selected or view.collection_item_info.is_selected,
        "heading": view.is_heading or view.collection_item_info.is_heading,
        "focusable": view.is_focusable,
        "focused": view.is_focused,
        "password": view.is_password,
    }
    attributes = {
        "class": "EditText" if view.is_editable else view.class_name,
        "package": view.package_name,
        "resource-id": view.resource_id,
        "text": view.text,
        "hint": view.text if view.is_showing_hint_text else view.hint,
        "content-desc": view.content_description,
        "input-type": str(view.input_type),
        "bounds": "[{},{}][{},{}]".format(*box),
    }
    node = ElementTree.Element("node", attributes | {name: str(flag).lower() for name, flag in flags.items()})
    node.extend([_as_dumped(child, box if view.is_scrollable else frame) for child in view.children])
    return node


def _with_the_rest(node: Element, view: AndroidView, is_whole: bool) -> Element:
    """Adds what the app tells and a dump does not."""
    if node.role == "list":
        node = _with_its_scrolling(node, view)
    elif node.role in ("slider", "progress"):
        node = _with_its_position(node, view)
    item = view.collection_item_info
    pairs = zip(node.children, view.children, strict=True)
    return replace(
        node,
        whole=_whole(view) if node.in_web_page and is_whole else None,
        cell=Cell(item.row_index, item.column_index) if min(item.row_index, item.column_index) >= 0 else None,
        is_table=view.collection_info is not None,
        read_only=node.read_only or (node.role == "field" and node.enabled and not view.is_editable),
        children=tuple(_with_the_rest(child, its_view, is_whole) for child, its_view in pairs),
    )


def _whole(view: AndroidView) -> Bounds | None:
    """Where a web page's view lies. Chrome cuts its box to the display, and tells the edges that it cut."""
    extras = view.extras
    uncut = extras.left, extras.top, extras.right, extras.bottom
    box = Bounds(*(edge if told is None else told for edge, told in zip(view.bounds, uncut, strict=True)))
    is_a_sliver = extras.is_off_screen and min(box.width, box.height) <= 1
    return None if is_a_sliver else box


def _with_its_scrolling(node: Element, view: AndroidView) -> Element:
    """Add where a list has more, by the ways that it offers to scroll. Many say just forward or backward."""
    if ways := [way for action, way in _WAYS.items() if action in view.actions]:
        more, axes = zip(*ways, strict=True)
        return replace(node, more=more, scrolls=tuple(dict.fromkeys(axes)))
    axes = node.scrolls or _axis_of(view)
    offered = [action in view.actions for action in (ViewAction.SCROLL_BACKWARD, ViewAction.SCROLL_FORWARD)]
    if not (axes and any(offered)):
        return replace(node, scrolls=axes)
    more = tuple(way for way, is_offered in zip(_BACK_AND_FORTH[axes[0]], offered, strict=True) if is_offered)
    return replace(node, scrolls=axes, more=more)


def _axis_of(view: AndroidView) -> tuple[Axis, ...]:
    """How a single column or row scrolls. A grid could go either way."""
    shape = view.collection_info
    if shape is None or (shape.column_count == 1) == (shape.row_count == 1):
        return ()
    return ("vertical",) if shape.column_count == 1 else ("horizontal",)


def _with_its_position(node: Element, view: AndroidView) -> Element:
    scale = view.range_info
    if scale and scale.min <= scale.current <= scale.max > scale.min:
        node = replace(node, position=(scale.current - scale.min) / (scale.max - scale.min))
    if node.role == "progress":  # a value that ticks would make every reading another screen
        return node
    return replace(node, value=view.state_description or node.value or (f"{scale.current:g}" if scale else ""))


def _keyboard_under(windows: list[Element], display: Bounds) -> Element:
    """The app tells only that a keyboard is open, so this is all that it may cover.

    As one nameless key, it makes the guard judge any tap there as Enter, which may send a message.
    """
    content = [node for window in windows for node in window.walk() if _is_content(node)]
    top = max((_surely_free_down_to(node.bounds, display) for node in content), default=0)
    return Element("button", display._replace(top=top), package=KEYBOARD)


def _is_content(node: Element) -> bool:
    return node.shows and node.role != "list" and (node.role != "text" or any(node.names))


def _surely_free_down_to(box: Bounds, display: Bounds) -> int:
    """How far down a view shows there to be no keyboard. Android hides one only if all of it is covered."""
    upper_edge = box.top + min(box.height // 4, display.fingertip)
    highest_keyboard = display.height // (2 if display.height > display.width else 4)
    return max(upper_edge, min(box.bottom, highest_keyboard))
