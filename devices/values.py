"""Text and JSON, made fit to be stored and sent."""

import math
import re

from pydantic import JsonValue
from pydantic_core import PydanticSerializationError, to_json

LINE_CHARS = 400
MAX_JSON_DEPTH = 64

_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


def clip(text: str, limit: int = LINE_CHARS) -> str:
    return text if len(text) <= limit else text[: max(0, limit - 1)] + "…"


def storable_text(text: str) -> str:
    """Replace NUL and half surrogate pairs. Screens and models produce them, and PostgreSQL refuses them."""
    return _UNSTORABLE.sub("\N{REPLACEMENT CHARACTER}", text)


def storable_json(value: JsonValue, depth: int = 0) -> JsonValue:
    if depth > MAX_JSON_DEPTH:
        raise ValueError(f"is nested more than {MAX_JSON_DEPTH} levels deep")
    if isinstance(value, str):
        return value if value.isascii() and "\x00" not in value else storable_text(value)
    if isinstance(value, list):
        return [storable_json(item, depth + 1) for item in value]
    if isinstance(value, dict):
        return {storable_text(key): storable_json(item, depth + 1) for key, item in value.items()}
    if isinstance(value, float) and not math.isfinite(value):
        raise ValueError("holds a number that JSON cannot express")
    return value


def json_bytes(value: JsonValue) -> int:
    try:
        return len(to_json(value))
    except PydanticSerializationError:  # half a surrogate pair
        return len(to_json(storable_json(value)))
