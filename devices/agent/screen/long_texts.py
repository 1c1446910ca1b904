"""Limits on a screen's text. The guard, the scrubber and the listing all read it, beside other phones' agents."""

from dataclasses import replace

from devices.agent.screen.elements import SHOWN_CHARS, Element

MAX_SCREEN_CHARS = 100_000
MAX_LINES = 100  # of one text that count as names of their own
CUT = "… (cut short)"


def cut(text: str, limit: int = MAX_SCREEN_CHARS) -> str:
    return text if len(text) <= limit else text[:limit] + CUT


def lines_of(text: str) -> list[str]:
    """Its first lines one by one, and then the rest as one."""
    lines = cut(text).splitlines()
    return lines if len(lines) <= MAX_LINES else [*lines[:MAX_LINES], " ".join(lines[MAX_LINES:])]


def within_limit(elements: list[Element], limit: int) -> list[Element]:
    """The elements with the longest texts cut to one length, so that all together fit. Labels stay whole."""
    sizes = sorted(size for e in elements for size in (sum(map(len, e.names)), len(e.value)) if size)
    for number, size in enumerate(sizes):
        share = limit // (len(sizes) - number)
        if size > share:
            return [_cut_to(element, max(share, SHOWN_CHARS)) for element in elements]
        limit -= size
    return elements


def _cut_to(element: Element, limit: int) -> Element:
    names = "\n".join(element.names)
    if max(len(names), len(element.value)) <= limit:
        return element
    return replace(element, names=tuple(cut(names, limit).splitlines()), value=cut(element.value, limit))
