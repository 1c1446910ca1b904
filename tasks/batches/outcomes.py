"""What a job that is over means for its row. Nothing here writes."""

from dataclasses import dataclass
from enum import Enum, auto

from tasks.models import JobOutcome, RowState, Task


class Repeat(Enum):
    NEVER = auto()
    IF_SAFE = auto()  # the phone had started
    ALWAYS = auto()  # the phone had not


@dataclass(frozen=True)
class Outcome:
    state: RowState  # unless the row is repeated
    error: str = ""
    repeat: Repeat = Repeat.NEVER
    phone_failed: bool = False


_PHONE_FAILURES = {
    JobOutcome.AGENT_ERROR,
    JobOutcome.DEVICE_OFFLINE,
    JobOutcome.QUEUE_WAIT_EXCEEDED,
    JobOutcome.TIMEOUT,
}


def judge(last: Task | None) -> Outcome:
    """`last` is the job's newest task, or None if retention has deleted the job."""
    if last is None:
        return Outcome(RowState.NEEDS_ATTENTION, "Its tasks were deleted before their outcome was read.")
    job = last.job
    why = f"{job.summary} The phone had asked: {last.asked.headline}" if last.asked else job.summary
    match job.outcome:
        case JobOutcome.DONE | JobOutcome.SKIPPED:
            return Outcome(RowState(job.outcome))
        case JobOutcome.DECLINED:
            return Outcome(RowState.DECLINED, f"Declined by {job.declined_by or 'a person'}.")
        case JobOutcome.NOT_CARRIED_OUT:
            return Outcome(RowState.NEEDS_ATTENTION, "The step that was approved was not carried out.")
        case JobOutcome.CANCELLED:
            return Outcome(RowState.CANCELLED, why)
        case JobOutcome.DISMISSED | JobOutcome.UNANSWERED:
            return Outcome(RowState.UNANSWERED, why)
    if job.own_fault:  # another try, or another phone, would fail alike
        return Outcome(RowState.NEEDS_ATTENTION, why)
    if job.outcome == JobOutcome.ITERATION_LIMIT:
        return Outcome(RowState.NEEDS_ATTENTION, f"{why} Split the job into smaller ones.", phone_failed=True)
    repeat = Repeat.IF_SAFE if last.started_at or last.parent_id else Repeat.ALWAYS
    return Outcome(RowState.NEEDS_ATTENTION, why, repeat, job.outcome in _PHONE_FAILURES)
