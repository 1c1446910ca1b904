"""A page as uiautomator would dump it."""

from xml.etree.ElementTree import Element, SubElement, tostring

from devices.agent.drivers.simulated.page import HEIGHT, STATUS_BAR, WIDTH, Page, Widget
from devices.agent.screen import Bounds

_FLAGS = ("checkable", "checked", "clickable", "focused", "scrollable", "long-clickable", "password", "selected")
_NOT_XML = dict.fromkeys({*range(32), *range(0xD800, 0xE000), 0xFFFE, 0xFFFF} - {9, 10, 13}, "?")


def dump(page: Page, clock: str) -> str:
    root = Element("hierarchy", rotation="0")
    window = _node(root, "FrameLayout", Bounds(0, 0, WIDTH, HEIGHT), package=page.app.package)
    for widget in page.widgets if page.has_tree else []:
        _widget(window, widget)
    bar = _node(root, "FrameLayout", Bounds(0, 0, WIDTH, STATUS_BAR), package="com.android.systemui")
    _node(bar, "TextView", Bounds(0, 0, WIDTH // 4, STATUS_BAR), text=clock, name="clock")
    document = tostring(root, encoding="unicode").translate(_NOT_XML)
    return f"<?xml version='1.0' encoding='UTF-8' standalone='yes' ?>{document}"


def _widget(window: Element, widget: Widget) -> None:
    box, name = widget.bounds, widget.id
    middle_x, middle_y = box.centre
    match widget.style:
        case "row" | "app":
            node = _node(window, "LinearLayout", box, name=name)
            _node(node, "TextView", box._replace(bottom=middle_y), widget.text)
            _node(node, "TextView", box._replace(top=middle_y), widget.detail)
        case "pair":
            _node(window, "TextView", box._replace(right=middle_x), widget.text)
            node = _node(window, "TextView", box._replace(left=middle_x), widget.detail, name)
        case "field":
            text = "•" * len(widget.text) if widget.password else widget.text
            node = _node(window, "EditText", box, text or widget.detail, name)
            node.attrib |= {"hint": widget.detail, "password": str(widget.password).lower()}
        case "icon" | "badge" | "puzzle":
            node = _node(window, "ImageView", box, name=name)
            node.set("content-desc", widget.detail)
        case _:
            node = _node(window, "Button" if widget.on_tap else "TextView", box, widget.text, name)
    node.attrib |= {"clickable": str(bool(widget.on_tap)).lower(), "focused": str(widget.focused).lower()}
    node.set("heading", str(widget.style in ("bar", "heading")).lower())


def _node(parent: Element, kind: str, box: Bounds, text: str = "", name: str = "", package: str = "") -> Element:
    package = package or parent.attrib["package"]
    attributes = {
        "index": str(len(parent)),
        "text": text,
        "resource-id": name and f"{package}:id/{name}",
        "class": f"android.widget.{kind}",
        "package": package,
        "content-desc": "",
        "enabled": "true",
        **dict.fromkeys(_FLAGS, "false"),
        "bounds": "[{},{}][{},{}]".format(*box),
    }
    return SubElement(parent, "node", attributes)
