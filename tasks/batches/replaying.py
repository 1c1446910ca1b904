"""Plans that run on a routine."""

from typing import Any

from tasks import result_columns
from tasks.batches.approval import terms
from tasks.lifecycle import BadInput, quoted, routine_is_elsewhere, routine_is_retired
from tasks.models import Batch, BatchPlan, RoutineVersion


def use_routine(plan: BatchPlan, version: RoutineVersion) -> None:
    plan.routine_version, plan.prompt = version, version.prompt


def move_to_latest(plan: BatchPlan) -> None:
    if plan.routine_version is None:
        return
    latest = plan.routine_version.routine.latest
    plan.approve_message = terms.approved_message(plan)  # its author saw this prompt, and no later one
    plan.program_changed |= bool(plan.approve) and latest != plan.routine_version
    use_routine(plan, latest)


def check_routine(plan: BatchPlan) -> None:
    if (version := plan.routine_version) is None:
        return
    routine = version.routine
    if routine.retired_at:
        raise routine_is_retired(routine.name)
    if routine.pool_id != plan.pool_id:
        raise routine_is_elsewhere(routine.name, routine.pool.name)
    if _leaves_its_result_open(version):
        return
    found = [name for name, _ in result_columns.columns_in(version.output_schema)]
    if missing := [name for name, _ in plan.results if name not in found]:
        instead = ", ".join(map(quoted, found)) or "nothing"
        raise BadInput(f"The routine does not bring back {quoted(missing[0])}. It brings back {instead}.")


def results_of(plan: BatchPlan) -> result_columns.Columns:
    """A plan's result columns: its own, or else its routine's."""
    if plan.results or plan.routine_version is None:
        return list(plan.results)
    return result_columns.columns_in(plan.routine_version.output_schema)


def output_schema(batch: Batch) -> dict[str, Any] | None:
    """What each row's job must bring back. A program returns all that it declares, whatever the batch shows."""
    version = batch.routine_version
    if version is None or _leaves_its_result_open(version):
        return result_columns.schema_for(batch.results)
    return dict(version.output_schema) if version.output_schema else None


def _leaves_its_result_open(version: RoutineVersion) -> bool:
    """Whether a model or a person words the whole result, and so can give it any shape."""
    return version.output_schema is None and version.program.returns_a_decision
