"""Turns: a driven task's phone shows a briefing and waits, and its caller gives one action for it."""

from typing import Any

from devices import protocol
from tasks import sealing
from tasks.lifecycle import endings
from tasks.lifecycle.actors import Actor
from tasks.lifecycle.change import Change
from tasks.lifecycle.locking import Id, changing_task
from tasks.lifecycle.refusals import BadInput, Code, Refusal
from tasks.models import Status, Task, Turn


def open_turn(change: Change, task: Task, report: protocol.TurnOpened) -> None:
    if not task.job.driven or task.status != Status.RUNNING or report.number <= task.turn_number:
        return
    endings.close_turn(task)
    endings.stop_clock(change, task)
    task.turn_number, task.turn_since = report.number, change.now
    change.add(
        Turn(
            task_id=task.pk,
            number=report.number,
            briefing=report.briefing,
            screenshot=report.screenshot,
            show_screenshot=report.show_screenshot,
            screen=report.screen and report.screen.model_dump(mode="json"),
        )
    )


def waiting_turn(task: Task) -> Turn | None:
    if not task.awaits_action:
        return None
    return Turn.objects.filter(task=task.pk, number=task.turn_number).exclude(briefing="").first()


def act_on_turn(actor: Actor, task_id: Id, number: int, action: dict[str, Any], session_id: Id | None = None) -> Task:
    """Give the waiting turn its action. A turn takes only one, and the same action again changes nothing."""
    with changing_task(actor, task_id, session_id) as (change, task):
        if not task.job.driven:
            raise BadInput("This task plans its own steps. Start one with drive: true.")
        if actor.user_id != task.job.user_id:
            raise Refusal(Code.NOT_THE_DRIVER, "Only the user who started a task may act in it.")
        actor.require_operator(change.device.pool_id)
        identity = [str(task.pk), number, action]
        if task.awaits_action and number == task.turn_number:
            endings.close_turn(task, sealing.fingerprint(identity))
            task.action, task.running_since = action, change.now
            return task
        taken = Turn.objects.filter(task=task.pk, number=number).values_list("fingerprint", flat=True).first()
        if taken and sealing.matches(identity, taken):
            return task
        raise Refusal(
            Code.TURN_OVER,
            f"{_why_not(task, number, was_taken=bool(taken))} This action was not carried out. "
            "Call phone_task_monitor to see where the task stands.",
        )


def _why_not(task: Task, number: int, *, was_taken: bool) -> str:
    if was_taken:
        return f"Turn {number} has already had another action."
    if not task.live:
        return f"The task has ended as {task.terminal}. A continuation has a task_id and turns of its own."
    if task.pause_requested:
        return "The task is paused."
    if number > task.turn_number:
        return f"There has been no turn {number} yet."
    return f"Turn {number} was withdrawn, since a person paused or guided the task."
