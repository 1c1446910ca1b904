"""Results as named, typed columns, and the `output_schema` that asks a phone for them."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

from devices.routines.program import RESULT_SCHEMAS
from devices.values import storable_text
from tasks.lifecycle import BadInput

MAX_COLUMNS = 50
MAX_NAME_CHARS = 100
HELP = "NAME or NAME:TYPE, where TYPE is text (the default), number, date, boolean or list"

Columns = list[list[str]]  # pairs of a name and a type, since PostgreSQL does not keep an object's keys in order


def parse(given: Iterable[str]) -> Columns:
    columns = [_column(text) for text in given]
    if len(columns) > MAX_COLUMNS:
        raise BadInput(f"There may be {MAX_COLUMNS} result columns at most.")
    for name, count in Counter(name.casefold() for name, _ in columns).items():
        if count > 1:
            raise BadInput(f"The result {name!r} is named twice.")
    return columns


def spell(columns: Columns) -> list[str]:
    """Undoes `parse`."""
    return [f"{name}:{kind}" for name, kind in columns]


def schema_for(columns: Columns) -> dict[str, Any] | None:
    if not columns:
        return None
    properties = {name: dict(RESULT_SCHEMAS[kind]) for name, kind in columns}
    return {"type": "object", "properties": properties, "required": list(properties)}


def columns_in(schema: Mapping[str, Any] | None) -> Columns:
    """One for each property of an object. A property that fits no type, such as an object, is text."""
    properties = (schema or {}).get("properties", {})
    return [[name, _type_of(part)] for name, part in properties.items()]


def _type_of(schema: object) -> str:
    match schema:
        case {"type": "number" | "integer"}:
            return "number"
        case {"type": "boolean"}:
            return "boolean"
        case {"type": "array"}:
            return "list"
        case {"format": "date"}:
            return "date"
    return "text"


def _column(text: str) -> list[str]:
    name, _, kind = text.rpartition(":") if ":" in text else (text, "", "text")
    name, kind = " ".join(name.split()), kind.strip().lower()
    if not 0 < len(name) <= MAX_NAME_CHARS or storable_text(name) != name:
        raise BadInput(f"A result needs a name of up to {MAX_NAME_CHARS} characters. Write {HELP}.")
    if kind not in RESULT_SCHEMAS:
        raise BadInput(f"The result {name!r} has the unknown type {kind[:20]!r}. Write {HELP}.")
    return [name, kind]
