"""A program as it runs: the call that it waits at, and the replies that have brought it there."""

import asyncio
import json
from collections.abc import Callable, Mapping
from datetime import datetime

from devices.agent.routine.journal import Journal, Reply, course_after
from devices.routines.calls import Call
from devices.routines.errors import ProgramError
from devices.routines.program import Program
from devices.routines.sandbox import Paused, Returned, Sandbox
from devices.values import clip

TRACED_CALLS = 200


class Running:
    """Keeps the sandbox level with the journal, which alone says how far the program has got."""

    def __init__(self, program: Program, inputs: Mapping[str, str], journal: Journal) -> None:
        self._sandbox = Sandbox(program.source, program.arguments(inputs), datetime.fromisoformat(journal.began_at))
        self._journal = journal
        self.forget()

    def forget(self) -> None:
        self._at: Paused | Returned | None = None
        self._given, self._course = 0, ""
        self.trace: list[str] = []

    @property
    def call(self) -> Call | None:
        """The call that has no reply yet, if the program has been brought that far."""
        is_level = self._given == len(self._journal.replies)
        return self._at.call if is_level and isinstance(self._at, Paused) else None

    async def catch_up(self, note: Callable[[Call, Reply], None]) -> Paused | Returned:
        """Give the program each reply that it has not had. Being cancelled loses nothing."""
        at = self._at = self._at or await asyncio.to_thread(self._sandbox.start)
        while self._given < len(self._journal.replies) and isinstance(at, Paused):
            call, reply = at.call, self._journal.replies[self._given]
            at = self._at = await asyncio.to_thread(self._sandbox.resume, at, reply)
            self._given, self._course = self._given + 1, course_after(self._course, call)
            note(call, reply)
            if "handler" not in reply:
                value = f" → {json.dumps(_told(call, reply), ensure_ascii=False)}" if "value" in reply else ""
                self.trace = [*self.trace[1 - TRACED_CALLS :], clip(f"{call.line}: {call.words}{value}", 300)]
        if self._course != self._journal.course:
            line = at.call.line if isinstance(at, Paused) else 1
            raise ProgramError(line, "it took another course when it was taken up again, so it cannot safely go on")
        return at


def _told(call: Call, reply: Reply) -> object:
    value = reply["value"]
    return f"{len(value)} found" if call.name == "all" and isinstance(value, list) else value
