"""The offer to replay a batch's first rows for the rest. Only a person takes it up: the prompt may hold an "if"."""

from functools import lru_cache
from typing import NamedTuple
from uuid import UUID

from devices.routines import drafting
from devices.routines.errors import RoutineError
from devices.routines.program import Program, read_program
from tasks import routines
from tasks.batches import controls, finishing, inputs, plans
from tasks.batches.creating import sheet_of
from tasks.batches.template import inputs_of
from tasks.lifecycle import SYSTEM, Actor, BadInput, Refusal
from tasks.models import Batch, RoutineVersion, RowState

ALIKE_ROWS = 3


class ExampleRow(NamedTuple):
    number: int  # of its row
    task_id: UUID
    inputs: tuple[tuple[str, str], ...]


class Offer(NamedTuple):
    examples: tuple[ExampleRow, ...]
    program: Program


def offer_for(batch: Batch) -> Offer | None:
    if not _is_open_to_one(batch) or finishing.first_row(batch, RowState.QUEUED) is None:
        return None
    done = batch.attempts.filter(state=RowState.DONE, ended_at__isnull=False).select_related("row").defer("data")
    examples = tuple(
        ExampleRow(attempt.row.number, attempt.task_id, tuple(inputs_of(batch, attempt.row).items()))
        for attempt in done.order_by("ended_at")[:ALIKE_ROWS]
    )
    return _compare(batch.prompt, examples) if len(examples) == ALIKE_ROWS else None


def accept(actor: Actor, batch: Batch, name: str) -> None:
    """Save the program as a routine of the pool, and replay it for each row that starts from now on."""
    actor.require_operator(batch.pool_id)
    if (offer := offer_for(batch)) is None:
        raise BadInput("The offer has lapsed: someone has answered it, or no row is left to start.")
    first, *others = offer.examples
    alongside = {example.task_id: dict(example.inputs) for example in others}
    draft = routines.draft_from(actor, first.task_id, batch.prompt, inputs=dict(first.inputs), alongside=alongside)
    # The draft may give an input a type, which the other rows must then fit.
    replayed, sheet = plans.copy_plan(batch, Batch()), sheet_of(batch)
    replayed.routine_version = RoutineVersion(source=draft.source)
    plans.check_rows(replayed, sheet)
    notations = inputs.notations_of(replayed, sheet)
    draft.read_pictures()
    with controls.changing(actor, batch.pk) as locked:
        if _is_open_to_one(locked):
            locked.routine_version, locked.notations = routines.keep(actor, name, draft), notations
            locked.save(update_fields=["routine_version", "notations"])


def decline(actor: Actor, batch_id: UUID) -> None:
    with controls.changing(actor, batch_id) as batch:
        if batch.routine_version_id is not None:
            raise BadInput("Someone has taken up the offer meanwhile, so the rest is being replayed.")
        batch.offer_declined = True
        batch.save(update_fields=["offer_declined"])


def _is_open_to_one(batch: Batch) -> bool:
    return batch.is_under_way and batch.routine_version_id is None and not batch.offer_declined


@lru_cache(maxsize=32)  # jobs that are done never change, and the batch's page asks at every refresh
def _compare(prompt: str, examples: tuple[ExampleRow, ...]) -> Offer | None:
    try:
        recordings = [routines.recording_of(SYSTEM, example.task_id, dict(example.inputs)) for example in examples]
        if not drafting.took_same_steps(recordings, prompt):
            return None
        return Offer(examples, read_program(drafting.draft(recordings, prompt).source))
    except (Refusal, RoutineError):  # retention has deleted one, or no program can be drafted
        return None
