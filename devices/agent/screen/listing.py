"""A screen as the text that a planner reads."""

import json
import re
from math import inf

from devices.agent.screen.elements import SHOWN_CHARS, Element, Screen


def listing(screen: Screen, limit: float = SHOWN_CHARS) -> list[str]:
    """A line for each element. Its box is what tells a table's rows and columns apart."""
    return [_line(element, screen, limit) for element in shown(screen)]


def shown(screen: Screen) -> list[Element]:
    return [element for element in screen.listed if not _only_wraps(element, screen)]


def in_full(screen: Screen, element: Element | None) -> str:
    """One element with those inside it, such as a list's rows, or all of them, with no text cut short."""
    if element is None:
        return "\n".join(listing(screen, inf))
    inside = [each for each in shown(screen) if element.index in each.within]
    return "\n".join(_line(each, screen, inf) for each in (element, *inside))


def quoted(text: str) -> str:
    """A screen's words are quoted, so that they cannot pose as another line."""
    return re.sub("[\x85\u2028\u2029]", r"\\n", json.dumps(text, ensure_ascii=False))


def _only_wraps(element: Element, screen: Screen) -> bool:
    """A button that another nearly fills, and that says no more: a calendar's cell around its link."""
    inner = screen.elements[element.index + 1 : element.index + 2]
    if element.role != "button" or element.checked or not inner or not inner[0].is_control:
        return False
    if element.names not in ((), inner[0].names):
        return False
    return element.index in inner[0].within and 2 * inner[0].bounds.area > element.bounds.area


def _line(element: Element, screen: Screen, limit: float) -> str:
    role = "group" if element.is_container else "password" if element.password else element.role
    words = [str(element.index), role]
    if element.label and not element.is_container:
        words += ["near"] * element.borrows_its_label + [_cut(element.label, limit)]
    if (not element.names or element.is_container) and re.fullmatch(r"[\w.-]{1,60}", element.id):
        words.append(f"#{element.id}")
    if element.value:
        words.append(f"={_cut(element.value, limit)}")
    if element.position is not None:
        words.append(f"at {element.position:.0%}")
    box = element.bounds
    words.append("[{},{},{},{}]".format(*screen.in_picture(box[:2]), *screen.in_picture(box[2:])))
    states = {
        "on": element.checked,
        "off": element.role == "switch" and not element.checked,
        "focused": element.focused and element.is_control,
        "disabled": not element.enabled,
    }
    return " ".join(words + [state for state, holds in states.items() if holds])


def _cut(text: str, limit: float) -> str:
    if len(text) <= limit:
        return quoted(text)
    return f"{quoted(text[: int(limit)])}…(+{len(text) - int(limit)} characters: read it)"
