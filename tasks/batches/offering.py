"""The offer to replay a batch's first rows for the rest. Only a person takes it up: the prompt may hold an "if"."""

from functools import lru_cache
from typing import NamedTuple
from uuid import UUID

from devices.routines import Routine, learn, same_steps
from tasks import routines
from tasks.batches import controls, finishing
from tasks.batches.template import inputs_of
from tasks.lifecycle import SYSTEM, Actor, BadInput, Refusal
from tasks.models import Batch, BatchState, RowState

ALIKE_ROWS = 3


class Example(NamedTuple):
    number: int  # of its row
    task_id: UUID
    inputs: tuple[tuple[str, str], ...]


class Offer(NamedTuple):
    examples: tuple[Example, ...]
    recipe: Routine


def offer_for(batch: Batch) -> Offer | None:
    if not _is_open_to_one(batch) or finishing.first_row(batch, RowState.QUEUED) is None:
        return None
    done = batch.attempts.filter(state=RowState.DONE, ended_at__isnull=False).select_related("row").defer("data")
    examples = tuple(
        Example(attempt.row.number, attempt.task_id, tuple(inputs_of(batch, attempt.row).items()))
        for attempt in done.order_by("ended_at")[:ALIKE_ROWS]
    )
    return _compare(batch.prompt, examples) if len(examples) == ALIKE_ROWS else None


def accept(actor: Actor, batch: Batch, name: str) -> None:
    """Save the steps as a routine of the pool, and replay it for each row that starts from now on."""
    actor.require_operator(batch.pool_id)
    if (offer := offer_for(batch)) is None:
        raise BadInput("The offer has lapsed: someone has answered it, or no row is left to start.")
    first = offer.examples[0]
    draft = routines.draft_from(actor, first.task_id, batch.prompt, inputs=dict(first.inputs))
    draft.read_pictures()
    with controls.changing(actor, batch.pk) as locked:
        if _is_open_to_one(locked):
            locked.routine_version = routines.keep(actor, name, draft)
            locked.save(update_fields=["routine_version"])


def decline(actor: Actor, batch_id: UUID) -> None:
    with controls.changing(actor, batch_id) as batch:
        if batch.routine_version_id is not None:
            raise BadInput("Someone has taken up the offer meanwhile, so the rest is being replayed.")
        batch.offer_declined = True
        batch.save(update_fields=["offer_declined"])


def _is_open_to_one(batch: Batch) -> bool:
    under_way = batch.state in (BatchState.RUNNING, BatchState.PAUSED)
    return under_way and batch.routine_version_id is None and not batch.offer_declined


@lru_cache(maxsize=32)  # jobs that are done never change, and the batch's page asks at every refresh
def _compare(prompt: str, examples: tuple[Example, ...]) -> Offer | None:
    try:
        recordings = [routines.recording_of(SYSTEM, example.task_id, dict(example.inputs)) for example in examples]
    except Refusal:  # retention has deleted one
        return None
    return Offer(examples, learn(recordings[0], prompt)) if same_steps(recordings, prompt) else None
