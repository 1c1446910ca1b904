"""What a job is to do, and adding it or its next task within a change."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any
from uuid import UUID

from devices.ids import new_id
from devices.models import Device
from tasks.lifecycle.change import Change
from tasks.models import EventKind, Job, Session, Task

MAX_PROMPT_CHARS = 20_000
MAX_RUN_S = 900
MAX_QUEUE_WAIT_S = 300
MAX_STEPS = 200
MAX_PROGRAM_STEPS = 2000  # each swipe through a long list is a step


@dataclass(frozen=True)
class JobSpec:
    """What a job is to do, and within which limits."""

    prompt: str
    per_call_timeout_s: float = 300
    queue_wait_timeout_s: float = 60
    max_steps: int | None = None  # by default, as many as such a job may have
    fresh_start: bool = False
    batch_id: UUID | None = None
    driven: bool = False
    routine_version_id: int | None = None
    rehearsal: str | None = None
    note_stops: bool = False
    inputs: dict[str, str] | None = None
    output_schema: dict[str, Any] | None = None

    @property
    def runs_a_program(self) -> bool:
        return self.routine_version_id is not None or self.rehearsal is not None


def why_unable(device: Device, job: Job | JobSpec) -> str | None:
    """Why this phone cannot do the job. A relayed one would use its own model in place of the caller or routine."""
    if job.driven and not device.can_be_driven:
        return "This phone cannot be driven: another service plans its steps. Leave out drive."
    if job.runs_a_program and not device.can_replay:
        return "This phone cannot replay a routine: another service plans its steps."
    return None


def add_job(change: Change, spec: JobSpec, session: Session) -> Task:
    """Begin a job on a device that has no live task. Returns its first task."""
    job = Job(
        pool_id=change.device.pool_id,
        device=change.device,
        session_id=session.pk,
        user_id=change.actor.user_id,
        asked_by=change.actor.name,
        created_at=change.now,
        **vars(spec),
    )
    job.max_steps = spec.max_steps or (MAX_PROGRAM_STEPS if spec.runs_a_program else MAX_STEPS)
    return add_task(change, change.add(job), session.expires_at)


def add_task(change: Change, job: Job, expires_at: datetime, parent: Task | None = None) -> Task:
    """Make a pending task the job's newest, and the live one of a device that has none."""
    assert change.task is None
    task = Task(
        pk=new_id() if parent else job.pk,
        job=job,
        session_id=job.session_id,
        device=change.device,
        parent_id=parent.pk if parent else None,
        created_at=change.now,
        expires_at=expires_at,
    )
    job.newest_task_id, job.summary = task.pk, ""
    change.task = change.add(task)
    change.record(EventKind.CREATED, task)
    return task
