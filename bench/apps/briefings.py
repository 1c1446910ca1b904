"""Reading a briefing, as any caller may."""

import json
import re
from collections import Counter
from typing import NamedTuple

_LINE = re.compile(r'(\d+) (\w+) (?:("(?:[^"\\]|\\.)*")|(?:near "(?:[^"\\]|\\.)*" )?(#\S+))?')


class ListedElement(NamedTuple):
    """An element, by nothing that depends on fonts: not its box, nor a neighbour's words that it borrows."""

    role: str
    label: str  # its own, or else its id
    twin: int = 0  # how many before it are alike


def section(briefing: str, title: str) -> str:
    """The last of that title, since the task's own words come first and may hold anything."""
    _, found, rest = briefing.rpartition(f"\n\n# {title}")
    return rest.partition("\n")[2].partition("\n\n# ")[0] if found else ""


def elements(briefing: str) -> dict[int, ListedElement]:
    found, seen = {}, Counter[tuple[str, str]]()
    for line in filter(None, map(_LINE.match, section(briefing, "Screen").splitlines())):
        kind = line[2], json.loads(line[3]) if line[3] else line[4] or ""
        found[int(line[1])] = ListedElement(*kind, seen[kind])
        seen[kind] += 1
    return found


def find(wanted: ListedElement, briefing: str) -> int | None:
    return next((number for number, each in elements(briefing).items() if each == wanted), None)
