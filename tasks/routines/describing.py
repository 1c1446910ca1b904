"""A routine as the tools and commands show it. These types are also the tools' output schemas."""

from typing import Any

from typing_extensions import TypedDict

from tasks import result_columns
from tasks.models import RoutineVersion


class RoutineView(TypedDict):
    routine_id: str
    name: str
    pool: str
    version: int
    prompt: str
    inputs: list[str]
    input_types: dict[str, str]
    results: list[str]
    output_schema: Any
    commits: list[str]  # their kinds
    needs_model: bool


class RoutineStep(TypedDict):
    step: str
    left_to_the_model: str | None  # why


class WithSteps(RoutineView):
    steps: list[RoutineStep]


def in_short(version: RoutineVersion) -> RoutineView:
    routine, program = version.routine, version.program
    return {
        "routine_id": str(routine.pk),
        "name": routine.name,
        "pool": routine.pool.name,
        "version": version.number,
        "prompt": program.prompt,
        "inputs": version.inputs,
        "input_types": {each.name: each.type + (", optional" if each.is_optional else "") for each in program.inputs},
        "results": [name for name, _ in result_columns.columns_in(version.output_schema)],
        "output_schema": version.output_schema,
        "commits": [commit.kind for commit in program.commits],
        "needs_model": bool(program.decisions),
    }


def with_steps(version: RoutineVersion) -> WithSteps:
    """The steps are the lines of its functions."""
    steps: list[RoutineStep] = [
        {"step": line.strip(), "left_to_the_model": "It calls decide." if number in version.program.decisions else None}
        for number, line in enumerate(version.source.split("\n"), 1)
        if line[:1].isspace() and line.strip()
    ]
    return {**in_short(version), "steps": steps}
