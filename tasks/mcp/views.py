"""Tasks as the tools show them. These types are also the tools' output schemas."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any, NotRequired
from uuid import UUID

from pydantic.json_schema import SkipJsonSchema
from typing_extensions import TypedDict

from tasks import advice, links
from tasks.models import Deed, Handoff, SensitiveStep, Step, Task, Terminal, Usage


class ResultView(TypedDict):
    outcome: str | None
    summary: str
    data: Any


class ErrorView(TypedDict):
    message: str
    control_type: str | None
    prompt: str | None
    reason: str | None
    may_have_acted: bool
    data: Any


class HandoffView(TypedDict):
    state: str
    url: str
    fields: list[dict[str, str]]
    stopped: NotRequired[SensitiveStep]
    screenshot_url: str | None


class StepView(TypedDict):
    step_number: int
    summary: str
    action: str | None
    thought: str | None
    screenshot_url: str | None


class TurnView(TypedDict):
    number: int
    briefing: str | None


class TaskView(TypedDict):
    task_id: str
    # These six are null only in a turn that an act returns.
    job_id: str | None
    session_id: str | None
    device_id: str | None
    prompt: str | None
    created_at: str | None
    expires_at: str | None
    status: str
    terminal: str | None
    job_outcome: str | None
    waiting_for: advice.WaitingFor | None
    result: ResultView | None
    error: ErrorView | None
    handoff: HandoffView | None
    turn: TurnView | None
    continuation_task_id: str | None
    parent_task_id: str | None
    next_action: str
    step_count: int
    tokens: int
    usage: Usage
    deeds: list[Deed]
    data_omitted: NotRequired[bool]
    steps: NotRequired[list[StepView]]
    picture: NotRequired[SkipJsonSchema[Any]]  # a JPEG in base64 or its Future, which leaves as an image block


def timestamp(moment: datetime) -> str:
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def optional_id(pk: UUID | None) -> str | None:
    return None if pk is None else str(pk)


def task_view(task: Task) -> TaskView:
    job = task.job
    return {
        "task_id": str(task.pk),
        "session_id": str(task.session_id),
        "device_id": str(task.device_id),
        "prompt": task.job.prompt,
        "created_at": timestamp(task.created_at),
        "expires_at": timestamp(task.expires_at),
        "status": task.status,
        "terminal": task.terminal,
        "job_id": str(job.pk),
        "job_outcome": job.outcome,
        "waiting_for": advice.waiting_for(task),
        "result": _result_view(task),
        "error": _error_view(task),
        "handoff": _handoff_view(task.asked) if task.asked else None,
        "turn": {"number": task.turn_number, "briefing": None} if task.awaits_action else None,
        "continuation_task_id": optional_id(task.continuation_id),
        "parent_task_id": optional_id(task.parent_id),
        "next_action": advice.next_action(task),
        "step_count": task.step_count,
        "tokens": task.tokens,
        "usage": job.usage,
        "deeds": job.deeds,
    }


def _handoff_view(handoff: Handoff) -> HandoffView:
    view: HandoffView = {
        "state": handoff.state,
        "url": handoff.url,
        "fields": handoff.fields,
        "screenshot_url": links.screenshot_url(handoff.pk, "handoff") if handoff.has_screenshot else None,
    }
    if handoff.stopped:
        view["stopped"] = handoff.stopped
    return view


def _result_view(task: Task) -> ResultView | None:
    if task.terminal != Terminal.OK:
        return None
    return {"outcome": task.job.outcome, "summary": task.message, "data": task.data}


def _error_view(task: Task) -> ErrorView | None:
    if task.terminal in (None, Terminal.OK):
        return None
    may_be_acting = task.job.outcome is None and task.job.newest_task_id != task.pk
    return {
        "message": task.message,
        "control_type": task.asked.control_type if task.asked else None,
        "prompt": task.asked.prompt if task.asked else None,
        "reason": task.stop_reason,
        "may_have_acted": task.job.may_have_acted or may_be_acting,
        "data": task.data,
    }


def step_views(steps: Iterable[Step]) -> list[StepView]:
    return [
        {
            "step_number": step.number,
            "summary": step.summary,
            "action": step.action,
            "thought": step.thought,
            "screenshot_url": links.screenshot_url(step.task_id, step.number) if step.has_screenshot else None,
        }
        for step in steps
    ]
