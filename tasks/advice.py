"""What a task is waiting for, and what its caller should do next."""

from typing import Literal

from devices.kinds import MAY_MOVE_MONEY
from tasks.models import HandoffState, Job, JobOutcome, Status, Task, Terminal

WaitingFor = Literal["pickup", "device_busy", "device_paused", "device_offline"]

_AFTER_FINISHING: dict[str | None, str] = {
    JobOutcome.DONE: "Read result; the task is done.",
    JobOutcome.SKIPPED: "The routine found nothing to do for these inputs. result.summary says why.",
    JobOutcome.DECLINED: "A person declined a step, so the job was not completed. Tell your user, and try no "
    "other way.",
    JobOutcome.NOT_CARRIED_OUT: "The step that was approved was not carried out, whatever result.summary says. Tell "
    "your user, and check the phone before you start a new task.",
}
_AFTER_FAILURE: dict[str, str] = {
    Terminal.TIMEOUT: "Allow a longer per_call_timeout_s, or narrow the prompt.",
    Terminal.QUEUE_WAIT_EXCEEDED: "Check that the phone is online and free, then start a new task.",
    Terminal.STOPPED_BY_USER: "Start a new task if this is still wanted.",
    Terminal.AGENT_ERROR: "Put right what error.message reports, then retry with a new task.",
    Terminal.DEVICE_OFFLINE: "Reconnect the phone, then retry.",
    Terminal.SESSION_EXPIRED: "Start a new session and a new task.",
    Terminal.ITERATION_LIMIT: "Split the job into smaller tasks.",
}
_MAY_HAVE_ACTED = "Check the phone, since it may have acted. A new task must ask only for what is left."


def waiting_for(task: Task) -> WaitingFor | None:
    if task.status != Status.PENDING:
        return None
    if not task.device.online:
        return "device_offline"
    if task.device.paused:
        return "device_paused"
    return "device_busy" if task.device.busy else "pickup"


def next_action(task: Task) -> str:
    if task.status == Status.PAUSED:
        return "Call phone_task_resume to go on or phone_task_cancel to stop; monitoring returns at once until then."
    if task.awaits_action:
        return "Answer this turn with phone_task_act."
    if task.terminal is None:
        return (
            "Call phone_task_monitor with this task_id, again and again until it is completed or paused. "
            "Pass timeout_s: 50 if your host gives a call up at 60 s."
        )
    if task.asked and task.asked.was_answered_from_the_store:
        return "A stored login has answered, so ask nobody: call phone_task_monitor with continuation_task_id."
    if task.asked and task.asked.state == HandoffState.ANSWERED:
        return "The question has been answered: call phone_task_monitor with continuation_task_id."
    if task.asked and task.asked.is_held:
        return "A stored login may answer this in a moment. Ask nobody yet: call phone_task_monitor again."
    if task.is_asking:
        return (
            "Never decide this yourself: show your user handoff.url and call phone_task_monitor with follow_handoffs, "
            "or ask them error.prompt and pass on their answer with phone_task_message."
        )
    return " ".join(filter(None, [_after_the_end(task), _deeds_to_tell(task.job)]))


def _after_the_end(task: Task) -> str:
    job = task.job
    if job.outcome in _AFTER_FINISHING:
        return _AFTER_FINISHING[job.outcome]
    closed = "The question closed with no answer. " if task.asked else ""
    if job.may_have_acted:
        return closed + _MAY_HAVE_ACTED
    nothing = "No sensitive step was carried out. " if job.committed_nothing and job.acted else ""
    return closed + nothing + _AFTER_FAILURE[Terminal.STOPPED_BY_USER if closed else str(task.terminal)]


def _deeds_to_tell(job: Job) -> str:
    """Without the screen's words, which must not pass for our instructions."""
    if not all(deed["certain"] for deed in job.deeds):
        money = any(deed["kind"] in MAY_MOVE_MONEY and not deed["certain"] for deed in job.deeds)
        return f"{'A payment' if money else 'A sensitive step'} may have gone through: see deeds, and check the phone."
    if job.deeds and job.outcome != JobOutcome.DONE:
        return "The steps in deeds were carried out, and must not be repeated."
    return ""
