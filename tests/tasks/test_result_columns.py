import pytest

from tasks import result_columns
from tasks.lifecycle import Refusal


def test_columns_become_a_schema_and_come_back():
    columns = result_columns.parse(["note", " Total  due : Number", "at 9:30:date", "paid:boolean"])
    assert columns == [["note", "text"], ["Total due", "number"], ["at 9:30", "date"], ["paid", "boolean"]]
    schema = result_columns.schema_for(columns)
    assert schema["required"] == ["note", "Total due", "at 9:30", "paid"]
    assert result_columns.columns_in(schema) == result_columns.parse(result_columns.spell(columns)) == columns


def test_no_columns_ask_for_no_shape():
    assert (result_columns.schema_for([]), result_columns.columns_in(None)) == (None, [])


def test_a_property_of_any_other_shape_is_text():
    schema = {"properties": {"count": {"type": "integer"}, "items": {"type": "array"}, "anything": True}}
    assert result_columns.columns_in(schema) == [["count", "number"], ["items", "list"], ["anything", "text"]]


@pytest.mark.parametrize(
    ("given", "complaint"),
    [
        (["total:money"], "unknown type 'money'"),
        ([":number"], "needs a name"),
        (["a\0"], "needs a name"),
        (["Total", "total:number"], "named twice"),
        (map(str, range(51)), "50 result columns at most"),
    ],
)
def test_a_bad_column_is_refused_with_its_cause(given, complaint):
    with pytest.raises(Refusal, match=complaint):
        result_columns.parse(given)
