"""Plans that run on a routine."""

from typing import Any

from devices.routines.template import column_key
from tasks import result_columns
from tasks.batches.quoting import quoted
from tasks.batches.sheets.results_file import RESULT_COLUMNS
from tasks.batches.wording import message_in
from tasks.lifecycle import BadInput, routine_is_elsewhere, routine_is_retired
from tasks.models import Batch, Plan, RoutineVersion


def use_routine(plan: Plan, version: RoutineVersion) -> None:
    plan.routine_version, plan.prompt = version, version.prompt


def move_to_latest(plan: Plan) -> None:
    if plan.routine_version is None:
        return
    if plan.approve:  # its author approved the text of the prompt that they saw, not that of a later one
        plan.approve_message = plan.approve_message or message_in(plan.prompt, plan.approve_recipient)
    use_routine(plan, plan.routine_version.routine.latest)


def check_routine(plan: Plan) -> None:
    if (version := plan.routine_version) is None:
        return
    routine, recipe = version.routine, version.recipe
    if routine.retired_at:
        raise routine_is_retired(routine.name)
    if routine.pool_id != plan.pool_id:
        raise routine_is_elsewhere(routine.name, routine.pool.name)
    if recipe.end.untraced:  # a model words the result, and can give it any shape
        return
    found = {*recipe.results, *(name for name, _ in result_columns.columns_in(version.output_schema))}
    if missing := [name for name, _ in plan.results if name not in found]:
        instead = ", ".join(map(quoted, sorted(found))) or "nothing"
        raise BadInput(f"The routine does not bring back {quoted(missing[0])}. It brings back {instead}.")


def results_of(plan: Plan, columns: list[str]) -> result_columns.Columns:
    """Its own, or else its routine's, less those whose names the export has for other columns."""
    if plan.results or plan.routine_version is None:
        return list(plan.results)
    taken = {*RESULT_COLUMNS, *map(column_key, columns)}
    offered = result_columns.columns_in(plan.routine_version.output_schema)
    return [column for column in offered if column_key(column[0]) not in taken]


def output_schema(batch: Batch) -> dict[str, Any] | None:
    """The routine's own, which may ask for more than columns can say, unless the batch wants other columns."""
    if batch.routine_version_id is not None:
        stored = RoutineVersion.objects.values_list("output_schema", flat=True).get(pk=batch.routine_version_id)
        if all(column in result_columns.columns_in(stored) for column in batch.results):
            return dict(stored) if stored else None
    return result_columns.schema_for(batch.results)
