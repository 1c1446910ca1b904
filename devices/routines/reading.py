"""Turning what a screen says into the value that a program, or a result's shape, asks for."""

from babel import Locale
from pydantic import JsonValue

from devices.routines import dates, figures
from devices.routines.calls import Call
from devices.routines.errors import Unsure
from devices.routines.inputs import truth_of
from devices.routines.page import Page


def value_read(call: Call, text: str, page: Page, locale: Locale | None) -> JsonValue:
    """A reading call's reply. What is ambiguous by itself is settled by the page's other figures, then the locale."""
    try:
        if call.name == "number":
            return f"{_figure(text, call.decimal, page, locale).value:f}"
        if call.name == "date":
            order = dates.order_in(call.format) if call.format else None
            if order is None and len(set(dates.readings_of(text, locale).values())) > 1:
                order = dates.order_used_in(page.texts) or (
                    dates.order_in(dates.pattern_of(locale)) if locale else None
                )
            return dates.read_date(text, order, locale).isoformat()
        return truth_of(text) if call.name == "is_on" else text
    except Unsure as why:
        raise Unsure(f"“{text[:200]}” {why}.") from None


def shaped(data: JsonValue, schema: JsonValue, page: Page, locale: Locale | None) -> JsonValue:
    """A result, with each text that its schema wants as a number, date or truth read as one."""
    if not isinstance(schema, dict):
        return data
    properties, kind = schema.get("properties"), schema.get("type")
    kinds = kind if isinstance(kind, list) else [kind]
    match data:
        case dict() if isinstance(properties, dict):
            return {name: shaped(value, properties.get(name), page, locale) for name, value in data.items()}
        case list():
            return [shaped(item, schema.get("items"), page, locale) for item in data]
        case str() if schema.get("format") == "date":
            return value_read(Call(name="date", line=0), data, page, locale)
        case str() if "string" not in kinds and ("number" in kinds or "integer" in kinds):
            plain = str(value_read(Call(name="number", line=0), data, page, locale))
            return float(plain) if "." in plain else int(plain)
        case str() if "string" not in kinds and "boolean" in kinds:
            return value_read(Call(name="is_on", line=0), data, page, locale)
    return data


def _figure(text: str, mark: figures.Mark | None, page: Page, locale: Locale | None) -> figures.Figure:
    if mark is None and len(set(figures.readings_of(text).values())) > 1:
        mark = figures.mark_used_in(page.texts) or (figures.mark_of(locale) if locale else None)
    return figures.read_figure(text, mark)
