"""A routine, and the file that it is exported as."""

import json
from collections.abc import Mapping
from typing import Annotated, Literal, Self

from pydantic import Field, ValidationError, model_validator

from devices.protocol import Json, Name, Text, explain
from devices.routines.errors import RoutineError
from devices.routines.forms import Form
from devices.routines.patterns import WILDCARDS, inputs_in
from devices.routines.steps import End, Part, Step
from devices.routines.template import Template, column_key

FORMAT = 1
MAX_STEPS = 200
MAX_INPUTS = 50
MAX_BYTES = 400 * 1024  # without spacing, so that a task with its routine fits in a frame
MAX_FILE_BYTES = 2 * 1024 * 1024


class Routine(Part):
    handrail_routine: Literal[1]  # the version of the format
    name: Name = ""
    prompt: Annotated[Text, Field(min_length=1)]
    output_schema: Json = None
    steps: Annotated[tuple[Step, ...], Field(min_length=1, max_length=MAX_STEPS)]
    end: End
    forms: Annotated[tuple[Form, ...], Field(max_length=MAX_STEPS)] = ()  # those that may be reworded

    @model_validator(mode="after")
    def _holds_together(self) -> Self:
        known = names_of(Template(self.prompt))
        patterns = [pattern for step in self.steps for pattern in step.patterns] + self.end.patterns
        if unknown := [name for name in inputs_in(patterns) if name not in known]:
            raise ValueError(f"a step uses {_listed(unknown)}, which the prompt does not have")
        if any(WILDCARDS & {*Template(text).names} for _, text in self.end.echoes):
            raise ValueError("an echo may hold only inputs")
        paths = {*(step.reading.path for step in self.steps if step.reading), *(path for path, _ in self.end.echoes)}
        if any(path[:size] in paths for path in paths for size in range(len(path))):
            raise ValueError("one result lies inside another")
        if len(self.model_dump_json().encode()) > MAX_BYTES:
            raise ValueError(f"it is larger than {MAX_BYTES // 1024} KiB")
        return self

    @property
    def inputs(self) -> list[str]:
        return Template(self.prompt).names

    @property
    def results(self) -> list[str]:
        read = [step.reading.name for step in self.steps if step.reading]
        return list(dict.fromkeys([*(".".join(path) or "result" for path, _ in self.end.echoes), *read]))

    def values(self, inputs: Mapping[str, str]) -> dict[str, str]:
        """The inputs by the routine's own names for them."""
        values, wanted = {column_key(name): value for name, value in inputs.items()}, self.inputs
        if len(values) < len(inputs):
            raise RoutineError("Two inputs have names that differ only in case or spacing.")
        if missing := [name for name in wanted if name not in values]:
            raise RoutineError(f"The routine needs a value for {_listed(missing)}.")
        if unknown := [name for name in values if name not in wanted]:
            raise RoutineError(f"The routine has no input {_listed(unknown)}. It takes {_listed(wanted) or 'none'}.")
        return values

    def prompt_for(self, inputs: Mapping[str, str]) -> str:
        return Template(self.prompt).fill(self.values(inputs))

    def marked(self, number: int, for_model: bool) -> "Routine":
        """With the step of this number, from 1, left to the model or given back."""
        if not 1 <= number <= len(self.steps):
            raise RoutineError(f"The routine has no step {number}.")
        steps = list(self.steps)
        steps[number - 1] = steps[number - 1].model_copy(update={"for_model": for_model})
        return self.model_copy(update={"steps": tuple(steps)})

    def to_file(self) -> bytes:
        return f"{self.model_dump_json(indent=2, exclude_defaults=True)}\n".encode()


def names_of(template: Template) -> list[str]:
    names = template.names
    if len(names) > MAX_INPUTS:
        raise RoutineError(f"A routine may have {MAX_INPUTS} inputs at most.")
    if reserved := [name for name in names if name in WILDCARDS]:
        raise RoutineError(f"An input cannot be named {_listed(reserved)}.")
    return names


def read_routine(content: bytes) -> Routine:
    if len(content) > MAX_FILE_BYTES:
        raise RoutineError(f"The file is larger than {MAX_FILE_BYTES // 1024**2} MiB.")
    try:
        written = json.loads(content)
    except json.JSONDecodeError as error:
        raise RoutineError(f"The file is not a routine: its JSON is not valid at line {error.lineno}.") from None
    except (ValueError, RecursionError):
        raise RoutineError("The file is not a routine: it cannot be read as JSON in UTF-8 or UTF-16.") from None
    if not isinstance(written, dict) or "handrail_routine" not in written:
        raise RoutineError("The file is not a routine: it has no handrail_routine key.")
    if written["handrail_routine"] != FORMAT:
        raise RoutineError(f"The file is not in format {FORMAT}, the only one that this version of Handrail reads.")
    try:
        return Routine.model_validate(written)
    except ValidationError as error:
        raise RoutineError(f"The routine is not valid: {explain(error)}") from None


def _listed(names: list[str]) -> str:
    return ", ".join(f"{{{name[:60]}}}" for name in names[:10])
