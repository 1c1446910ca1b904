"""Marks what a pop-up, another window or the keyboard lies over."""

from collections.abc import Sequence
from dataclasses import replace

from devices.agent.screen.elements import Bounds, Element


def with_pop_ups_on_top(window: Element) -> Element:
    """The window with each of the pop-ups inside it covering the rest. Android's tree does not say so itself."""
    pop_ups = [node.bounds for node in window.walk() if node.is_pop_up and node.shows]
    return beneath(window, pop_ups, spare_pop_ups=True)


def beneath(node: Element, boxes: Sequence[Bounds], *, spare_pop_ups: bool = False) -> Element:
    """The node and all inside it, each knowing which of the boxes lie over it."""
    if not boxes or (spare_pop_ups and node.is_pop_up):
        return node
    children = tuple(beneath(child, boxes, spare_pop_ups=spare_pop_ups) for child in node.children)
    holds_the_pop_up = spare_pop_ups and any(each.is_pop_up for each in node.walk())
    over = [box for box in boxes if node.shows and box.overlaps(node.bounds) and not holds_the_pop_up]
    covers = (*node.covers, *over)
    is_covered = bool(covers) and all(any(box.holds(spot) for box in covers) for spot in node.bounds.spots)
    return replace(node, children=children, covers=covers, covered=node.covered or is_covered)
