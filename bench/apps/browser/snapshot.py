"""Joins Chromium's two accounts of a page: the boxes of its DOM, and its accessibility tree."""

import asyncio
from dataclasses import dataclass, field
from typing import Any

from playwright.async_api import CDPSession

from bench.apps.browser.display import Viewport
from devices.agent.screen import Bounds

STYLES = ["position", "overflow-x", "overflow-y", "visibility"]


@dataclass
class Accessible:
    role: str = ""  # none for what a screen reader is not told of
    name: str = ""
    value: str = ""
    states: dict[str, Any] = field(default_factory=dict)
    segments: list["Accessible"] = field(default_factory=list)  # of a date or a time


@dataclass
class DomNode:
    tag: str
    attributes: dict[str, str]
    accessible: Accessible
    clickable: bool
    bounds: Bounds | None = None  # None if it is not laid out
    style: dict[str, str] = field(default_factory=dict)
    overflows: bool = False
    children: list["DomNode"] = field(default_factory=list)


async def read_page(cdp: CDPSession) -> DomNode:
    viewport, snapshot, tree = await asyncio.gather(
        Viewport.read(cdp),
        cdp.send("DOMSnapshot.captureSnapshot", {"computedStyles": STYLES, "includeDOMRects": True}),
        cdp.send("Accessibility.getFullAXTree"),
    )
    document, strings = snapshot["documents"][0], [*snapshot["strings"], ""]  # -1 is the empty string
    boxes = _boxes(document["nodes"], strings, _by_dom_node(tree["nodes"]))
    layout = document["layout"]
    for index, bounds, style, content, inside in zip(
        *(layout[column] for column in ("nodeIndex", "bounds", "styles", "scrollRects", "clientRects")), strict=True
    ):
        box = boxes[index]
        if box.bounds is None:
            box.bounds = viewport.on_display(*bounds)
            box.style = {name: strings[value] for name, value in zip(STYLES, style, strict=False)}
            box.overflows = any(whole > shown + 1 for whole, shown in zip(content[2:], inside[2:], strict=True))
    return boxes[0]


def _boxes(nodes: dict[str, Any], strings: list[str], accessible: dict[int, Accessible]) -> list[DomNode]:
    clickable = set(nodes["isClickable"]["index"])
    boxes: list[DomNode] = []
    for index, parent in enumerate(nodes["parentIndex"]):
        words = [strings[word] for word in nodes["attributes"][index]]
        box = DomNode(
            tag=strings[nodes["nodeName"][index]].lower(),
            attributes=dict(zip(words[::2], words[1::2], strict=True)),
            accessible=accessible.get(nodes["backendNodeId"][index], Accessible()),
            clickable=index in clickable,
        )
        boxes.append(box)
        if parent >= 0:
            boxes[parent].children.append(box)
    return boxes


def _by_dom_node(nodes: list[dict[str, Any]]) -> dict[int, Accessible]:
    by_id = {node["nodeId"]: node for node in nodes}
    found = {node["backendDOMNodeId"]: _accessible(node) for node in nodes if "backendDOMNodeId" in node}

    def below(node: dict[str, Any]) -> list[dict[str, Any]]:
        children = [by_id[child] for child in node.get("childIds", []) if child in by_id]
        return [each for child in children for each in (child, *below(child))]

    for node in nodes:
        if _accessible_role(node) in ("Date", "DateTime", "InputTime"):
            whole, parts = found[node["backendDOMNodeId"]], [_accessible(part) for part in below(node)]
            whole.segments = [part for part in parts if part.role == "spinbutton"]
            whole.value = "".join(part.name for part in parts if part.role == "StaticText")
    return found


def _accessible_role(node: dict[str, Any]) -> str:
    return "" if node["ignored"] else node["role"]["value"]


def _accessible(node: dict[str, Any]) -> Accessible:
    return Accessible(
        role=_accessible_role(node),
        name=node.get("name", {}).get("value", ""),
        value=str(node.get("value", {}).get("value", "")),
        states={state["name"]: state["value"].get("value") for state in node.get("properties", [])},
    )
