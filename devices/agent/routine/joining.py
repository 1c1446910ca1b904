"""Joining two readings of a list that has scrolled.

A wrong join could put one record's button beside another's name. So the distance is measured on the screen, whatever
the finger did, and is believed only if everything that both readings cover bears it out.
"""

from collections import Counter
from dataclasses import replace

from devices.agent.screen import Bounds, Element
from devices.agent.screen.elements import ROUNDING, Axis, Path
from devices.routines.arrangement import is_inside

Span = tuple[int, int]


def joined(
    beyond: list[Element], before: list[Element], after: list[Element], path: Path, axis: Axis
) -> list[Element] | None:
    """Move what was known of a list to where it lies after a scroll, less what the new reading has itself.

    `beyond` is what was known besides the reading `before`. None if the two readings cannot be joined.
    """
    holder = next((each for each in after if each.path == path and each.role == "list"), None)
    if holder is None:
        return None
    old, new = ([e for e in reading if is_inside(e, path) and e.path != path] for reading in (before, after))
    # A phone that tells of what is out of view cuts nothing off, and its reading reaches as far as its elements do.
    old_span, new_span = (
        _span_of(each, axis) if holder.whole else span_along(holder.bounds, axis) for each in (old, new)
    )
    measured = _shift(old, new, old_span, new_span, axis, is_cut=not holder.whole)
    if measured is None:
        return None
    shift, (was, now) = measured
    stays = {(_key(e, axis), e.bounds) for e in new} if shift else set()
    earlier = [e for e in beyond if is_inside(e, path)] + old
    moved = [
        replace(e, bounds=_moved(e.bounds, shift, axis), path=_renumbered(e.path, was.path, now.path))
        for e in earlier
        if (_key(e, axis), e.bounds) not in stays or _has_counterpart(e, shift, new, axis) or _is_common(e, old, axis)
    ]
    kept = [e for e in moved if not _lies_within(e, new_span, axis) and not _has_counterpart(e, 0, new, axis)]
    return kept + [e for e in beyond if not is_inside(e, path)]


def _shift(
    old: list[Element], new: list[Element], old_span: Span, new_span: Span, axis: Axis, is_cut: bool
) -> tuple[int, tuple[Element, Element]] | None:
    """How far the content moved, and one element as it was and as it is."""
    margin = 1 if is_cut else 0
    old, new = (
        [e for e in side if e.names and _lies_within(e, span, axis, margin)]
        for side, span in ((old, old_span), (new, new_span))
    )
    counts = Counter(_key(e, axis) for e in old), Counter(_key(e, axis) for e in new)
    alone = {_key(e, axis): e for e in new if counts[0][_key(e, axis)] == counts[1][_key(e, axis)] == 1}
    votes: dict[int, list[tuple[Element, Element]]] = {}
    for was in old:
        if now := alone.get(_key(was, axis)):
            votes.setdefault(span_along(now.bounds, axis)[0] - span_along(was.bounds, axis)[0], []).append((was, now))
    # What has not moved may be a sticky heading, so that is believed last.
    for shift in sorted(votes, key=lambda each: (each == 0, -len(votes[each])))[:3]:
        if not is_cut or (_bears_out(old, new, shift, new_span, axis) and _bears_out(new, old, -shift, old_span, axis)):
            return shift, votes[shift][0]
    return None


def _bears_out(one: list[Element], other: list[Element], shift: int, span: Span, axis: Axis) -> bool:
    """Whether each element that should show in the other reading does, unless it has stayed where it was."""
    shared = [
        e for e in one if _lies_within(replace(e, bounds=_moved(e.bounds, shift, axis)), span, axis, 1 + ROUNDING)
    ]
    places: dict[object, list[int]] = {}
    for element in other:
        places.setdefault(_key(element, axis), []).append(span_along(element.bounds, axis)[0])

    def is_there(element: Element) -> bool:
        start, starts = span_along(element.bounds, axis)[0], places.get(_key(element, axis), [])
        return any(abs(start + shift - each) <= ROUNDING for each in starts) or starts == [start]

    return all(map(is_there, shared))


def _has_counterpart(element: Element, shift: int, others: list[Element], axis: Axis) -> bool:
    """Whether the same element is among the others, whole or cut off."""
    box = _moved(element.bounds, shift, axis)
    alike = (other for other in others if other.role == element.role and other.bounds.overlaps(box))
    return any({*other.names} & {*element.names} or not (other.names and element.names) for other in alike)


def _is_common(element: Element, among: list[Element], axis: Axis) -> bool:
    return sum(_key(other, axis) == _key(element, axis) for other in among) > 1


def _renumbered(path: Path, was: Path, now: Path) -> Path:
    """A list numbers only the rows that it shows, so each scroll changes their numbers."""
    for depth, (old, new) in enumerate(zip(was, now, strict=False)):
        if old != new and len(path) > depth and path[:depth] == was[:depth]:
            return (*path[:depth], path[depth] + new - old, *path[depth + 1 :])
    return path


def _key(element: Element, axis: Axis) -> object:
    return element.identity, element.bounds.left if axis == "vertical" else element.bounds.top


def span_along(box: Bounds, axis: Axis) -> Span:
    return (box.top, box.bottom) if axis == "vertical" else (box.left, box.right)


def _span_of(elements: list[Element], axis: Axis) -> Span:
    spans = [span_along(element.bounds, axis) for element in elements] or [(0, 0)]
    return min(start for start, _ in spans), max(end for _, end in spans)


def _lies_within(element: Element, span: Span, axis: Axis, margin: int = 0) -> bool:
    start, end = span_along(element.bounds, axis)
    return span[0] + margin <= start and end <= span[1] - margin


def _moved(box: Bounds, shift: int, axis: Axis) -> Bounds:
    across, down = (0, shift) if axis == "vertical" else (shift, 0)
    return Bounds(box.left + across, box.top + down, box.right + across, box.bottom + down)
