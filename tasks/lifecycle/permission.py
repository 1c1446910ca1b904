"""Who may answer: someone who has seen the question, and for money a person."""

from devices.kinds import MAY_MOVE_MONEY
from devices.models import Pool
from tasks.lifecycle.actors import Actor
from tasks.lifecycle.answers import Answer
from tasks.lifecycle.refusals import Code, Refusal
from tasks.lifecycle.sql import queries
from tasks.models import ActorKind, Handoff, Task


def awaits_showing(actor: Actor, task: Task) -> bool:
    return task.is_asking and not task.handoff.was_seen_by(actor.user_id)


def mark_shown(actor: Actor, task: Task) -> None:
    """Note that a tool's reply carries the task's question to this user, who may then answer it."""
    if awaits_showing(actor, task):
        queries.mark_seen(task.pk, actor.user_id)


def check_may_answer(actor: Actor, handoff: Handoff, answer: Answer, *, approves: bool) -> None:
    if actor.kind == ActorKind.USER:
        return  # the console's form names its question
    if answer.login_id:
        return  # a person gave it, for this very app
    setting = handoff.task.job.pool.callers_approve
    if setting == Pool.CallersApprove.NOTHING:
        raise _needs_a_person(handoff, setting, "answer")
    if actor.kind == ActorKind.BATCH:
        return  # a person approved it in advance, and the batch has held it to their terms
    # A "go ahead" or "make it oat milk" meant as steering can land just after the task asked.
    could_be_astray = answer.trimmed is not None or answer.approved is not None
    if actor.kind == ActorKind.KEY and could_be_astray and not handoff.was_seen_by(actor.user_id):
        raise Refusal(
            Code.QUESTION_NOT_SEEN,
            "Your message was not used: the task has asked a question that you have not been shown. Put it to your "
            f"user, then send their answer. It asks: {handoff.prompt}",
            **_about(handoff),
        )
    if approves and handoff.stopped and setting != Pool.CallersApprove.EVERYTHING:
        if handoff.stopped["kind"] in MAY_MOVE_MONEY:
            raise _needs_a_person(handoff, setting, "approve a step that may move money")
        job = handoff.task.job
        if (job.driven or job.rehearsal is not None) and job.user_id == actor.user_id:
            raise _needs_a_person(handoff, setting, "approve a step of a task that you drive")


def _needs_a_person(handoff: Handoff, setting: str, to: str) -> Refusal:
    return Refusal(
        Code.REVIEWER_REQUIRED,
        f"Only a person in the console may {to}, since this pool's callers-approve setting is {setting}. Show your "
        f"user {handoff.url} and monitor with follow_handoffs.",
        callers_approve=setting,
        **_about(handoff),
    )


def _about(handoff: Handoff) -> dict[str, object]:
    return {
        "control_type": handoff.control_type,
        "prompt": handoff.prompt,
        "fields": handoff.fields,
        "url": handoff.url,
    }
