"""Twisted's reactor on uvloop. Importing this installs it, which must happen before Daphne installs its own."""

# mypy: allow-untyped-calls

import time
from typing import Any

import uvloop
from twisted.internet.asyncioreactor import AsyncioSelectorReactor
from twisted.internet.main import installReactor
from twisted.python.failure import Failure


class Reactor(AsyncioSelectorReactor):
    seconds = staticmethod(time.monotonic)  # Twisted's timers would wait out a step back of the wall clock

    def __init__(self) -> None:
        self._loop = uvloop.new_event_loop()
        self._to_write: set[Any] = set()
        super().__init__(self._loop)

    def addWriter(self, writer: Any) -> None:
        """Try the write first. A socket nearly always has room, and asking costs more than writing."""
        if writer not in self._to_write:
            self._to_write.add(writer)
            self._loop.call_soon(self._try_writing, writer)

    def removeWriter(self, writer: Any) -> None:
        self._to_write.discard(writer)
        super().removeWriter(writer)

    def _try_writing(self, writer: Any) -> None:
        """By the contract of `IWriteDescriptor`: whatever `doWrite` returns or raises ends the connection."""
        if writer not in self._to_write:
            return
        try:
            why_over = writer.doWrite()
        except Exception as error:
            why_over = error
        if why_over:
            self.removeReader(writer)
            self.removeWriter(writer)
            writer.connectionLost(Failure(why_over))
        elif writer in self._to_write:
            self._to_write.remove(writer)
            super().addWriter(writer)


reactor: Any = Reactor()
installReactor(reactor)
