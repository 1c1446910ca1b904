"""What a phone was told and what it did, in its own words.

Each entry is handed to the kernel before the thing that it records, so `kill -9` cannot hide an action.
"""

import json
import os
import time
from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from typing import Any

from bench.chaos.records import digest_of
from devices.agent.link import Link
from devices.agent.reports import Done, Failure, Outcome, Question
from devices.agent.run import Run, Worker
from devices.protocol import Message

_working_on: ContextVar[str | None] = ContextVar("working_on", default=None)


class Journal:
    def __init__(self, descriptor: int, device_id: str) -> None:
        self._descriptor, self._device_id = descriptor, device_id

    def note(self, kind: str, **details: Any) -> None:
        entry = {"kind": kind, "at": time.time(), "device_id": self._device_id, "pid": os.getpid()}
        line = json.dumps(entry | {"task_id": _working_on.get()} | details)
        os.write(self._descriptor, f"{line}\n".encode())

    async def watch(self, run: Run, work: Callable[[Run], Awaitable[Outcome]]) -> Outcome:
        _working_on.set(run.task.task_id)
        self.note("began")
        outcome = None
        try:
            outcome = await work(run)
            return outcome
        finally:
            self.note("ended", **_ending_of(outcome))


class WatchedLink(Link):
    def __init__(self, url: str, device: dict[str, str], worker: Worker, journal: Journal) -> None:
        super().__init__(url, device["token"], worker, device["device_id"])
        self._journal = journal

    def _read(self, text: str | bytes, send: Callable[[Message], None]) -> None:
        if task := json.loads(text).get("task"):
            self._journal.note(
                "assigned",
                task_id=task["task_id"],
                last_seq=task["last_seq"],
                guidance=[note["text"] for note in task["guidance"]],
                answer=task["continues"] and digest_of(task["continues"]["answer"]),
            )
            if task["status"] == "pending":
                self._journal.note(
                    "offered", task_id=task["task_id"], routine="routine" in task, inputs=task.get("inputs", {})
                )
        super()._read(text, send)


def _ending_of(outcome: Outcome | None) -> dict[str, object]:
    match outcome:
        case Done():
            return {"terminal": "ok", "declined": outcome.declined}
        case Failure():
            return {"terminal": outcome.terminal}
        case Question():
            return {"terminal": "needs_user_control", "stopped": outcome.guarded and outcome.guarded.kind}
    return {"terminal": None}
