"""Pause, resume and guide a live task, and cancel a job."""

from typing import Any

from tasks.lifecycle import endings
from tasks.lifecycle.actors import Actor
from tasks.lifecycle.change import Change
from tasks.lifecycle.locking import Id, changing_task, task_within
from tasks.lifecycle.refusals import Code, Refusal
from tasks.models import EventKind, Status, Task

MAX_TEXT_CHARS = 10_000

# Every assignment repeats the unconfirmed guidance, and must fit in one frame.
MAX_WAITING_MESSAGES = 100
MAX_WAITING_CHARS = 50_000


def pause_task(actor: Actor, task_id: Id, session_id: Id | None = None) -> Task:
    with changing_task(actor, task_id, session_id) as (change, task):
        if task.live and not task.pause_requested:
            task.pause_requested = True
            change.record(EventKind.PAUSE_REQUESTED, task)
        return task


def resume_task(actor: Actor, task_id: Id, session_id: Id | None = None, instruction: str | None = None) -> Task:
    with changing_task(actor, task_id, session_id) as (change, task):
        if not task.live:
            return task
        # A repeat of this call finds the task resumed, and its instruction sent.
        if instruction and (task.pause_requested or _last_guidance(task) != instruction):
            add_guidance(change, task, instruction)
        if task.pause_requested:
            task.pause_requested = False
            if task.status == Status.PAUSED:
                task.status, task.running_since = Status.RUNNING, change.now
            change.record(EventKind.RESUMED, task)
        return task


def guide_task(actor: Actor, task_id: Id, text: str) -> Task:
    """Steer a live task. Unlike `send_message`, this can never become the answer to a question."""
    with changing_task(actor, task_id) as (change, task):
        if not task.live:
            raise already_completed(task)
        add_guidance(change, task, text)
        return task


def cancel_task(actor: Actor, task_id: Id, session_id: Id | None = None, reason: str | None = None) -> Task:
    """Stop the whole job, whichever of its tasks is named. Returns its newest task."""
    with changing_task(actor, task_id, session_id) as (change, named):
        task = task_within(change, named.job.newest_task_id)
        endings.cancel(change, task, f"Cancelled: {reason}" if reason else "Cancelled.", reason)
        return task


def add_guidance(change: Change, task: Task, text: str) -> None:
    waiting: list[dict[str, Any]] = [*task.guidance, {"id": task.last_guidance_id + 1, "text": text}]
    if len(waiting) > MAX_WAITING_MESSAGES or sum(len(note["text"]) for note in waiting) > MAX_WAITING_CHARS:
        raise Refusal(
            Code.DEVICE_BUSY,
            f"At most {MAX_WAITING_MESSAGES} messages or {MAX_WAITING_CHARS:,} characters can wait for the "
            "phone. Send this again once it has received the earlier ones.",
        )
    task.guidance = waiting
    task.last_guidance_id += 1
    change.record(EventKind.GUIDANCE_SENT, task, text=text)


def already_completed(task: Task) -> Refusal:
    return Refusal(Code.TASK_COMPLETED, f"The task has already ended as {task.terminal}. Start a new task to go on.")


def _last_guidance(task: Task) -> str | None:
    sent = task.events.filter(kind=EventKind.GUIDANCE_SENT).last()
    return sent.detail["text"] if sent else None
