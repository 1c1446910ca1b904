"""Learning a routine from a job that is done."""

from collections.abc import Mapping
from typing import Any
from uuid import UUID

from devices import routines as formats
from devices.routines.learning import MAX_RECORDS
from tasks import lifecycle
from tasks.lifecycle import Actor, BadInput
from tasks.models import FinalScreen, JobOutcome, RoutineVersion, Step, Task
from tasks.routines.errors import as_refusals
from tasks.routines.keeping import Draft, keep

Inputs = Mapping[str, str] | None  # if they are known; otherwise they are read from the job's prompt


class DoneJob:
    """The whole chain of the task that is named."""

    def __init__(self, actor: Actor, task_id: UUID | str) -> None:
        self.last = lifecycle.read_newest(actor, task_id)
        if self.last.job.outcome != JobOutcome.DONE:
            raise BadInput(f"Only a job that is done can teach a routine, and this one {_how_it_stands(self.last)}.")
        steps = Step.objects.filter(task__job=self.last.job_id).order_by("task__created_at", "number")
        self.steps = list(steps[: MAX_RECORDS + 1])

    def recording(self, inputs: Inputs = None) -> formats.Recording:
        last = self.last
        end = FinalScreen.objects.filter(task=last).values_list("record", flat=True).first()
        records = [step.record for step in self.steps]
        return formats.Recording(last.job.prompt, records, end, last.data, last.message, inputs or last.job.inputs)

    def learn(self, prompt: str, inputs: Inputs = None, by_hand: bool = False) -> formats.Routine:
        with as_refusals():
            return formats.learn(self.recording(inputs), prompt, by_hand)

    def draft(self, recipe: formats.Routine, output_schema: dict[str, Any] | None, origin: str) -> Draft:
        # A screenshot shows what its step led to, which is the screen that the next step acted on.
        before = [None, *((step.task_id, step.number) if step.has_screenshot else None for step in self.steps)]
        screenshots = [before[step.source] for step in recipe.steps]
        return Draft(self.last.job.pool_id, recipe, output_schema, origin, self.last.job_id, screenshots)


def recording_of(actor: Actor, task_id: UUID | str, inputs: Inputs = None) -> formats.Recording:
    return DoneJob(actor, task_id).recording(inputs)


def learn_from(
    actor: Actor, task_id: UUID | str, prompt: str, inputs: Inputs = None, by_hand: bool = False
) -> formats.Routine:
    """Stores nothing. `prompt` is the job's own, with {input} in place of what varies."""
    return DoneJob(actor, task_id).learn(prompt, inputs, by_hand)


def draft_from(
    actor: Actor,
    task_id: UUID | str,
    prompt: str,
    output_schema: dict[str, Any] | None = None,
    inputs: Inputs = None,
    by_hand: bool = False,
) -> Draft:
    """Without an `output_schema`, it takes the job's."""
    job = DoneJob(actor, task_id)
    origin = "Taught by hand" if by_hand else "Learnt from a job"
    return job.draft(job.learn(prompt, inputs, by_hand), output_schema or job.last.job.output_schema, origin)


def save(
    actor: Actor,
    task_id: UUID | str,
    name: str,
    prompt: str,
    output_schema: dict[str, Any] | None = None,
    *,
    inputs: Inputs = None,
    by_hand: bool = False,
    new_version: bool = False,
) -> RoutineVersion:
    """In the pool of the job's phone."""
    draft = draft_from(actor, task_id, prompt, output_schema, inputs, by_hand)
    draft.read_pictures()
    return keep(actor, name, draft, new_version)


def _how_it_stands(last: Task) -> str:
    if last.live or last.is_asking:
        return "has not ended"
    return f"ended as {last.job.outcome or last.terminal}"
