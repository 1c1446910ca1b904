"""A page as the nodes that Android would give an accessibility service."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import PurePosixPath
from urllib.parse import urlsplit

from bench.apps.browser.display import CHROME, overlap
from bench.apps.browser.snapshot import DomNode
from devices.agent.screen import Bounds, Element
from devices.agent.screen.elements import Role

SWITCHES = {"checkbox", "radio", "switch", "menuitemcheckbox", "menuitemradio"}
BUTTONS = {"button", "link", "tab", "menuitem", "option", "treeitem", "combobox", "DisclosureTriangle", "ColorWell"}
WHOLE_PAGE = {"#document", "html", "body"}


@dataclass(frozen=True)
class Clips:
    """Where a box may show, by how it is positioned."""

    in_flow: Bounds
    absolute: Bounds
    fixed: Bounds

    def on(self, box: DomNode) -> Bounds:
        is_own_style = box.tag != "#text"
        position = box.style.get("position") if is_own_style else None
        return self.fixed if position == "fixed" else self.absolute if position == "absolute" else self.in_flow

    def inside(self, box: DomNode) -> "Clips":
        if box.bounds is None or box.tag in WHOLE_PAGE:
            return self
        clips = box.style.get("overflow-y", "visible") != "visible"
        area = overlap(self.on(box), box.bounds) if clips else self.on(box)
        return Clips(area, self.absolute if box.style.get("position") == "static" else area, self.fixed)


def page_node(document: DomNode, page: Bounds) -> Element:
    """While a drop-down list is open it is all that shows, as Android's is a dialog."""
    clips = Clips(page, page, page)
    if opened := next((box for box in walk(document) if is_open_list(box)), None):
        return _open_list(opened, clips)
    scrolls = any(box.overflows for box in document.children)
    children = [_node(child, clips) for child in document.children]
    return Element("list" if scrolls else "text", page, CHROME, in_web_page=True, children=children)


def walk(box: DomNode) -> Iterator[DomNode]:
    yield box
    for child in box.children:
        yield from walk(child)


def is_open_list(box: DomNode) -> bool:
    return box.tag == "select" and bool(box.accessible.states.get("expanded"))


def is_field(box: DomNode) -> bool:
    states = box.accessible.states
    return bool(box.accessible.segments or (states.get("editable") and states.get("focusable")))


def has_focus(box: DomNode) -> bool:
    return any(part.states.get("focused") for part in (box.accessible, *box.accessible.segments))


def _open_list(select: DomNode, clips: Clips) -> Element:
    options = [_node(box, clips) for box in walk(select) if box.tag == "option"]
    return Element("list", clips.fixed, CHROME, in_web_page=True, children=options)


def _node(box: DomNode, clips: Clips) -> Element:
    role, states = _role(box), box.accessible.states
    inner = clips.inside(box)
    children = [] if role == "field" else [_node(child, inner) for child in box.children]
    names = _names(box, role)
    return Element(
        role=role,
        bounds=overlap(box.bounds, clips.on(box)) if box.bounds else Bounds(0, 0, 0, 0),
        package=CHROME,
        names=names,
        id=box.attributes.get("id", ""),
        value=box.accessible.value if role in ("field", "slider") else "",
        position=_position(box) if role == "slider" else None,
        visible=box.style.get("visibility") == "visible",
        enabled=not states.get("disabled"),
        focused=has_focus(box),
        checked=states.get("checked") == "true" or states.get("pressed") == "true" or bool(states.get("selected")),
        password=role == "field" and box.attributes.get("type") == "password",
        is_push_button=box.accessible.role == "button",
        in_web_page=True,
        children=[_without(" ".join(names), child) for child in children] if names else children,
    )


def _role(box: DomNode) -> Role:
    role = box.accessible.role
    if box.tag in WHOLE_PAGE or box.tag == "#text":
        return "text"
    if is_field(box):
        return "field"
    if role == "slider":
        return "slider"
    if role in SWITCHES:
        return "switch"
    if box.overflows and {"auto", "scroll"} & {box.style.get("overflow-x"), box.style.get("overflow-y")}:
        return "list"
    # A label only passes its taps on to its control.
    return "button" if role in BUTTONS or (role and box.clickable and box.tag != "label") else "text"


def _names(box: DomNode, role: Role) -> tuple[str, ...]:
    told = box.accessible
    if role == "field":
        return told.name, box.attributes.get("placeholder", ""), *(part.name for part in told.segments)
    if box.tag == "select":
        return told.name, told.value
    if told.role == "image" and not told.name:  # Android reads out the file's name
        address = urlsplit(told.states.get("url") or "")
        return (PurePosixPath(address.path).stem,) if address.netloc else ()
    speaks_for_itself = role != "text" or told.role in ("StaticText", "image") or "aria-label" in box.attributes
    return (told.name,) if speaks_for_itself and told.name.strip() else ()


def _without(said: str, node: Element) -> Element:
    """A control is named after the text inside it, which need not be said again."""
    if node.role != "text":
        return node
    names = tuple(name for name in node.names if name.strip() not in said)
    return replace(node, names=names, children=[_without(said, child) for child in node.children])


def _position(slider: DomNode) -> float | None:
    states = slider.accessible.states
    low, high = states.get("valuemin", 0), states.get("valuemax", 0)
    return (float(slider.accessible.value) - low) / (high - low) if high > low and slider.accessible.value else None
