"""The shape of a result: a JSON Schema, checked in the same way by the agent and the server, in bounded time."""

import json
import math
import time
from collections.abc import Callable, Iterator, Mapping
from fractions import Fraction
from functools import lru_cache
from itertools import islice
from typing import Any

from jsonschema import Draft202012Validator, FormatChecker, SchemaError, ValidationError, validators
from pydantic import JsonValue
from pydantic_core import SchemaError as BadPattern
from pydantic_core import SchemaValidator, core_schema
from referencing import Registry
from referencing.exceptions import Unresolvable
from referencing.jsonschema import specification_with

from devices.values import json_bytes, storable_json

MAX_SCHEMA_BYTES = 16 * 1024
MAX_PARTS = 1000  # subschemas, with each $ref written out
MAX_DEPTH = 24
MAX_PATTERNS = 20
CHECK_S = 1  # of CPU, for one result
PROBLEMS = 3
PROBLEM_CHARS = 300

# Each would let a part of the schema escape the limits above.
_REFUSED = ("patternProperties", "$dynamicRef", "$recursiveRef")
_ONLY_AT_THE_TOP = ("$schema", "$id")

Schema = Mapping[str, JsonValue]
Keyword = Callable[[Any, Any, Any, Any], Iterator[ValidationError] | None]


class BadSchema(ValueError):
    """The message is for whoever gave the schema."""


class _TooSlow(Exception):
    pass


def check_schema(schema: JsonValue) -> None:
    """Raises `BadSchema` unless every result can be checked against it quickly, with nothing fetched."""
    if not isinstance(schema, dict):
        raise BadSchema("The schema must be a JSON object.")
    try:
        is_clean = storable_json(schema) == schema
    except ValueError as error:
        raise BadSchema(f"The schema {error}.") from None
    if not is_clean:
        raise BadSchema("The schema holds a character that cannot be stored.")
    if json_bytes(schema) > MAX_SCHEMA_BYTES:
        raise BadSchema(f"The schema is larger than {MAX_SCHEMA_BYTES // 1024} KiB.")
    patterns = set()
    for count, part in enumerate(_parts(schema), 1):
        if count > MAX_PARTS:
            raise BadSchema(f"The schema is too slow to check: written out, it has more than {MAX_PARTS:,} parts.")
        for keyword in (*_REFUSED, *(() if part is schema else _ONLY_AT_THE_TOP)):
            if keyword in part:
                raise BadSchema(f"The schema uses {keyword} where it is not supported.")
        if "pattern" in part:
            patterns.add(part["pattern"])
    if len(patterns) > MAX_PATTERNS:
        raise BadSchema(f"The schema is too slow to check: it has more than {MAX_PATTERNS} patterns.")
    for pattern in patterns:
        _matcher(pattern)


def misfit(schema: Schema, data: JsonValue) -> str | None:
    """How `data` misses a schema that has passed `check_schema`, or None if it fits."""
    deadline = time.thread_time() + CHECK_S

    def timed(keyword: Keyword) -> Keyword:
        def check(*arguments: Any) -> Iterator[ValidationError] | None:
            if time.thread_time() > deadline:
                raise _TooSlow
            return keyword(*arguments)

        return check

    dialect = _dialect(schema)
    keywords = {**dialect.VALIDATORS, "pattern": _pattern, "uniqueItems": _unique_items, "multipleOf": _multiple_of}
    checker = validators.extend(dialect, {name: timed(each) for name, each in keywords.items()})
    bare = {key: value for key, value in schema.items() if key != "$schema"}  # which would undo the line above
    errors = checker(bare, registry=Registry(), format_checker=FormatChecker(["date"])).iter_errors(data)
    try:
        return "; ".join(_said(error, "data") for error in islice(errors, PROBLEMS)) or None
    except (_TooSlow, OverflowError):
        return "data: it is too large to check against the schema"


def referred_to(reference: str, schema: Any) -> Any:
    """The part of a schema that a `$ref` in it points to."""
    if not reference.startswith("#"):
        raise BadSchema("A $ref must point into the schema itself, as #/$defs/name does. Nothing is fetched.")
    root = specification_with(_dialect(schema).META_SCHEMA["$id"]).create_resource(schema)
    try:
        return Registry().resolver_with_root(root).lookup(reference).contents
    except (Unresolvable, ValueError, TypeError):
        raise BadSchema(f"The schema has nothing at the $ref {reference[:100]}.") from None


def _dialect(schema: Schema) -> Any:
    if "$schema" not in schema:
        return Draft202012Validator
    named = schema["$schema"]
    for dialect in (Draft202012Validator, validators.Draft201909Validator, validators.Draft7Validator):
        if isinstance(named, str) and named.rstrip("#") == dialect.META_SCHEMA["$id"].rstrip("#"):
            return dialect
    raise BadSchema("The schema's $schema must name draft 2020-12, 2019-09 or 7, or be left out.")


def _parts(schema: dict[str, JsonValue]) -> Iterator[dict[str, Any]]:
    """Every subschema, once for each way that leads to it."""
    dialect = _dialect(schema)
    specification = specification_with(dialect.META_SCHEMA["$id"])
    valid: set[int] = set()

    def validated(part: Any) -> Any:
        if id(part) not in valid:
            try:
                dialect.check_schema(part, format_checker=None)
            except SchemaError as error:
                raise BadSchema(f"The schema is not valid. {_said(error, 'schema')}.") from None
            valid.add(id(part))
        return part

    def walk(part: Any, depth: int) -> Iterator[dict[str, Any]]:
        if not isinstance(part, dict):
            return
        if depth > MAX_DEPTH:
            raise BadSchema(f"The schema refers to itself, or is nested more than {MAX_DEPTH} levels deep.")
        yield part
        inner = list(specification.subresources_of(part))
        valid.update(map(id, inner))
        if "$ref" in part:
            inner.append(validated(referred_to(part["$ref"], schema)))
        for each in inner:
            yield from walk(each, depth + 1)

    return walk(validated(schema), 0)


@lru_cache(maxsize=100)
def _matcher(pattern: str) -> SchemaValidator:
    """Compile a pattern for pydantic, which matches in linear time where Python can take years."""
    try:
        return SchemaValidator(core_schema.str_schema(pattern=pattern, regex_engine="rust-regex"))
    except BadPattern:
        raise BadSchema(
            f"The pattern {pattern[:100]} is not valid, or is too slow to check, as lookarounds and backreferences are."
        ) from None


def _pattern(validator: Any, pattern: str, value: Any, schema: Any) -> Iterator[ValidationError]:
    if isinstance(value, str) and not _matcher(pattern).isinstance_python(value):
        yield ValidationError(f"{value!r} does not match {pattern!r}")


def _multiple_of(validator: Any, step: float, value: Any, schema: Any) -> Iterator[ValidationError]:
    """Check `multipleOf` on the numbers as they are written. In binary, 19.99 is no multiple of 0.01."""
    if validator.is_type(value, "number") and not (math.isfinite(value) and _written(value) % _written(step) == 0):
        yield ValidationError(f"{value!r} is not a multiple of {step}")


def _written(number: float) -> Fraction:
    return Fraction(repr(number))


def _unique_items(validator: Any, wanted: bool, value: Any, schema: Any) -> Iterator[ValidationError]:
    """Check `uniqueItems` in linear time. The library compares every pair."""
    if wanted and isinstance(value, list) and len({json.dumps(item, sort_keys=True) for item in value}) < len(value):
        yield ValidationError("it has the same item twice")


def _said(error: ValidationError | SchemaError, root: str) -> str:
    """An error in words, cut in the middle: it starts with the value, and ends with what is wrong."""
    words, half = f"{root}{error.json_path[1:]}: {error.message}", PROBLEM_CHARS // 2
    return words if len(words) <= PROBLEM_CHARS else f"{words[:half]}…{words[-half:]}"
