"""Reads a uiautomator dump into a screen."""

import re
from xml.etree import ElementTree

from devices.agent.screen.elements import Bounds, Element, Role, Screen
from devices.agent.screen.tree import UnreadableTree, build_screen

MAX_DUMP_CHARS = 5_000_000
MAX_DEPTH = 200

_BOUNDS = re.compile(r"\[(-?\d{1,9}),(-?\d{1,9})\]\[(-?\d{1,9}),(-?\d{1,9})\]")
# `uiautomator dump` may print a line of its own first. The group keeps a UTF-16 byte-order mark.
_BEFORE_THE_XML = re.compile(rb"\A(\xff\xfe|\xfe\xff\0|)[^<]*(?=<)")
_FIELD_CLASS = re.compile("EditText|AutoComplete")
_SLIDER_CLASS = re.compile("(SeekBar|Slider|RatingBar)$")
_LIST_CLASS = re.compile("(List|Grid|Recycler|Scroll|Web)View$")


def read_dump(
    xml: str | bytes, size: tuple[int, int] | None = None, focused_app: str = "", keyboard: str = ""
) -> Screen:
    return build_screen([read_node(window) for window in windows_in(xml)], size, focused_app, keyboard)


class _Document(ElementTree.TreeBuilder):
    hierarchy: ElementTree.Element | None = None  # once it has closed

    def doctype(self, *declaration: str) -> None:
        raise UnreadableTree("it declares a DOCTYPE, which uiautomator never writes")

    def end(self, tag: str) -> ElementTree.Element:
        element = super().end(tag)
        if tag == "hierarchy":
            self.hierarchy = element
        return element


def windows_in(xml: str | bytes) -> list[ElementTree.Element]:
    if len(xml) > MAX_DUMP_CHARS:
        raise UnreadableTree(f"it is longer than {MAX_DUMP_CHARS:,} characters")
    content = xml if isinstance(xml, bytes) else xml.encode(errors="replace")
    document = _Document()
    # The parser then goes by a byte-order mark, not the declaration: PowerShell's `>` writes UTF-16 that says UTF-8.
    parser = ElementTree.XMLParser(target=document, encoding="utf-8")
    try:
        ElementTree.fromstring(_BEFORE_THE_XML.sub(rb"\1", content), parser)
    except (ElementTree.ParseError, UnicodeError) as error:
        if document.hierarchy is None:  # `uiautomator dump /dev/tty` prints a line of its own after it
            raise UnreadableTree(f"it is not well-formed XML ({error})") from None
    if document.hierarchy is None:
        raise UnreadableTree("its root element is not <hierarchy>")
    return list(document.hierarchy)


def _bounds(node: ElementTree.Element) -> Bounds:
    found = _BOUNDS.fullmatch(node.get("bounds", "[0,0][0,0]").strip())  # Appium gives a toast none
    if not found:
        raise UnreadableTree("a node's bounds are not of the form [left,top][right,bottom]")
    return Bounds(*map(int, found.groups()))


def _is(node: ElementTree.Element, attribute: str) -> bool:
    return node.get(attribute) == "true"


def _role(node: ElementTree.Element, in_control: bool) -> Role:
    kind = node.get("class", "")
    if _FIELD_CLASS.search(kind) or _is(node, "password"):
        return "field"
    if _SLIDER_CLASS.search(kind):
        return "slider"
    if _is(node, "checkable"):
        return "switch"
    if _is(node, "scrollable") and _LIST_CLASS.search(kind):
        return "list"  # even one that takes clicks for its rows
    if _is(node, "clickable") or _is(node, "long-clickable") or (kind.endswith("Button") and not in_control):
        return "button"
    return "list" if _is(node, "scrollable") else "text"


def read_node(
    node: ElementTree.Element, in_control: bool = False, in_web_page: bool = False, depth: int = 0
) -> Element:
    if depth > MAX_DEPTH:
        raise UnreadableTree(f"it is nested more than {MAX_DEPTH} levels deep")
    role = _role(node, in_control)
    text, hint = node.get("text", ""), node.get("hint", "")
    holds_a_value = role in ("field", "slider")
    bounds, visible = _bounds(node), "false" not in (node.get("visible-to-user"), node.get("displayed"))
    if role != "text" and visible and bounds.width > 0 and bounds.height > 0:
        in_control = role != "list"
    holds_a_page = in_web_page or node.get("class", "").endswith("WebView")
    return Element(
        role=role,
        bounds=bounds,
        package=node.get("package", ""),
        names=(hint if holds_a_value else text, node.get("content-desc", "")),
        ids=(node.get("resource-id", "").rpartition("/")[2],),
        value=text if holds_a_value and text != hint else "",
        is_push_button=node.get("class", "").endswith("Button"),
        in_web_page=in_web_page,
        visible=visible,
        enabled=node.get("enabled") != "false",
        focused=_is(node, "focused"),
        checked=_is(node, "checked") or _is(node, "selected"),
        password=_is(node, "password"),
        children=tuple(read_node(child, in_control, holds_a_page, depth + 1) for child in node),
    )
