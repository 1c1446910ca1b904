"""What reviewers hold for a moment: a claim on a handoff, and control of a phone. Both lapse by themselves."""

from datetime import timedelta

from devices.takeover import Input
from tasks.lifecycle import deeds, requests
from tasks.lifecycle.actors import Actor
from tasks.lifecycle.change import Change
from tasks.lifecycle.locking import Id, changing_device, changing_task
from tasks.lifecycle.refusals import Code, Refusal
from tasks.lifecycle.waking.wakeups import Weight
from tasks.models import EventKind, PhoneRequest, Status, Task

CLAIM_TERM = timedelta(seconds=30)
CONTROL_TERM = timedelta(seconds=30)


def claim_handoff(actor: Actor, task_id: Id) -> Task:
    """Show colleagues that this reviewer has the item. The first keeps the claim, and anyone may answer."""
    with changing_task(actor, task_id) as (change, task):
        handoff = task.asked
        if handoff and handoff.is_open:
            unclaimed = handoff.claimed_until is None or handoff.claimed_until <= change.now
            if unclaimed or handoff.claimed_by_id == actor.user_id:
                handoff.claimed_by_id, handoff.claimed_until = actor.user_id, change.now + CLAIM_TERM
            else:
                handoff.joined_by_id, handoff.joined_until = actor.user_id, change.now + CLAIM_TERM
        return task


def release_handoff(actor: Actor, task_id: Id) -> None:
    with changing_task(actor, task_id) as (_, task):
        if task.asked and task.asked.claimed_by_id == actor.user_id:
            task.asked.claimed_by_id = task.asked.claimed_until = None
        if task.asked and task.asked.joined_by_id == actor.user_id:
            task.asked.joined_by_id = task.asked.joined_until = None


def hand_back(actor: Actor, device_id: Id) -> None:
    with changing_device(actor, device_id) as change:
        if change.device.controller_id == actor.user_id:
            change.device.controller_id = change.device.controlled_until = None


def request_as_controller(actor: Actor, task_id: Id, given: Input | None = None) -> PhoneRequest:
    """Ask for the live screen, or send one input. Either renews the reviewer's control."""
    with changing_task(actor, task_id) as (change, task):
        if not _hold_control(change, task):
            change.weight = Weight.REQUEST
        if given is None:
            return requests.add_request(change, "screenshot", {})
        deeds.note_by_hand(task.job, task.asked, actor.name)
        return requests.add_request(change, "input", given.model_dump())


def _hold_control(change: Change, task: Task) -> bool:
    """Take or renew control; whether it is newly taken."""
    device = change.device
    if change.task is not None and change.task.status != Status.PAUSED:
        raise Refusal(Code.DEVICE_BUSY, "A task is using the phone. Pause it, or wait for it to end.")
    if task.status != Status.PAUSED and not task.is_asking:
        raise Refusal(Code.TASK_COMPLETED, "A phone can be taken over only while its task waits for a person.")
    if device.busy:
        raise Refusal(Code.DEVICE_BUSY, "Someone is working at the phone itself. Wait for them to finish.")
    held = device.controlled_until is not None and device.controlled_until > change.now
    if held and device.controller_id not in (None, change.actor.user_id):
        raise Refusal(Code.DEVICE_BUSY, f"{device.controller} is in control of the phone. Wait for them to finish.")
    newly_taken = not (held and device.controller_id and task.taken_over)
    if newly_taken:
        task.taken_over = task.job.let_through = True
        change.record(EventKind.TAKEN_OVER, task)
    device.controller_id, device.controlled_until = change.actor.user_id, change.now + CONTROL_TERM
    return newly_taken
