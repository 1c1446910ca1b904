"""Reading a briefing, as any caller may."""

import json
import math
import re
from typing import NamedTuple

from devices.agent.screen import Bounds

_LINE = re.compile(r'(\d+) (\w+) (?:near )?("(?:[^"\\]|\\.)*"|#\S+)?.*\[(\d+),(\d+),(\d+),(\d+)\][ a-z]*')


class ListedElement(NamedTuple):
    """An element, by all that a briefing tells of it but its number."""

    role: str
    label: str
    box: Bounds


def section(briefing: str, title: str) -> str:
    """The last of that title, since the task's own words come first and may hold anything."""
    _, found, rest = briefing.rpartition(f"\n\n# {title}")
    return rest.partition("\n")[2].partition("\n\n# ")[0] if found else ""


def elements(briefing: str) -> dict[int, ListedElement]:
    lines = filter(None, map(_LINE.fullmatch, section(briefing, "Screen").splitlines()))
    return {
        int(line[1]): ListedElement(line[2], _label(line[3] or ""), Bounds(*map(int, line.groups()[3:])))
        for line in lines
    }


def find(wanted: ListedElement, briefing: str) -> int | None:
    """The nearest of that label. Failing that, one of its role in its very place, since a label may be a caption."""
    shown = elements(briefing)
    named = [number for number, each in shown.items() if each.label == wanted.label]
    there = [number for number, each in shown.items() if (each.role, each.box) == (wanted.role, wanted.box)]
    return min(
        named or there,
        key=lambda number: (shown[number].role != wanted.role, math.dist(shown[number].box, wanted.box)),
        default=None,
    )


def _label(written: str) -> str:
    return str(json.loads(written)) if written.startswith('"') else written
