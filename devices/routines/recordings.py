"""What the agent records of each step and of the last screen. No secret's value is ever in it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from operator import eq
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, JsonValue, PlainSerializer, TypeAdapter, ValidationError

from devices.agent.screen import Element, Screen
from devices.agent.screen.elements import Path
from devices.agent.screen.listing import in_full
from devices.protocol import MAX_RECORD_BYTES
from devices.routines.page import Page
from devices.values import json_bytes

TEXT_CHARS = 2000  # of one recorded text

_SHORT_ROW_BYTES = 50
_ELEMENTS = TypeAdapter(tuple[Element, ...])
_DETAILS = (
    "ids", "value", "caption", "takes", "is_heading", "is_pop_up", "is_drop_down", "is_push_button", "is_part",
    "is_container", "covered", "enabled", "read_only", "checked", "selected", "password", "leads_to",
)  # fmt: skip
_USUAL = {name: Element.__dataclass_fields__[name].default for name in _DETAILS}


def _as_rows(elements: Sequence[Element]) -> list[Any]:
    """Write each element as a short row. Its path gives only what differs from the one before."""
    rows, last = [], Path()
    for element in elements:
        kept = [*map(eq, last, element.path), False].index(False)
        details = {name: value for name, usual in _USUAL.items() if (value := getattr(element, name)) != usual}
        if element.cell:
            details["cell"] = [element.cell.row, element.cell.column, len(element.cell.table)]
        for name in {"value", "caption"} & details.keys():
            details[name] = details[name][:TEXT_CHARS]
        names = [name[:TEXT_CHARS] for name in element.names[:20]]
        rows.append([[kept, *element.path[kept:]], element.role, list(element.bounds), names, details])
        last = element.path
    return rows


def _from_rows(rows: Any) -> tuple[Element, ...]:
    if isinstance(rows, tuple):
        return rows
    elements, path = [], list[int]()
    try:
        for (kept, *rest), role, bounds, names, details in rows:
            path = [*path[:kept], *rest]
            cell = details.get("cell") and [*details["cell"][:2], path[: details["cell"][2]]]
            elements.append({**details, "path": path, "role": role, "bounds": bounds, "names": names, "cell": cell})
    except (TypeError, AttributeError, LookupError):
        raise ValueError("is not a list of elements") from None
    return _ELEMENTS.validate_python(elements)


class SecretUse(BaseModel):
    """What was asked of the person, whose answer was then typed."""

    name: str
    captcha: bool = False
    signs_in: bool = False


class Record(BaseModel):
    """A screen, and the action that was taken on it, if any."""

    model_config = ConfigDict(frozen=True, hide_input_in_errors=True)

    format: Literal[2]
    app: str
    site: str = ""
    address: str = ""  # of the page that a job began on, without its query
    width: int = 0
    height: int
    elements: Annotated[Any, BeforeValidator(_from_rows), PlainSerializer(_as_rows)] = ()
    pointed: tuple[Path, ...] = ()  # the elements that the planner asked to read
    helped: bool = False  # since the last step, a person has worked the phone or said something

    action: str = ""
    arguments: dict[str, JsonValue] = {}
    target: Path | None = None
    sensitive: str = ""  # the kind of stop that the guard made
    secret: SecretUse | None = None
    app_name: str = ""  # of the app that it opens, where the phone tells
    dismisses: bool = False  # its target says only "Not now" or the like
    searches: bool = False  # its target is a search box, or that box's button

    line: int | None = None  # of the routine that was running
    stopped: str = ""  # why that routine had handed over

    @cached_property
    def page(self) -> Page:
        return Page(self.elements, self.height)

    def at(self, path: Path | None) -> Element | None:
        return next((element for element in self.page.elements if element.path == path), None)

    def listing(self) -> list[str]:
        """The screen as a planner would read it."""
        numbered = tuple(replace(element, index=place) for place, element in enumerate(self.page.elements))
        return in_full(Screen(numbered, self.app, self.width, self.height, overlays=frozenset()))

    def to_json(self) -> JsonValue:
        """A page that is too large keeps the elements nearest to the one that matters. None if even that is."""
        wanted = (self.target, *self.pointed)
        centre = next((place for place, element in enumerate(self.elements) if element.path in wanted), 0)
        size = min(len(self.elements), MAX_RECORD_BYTES // _SHORT_ROW_BYTES)
        while True:
            first = max(0, min(centre - size // 2, len(self.elements) - size))
            part = self.model_copy(update={"elements": self.elements[first : first + size]})
            written: JsonValue = part.model_dump(mode="json", exclude_defaults=True)
            share = MAX_RECORD_BYTES * 0.9 / json_bytes(written)  # storing may turn a character into a longer one
            if share >= 1 or size == 0:
                return written if share >= 1 else None
            size = int(size * share * 0.95)


def read_record(stored: JsonValue) -> Record | None:
    """None for a step that has no record, or whose phone wrote one of its own kind."""
    try:
        is_first_format = isinstance(stored, dict) and stored.get("format") == 1
        return _from_format_1(stored) if is_first_format else Record.model_validate(stored)
    except (ValidationError, TypeError, LookupError, AttributeError):
        return None


def _from_format_1(stored: Any) -> Record:
    """Jobs that were stored then have only what was in view, and numbers in place of paths."""
    items = stored["screen"].get("items", [])
    paths = {item["number"]: (0, *item.get("within", ()), item["number"]) for item in items}
    renamed = {"box": "bounds", "push": "is_push_button", "container": "is_container", "on": "checked"}
    elements = [
        {renamed.get(key, key): value for key, value in item.items()}
        | {"path": paths[item["number"]], "ids": [item["id"]] if item.get("id") else [], "within": ()}
        for item in items
    ]
    secret = stored.get("secret")
    return Record.model_validate(
        stored
        | stored["screen"]
        | {
            "format": 2,
            "height": max((item["box"][3] for item in items), default=0),
            "elements": tuple(_with_parts_marked(_ELEMENTS.validate_python(elements))),
            "target": paths.get(stored.get("target")),
            "pointed": [paths[number] for number in stored.get("pointed", ()) if number in paths],
            "secret": secret and secret | {"signs_in": not secret.get("captcha")},
        }
    )


def _with_parts_marked(elements: tuple[Element, ...]) -> Iterator[Element]:
    containers = {element.path for element in elements if element.is_container}
    return (replace(e, is_part=e.role == "text" and e.path[:-1] in containers) for e in elements)


@dataclass(frozen=True)
class Marks:
    """What a person said while they taught a job. Steps are counted from 0."""

    inputs: Mapping[int, str] = field(default_factory=dict)  # this step types or chooses that input
    pop_ups: frozenset[int] = frozenset()  # these steps close something that comes only now and then
    commits: frozenset[int] = frozenset()  # these steps cannot be undone
    results: Mapping[str, str] = field(default_factory=dict)  # the type of each value that they pointed at
    not_found: bool = False  # the record does not exist. What they pointed at on the last screen says so


@dataclass(frozen=True)
class Recording:
    """A finished job."""

    prompt: str
    steps: Sequence[JsonValue]  # the record of every step of the job; None where a step has none
    end: JsonValue
    data: JsonValue = None
    inputs: Mapping[str, str] | None = None  # if they are known; otherwise they are read from the prompt
    marks: Marks | None = None  # if a person taught it by hand


def results_by_name(data: JsonValue, unnamed: str = "") -> dict[str, JsonValue]:
    """A job's results. One that is not an object goes under `unnamed`."""
    if data is None:
        return {}
    return data if isinstance(data, dict) else {unnamed: data}
