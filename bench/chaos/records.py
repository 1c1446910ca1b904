"""All that a run leaves behind for the checks. Times are seconds on the machine's one clock."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

Row = dict[str, Any]

# Each is recorded like a tool's call.
APPROVE_IN_CONSOLE = "approve in the console"
DECLINE_IN_CONSOLE = "decline in the console"
RESUME_IN_CONSOLE = "resume a batch in the console"

# The batches of the real agents: messages that are planned, messages on a routine, and look-ups behind a stored login.
NOTES, REPLAYS, BALANCES = "notes", "replays", "balances"
DUES, CAPPED = "dues", "capped"  # those that pay, on an approval in advance
LOOPS = "loops"  # on a program that commits twice


@dataclass
class Call:
    """One tool call, as its caller saw it. With neither `result` nor `refusal`, it may or may not have counted."""

    tool: str
    arguments: Row
    sent_at: float
    ended_at: float = 0
    result: Row | None = None
    refusal: Row | None = None
    failure: str = ""
    served_by: str | None = None
    disturbed_at: float | None = None  # when the proxy began to spoil its socket

    @property
    def task_view(self) -> Row | None:
        return self.result if self.result and "status" in self.result else None

    @property
    def continuation_id(self) -> str | None:
        return (self.result or self.refusal or {}).get("continuation_task_id")


@dataclass(frozen=True)
class Fault:
    kind: str
    target: str
    began_at: float
    ended_at: float


@dataclass
class Records:
    # The witnesses' own
    calls: list[Call]
    phones: list[Row]  # each phone's entries are in the order in which it wrote them
    faults: list[Fault]
    crashes: list[str]
    leaks: list[str]
    # The database's
    tasks: dict[str, Row]
    events: list[Row]
    answers: list[Row]
    rows: list[Row]

    exported: list[Row] = field(default_factory=list)  # the rows that have a fate, as `exportbatch` prints them
    listed: list[Row] = field(default_factory=list)  # every task, as a tool shows it at the end
    history: list[Row] = field(default_factory=list)  # the lines of the pools' exports
    heard: list[Row] = field(default_factory=list)  # what each `job.ended` said
    left_to_people: list[Row] = field(default_factory=list)  # the questions that a paying batch did not answer
    seconds: float = 0

    @cached_property
    def _events_by_task(self) -> dict[Any, list[Row]]:
        return grouped(self.events, "task_id")

    def events_of(self, task_id: str, *kinds: str) -> list[Row]:
        return [event for event in self._events_by_task[task_id] if event["kind"] in kinds]

    def chain_of(self, task_id: str) -> str:
        return str(self.tasks.get(task_id, {}).get("chain_id", task_id))

    def by_chain(self, *kinds: str) -> defaultdict[str, list[Row]]:
        """The phones' entries of these kinds."""
        return grouped(
            ({**entry, "chain": self.chain_of(entry["task_id"])} for entry in self.journalled(*kinds)), "chain"
        )

    def acknowledged(self, tool: str) -> list[tuple[Call, Row]]:
        return [(call, call.result) for call in self.calls if call.tool == tool and call.result]

    def journalled(self, *kinds: str) -> list[Row]:
        return [entry for entry in self.phones if entry["kind"] in kinds]


def grouped(rows: Iterable[Row], key: str) -> defaultdict[Any, list[Row]]:
    groups = defaultdict(list)
    for row in rows:
        groups[row[key]].append(row)
    return groups


def digest_of(answer: Row) -> str:
    """Lets a phone's journal say which answer it was given, without the secrets in it."""
    parts = [answer.get("text"), answer.get("fields") or {}]
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:16]
