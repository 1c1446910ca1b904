"""How async code reaches the database: a few threads, each keeping its connection.

Channels' own helper runs every query of a process on one thread, and reconnects around each call. An executor
takes two futures for each call, and uses its threads in turn. Here the one that worked last goes first, as its
connection's caches are warm.
"""

import asyncio
import contextlib
import queue
import threading
from collections import deque
from collections.abc import Awaitable, Callable, Sequence
from functools import cache, partial
from typing import Any, Generic, ParamSpec, TypeVar

from django.conf import settings
from django.db import InterfaceError, InternalError, OperationalError, connection

from tasks.lifecycle.sql.rows import ON_SQLITE, Rows, Statement, run

Arguments = ParamSpec("Arguments")
Item = TypeVar("Item")
Result = TypeVar("Result")

SWAMPED_AT = 200  # calls waiting for a thread
MOST_TOGETHER = 32

Call = tuple[Callable[[], Any], asyncio.Future[Any]]

_waiting = deque[Call]()
_idle: list[queue.SimpleQueue[Call]] = []  # the inboxes of threads that have no work
_backlogs: list[deque[Any]] = [_waiting]
_handing_out = threading.Lock()
_failures = 0
_thread = threading.local()


async def in_thread(work: Callable[Arguments, Result], *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
    _start_threads()
    outcome: asyncio.Future[Result] = asyncio.get_running_loop().create_future()
    with _handing_out:
        hand_over = _idle.pop().put if _idle else _waiting.append
        hand_over((partial(work, *args, **kwargs), outcome))
    return await outcome


class Together(Generic[Item, Result]):
    """Gives `work` all the items that came in during its last call. An item that comes alone waits for no other."""

    def __init__(self, work: Callable[[Sequence[Item]], Awaitable[Sequence[Result]]]) -> None:
        self._work = work
        self._due = deque[tuple[Item, asyncio.Future[Result]]]()
        self._worker: asyncio.Task[None] | None = None
        _backlogs.append(self._due)

    async def run(self, item: Item) -> Result:
        outcome: asyncio.Future[Result] = asyncio.get_running_loop().create_future()
        self._due.append((item, outcome))
        if self._worker is None or self._worker.done():
            self._worker = asyncio.create_task(self._work_off())
        return await outcome

    async def _work_off(self) -> None:
        while self._due:
            group = [self._due.popleft() for _ in range(min(len(self._due), MOST_TOGETHER))]
            items = {outcome: item for item, outcome in group if not outcome.cancelled()}
            try:
                for outcome, result in zip(items, await self._work(list(items.values())), strict=True):
                    if not outcome.done():
                        outcome.set_result(result)
            except Exception as error:
                for outcome in items:
                    if not outcome.done():
                        outcome.set_exception(error)


class Trips:
    """Runs several statements at a time for one caller, each of which returns rows.

    On PostgreSQL they make one trip and one transaction, and the loop itself waits for it, on a connection of its own.
    """

    def __init__(self) -> None:
        self.line: Any = None

    async def run(self, statements: Sequence[Statement]) -> list[Rows]:
        if ON_SQLITE:
            return await in_thread(lambda: [run(sql, *values) for sql, values in statements])
        if not (self.line and self.line.is_open()):
            self.line = await in_thread(lambda: connection.open_line())  # type: ignore[attr-defined]  # the thread's
        rows: list[Rows] = await self.line.run(statements)
        return rows


def is_swamped() -> bool:
    return sum(map(len, _backlogs)) > SWAMPED_AT


@cache
def _start_threads() -> None:
    for number in range(settings.DATABASE_THREADS):
        threading.Thread(target=_serve, name=f"database-{number}", daemon=True).start()


def _serve() -> None:
    _thread.failures = _failures
    inbox = queue.SimpleQueue[Call]()
    while True:
        with _handing_out:
            if _waiting:
                inbox.put(_waiting.popleft())
            else:
                _idle.append(inbox)
        _run(*inbox.get())


def _run(work: Callable[[], Any], outcome: asyncio.Future[Any]) -> None:
    global _failures
    if outcome.cancelled():
        return
    try:
        # A database that restarted has broken every thread's connection, not only the one that noticed.
        if _thread.failures != _failures:
            _thread.failures = _failures
            connection.close()
        settle = partial(outcome.set_result, work())
    except BaseException as error:
        _failures += isinstance(error, InterfaceError | InternalError | OperationalError)
        settle = partial(outcome.set_exception, error)
    with contextlib.suppress(RuntimeError):  # its loop has closed
        outcome.get_loop().call_soon_threadsafe(lambda: outcome.cancelled() or settle())
