"""Where a routine's runs fall back to a model or a person, and learning the way through from one of them."""

from collections import Counter
from typing import NamedTuple
from uuid import UUID

from devices import routines as formats
from tasks.lifecycle import Actor, BadInput
from tasks.models import JobOutcome, RoutineVersion
from tasks.routines.keeping import keep_as_next
from tasks.routines.learning import DoneJob

RECENT_RUNS = 100


class Fallback(NamedTuple):
    step: int  # from 1; one more than the routine has is its final screen
    runs: int
    repaired_task_id: UUID | None  # the latest of these runs that was done in the end


class Fallbacks(NamedTuple):
    runs: int
    steps: list[Fallback]  # the most frequent first


def fallbacks(version: RoutineVersion) -> Fallbacks:
    """Over its recent runs. A step that is left to the model on purpose is no fallback."""
    ended = version.jobs.filter(outcome__isnull=False, acted=True)
    runs = list(ended.order_by("-created_at").values_list("newest_task_id", "outcome", "fell_back_at")[:RECENT_RUNS])
    to_replay = _to_replay(version.recipe)
    counts = Counter(step for _, _, steps in runs for step in to_replay.intersection(steps))
    repaired = {step: pk for pk, outcome, steps in reversed(runs) if outcome == JobOutcome.DONE for step in steps}
    return Fallbacks(len(runs), [Fallback(step, count, repaired.get(step)) for step, count in counts.most_common()])


def save_repair(actor: Actor, version: RoutineVersion, task_id: UUID | str) -> RoutineVersion:
    job = DoneJob(actor, task_id)
    if job.last.job.routine_version_id != version.pk or _to_replay(version.recipe).isdisjoint(
        job.last.job.fell_back_at
    ):
        raise BadInput("That job is not a run of this version that fell back, so it repairs nothing.")
    recipe = _with_its_marks(_relearn(job, version.prompt), job, version.recipe)
    draft = job.draft(recipe, version.output_schema, f"Repaired from a run of version {version.number}")
    draft.read_pictures()
    return keep_as_next(actor, version, draft)


def _to_replay(recipe: formats.Routine) -> set[int]:
    on_purpose = [*(step.decided for step in recipe.steps), bool(recipe.end.untraced)]
    return {number for number, decided in enumerate(on_purpose, 1) if not decided}


def _relearn(job: DoneJob, prompt: str) -> formats.Routine:
    """Words that the routine itself typed are its constants still. Those that a model made up do not become any."""
    strict, trusting = job.learn(prompt), job.learn(prompt, by_hand=True)
    if [step.source for step in strict.steps] != [step.source for step in trusting.steps]:
        return strict
    replayed = {place for place, step in enumerate(job.steps) if step.replayed}
    pairs = zip(strict.steps, trusting.steps, strict=True)
    return strict.model_copy(update={"steps": tuple(kept if new.source in replayed else new for new, kept in pairs)})


def _with_its_marks(recipe: formats.Routine, job: DoneJob, old: formats.Routine) -> formats.Routine:
    """Whatever the model did for a step that a person left to it is still left to it."""
    marked = {number for number, step in enumerate(old.steps, 1) if step.for_model}
    decided = {place for place, step in enumerate(job.steps) if step.fell_back_at in marked}
    # Reading leaves no step in the history, so a marked reading is known by its result.
    results = {step.reading.path for step in old.steps if step.for_model and step.reading}
    for number, step in enumerate(recipe.steps, 1):
        if step.reading.path in results if step.reading else step.source in decided:
            recipe = recipe.marked(number, True)
    return recipe
