"""Checking a plan and its rows, so that nothing starts unless all of it can."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from itertools import chain, islice
from typing import TypeVar
from uuid import UUID

from django.core.exceptions import ValidationError
from django.utils import timezone

from devices.models import Device
from devices.routines import figures
from devices.routines.errors import Unsure
from devices.routines.template import column_key
from devices.values import storable_text
from tasks.batches import inputs, replaying, results, timetable
from tasks.batches.approval import sums, terms
from tasks.batches.sheets import DEVICE_COLUMN, Sheet, Unreadable
from tasks.batches.sheets.results_file import RESULT_COLUMNS
from tasks.batches.sheets.table import require_columns, required
from tasks.batches.template import Template, dates_around, day_in
from tasks.lifecycle import MAX_PROMPT_CHARS, BadInput, quoted
from tasks.models import BatchPlan

FAULTS_SHOWN = 10

AnyPlan = TypeVar("AnyPlan", bound=BatchPlan)


def copy_plan(source: BatchPlan, target: AnyPlan) -> AnyPlan:
    for field in BatchPlan._meta.fields:
        setattr(target, field.attname, getattr(source, field.attname))
    return target


def needed_columns(plan: BatchPlan) -> list[str]:
    """The columns that every row must fill. Raises `BadInput` for a brace that names none."""
    optional = inputs.optional_columns(plan)
    needed = [column for column in Template(plan.prompt).names if column not in optional]
    for text in (plan.approve_recipient, plan.approve_message, plan.approve_amount):
        needed += Template(text).names
    return list(dict.fromkeys(needed))


def check_plan(plan: BatchPlan) -> None:
    given = {field.name for field in BatchPlan._meta.fields if field.editable and not field.is_relation}
    try:
        plan.clean_fields(exclude={field.name for field in plan._meta.fields} - given)
    except ValidationError as error:
        raise BadInput(" ".join(f"{name}: {why[0]}" for name, why in error.message_dict.items())) from None
    if not plan.prompt.strip() or not plan.name.strip():
        raise BadInput("Give a name and a prompt.")
    if len(plan.prompt) > MAX_PROMPT_CHARS:
        raise BadInput(f"The prompt is longer than {MAX_PROMPT_CHARS:,} characters.")
    if storable_text(plan.name + plan.prompt) != plan.name + plan.prompt:
        raise BadInput("The name or prompt holds bytes that are not text.")
    timetable.check_zone(plan.time_zone)
    needed_columns(plan)  # refuses a stray brace
    if taken := _result_keys(plan).intersection(RESULT_COLUMNS):
        raise BadInput(f"Every export has a column {quoted(min(taken))} already. Give that result another name.")
    replaying.check_routine(plan)
    terms.check(plan)


def _result_keys(plan: BatchPlan) -> set[str]:
    """Those whose names must be free. Nobody chose a routine's to suit the sheet, so the export renames them."""
    return set() if plan.routine_version else {column_key(name) for name, _ in plan.results}


def check_rows(plan: BatchPlan, sheet: Sheet) -> None:
    needed = needed_columns(plan)
    require_columns(sheet.columns, needed, "The sheet")
    if both := _result_keys(plan).intersection(map(column_key, sheet.columns)):
        raise BadInput(f"{quoted(min(both))} is both a column of the sheet and a result. Rename or delete one.")
    templates = [Template(plan.prompt), Template(plan.approve_message)]
    _refuse(chain(_faults(templates, needed, sheet), inputs.faults(plan, sheet)))
    _refuse(_amount_faults(plan, sheet))


def amount_mark(plan: BatchPlan, sheet: Sheet) -> str:
    """The decimal mark of the approved amounts. It is empty if they do not settle one."""
    return figures.mark_used_in(set(_amounts(plan, sheet).values())) or ""


def _amounts(plan: BatchPlan, sheet: Sheet) -> dict[int, str]:
    """Each row's approved amount as it is written, by the row's number."""
    if not plan.approve_amount:
        return {}
    template = Template(plan.approve_amount)
    return {number: template.fill(values) for (number, _), values in zip(sheet.rows, _values(plan, sheet), strict=True)}


def _amount_faults(plan: BatchPlan, sheet: Sheet) -> Iterator[str]:
    amounts = _amounts(plan, sheet)
    mark = figures.mark_used_in(set(amounts.values()))
    for number, text in amounts.items():
        try:
            sums.in_sheet(text, plan.approve_currency, mark)
        except Unsure as why:
            yield f"Row {number}: the approved amount, {quoted(text)}, {why}."


def without_old_results(plan: BatchPlan, sheet: Sheet) -> Sheet:
    """Drop the results from an export that is run again, so that it gets them anew."""
    if not sheet.was_exported:
        return sheet
    keys = set(map(column_key, sheet.columns))
    marked = {column_key(name): column_key(name + results.CLASH_MARK) for name, _ in replaying.results_of(plan)}
    # Beside a marked result, the column of the plain name is the sheet's own.
    return sheet.without({*marked.values(), *(key for key in _to_be_filled(plan) if marked[key] not in keys)})


def without_blank_results(plan: BatchPlan, sheet: Sheet) -> Sheet:
    """Drop each empty column that is named as a result, since it was left for that result."""
    wanted = _to_be_filled(plan)
    places = {key: place for place, name in enumerate(sheet.columns) if (key := column_key(name)) in wanted}
    return sheet.without({key for key, place in places.items() if not any(cells[place] for _, cells in sheet.rows)})


def _to_be_filled(plan: BatchPlan) -> set[str]:
    named = {*needed_columns(plan), *inputs.optional_columns(plan), DEVICE_COLUMN}
    return {column_key(name) for name, _ in replaying.results_of(plan)} - named


def prompts(plan: BatchPlan, sheet: Sheet) -> Iterator[str]:
    """The prompts of a checked sheet, as they would be in a batch made now."""
    notations = inputs.notations_of(plan, sheet)
    return (inputs.prompt_for(plan, notations, values) for values in _values(plan, sheet))


def as_written(plan: BatchPlan, sheet: Sheet, at: datetime | None) -> Iterator[str]:
    """The prompts of a batch made at that moment or now, with each cell as it stands."""
    template = Template(plan.prompt)
    return (template.fill(dict.fromkeys(template.names, "") | values) for values in _values(plan, sheet, at))


def _values(plan: BatchPlan, sheet: Sheet, at: datetime | None = None) -> Iterator[dict[str, str]]:
    keys = [column_key(name) for name in sheet.columns]
    days = dates_around(day_in(plan.time_zone, at or timezone.now()))
    return (days | dict(zip(keys, cells, strict=True)) for _, cells in sheet.rows)


def _faults(templates: list[Template], needed: list[str], sheet: Sheet) -> Iterator[str]:
    places = {column_key(name): place for place, name in enumerate(sheet.columns)}
    days = dates_around(timezone.localdate())  # only their length matters
    optional = [key for key in templates[0].names if key not in needed]
    for number, cells in sheet.rows:
        used = {key: cells[places[key]] if key in places else days[key] for key in needed}
        for key, cell in used.items():
            if not cell or isinstance(cell, Unreadable):
                fault = cell.reason if isinstance(cell, Unreadable) else "is empty"
                yield f"Row {number}: {quoted(sheet.columns[places[key]])} {fault}."
        used |= {key: cells[places[key]] if key in places else "" for key in optional}
        if any(template.length(used) > MAX_PROMPT_CHARS for template in templates):
            yield f"Row {number}: its prompt is longer than {MAX_PROMPT_CHARS:,} characters."


def names_phones(sheet: Sheet) -> bool:
    return DEVICE_COLUMN in map(column_key, sheet.columns)


def pins(plan: BatchPlan, sheet: Sheet) -> dict[int, UUID]:
    """The phone of each row that names one, by the row's number."""
    if not names_phones(sheet):
        return {}
    phones = defaultdict(list)
    for pk, name in Device.objects.filter(pool=plan.pool_id, retired_at=None).values_list("pk", "name"):
        phones[str(pk)].append(pk)
        phones[column_key(name)].append(pk)
    place = [column_key(name) for name in sheet.columns].index(DEVICE_COLUMN)
    named = {number: cells[place] for number, cells in sheet.rows if cells[place]}
    found = {name: phones[column_key(name)] for name in set(named.values())}
    _refuse(
        f"Row {number}: 'device' is {quoted(name)}, and the pool has "
        + ("several phones of that name. Give its id." if found[name] else "no such phone.")
        for number, name in named.items()
        if len(found[name]) != 1
    )
    return {number: found[name][0] for number, name in named.items()}


def every_phone(plan: BatchPlan) -> tuple[Sheet, dict[int, UUID]]:
    """One row for each phone of the pool, and its pin."""
    require_no_columns(plan)
    phones = list(enumerate(Device.objects.filter(pool=plan.pool_id, retired_at=None).order_by("name", "pk"), 1))
    if not phones:
        raise BadInput("The pool has no phones to run on.")
    return Sheet([DEVICE_COLUMN], [(n, [phone.name]) for n, phone in phones]), {n: phone.pk for n, phone in phones}


def require_no_columns(plan: BatchPlan) -> None:
    if names := [key for key in required(needed_columns(plan)) if key != DEVICE_COLUMN]:
        raise BadInput(f"The prompt names the column {quoted(names[0])}, so it needs rows.")


def _refuse(faults: Iterator[str]) -> None:
    """Raise the first few faults, if there are any."""
    shown = list(islice(faults, FAULTS_SHOWN))
    if more := sum(1 for _ in faults):
        shown.append(f"And {more:,} more.")
    if shown:
        raise BadInput("\n".join(shown))
