"""Approval in advance: the one question a row may have answered without a person."""

import unicodedata
from collections.abc import Iterator

from tasks.batches import record
from tasks.batches.plans import approved_message, why_approval_is_void
from tasks.batches.quoting import quoted
from tasks.batches.template import fill
from tasks.lifecycle import Actor
from tasks.models import ActorKind, Batch, BatchState, ControlType, Handoff, HandoffState, Row, Task

# Android puts these around names and phone numbers, to keep their direction.
_DIRECTION_MARKS = dict.fromkeys([0x200E, 0x200F, *range(0x202A, 0x202F), *range(0x2066, 0x206A)])


def is_in_question(batch: Batch, task: Task) -> bool:
    return bool(batch.approve) and task.handoff.confirms


def approver(batch: Batch) -> Actor:
    return Actor(ActorKind.BATCH, f"{batch.author} (in advance)", batch.author_id)


def why_not(batch: Batch, row: Row, task: Task) -> str | None:
    """Why the batch's approval does not cover the confirmation that the task asks for."""
    return next(_circumstances(batch, row, task), None) or next(_differences(batch, row, task), None)


def _circumstances(batch: Batch, row: Row, task: Task) -> Iterator[str]:
    if reason := why_approval_is_void(batch):
        yield reason
    if batch.state != BatchState.RUNNING:  # whoever pauses a batch wants nothing more sent
        yield "the batch is paused"
    if row.approval_spent or is_spent_by(batch, task):
        yield "such a step of this row has been answered before"
    if record.acted_before(row):
        yield "an earlier attempt at this row may have acted"
    if task.job.noes:
        yield "a person has declined a step of this row"
    if task.taken_over:
        yield "a person has worked the phone, so its screen may have changed"


def _differences(batch: Batch, row: Row, task: Task) -> Iterator[str]:
    guarded = task.handoff.guarded or {}
    if guarded.get("kind") != batch.approve:
        yield f"this is not a {batch.approve} that the phone's guard stopped"
    if (app := guarded.get("app", "")).casefold() != batch.approve_app.strip().casefold():
        yield f"the app is {quoted(app)}, not {quoted(batch.approve_app)}"
    if reason := guarded.get("only_a_person"):
        yield f"the phone leaves it to a person: {reason.rstrip('.')}"

    recipient = fill(batch.approve_recipient, batch, row)
    if (title := guarded.get("recipient")) is None:
        yield "the phone could not tell the recipient from the screen"
    elif _as_name(title) != _as_name(recipient):
        yield f"the recipient is {quoted(title)}, not {quoted(recipient)}"

    message = fill(approved_message(batch), batch, row)
    if (draft := guarded.get("draft")) is None:
        yield "the phone could not tell what is typed"
    elif _as_message(draft) != _as_message(message):
        yield f"the typed text is {quoted(draft)}, not {quoted(message)}"


def is_spent_by(batch: Batch, task: Task) -> bool:
    """Whether anyone has answered for such a step already. If it went out, a second one would be a duplicate."""
    if not batch.approve or task.parent_id is None:
        return False
    answered = Handoff.objects.filter(
        task__job=task.job_id, state=HandoffState.ANSWERED, control_type=ControlType.NEEDS_CONFIRMATION
    )
    return any(
        (guarded or {}).get("kind") in (batch.approve, None) for guarded in answered.values_list("guarded", flat=True)
    )


def _as_name(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).translate(_DIRECTION_MARKS).split())


def _as_message(text: str) -> str:
    return unicodedata.normalize("NFC", text).replace("\r\n", "\n").strip()
