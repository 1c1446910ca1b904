"""States and next moves, in words for a person. `tasks.advice` has the ones for an MCP client."""

from typing import NamedTuple

from django.contrib.auth.models import User
from django.utils import timezone

from devices.models import Device
from tasks import advice
from tasks.models import Continuation, EventKind, Handoff, JobOutcome, Status, Task, Terminal


class Question(NamedTuple):
    headline: str
    details: str


class State(NamedTuple):
    label: str
    tone: str = ""  # a class of parts.css


UNDER_WAY = State("Under way", "info")
ASKING = State("Needs a person", "warn")

HELD = State("Waiting its turn", "info")

_TONES: dict[str, str] = {
    JobOutcome.DONE: "good",
    **dict.fromkeys([JobOutcome.SKIPPED, JobOutcome.CANCELLED, JobOutcome.DISPLACED], ""),
    **dict.fromkeys([JobOutcome.DECLINED, JobOutcome.DISMISSED, JobOutcome.UNANSWERED], "warn"),
}
_START_AGAIN = "Start it again if it is still wanted."
_NEXT_MOVES: dict[str, str] = {
    JobOutcome.DONE: "Nothing more is needed.",
    JobOutcome.SKIPPED: "The routine found nothing to do for these inputs.",
    JobOutcome.NOT_CARRIED_OUT: "The step that was approved was not carried out, whatever the result says.",
    JobOutcome.TIMEOUT: "Start it again with a longer time limit, or a narrower goal.",
    JobOutcome.QUEUE_WAIT_EXCEEDED: "See that the phone is online and free, then start it again.",
    JobOutcome.AGENT_ERROR: "Put right what the agent reports, then start it again.",
    JobOutcome.DEVICE_OFFLINE: "Reconnect the phone, then start it again.",
    JobOutcome.SESSION_EXPIRED: "Start it again; it gets a new session.",
    JobOutcome.ITERATION_LIMIT: "Split it into smaller jobs.",
}
_HELD = "A stored login will answer this, once the jobs before it have logged in. You need not do anything."
_WAITING_FOR: dict[advice.WaitingFor, str] = {
    "pickup": "Waiting for the phone to pick it up",
    "device_busy": "Someone is working at the phone itself",
    "device_paused": "The phone is paused",
    "device_offline": "The phone is offline",
}


def job_state(newest: Task) -> State:
    """Of the job whose newest task this is."""
    if newest.job.outcome:
        return ending(newest.job.outcome)
    if newest.status == Status.PAUSED:
        return State("Paused", "warn")
    if newest.awaits_action:
        return State("Waiting for a step", "info")
    if newest.live:
        return State("Pausing" if newest.pause_requested else newest.get_status_display(), "info")
    return asking(newest.handoff) if newest.is_asking else UNDER_WAY  # it was answered a moment ago


def asking(question: Handoff) -> State:
    return HELD if question.is_held else ASKING


def ending(outcome: str) -> State:
    return State(JobOutcome(outcome).label, _TONES.get(outcome, "bad"))


def phone_state(device: Device, newest: Task | None, open_question: Handoff | None) -> State:
    if not device.online:
        return State("Offline", "bad")
    if newest and newest.live:
        return job_state(newest)
    if open_question:
        return asking(open_question)
    if device.paused:
        return State("Phone paused", "warn")
    return State("In local use", "info") if device.busy else State("Ready", "good")


def waiting_for(task: Task) -> str:
    reason = advice.waiting_for(task)
    return _WAITING_FOR[reason] if reason else ""


def next_move(newest: Task) -> str:
    job = newest.job
    if newest.is_asking:
        return _HELD if newest.handoff.is_held else "Answer the question, and the job goes on."
    is_done = job.outcome == JobOutcome.DONE
    if job.outcome is None or (is_done and job.rehearsal and not job.deeds):  # it is done wherever it stops
        return ""
    if job.outcome == JobOutcome.DECLINED:
        move = f"{job.declined_by or 'A person'} declined a step, so the job was not completed."
    elif job.deeds and newest.terminal != Terminal.OK:
        move = "Starting it again as it is could repeat what is listed here."
    else:
        move = _NEXT_MOVES.get(job.outcome, _START_AGAIN)
    if not all(deed["certain"] for deed in job.deeds):
        unsure = "Check the phone, since nobody knows whether each step listed here happened."
        return unsure if is_done else f"{move} {unsure}"
    if job.may_have_acted and newest.terminal != Terminal.OK:
        return f"Check the phone first: it may have acted. {move}"
    if job.committed_nothing and job.acted and not is_done:
        return f"{move} Nothing was paid, and no other sensitive step was carried out."
    return move


def controller(device: Device) -> User | None:
    """Whoever is working the phone from the console just now."""
    return device.controller if device.controlled_until and device.controlled_until > timezone.now() else None


def question(handoff: Handoff) -> Question:
    """Its first line, and the rest."""
    return Question(handoff.headline, handoff.prompt.strip().partition("\n")[2].strip())


def closed_by(handoff: Handoff) -> str:
    closings = handoff.task.events.filter(kind=EventKind.HANDOFF_CLOSED)
    return closings.values_list("actor_name", flat=True).first() or "Someone"


def why_closed(handoff: Handoff) -> str:
    return handoff.task.job.summary if handoff.close_reason else ""


def verdict(answer: Continuation) -> str:
    return {True: "approved", False: "declined", None: "answered"}[answer.approved]


def verdict_in_history(answer: Continuation) -> str:
    return "answered by hand" if answer.kind == "by_hand" else verdict(answer)
