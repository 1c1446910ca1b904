import pytest

from devices import shapes
from devices.shapes import BadSchema, check_schema, misfit

BALANCE = {
    "type": "object",
    "properties": {"balance": {"$ref": "#/$defs/sum"}, "day": {"type": "string", "format": "date"}},
    "required": ["balance"],
    "$defs": {"sum": {"type": "number"}},
}
DOUBLING = {
    "$ref": "#/$defs/0",
    "$defs": {str(n): {"allOf": [{"$ref": f"#/$defs/{n + 1}"}] * 4} for n in range(8)} | {"8": {}},
}


def test_a_result_fits_or_is_told_where_it_misses():
    check_schema(BALANCE)
    assert misfit(BALANCE, {"balance": 4.5, "day": "2026-02-28"}) is None
    assert misfit(BALANCE, {"balance": "4.50"}) == "data.balance: '4.50' is not of type 'number'"
    assert "data.day" in misfit(BALANCE, {"balance": 1, "day": "2026-02-30"})
    assert "not of type 'object'" in misfit(BALANCE, None)


@pytest.mark.parametrize(
    ("schema", "cause"),
    [
        ([], "must be a JSON object"),
        ({"type": "sum"}, "schema.type"),
        ({"description": "x" * 20_000}, "larger than 16 KiB"),
        ({"description": "\0"}, "cannot be stored"),
        ({"$ref": "other.json"}, "Nothing is fetched"),
        ({"$ref": "#/$defs/none"}, "nothing at"),
        ({"$ref": "#"}, "refers to itself"),
        ({"$ref": "#/default", "default": {"type": 3}}, "not valid"),
        (DOUBLING, "too slow"),
        ({"pattern": r"(a)\1"}, "too slow"),
        ({"pattern": "("}, "not valid"),
        ({"patternProperties": {"a": {}}}, "patternProperties"),
        ({"items": {"$schema": "http://json-schema.org/draft-07/schema#"}}, r"\$schema"),
        ({"$schema": 4}, "must name draft"),
    ],
)
def test_a_schema_that_cannot_be_checked_is_refused(schema, cause):
    with pytest.raises(BadSchema, match=cause):
        check_schema(schema)


def test_a_pattern_that_would_backtrack_for_years_is_checked():
    schema = {"$schema": "http://json-schema.org/draft-07/schema#", "pattern": "^(a+)+$"}
    check_schema(schema)
    assert misfit(schema, "aaa") is None
    assert misfit(schema, "a" * 5000 + "!").endswith("does not match '^(a+)+$'")


def test_repeats_are_found_in_a_long_list():
    rows = [{"n": n} for n in range(20_000)]
    assert misfit({"uniqueItems": True}, rows) is None
    assert "twice" in misfit({"uniqueItems": True}, [*rows, {"n": 7}])


def test_a_check_that_runs_out_of_time_is_a_misfit(monkeypatch):
    monkeypatch.setattr(shapes, "CHECK_S", -1)
    assert "too large to check" in misfit(BALANCE, {"balance": 1})


@pytest.mark.parametrize(("price", "fits"), [(19.99, True), (0.07, True), (4, True), (1e22, True), (19.995, False)])
def test_a_price_is_a_multiple_of_a_cent_as_it_is_written(price, fits):
    assert (misfit({"multipleOf": 0.01}, price) is None) == fits
