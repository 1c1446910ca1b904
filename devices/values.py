"""Text, JSON and pictures, made fit to be stored and sent, or refused."""

import contextlib
import math
import re

import pybase64
from pydantic import AfterValidator, JsonValue
from pydantic_core import PydanticSerializationError, to_json

LINE_CHARS = 400
MAX_JSON_DEPTH = 64

_TOO_DEEP_A_LINE = b"\n" + b" " * (MAX_JSON_DEPTH + 1)
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


def clip(text: str, limit: int = LINE_CHARS) -> str:
    return text if len(text) <= limit else text[: max(0, limit - 1)] + "…"


def storable_text(text: str) -> str:
    """Replace NUL and half surrogate pairs. Screens and models produce them, and PostgreSQL refuses them."""
    return _UNSTORABLE.sub("\N{REPLACEMENT CHARACTER}", text)


def storable_json(value: JsonValue) -> JsonValue:
    # Nearly every value is sound as it is, which its text shows several times sooner than a visit to each part.
    with contextlib.suppress(PydanticSerializationError):  # half a surrogate pair, or far too deep
        written = to_json(value, indent=1)
        if not any(sign in written for sign in (b"\\u0000", b"NaN", b"Infinity", _TOO_DEEP_A_LINE)):
            return value
    return _mended(value, 0)


def _mended(value: JsonValue, depth: int) -> JsonValue:
    if depth > MAX_JSON_DEPTH:
        raise ValueError(f"is nested more than {MAX_JSON_DEPTH} levels deep")
    if isinstance(value, str):
        return storable_text(value)
    if isinstance(value, list):
        return [_mended(item, depth + 1) for item in value]
    if isinstance(value, dict):
        return {storable_text(key): _mended(item, depth + 1) for key, item in value.items()}
    if isinstance(value, float) and not math.isfinite(value):
        raise ValueError("holds a number that JSON cannot express")
    return value


def json_bytes(value: JsonValue) -> int:
    try:
        return len(to_json(value))
    except PydanticSerializationError:  # half a surrogate pair
        return len(to_json(storable_json(value)))


def json_of_at_most(limit: int) -> AfterValidator:
    def within_limit(value: JsonValue) -> JsonValue:
        if json_bytes(value) > limit:
            raise ValueError(f"is larger than {limit // 1024} KiB")
        return value

    return AfterValidator(within_limit)


def base64_of_at_most(limit: int) -> AfterValidator:
    def within_limit(encoded: str) -> str:
        if len(encoded.rstrip("=")) * 3 // 4 > limit:
            raise ValueError(f"is larger than {limit // 1024} KiB")
        return encoded

    return AfterValidator(within_limit)


def base64_jpeg(encoded: str) -> str:
    try:
        image = pybase64.b64decode(encoded, validate=True)
    except ValueError:
        raise ValueError("is not base64") from None
    if not image.startswith(b"\xff\xd8\xff"):
        raise ValueError("is not a JPEG")
    return encoded
