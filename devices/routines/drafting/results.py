"""Tracing each value that a job returned to the place on a screen where it was read."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Literal, NamedTuple

from pydantic import JsonValue

from devices.agent.screen import Element
from devices.routines import dates, figures
from devices.routines.drafting.example import Example
from devices.routines.drafting.locating import Find, Locating, Sighting, means, with_any_figures
from devices.routines.page import holds_a_value
from devices.routines.recordings import Record
from devices.routines.texts import as_whole_words, visible

Kind = Literal["text", "number", "date", "boolean", "list"]
PLACES_TRIED = 12


@dataclass(frozen=True)
class Reading:
    place: int  # of the record on whose screen it is read, in the first example
    find: Find
    method: str  # such as `.number(decimal=",")`
    is_list: bool = False
    is_pointed_at: bool = False


class Source(NamedTuple):
    place: int
    seen: Sighting
    pattern: str | None  # that cuts the value out of a longer text
    text: str
    is_pointed_at: bool


def kind_of(value: JsonValue, said: str | None = None) -> Kind:
    match value:
        case _ if said in ("number", "date"):
            return "number" if said == "number" else "date"
        case bool():
            return "boolean"
        case int() | float():
            return "number"
        case list():
            return "list"
        case str() if said is None and re.fullmatch(r"\d{4}-\d\d-\d\d", value):
            return "date"
    return "text"


def reading_of(
    locating: Locating, results: Sequence[tuple[Example, JsonValue]], kind: Kind, before: int | None = None
) -> Reading | None:
    """Find where to read a result, given its value in each example. `before` is the place of a later step."""
    (first, value), *rest = results
    if kind == "list":
        return _list_reading(locating, first, value)
    others = [list(sources_of(example, each, kind)) for example, each in rest]
    for source in sources_of(first, value, kind, before):
        for find in _finds(locating, source):
            if all(any(means(find, each.seen, "read") for each in other) for other in others):
                return Reading(
                    source.place, find, _method(kind, value, source.text), is_pointed_at=source.is_pointed_at
                )
    return None


def sources_of(example: Example, value: JsonValue, kind: Kind, before: int | None = None) -> Iterator[Source]:
    """Where a value shows: what was pointed at first, then the latest screen, and whole texts before parts."""
    found = []
    for place, record in reversed(
        list(enumerate([*example.records, example.end][: None if before is None else before + 1]))
    ):
        for element in record.page.elements if record.action != "scroll" or record.pointed else ():
            if (written := _written_in(element, value, kind)) is not None:
                seen = Sighting(example, record.page, element)
                found.append(Source(place, seen, *written, _is_pointed_at(element, record)))
    return iter(sorted(found, key=lambda each: (not each.is_pointed_at, each.pattern is not None))[:PLACES_TRIED])


def _is_pointed_at(element: Element, record: Record) -> bool:
    return any(element.path[: len(path)] == path for path in record.pointed)


def _finds(locating: Locating, source: Source) -> Iterator[Find]:
    seen, pattern = source.seen, source.pattern
    finds = [replace(each, matches=pattern or each.matches) for each in locating.all_that_fit(seen, "read")]
    if pattern and re.search(r"[^\W\d]{2}", pattern.replace(r"\d", "")):  # it has a label of its own
        finds.insert(sum(bool(each.inputs) for each in finds), Find(matches=pattern))
    return (find for find in finds if means(find, seen, "read"))


def _written_in(element: Element, value: JsonValue, kind: Kind) -> tuple[str | None, str] | None:
    """The pattern that cuts the value out of the element's text, if it needs one, and the value as it is written."""
    if kind == "boolean":
        return (None, "") if element.role == "switch" and element.checked == value else None
    if element.role == "list" or (len(element.names) > 1 and not holds_a_value(element)):
        return None
    text = visible(element.value if holds_a_value(element) else " ".join(element.names))
    if _is_value(text, value, kind):
        return None, text
    if holds_a_value(element) or len(text) > 200:
        return None
    wanted = (
        as_whole_words(visible(value)) if kind == "text" and isinstance(value, str) and value.strip() else _PARTS[kind]
    )
    for found in wanted.finditer(text):
        if _is_value(found[0], value, kind):
            before, after = text[: found.start()], text[found.end() :]
            return f"^{with_any_figures(before)}(.+?){with_any_figures(after)}$", found[0]
    return None


_PARTS = {
    "text": re.compile("(?!)"),
    "number": re.compile(r"-?[$€£]?\d(?:[\d.,]*\d)?"),
    "date": re.compile(r"\d{1,4}[./-]\d{1,2}[./-]\d{2,4}|\d{1,2}\.? \w+\.? \d{4}|\w+\.? \d{1,2}, \d{4}"),
}


def _is_value(text: str, value: JsonValue, kind: Kind) -> bool:
    if not text or text == visible(str(value)):
        return bool(text)
    if kind == "number" and isinstance(value, int | float):
        return any(figure.value == Decimal(str(value)) for figure in figures.readings_of(text).values())
    return kind == "date" and any(
        day.isoformat() == value for day in dates.readings_of(text, short_years=True).values()
    )


def _method(kind: Kind, value: JsonValue, text: str) -> str:
    """The example tells the app's decimal mark or order of a date, wherever only one gives its value."""
    if kind == "number":
        readings = figures.readings_of(text).items()
        marks = [mark for mark, figure in readings if isinstance(value, str) or figure.value == Decimal(str(value))]
        return f'.number(decimal="{marks[0]}")' if len(marks) == 1 else ".number()"
    if kind == "date":
        days = dates.readings_of(text, short_years=True).items()
        orders = [order for order, day in days if order and (day.isoformat() == value or text == value)]
        formats = {"dmy": "dd/MM/yyyy", "mdy": "MM/dd/yyyy", "ymd": "yy/MM/dd"}
        return f'.date(format="{formats[orders[0]]}")' if len(orders) == 1 else ".date()"
    return ".is_on()" if kind == "boolean" else ".text()"


def _list_reading(locating: Locating, example: Example, items: JsonValue) -> Reading | None:
    """A list of plain values is read if one locator gives just those, in their order."""
    if not isinstance(items, list) or not items or any(isinstance(item, list | dict) for item in items):
        return None
    kind = kind_of(items[0])
    for source in sources_of(example, items[0], kind):
        for find in locating.like(source.seen) if source.pattern is None else ():
            found = source.seen.page.all(find.filled(example.inputs))
            written = [_written_in(element, item, kind) for element, item in zip(found, items, strict=False)]
            if len(found) == len(items) and all(each and each[0] is None for each in written):
                return Reading(source.place, find, _method(kind, items[0], source.text), is_list=True)
    return None
