"""Drafting a program from jobs that were done, with no model.

What the examples do not settle is left to `decide`, and never guessed. Every locator is tried on the examples'
screens by the same code that will run it.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from devices.routines.drafting.example import MAX_RECORDS, Example
from devices.routines.drafting.steps import DraftStep, aligned, steps_of
from devices.routines.drafting.writing import DraftWriter
from devices.routines.errors import RoutineError
from devices.routines.program import read_program
from devices.routines.recordings import Recording
from devices.routines.template import Template

__all__ = ["MAX_RECORDS", "Draft", "draft", "took_same_steps"]


@dataclass(frozen=True)
class Draft:
    source: str
    lines: list[int | None]  # for each step of the first recording
    inputs: list[dict[str, str]]  # of each recording, in their plain form
    examples_used: int


def draft(recordings: Sequence[Recording], prompt: str) -> Draft:
    """`prompt` is the jobs' own, with {input} in place of what varies. One that took another course is left out."""
    template = Template(prompt)
    examples = [Example.of(recording, template) for recording in recordings]
    found = [example for example in examples if not example.marks.not_found]
    if not found:
        raise RoutineError("A routine needs an example whose record exists, before one that shows “not found”.")
    first = steps_of(found[0])
    if not first:
        raise RoutineError("The job took no step that a routine could repeat.")
    taken = [first, *(own for own in map(steps_of, found[1:]) if _is_the_same_course(first, own))]
    taken.sort(key=len, reverse=True)  # the longest has the login and the menus that the others did not need
    course = [list(filter(None, steps)) for steps in zip(*(aligned(taken[0], own) for own in taken), strict=True)]
    missing = {_where_it_ended(taken[0], example): example for example in examples if example.marks.not_found}
    examples_used = len(taken) + len(missing)
    writer = DraftWriter(prompt, [steps[0].example for steps in taken], course, missing)
    source, lines = writer.write(examples[0])
    read_program(source)
    return Draft(source, lines, list(map(writer.entries.plain_inputs, examples)), examples_used)


def took_same_steps(recordings: Sequence[Recording], prompt: str) -> bool:
    """Whether one program, with nothing left to a model, does what all these jobs did."""
    try:
        drafted = draft(recordings, prompt)
    except RoutineError:
        return False
    return drafted.examples_used == len(recordings) and not read_program(drafted.source).decisions


def _is_the_same_course(first: list[DraftStep], other: list[DraftStep]) -> bool:
    """Whether they differ only in finding their way: a login, a pop-up, a menu that was already open."""
    paired = aligned(first, other)
    alone = [step for step, twin in zip(first, paired, strict=True) if twin is None]
    alone += [step for step in other if not any(step is twin for twin in paired)]
    agree = all(
        twin is None or bool(twin.commit) == bool(step.commit) for step, twin in zip(first, paired, strict=True)
    )
    return agree and all(step.verb in ("login", "tap", "open_app", "open_link") and not step.commit for step in alone)


def _where_it_ended(first: list[DraftStep], example: Example) -> int:
    paired = aligned(first, steps_of(example))
    return max((place + 1 for place, step in enumerate(paired) if step), default=0)
