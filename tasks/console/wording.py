"""States and next moves, in words for a person. `tasks.advice` has the ones for an MCP client."""

from typing import NamedTuple

from devices.models import Device
from tasks import advice
from tasks.models import Continuation, Handoff, HandoffState, Status, Task, Terminal


class Question(NamedTuple):
    headline: str
    details: str


class State(NamedTuple):
    label: str
    tone: str = ""  # a class of parts.css


_NEXT_MOVES: dict[str, str] = {
    Terminal.OK: "Nothing more is needed.",
    Terminal.NEEDS_USER_CONTROL: "Answer the question, and the task goes on.",
    Terminal.TIMEOUT: "Start it again with a longer time limit, or a narrower goal.",
    Terminal.QUEUE_WAIT_EXCEEDED: "See that the phone is online and free, then start it again.",
    Terminal.STOPPED_BY_USER: "Start it again if it is still wanted.",
    Terminal.AGENT_ERROR: "Put right what the agent reports, then start it again.",
    Terminal.DEVICE_OFFLINE: "Reconnect the phone, then start it again.",
    Terminal.SESSION_EXPIRED: "Start it again; it gets a new session.",
    Terminal.ITERATION_LIMIT: "Split the job into smaller tasks.",
}
_WAITING_FOR: dict[advice.WaitingFor, str] = {
    "pickup": "Waiting for the phone to pick it up",
    "device_busy": "Someone is working at the phone itself",
    "device_paused": "The phone is paused",
    "device_offline": "The phone is offline",
}


def task_state(task: Task) -> State:
    if task.status == Status.PAUSED:
        return State("Paused", "warn")
    if task.terminal is None:
        return State("Pausing" if task.pause_requested else task.get_status_display(), "info")
    if task.asked is not None:
        if task.asked.is_open:
            return State("Needs a person", "warn")
        return State("Answered" if task.asked.state == HandoffState.ANSWERED else "Not answered")
    return ending(Terminal(task.terminal))


def ending(terminal: Terminal) -> State:
    return State(terminal.label, {Terminal.OK: "good", Terminal.STOPPED_BY_USER: ""}.get(terminal, "bad"))


def phone_state(device: Device, newest: Task | None) -> State:
    if not device.online:
        return State("Offline", "bad")
    if newest and (newest.live or (newest.asked and newest.asked.is_open)):
        return task_state(newest)
    if device.paused:
        return State("Phone paused", "warn")
    return State("In local use", "info") if device.busy else State("Ready", "good")


def waiting_for(task: Task) -> str:
    reason = advice.waiting_for(task)
    return _WAITING_FOR[reason] if reason else ""


def next_move(task: Task) -> str:
    if task.terminal is None:
        return ""
    closed = task.asked is not None and not task.asked.is_open
    move = _NEXT_MOVES[Terminal.STOPPED_BY_USER if closed else task.terminal]
    failed = closed or task.terminal not in (Terminal.OK, Terminal.NEEDS_USER_CONTROL)
    if failed and task.may_have_acted:
        return f"Check the phone first: it may have acted, and a payment may have gone through. {move}"
    return move


def question(handoff: Handoff) -> Question:
    headline, _, details = handoff.prompt.strip().partition("\n")
    return Question(headline or "The phone needs a person", details.strip())


def verdict(answer: Continuation) -> str:
    return {True: "approved", False: "declined", None: "answered"}[answer.approved]
