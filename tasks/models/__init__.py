from tasks.models.event import ActorKind, Event, EventKind
from tasks.models.handoff import CloseReason, Continuation, ControlType, Handoff, HandoffState
from tasks.models.installation import Installation, Lease
from tasks.models.request import PhoneRequest
from tasks.models.task import Session, Status, Step, StopReason, Task, Terminal

__all__ = [
    "ActorKind",
    "CloseReason",
    "Continuation",
    "ControlType",
    "Event",
    "EventKind",
    "Handoff",
    "HandoffState",
    "Installation",
    "Lease",
    "PhoneRequest",
    "Session",
    "Status",
    "Step",
    "StopReason",
    "Task",
    "Terminal",
]
