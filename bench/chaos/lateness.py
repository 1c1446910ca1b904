"""How long each monitor went on waiting after its task had paused or ended."""

from collections.abc import Iterator

from bench.chaos.faults import DATABASE
from bench.chaos.records import Call, Fault, Records


def monitor_delays(records: Records) -> Iterator[tuple[Call, float]]:
    """The clock stops while the database is down, the monitor's own process is frozen, or its own socket is spoiled.

    It runs through every other fault. A monitor that ends in an error is awake, and is timed like any other.
    """
    for call in records.calls:
        if call.tool == "phone_task_monitor" and (due_at := _due_at(records, call)) is not None:
            until = min(call.ended_at, call.disturbed_at or call.ended_at)
            if until > due_at:
                excuses = [fault for fault in records.faults if fault.target in (DATABASE, call.served_by)]
                yield call, _time_outside(excuses, due_at, until)


def _due_at(records: Records, call: Call) -> float | None:
    """Since when the task has been paused or over, within this call."""
    since = None
    for event in records.events_of(call.arguments["task_id"], "paused", "resumed", "completed"):
        if event["committed_at"] > call.ended_at:
            break
        since = None if event["kind"] == "resumed" else since or event["committed_at"]
    return since and max(since, call.sent_at)


def _time_outside(faults: list[Fault], start: float, end: float) -> float:
    outside = 0.0
    for fault in sorted(faults, key=lambda fault: fault.began_at):
        if fault.began_at < end and fault.ended_at > start:
            outside += max(0, fault.began_at - start)
            start = fault.ended_at
    return outside + max(0, end - start)
