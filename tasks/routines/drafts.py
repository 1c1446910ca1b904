"""A version that is not stored yet: from a source that someone wrote, or drafted from jobs that are done."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any
from uuid import UUID

from devices.routines import drafting
from devices.routines.errors import Unsure
from devices.routines.figures import read_figure
from devices.routines.program import Program, checked_program, read_program
from devices.routines.recordings import Marks
from tasks.lifecycle import Actor, BadInput, screenshots
from tasks.models import Job, KeptRun, RoutineVersion, Step
from tasks.routines import runs
from tasks.routines.running import as_refusals, named, tidy_source

MAX_EXAMPLES = 5  # of one draft

Screenshot = tuple[UUID, int]  # a task, and the number of its step


@dataclass
class Draft:
    pool_id: int
    program: Program
    origin: str
    output_schema: dict[str, Any] | None
    task_id: UUID | None = None  # the job that it was drafted from
    examples: list[KeptRun] = field(default_factory=list)  # the new ones are not stored yet
    examples_used: int = 0
    follows: int | None = None  # the number of the version whose examples it took
    screenshots: list[Screenshot | None] = field(default_factory=list)  # for each step of that job
    jpegs: dict[Screenshot, bytes] = field(default_factory=dict)

    @property
    def source(self) -> str:
        return self.program.source

    def read_pictures(self) -> None:
        """Load those of its screenshots that are still kept. Storage may be slow, so this is apart, with no query."""
        self.jpegs = {each: jpeg for each in self.screenshots if each and (jpeg := screenshots.read(*each))}

    def is_stored_as(self, version: RoutineVersion) -> bool:
        return self.source == version.source and self.task_id in (None, version.task_id)


def draft_of(pool_id: int, source: str, origin: str = "Edited") -> Draft:
    """Check a program that someone wrote."""
    with as_refusals():
        program = checked_program(tidy_source(source))
    return Draft(pool_id, program, origin, program.output_schema)


def draft_from(
    actor: Actor,
    task_id: UUID | str,
    prompt: str,
    *,
    inputs: runs.Inputs = None,
    marks: Marks | None = None,
    results: Sequence[Sequence[str]] = (),
    name: str = "",
    alongside: Mapping[UUID, runs.Inputs] | None = None,
) -> Draft:
    """Draft a program from a job. `prompt` is the job's own, with {input} in place of what varies.

    If the routine called `name` is an unedited draft with that prompt, the job is a further example of it. `results`
    are names and types that the program must have. `alongside` has tasks of other jobs that are examples too.
    """
    job = runs.done_job(actor, task_id)
    example = runs.copy_of(job, inputs)
    example.marks, example.data = marks, _with_numbers(example.data, results)
    routine = named(job.pool_id, name)
    live = routine.latest if routine else None
    earlier = [run for run in _examples_to_join(live, prompt) if run.job_id != job.pk]
    others = [runs.copy_of(runs.done_job(actor, other), its) for other, its in (alongside or {}).items()]
    if example.is_not_found and not earlier:
        raise BadInput("A job that finds nothing can only be a further example of a draft that nobody has edited.")
    # The first sets the course, and the app may have changed since the earlier ones.
    together = [*earlier, example] if example.is_not_found else [example, *others, *earlier]
    with as_refusals():
        drafted = drafting.draft([run.recording for run in together], prompt)
        program = read_program(drafted.source)
    for run, plain in zip(together, drafted.inputs, strict=True):
        run.taught, run.inputs = True, plain
    example.lines = [] if example.is_not_found else drafted.lines
    if missing := next((each for each in results if tuple(each) not in program.results), None):
        raise BadInput(f"The job did not bring back {missing[0]!r} as {missing[1]} in a way that can be drafted.")
    origin = "Taught by hand" if marks else "Drafted from a job"
    return Draft(
        job.pool_id,
        program,
        origin + (f", with {drafted.examples_used} examples" if drafted.examples_used > 1 else ""),
        program.output_schema,
        task_id=job.pk,
        examples=together,
        examples_used=drafted.examples_used,
        follows=live.number if live and earlier else None,
        screenshots=_screens_acted_on(job),
    )


def _examples_to_join(live: RoutineVersion | None, prompt: str) -> list[KeptRun]:
    if live is None or not live.is_draft or live.prompt.split() != prompt.split():
        return []
    found = [run for run in runs.examples(live) if run.is_recorded]
    usual = [run for run in found if not run.is_not_found]
    fruitless = [run for run in found if run.is_not_found]
    return usual[: MAX_EXAMPLES - 2] + fruitless[-1:]


def _screens_acted_on(job: Job) -> list[Screenshot | None]:
    """A screenshot shows what its step led to, which is the screen that the next step acted on."""
    steps = Step.of_job(job.pk).values_list("task", "number", "has_screenshot")
    return [None, *((task_id, number) if has_one else None for task_id, number, has_one in steps)][:-1]


def _with_numbers(data: Any, results: Sequence[Sequence[str]]) -> Any:
    """A result is drafted with the type that the job gave it, and a job may give a number as text."""
    for name, kind in results:
        if kind == "number" and isinstance(data, dict) and isinstance(data.get(name), str):
            with suppress(Unsure):
                data = data | {name: float(read_figure(data[name]).value)}
    return data


def losses(live: RoutineVersion, program: Program) -> list[str]:
    """What the live version does, and this program does not do at all."""
    old, lost = live.program, []
    if old.commits and not program.commits:
        kinds = sorted({commit.kind for commit in old.commits})
        lost.append(f"It commits nothing, where the live version does: {', '.join(kinds)}.")
    if old.results and dict(old.results).keys().isdisjoint(dict(program.results)):
        lost.append(f"It brings back none of the live version's results: {', '.join(dict(old.results))}.")
    return lost
