"""Tracing each value that a job returned to the place on a screen where it was read."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Literal, NamedTuple

from pydantic import JsonValue

from devices.agent.screen import Element
from devices.routines import dates, figures
from devices.routines.arrangement import is_inside
from devices.routines.drafting import patterns
from devices.routines.drafting.example import Example, Wording, pattern_of
from devices.routines.drafting.locating import Find, Locating, Sighting, means
from devices.routines.drafting.steps import DraftStep
from devices.routines.page import holds_a_value, text_of
from devices.routines.recordings import Record
from devices.routines.template import in_python
from devices.routines.texts import as_whole_words, visible

Kind = Literal["text", "number", "date", "boolean", "list"]
PLACES_TRIED = 12


@dataclass(frozen=True)
class ResultSource:
    place: int  # of the record on whose screen it is read, in the first example
    find: Find
    method: str  # such as `.number(decimal=",")`
    is_list: bool = False
    is_pointed_at: bool = False


class Source(NamedTuple):
    place: int
    seen: Sighting
    around: tuple[str, str] | None  # what stands before and after the value, in a longer text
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
) -> ResultSource | None:
    """Find where to read a result, given its value in each example. `before` is the place of a later step."""
    (first, value), *rest = results
    if kind == "list":
        return _list_reading(locating, first, value)
    others = [list(sources_of(example, each, kind)) for example, each in rest]
    for source in sources_of(first, value, kind, before):
        for find in _finds(locating, source, others):
            if all(any(_reads(find, each) for each in other) for other in others):
                return ResultSource(
                    source.place, find, _method(kind, value, source.text), is_pointed_at=source.is_pointed_at
                )
    return None


def carried_by(locating: Locating, steps: list[DraftStep]) -> tuple[ResultSource, str] | None:
    """Find where an earlier screen showed what these steps enter, and the options that write it as they did."""
    texts = [each.text for each in steps]
    ways: list[tuple[Kind, list[JsonValue], str]] = [("text", list(texts), "")]
    days = [set(dates.readings_of(text).values()) for text in texts]
    if all(len(each) == 1 for each in days) and (pattern := pattern_of(min(days[0]), texts[0])):
        options = f", format={in_python(pattern)}" if steps[0].verb == "type" else ""
        ways.append(("date", [min(each).isoformat() for each in days], options))
    mark = figures.mark_used_in(texts)
    have_cents = all(re.search(r"[.,]\d\d$", text) and mark in figures.readings_of(text) for text in texts)
    if mark and have_cents and steps[0].verb == "type":
        sums: list[JsonValue] = [float(figures.read_figure(text, mark).value) for text in texts]
        # First, as a larger one may show with its thousands apart.
        ways.insert(0, ("number", sums, f", decimal={in_python(mark)}"))
    for kind, values, options in ways:
        pairs = [(step.example, value) for step, value in zip(steps, values, strict=True)]
        if reading := reading_of(locating, pairs, kind, before=steps[0].places[0]):
            return reading, options
    return None


def sources_of(example: Example, value: JsonValue, kind: Kind, before: int | None = None) -> Iterator[Source]:
    """Where a value shows: what was pointed at first, then the latest screen, and whole texts before parts."""
    found, records = [], [*example.records, example.end]
    if before is not None:
        records = records[: before + 1]
    for place, record in reversed(list(enumerate(records))):
        for element in record.page.elements if record.action != "scroll" or record.pointed else ():
            if (written := _written_in(element, value, kind)) is not None:
                seen = Sighting(example, record.page, element)
                found.append(Source(place, seen, *written, _is_pointed_at(element, record)))
    return iter(sorted(found, key=lambda each: (not each.is_pointed_at, each.around is not None))[:PLACES_TRIED])


def _is_pointed_at(element: Element, record: Record) -> bool:
    return any(is_inside(element, path) for path in record.pointed)


def _finds(locating: Locating, source: Source, others: list[list[Source]]) -> Iterator[Find]:
    """`others` has, for each other example, the places where its value shows."""
    finds = list(locating.all_that_fit(source.seen, "read"))
    if source.around is None:
        yield from finds
        return
    alike = [first for other in others if (first := next((each for each in other if each.around), None))]
    for pattern in (_cutting_out([source], locating.keys), _cutting_out([source, *alike], locating.keys)):
        cutting = [replace(each, matches=pattern) for each in finds]
        if re.search(r"[^\W\d]{2}", re.sub(r"\\.", "", pattern.rest)):  # it has a label of its own
            cutting.insert(sum(bool(each.inputs) for each in finds), Find(matches=pattern))
        yield from (find for find in cutting if _reads(find, source))


def _cutting_out(sources: list[Source], keys: set[str]) -> Wording:
    """A pattern whose group is the value, in each of these texts."""
    before, after = (
        patterns.common_shape(
            [each.seen.example.wording_of(each.around[side], keys) for each in sources if each.around]
        )
        for side in (0, 1)
    )
    return patterns.whole(before, "(.+?)", after)


def _reads(find: Find, source: Source) -> bool:
    locator = find.filled(source.seen.example.inputs)
    is_cut_rightly = source.around is None or text_of(source.seen.element, locator) == source.text
    return means(find, source.seen, "read") and is_cut_rightly


def _written_in(element: Element, value: JsonValue, kind: Kind) -> tuple[tuple[str, str] | None, str] | None:
    """What stands round the value in the element's text, if anything, and the value as it is written."""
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
            return (text[: found.start()], text[found.end() :]), found[0]
    return None


_PARTS = {
    "text": re.compile("(?!)"),
    "number": re.compile(r"[-−]?[$€£]?\d(?:(?:[\d.,']|(?<=\d) (?=\d{3}\b))*\d)?"),
    "date": re.compile(
        r"\d{1,4}[./-]\d{1,2}[./-]\d{2,4}|\d{1,2}\.? (?:de )?\w+\.?,? (?:de )?\d{4}|\w+\.? \d{1,2}, \d{4}"
    ),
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


def _list_reading(locating: Locating, example: Example, items: JsonValue) -> ResultSource | None:
    """A list of plain values is read if one locator gives just those, in their order."""
    if not isinstance(items, list) or not items or any(isinstance(item, list | dict) for item in items):
        return None
    kind = kind_of(items[0])
    for source in sources_of(example, items[0], kind):
        for find in locating.like(source.seen) if source.around is None else ():
            found = source.seen.page.all(find.filled(example.inputs))
            written = [_written_in(element, item, kind) for element, item in zip(found, items, strict=False)]
            if len(found) == len(items) and all(each and each[0] is None for each in written):
                return ResultSource(source.place, find, _method(kind, items[0], source.text), is_list=True)
    return None
