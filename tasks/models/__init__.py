from tasks.models import searching  # noqa: F401
from tasks.models.approval import FirstYes, Payment, RecentCommit
from tasks.models.batch import Attempt, Batch, BatchPlan, BatchState, Row, RowDeed, RowState, Streak
from tasks.models.deed import Decline, Deed, SensitiveStep
from tasks.models.event import ActorKind, Event, EventKind
from tasks.models.handoff import CloseReason, Continuation, ControlType, Handoff, HandoffState
from tasks.models.installation import Installation, Lease, PhoneRequest, Submission
from tasks.models.job import Job, JobOutcome, Usage
from tasks.models.lesson import Lesson
from tasks.models.login import LoginTry, StoredLogin
from tasks.models.note import PoolNote
from tasks.models.routine import KeptRun, Routine, RoutinePicture, RoutineVersion
from tasks.models.rule import GuardRule
from tasks.models.schedule import RunOutcome, Schedule, ScheduledSheet, ScheduleRun
from tasks.models.task import FinalScreen, Session, Status, Step, StopReason, Task, Terminal, Turn

__all__ = [
    "ActorKind",
    "Attempt",
    "Batch",
    "BatchPlan",
    "BatchState",
    "CloseReason",
    "Continuation",
    "ControlType",
    "Decline",
    "Deed",
    "Event",
    "EventKind",
    "FinalScreen",
    "FirstYes",
    "GuardRule",
    "Handoff",
    "HandoffState",
    "Installation",
    "Job",
    "JobOutcome",
    "KeptRun",
    "Lease",
    "Lesson",
    "LoginTry",
    "Payment",
    "PhoneRequest",
    "PoolNote",
    "RecentCommit",
    "Routine",
    "RoutinePicture",
    "RoutineVersion",
    "Row",
    "RowDeed",
    "RowState",
    "RunOutcome",
    "Schedule",
    "ScheduleRun",
    "ScheduledSheet",
    "SensitiveStep",
    "Session",
    "Status",
    "Step",
    "StopReason",
    "StoredLogin",
    "Streak",
    "Submission",
    "Task",
    "Terminal",
    "Turn",
    "Usage",
]
