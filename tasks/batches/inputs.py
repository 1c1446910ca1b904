"""A sheet's columns as a routine's typed inputs. The cells are stored as they are, beside each column's notation."""

from collections.abc import Iterator, Mapping

from devices.routines.inputs import BadCell, notation_of, understood
from devices.routines.program import Input, input_key
from devices.routines.template import Template, column_key
from tasks.batches.sheets import Sheet, Unreadable
from tasks.batches.template import DAYS_AHEAD
from tasks.lifecycle import quoted
from tasks.models import BatchPlan

Notations = Mapping[str, str | None]  # by the input's name


def optional_columns(plan: BatchPlan) -> set[str]:
    """Those that may be blank, or left out."""
    return {column for column, each in _inputs(plan).items() if each.is_optional}


def notations_of(plan: BatchPlan, sheet: Sheet) -> dict[str, str | None]:
    return {each.name: notation_of(each.type, cells) for each, _, cells in _columns(plan, sheet) if each.type != "str"}


def faults(plan: BatchPlan, sheet: Sheet) -> Iterator[str]:
    """The first cell of each column that cannot be understood. A blank one is another check's."""
    for each, heading, cells in _columns(plan, sheet):
        unreadable = [(place, cell) for place, cell in enumerate(cells) if isinstance(cell, Unreadable)]
        if unreadable:
            if each.is_optional:  # `plans` reports those of a needed column
                place, cell = unreadable[0]
                yield f"Row {sheet.rows[place][0]}: {quoted(heading)} {cell.reason}."
            continue
        filled = [place for place, cell in enumerate(cells) if cell]
        try:
            understood(each.type, [cells[place] for place in filled], each.is_optional)
        except BadCell as error:
            yield f"Row {sheet.rows[filled[error.place]][0]}: in {quoted(heading)}, {error}."


def plain(plan: BatchPlan, notations: Notations, values: Mapping[str, str]) -> dict[str, str]:
    """One row's inputs, from its `values` by column. Raises `BadCell` unless its sheet has been checked."""
    return {
        each.name: understood(each.type, [_cell(values, column)], each.is_optional, notations.get(each.name))[0]
        for column, each in _inputs(plan).items()
    }


def prompt_for(plan: BatchPlan, notations: Notations, values: Mapping[str, str]) -> str:
    """One row's prompt. A routine's has its inputs as they were understood, so nobody reads 03/04 the other way."""
    if plan.routine_version is None:
        return Template(plan.prompt).fill(values)
    return Template(plan.routine_version.prompt).fill(plain(plan, notations, values))


def readings(plan: BatchPlan, notations: Notations, values: Mapping[str, str]) -> list[tuple[str, str, str]]:
    """Each input of a row that is not passed on as it is written: its name, its cell, and what was understood."""
    inputs = plain(plan, notations, values)
    found = ((each.name, _cell(values, column), inputs[each.name]) for column, each in _inputs(plan).items())
    return [(name, cell, value) for name, cell, value in found if cell != value or not cell]


def _inputs(plan: BatchPlan) -> dict[str, Input]:
    """By column. An older batch has its own prompt's names, which converting its routine may have had to change."""
    if plan.routine_version is None:
        return {}
    program = plan.routine_version.program
    columns = dict(zip(Template(program.prompt).names, Template(plan.prompt).names, strict=True))
    return {columns[each.name]: each for each in program.inputs}


def _cell(values: Mapping[str, str], column: str) -> str:
    return values.get(_key_for(column, list(values)), "")


def _key_for(column: str, keys: list[str]) -> str:
    """The key of an input's column. "Due date" serves for due_date, or an optional input would be left out."""
    return column if column in keys else next((key for key in keys if input_key(key) == input_key(column)), column)


def _columns(plan: BatchPlan, sheet: Sheet) -> Iterator[tuple[Input, str, list[str]]]:
    """Each input with its heading and its cells."""
    keys = [column_key(name) for name in sheet.columns]
    for column, each in _inputs(plan).items():
        if (key := _key_for(column, keys)) in keys:
            place = keys.index(key)
            yield each, sheet.columns[place], [cells[place] for _, cells in sheet.rows]
        elif column in DAYS_AHEAD:  # any day shows whether a date fits its type
            yield each, column, ["2027-01-31"] * len(sheet.rows)
