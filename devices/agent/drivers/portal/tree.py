"""Reads the app's tree into a screen, by way of uiautomator's attributes, so that a cable gives the same elements."""

from dataclasses import replace
from xml.etree import ElementTree

from devices.agent.drivers.portal.replies import AndroidView, Rect, State
from devices.agent.screen import Bounds, Element, Screen
from devices.agent.screen.tree import UnreadableTree, build_screen
from devices.agent.screen.uiautomator import read_node

KEYBOARD = "keyboard"


def read_screen(state: State) -> Screen:
    """With no elements if the tree is past the limits."""
    display, app = Bounds(0, 0, *state.size), state.phone_state.package_name
    try:
        window = _with_handles(read_node(_as_dumped(state.a11y_tree, display)), state.a11y_tree)
        keyboard = [_keyboard_under(window, display)] if state.phone_state.keyboard_visible else []
        return build_screen([window, *keyboard], state.size, app)
    except UnreadableTree:
        return Screen((), app, *state.size)


def _as_dumped(view: AndroidView, frame: Bounds) -> ElementTree.Element:
    box = _cut_to(frame, view.bounds_in_screen)
    flags = {
        "visible-to-user": view.is_visible_to_user,
        "enabled": view.is_enabled,
        "clickable": view.is_clickable,
        "long-clickable": view.is_long_clickable,
        "scrollable": view.is_scrollable,
        "checkable": view.is_checkable,
        "checked": view.is_checked,
        "selected": view.is_selected,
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
        "bounds": "[{},{}][{},{}]".format(*box),
    }
    node = ElementTree.Element("node", attributes | {name: str(flag).lower() for name, flag in flags.items()})
    node.extend([_as_dumped(child, box if view.is_scrollable else frame) for child in view.children])
    return node


def _cut_to(frame: Bounds, box: Rect) -> Bounds:
    """A web page's views reach past the list and the screen that show them."""
    left, right = (min(max(x, frame.left), frame.right) for x in (box.left, box.right))
    top, bottom = (min(max(y, frame.top), frame.bottom) for y in (box.top, box.bottom))
    return Bounds(left, top, right, bottom)


def _with_handles(node: Element, view: AndroidView) -> Element:
    if node.role == "slider" and (scale := view.range_info) and scale.min <= scale.current <= scale.max > scale.min:
        node = replace(node, position=(scale.current - scale.min) / (scale.max - scale.min))
    return replace(node, children=tuple(map(_with_handles, node.children, view.children)))


def _keyboard_under(window: Element, display: Bounds) -> Element:
    """The app tells only that a keyboard is open. Android marks what it covers as not visible, so it is below the rest.

    As one nameless key, it makes the guard judge any tap there as Enter, which may send a message.
    """
    return Element("button", display._replace(top=_lowest_edge(window)), package=KEYBOARD)


def _lowest_edge(node: Element) -> int:
    is_content = node.shows and node.role != "list" and (node.role != "text" or any(node.names))
    return max([node.bounds.bottom if is_content else 0, *map(_lowest_edge, node.children)])
