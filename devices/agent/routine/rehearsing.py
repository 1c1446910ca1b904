"""What a rehearsal tells the routine's author."""

from difflib import SequenceMatcher

from pydantic import JsonValue

from devices.agent.reports import Done
from devices.agent.routine.sight import Sight
from devices.agent.screen import Element
from devices.agent.screen.listing import in_full, listed_role, out_of_view, quoted
from devices.routines.errors import Unsure
from devices.routines.page import NoMatch, SeveralMatch, names_of
from devices.values import clip

SCREEN_CHARS = 12_000
NEAREST = 8
ROW_CHARS = 200


def report(
    ended: str, line: int | None, why: str, result: JsonValue, trace: list[str], sight: Sight, unsure: Unsure | None
) -> Done:
    lines = [clip(each, 400) for each in (*in_full(sight.screen), *out_of_view(sight.view.safe_page, sight.screen))]
    screen, room = list[str](), SCREEN_CHARS
    for each in lines if ended != "returned" else ():
        if (room := room - len(each)) < 0:
            screen.append(f"({len(lines) - len(screen)} more elements are left out)")
            break
        screen.append(each)
    nearest = [_described(element, sight) for element in _nearest(unsure, sight)[:NEAREST]]
    data: dict[str, JsonValue] = {"ended": ended, "line": line, "why": why, "result": result}
    data |= {"trace": list(trace), "screen": list(screen), "nearest": list(nearest)}
    return Done(f"Rehearsed. {why}".strip(), data)


def _nearest(unsure: Unsure | None, sight: Sight) -> list[Element]:
    """The rival matches or, where there is none, the elements that are most like what was wanted."""
    if isinstance(unsure, SeveralMatch):
        return unsure.found
    if not isinstance(unsure, NoMatch):
        return []
    locator = unsure.locator
    wanted = (locator.text or locator.contains or locator.id or locator.matches or "").casefold()[:100]

    def likeness(element: Element) -> float:
        words = (each.casefold()[:100] for each in (*names_of(element), *element.ids, element.value) if each)
        best = max((SequenceMatcher(None, wanted, each).ratio() + (wanted in each) for each in words), default=0)
        return best + 0.2 * (locator.role == element.role)

    return sorted((each for each in sight.page.elements if each.role != "list"), key=likeness, reverse=True)


def _described(element: Element, sight: Sight) -> str:
    row = " | ".join(name for each in sight.page.row_of(element) if each is not element for name in each.names[:1])
    words = [listed_role(element), *(quoted(clip(name, 100)) for name in names_of(element)[:4])]
    words += [f"#{each}" for each in element.ids]
    words += ["heading"] if element.is_heading else []
    return " ".join(words) + (f", in a row with {quoted(clip(row, ROW_CHARS))}" if row else "")
