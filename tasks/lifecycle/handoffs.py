"""Answering and closing handoffs."""

from django.dispatch import Signal

from tasks import sealing
from tasks.lifecycle import deadlines, deeds, endings, permission, steering
from tasks.lifecycle.actors import Actor
from tasks.lifecycle.answers import Answer
from tasks.lifecycle.change import Change
from tasks.lifecycle.jobs import add_task
from tasks.lifecycle.locking import Id, changing_task
from tasks.lifecycle.logins import keeping
from tasks.lifecycle.reading import read_task
from tasks.lifecycle.refusals import BadInput, Code, Refusal
from tasks.models import CloseReason, Continuation, EventKind, Handoff, HandoffState, Task

# Sent within the change, once an answer can no longer be refused and before the job has heard it.
answering = Signal()


def send_message(actor: Actor, task_id: Id, message: Answer, session_id: Id | None = None) -> Task:
    """Guide the task if it is live, else answer its handoff. Which it is gets decided under the lock."""
    try:
        with changing_task(actor, task_id, session_id) as (change, task):
            if task.live:
                steering.add_guidance(change, task, _as_guidance(message))
            else:
                answer_within(change, task, message)
            return task
    except Refusal as refusal:
        if refusal.code == Code.QUESTION_NOT_SEEN:  # it carries the question
            permission.mark_shown(actor, read_task(actor, task_id))
        raise


def answer_handoff(actor: Actor, task_id: Id, answer: Answer) -> Task:
    """Answer a task's question. Returns the task that asked; its `continuation_id` names the new one."""
    with changing_task(actor, task_id) as (change, task):
        answer_within(change, task, answer)
        return task


def close_handoff(actor: Actor, task_id: Id) -> Task:
    with changing_task(actor, task_id) as (change, task):
        handoff = _handoff_of(task)
        if handoff.state == HandoffState.ANSWERED:
            raise _already_answered(handoff)
        if handoff.is_open:
            endings.close(change, handoff, CloseReason.DISMISSED)
        return task


def answer_within(change: Change, task: Task, answer: Answer) -> None:
    """Check the answer, add the task that goes on from it, and record it. The same answer again changes nothing."""
    handoff = _handoff_of(task)
    answer.check_shape()
    identity = [str(task.pk), answer.trimmed, answer.approved, dict(answer.fields)]
    if answer.kind == "by_hand":
        identity.append(answer.kind)
    if handoff.state == HandoffState.ANSWERED:
        if sealing.matches(identity, handoff.continuation.fingerprint):
            return
        raise _already_answered(handoff)
    decided = answer.decided_for(handoff)
    _check_open(handoff)
    permission.check_may_answer(change.actor, handoff, answer, approves=decided.kind == "approve")
    _check_phone_is_free(change)
    login_id = keeping.remember(change, handoff, answer).pk if answer.remember else answer.login_id

    answering.send(None, change=change, task=task, kind=decided.kind)
    change.record(EventKind.ANSWERED, task, approved=decided.approved)
    successor = add_task(change, task.job, task.expires_at, parent=task)
    deeds.note_answer(task.job, handoff, decided.kind, change.actor.name)
    successor.guidance, successor.last_guidance_id = task.guidance, task.last_guidance_id
    handoff.state, handoff.ended_at, handoff.continued_by_id = HandoffState.ANSWERED, change.now, successor.pk

    secret_text = decided.text if handoff.takes_secret_text else None
    secrets = {"text": secret_text, "fields": dict(answer.fields)}
    stored = {"stored": True, "wait_s": answer.wait_s, "expires_s": answer.expires_s} if answer.login_id else {}
    change.add(
        Continuation(
            handoff=handoff,
            at=change.now,
            actor_kind=change.actor.kind,
            actor_name=change.actor.name,
            kind=decided.kind,
            text=None if handoff.takes_secret_text else decided.text,
            approved=decided.approved,
            field_names=list(answer.fields),
            sealed=sealing.seal(secrets | stored) if any(secrets.values()) else None,
            fingerprint=sealing.fingerprint(identity),
            login_id=login_id,
            has_secrets=any(secrets.values()),
        )
    )


def _handoff_of(task: Task) -> Handoff:
    if task.asked is not None:
        return task.asked
    if task.live:
        raise BadInput("The task has asked nothing yet.")
    raise steering.already_completed(task)


def _as_guidance(message: Answer) -> str:
    if message.trimmed is None or message.approved is not None or message.fields:
        raise BadInput(
            "The task has asked nothing, so there is nothing to approve or fill in. Send text alone to guide it, or "
            "monitor it until it asks."
        )
    return message.trimmed


def _check_open(handoff: Handoff) -> None:
    if handoff.close_reason is not None:
        session_over = handoff.close_reason in (CloseReason.SESSION_ENDED, CloseReason.SESSION_EXPIRED)
        raise Refusal(
            Code.SESSION_NOT_FOUND if session_over else Code.HANDOFF_CLOSED,
            f"The question is closed. {handoff.get_close_reason_display()}. Start a new task if it is still wanted.",
        )


def _check_phone_is_free(change: Change) -> None:
    if change.task is not None:
        raise Refusal(
            Code.DEVICE_BUSY,
            f"Another task ({change.task.pk}) is live on the phone. The question stays open: answer again once "
            "that task has ended.",
        )
    if deadlines.is_lost(change.device, change.now):
        raise Refusal(
            Code.DEVICE_OFFLINE,
            "The phone is offline. The question stays open: answer again once it is back.",
        )


def _already_answered(handoff: Handoff) -> Refusal:
    return Refusal(
        Code.ALREADY_ANSWERED,
        f"{handoff.continuation.actor_name} has already given another answer, and the job has gone on with that.",
        continuation_task_id=str(handoff.continued_by_id),
    )
