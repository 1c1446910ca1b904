"""A routine's typed inputs, read as people write them in a sheet.

A column is written in one way throughout, so its clear cells settle its doubtful ones. What is understood is kept in a
plain form (1234.5, 2027-01-31, true), and that is what a task carries.
"""

from collections.abc import Callable, Iterable
from datetime import date
from decimal import Decimal
from typing import Any, Literal

from devices.routines import dates, figures
from devices.routines.errors import RoutineError, Unsure
from devices.routines.texts import visible

InputType = Literal["str", "int", "Decimal", "bool", "date"]

_YES = {"yes", "y", "true", "on", "1", "x", "ja", "wahr", "oui", "vrai", "sí", "si", "sim", "verdadero"}
_NO = {"no", "n", "false", "off", "0", "nein", "falsch", "non", "faux", "não", "falso", "nee"}
_ADVICE = {"date": ". Write it as 2027-01-31", "Decimal": ". Write it as 1234.50", "int": ". Write it as 1234"}
_FROM_PLAIN: dict[InputType, Callable[[str], object]] = {
    "str": str,
    "int": int,
    "Decimal": Decimal,
    "bool": lambda plain: plain == "true",
    "date": date.fromisoformat,
}


class BadCell(RoutineError):
    def __init__(self, place: int, cell: str, cause: str) -> None:
        """`place` counts the column's cells from 0."""
        super().__init__(f"“{cell[:60]}” {cause}" if cell else cause)
        self.place = place


def notation_of(kind: InputType, cells: Iterable[str]) -> str | None:
    """A column's decimal mark, or the order of its dates' parts, if its clear cells agree on one."""
    if kind in ("str", "bool"):
        return None
    return (dates.order_used_in if kind == "date" else figures.mark_used_in)(set(map(visible, cells)))


def understood(
    kind: InputType, cells: Iterable[str], may_be_blank: bool = False, notation: str | None = None
) -> list[str]:
    """A column's cells in their plain form. Raises `BadCell` for the first that does not fit or is ambiguous.

    For a part of a column, give the `notation_of` the whole.
    """
    if kind == "str":
        return list(cells)
    column = list(map(visible, cells))
    read = _reader(kind, notation or notation_of(kind, column))
    plain = {"": ""} if may_be_blank else {}
    for place, cell in enumerate(column):
        if cell not in plain:
            try:
                plain[cell] = read(cell)
            except Unsure as unsure:
                raise BadCell(place, cell, f"{unsure}{_ADVICE.get(kind, '')}" if cell else "it is empty") from None
    return [plain[cell] for cell in column]


def value_of(kind: InputType, plain: str) -> object:
    try:
        return _FROM_PLAIN[kind](plain)
    except (ValueError, ArithmeticError):
        raise RoutineError(f"“{plain[:60]}” is not a plain {kind}.") from None


def truth_of(text: str) -> bool:
    if (word := visible(text).casefold()) not in _YES | _NO:
        raise Unsure("is neither yes nor no")
    return word in _YES


def _reader(kind: InputType, notation: Any) -> Callable[[str], str]:
    if kind == "bool":
        return lambda cell: str(truth_of(cell)).lower()
    if kind == "date":
        return lambda cell: _day(cell, notation)
    return lambda cell: _figure(cell, notation, is_whole=kind == "int")


def _day(cell: str, order: dates.Order | None) -> str:
    if not dates.readings_of(cell):
        raise Unsure("is not a date with its whole year")
    return dates.read_date(cell, order).isoformat()


def _figure(cell: str, mark: figures.Mark | None, is_whole: bool) -> str:
    value = figures.read_figure(cell, mark).value
    if is_whole and value != int(value):
        raise Unsure("is not a whole number")
    return str(int(value)) if is_whole else f"{value:f}"
