"""States and next moves, in words for a person. `tasks.advice` has the ones for an MCP client."""

from typing import NamedTuple

from django.contrib.auth.models import User
from django.utils import timezone

from devices.models import Device
from tasks import advice
from tasks.models import CloseReason, Continuation, EventKind, Handoff, HandoffState, JobOutcome, Status, Task, Terminal


class Question(NamedTuple):
    headline: str
    details: str


class State(NamedTuple):
    label: str
    tone: str = ""  # a class of parts.css


UNDER_WAY = State("Under way", "info")
ASKING = State("Needs a person", "warn")

_CLOSINGS = {CloseReason.CANCELLED: "{} cancelled the job", CloseReason.DISMISSED: "{} dismissed it"}
_NEXT_MOVES: dict[str, str] = {
    Terminal.OK: "Nothing more is needed.",
    Terminal.NEEDS_USER_CONTROL: "Answer the question, and the job goes on.",
    Terminal.TIMEOUT: "Start it again with a longer time limit, or a narrower goal.",
    Terminal.QUEUE_WAIT_EXCEEDED: "See that the phone is online and free, then start it again.",
    Terminal.STOPPED_BY_USER: "Start it again if it is still wanted.",
    Terminal.AGENT_ERROR: "Put right what the agent reports, then start it again.",
    Terminal.DEVICE_OFFLINE: "Reconnect the phone, then start it again.",
    Terminal.SESSION_EXPIRED: "Start it again; it gets a new session.",
    Terminal.ITERATION_LIMIT: "Split it into smaller jobs.",
}
_HELD = "A stored login will answer this, once the jobs before it have logged in. You need not do anything."
_WAITING_FOR: dict[advice.WaitingFor, str] = {
    "pickup": "Waiting for the phone to pick it up",
    "device_busy": "Someone is working at the phone itself",
    "device_paused": "The phone is paused",
    "device_offline": "The phone is offline",
}


def task_state(task: Task) -> State:
    if task.status == Status.PAUSED:
        return State("Paused", "warn")
    if task.awaits_action:
        return State("Waiting for a step", "info")
    if task.terminal is None:
        return State("Pausing" if task.pause_requested else task.get_status_display(), "info")
    if task.asked is not None:
        if task.asked.is_open:
            return asking(task.asked)
        return State("Answered") if task.asked.state == HandoffState.ANSWERED else closing(task.asked.close_reason)
    return ending(Terminal(task.terminal), task.outcome)


def asking(question: Handoff) -> State:
    return State("Waiting its turn", "info") if question.is_held else ASKING


def closing(reason: str | None) -> State:
    return ending(Terminal.STOPPED_BY_USER) if reason == CloseReason.CANCELLED else State("Not answered", "warn")


def ending(terminal: Terminal, outcome: str | None = None) -> State:
    if outcome == JobOutcome.DECLINED:
        return State("Declined", "warn")
    return State(terminal.label, {Terminal.OK: "good", Terminal.STOPPED_BY_USER: ""}.get(terminal, "bad"))


def phone_state(device: Device, newest: Task | None, open_question: Handoff | None) -> State:
    if not device.online:
        return State("Offline", "bad")
    if newest and newest.live:
        return task_state(newest)
    if open_question:
        return asking(open_question)
    if device.paused:
        return State("Phone paused", "warn")
    return State("In local use", "info") if device.busy else State("Ready", "good")


def waiting_for(task: Task) -> str:
    reason = advice.waiting_for(task)
    return _WAITING_FOR[reason] if reason else ""


def next_move(task: Task) -> str:
    if task.terminal is None:
        return ""
    if task.is_asking:
        return _HELD if task.handoff.is_held else _NEXT_MOVES[Terminal.NEEDS_USER_CONTROL]
    if task.outcome == JobOutcome.DECLINED or task.noes:
        move = f"{task.declined_by or 'A person'} declined a step, so the job was not completed."
    elif task.terminal != Terminal.OK and task.deeds:
        move = "Starting it again as it is could repeat what is listed here."
    else:
        move = _NEXT_MOVES[Terminal.STOPPED_BY_USER if task.asked else task.terminal]
    if not all(deed["certain"] for deed in task.deeds):
        unsure = "Check the phone, since nobody knows whether each step listed here happened."
        return unsure if task.outcome == JobOutcome.DONE else f"{move} {unsure}"
    if task.terminal != Terminal.OK and task.may_have_acted:
        return f"Check the phone first: it may have acted. {move}"
    return move


def controller(device: Device) -> User | None:
    """Whoever is working the phone from the console just now."""
    return device.controller if device.controlled_until and device.controlled_until > timezone.now() else None


def question(handoff: Handoff) -> Question:
    headline, _, details = handoff.prompt.strip().partition("\n")
    return Question(headline or "The phone needs a person", details.strip())


def latest_word(task: Task) -> str:
    """A job's result, or what it asks."""
    return question(task.asked).headline if task.asked else task.message


def closure(reason: str, who: str) -> str:
    return _CLOSINGS.get(CloseReason(reason), CloseReason(reason).label).format(who) + "."


def closed_by(handoff: Handoff) -> str:
    closings = handoff.task.events.filter(kind=EventKind.HANDOFF_CLOSED)
    return closings.values_list("actor_name", flat=True).first() or "Someone"


def why_closed(handoff: Handoff) -> str:
    return closure(handoff.close_reason, closed_by(handoff)) if handoff.close_reason else ""


def verdict(answer: Continuation) -> str:
    if answer.kind == "by_hand":
        return "answered by hand"
    return {True: "approved", False: "declined", None: "answered"}[answer.approved]
