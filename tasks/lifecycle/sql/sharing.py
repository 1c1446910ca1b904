"""Sharing one trip to the database among the calls that are due at once."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable, Sequence
from typing import Any, Generic, TypeVar

from django.db import connection

from tasks.lifecycle.sql.rows import ON_SQLITE, Rows, Statement, run
from tasks.lifecycle.sql.threads import backlogs, in_thread

Item = TypeVar("Item")
Result = TypeVar("Result")

MOST_TOGETHER = 32


class Together(Generic[Item, Result]):
    """Gives `work` all the items that came in during its last call. An item that comes alone waits for no other."""

    def __init__(self, work: Callable[[Sequence[Item]], Awaitable[Sequence[Result]]]) -> None:
        self._work = work
        self._due = deque[tuple[Item, asyncio.Future[Result]]]()
        self._worker: asyncio.Task[None] | None = None
        backlogs.append(self._due)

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
        self.connection: Any = None

    async def run(self, statements: Sequence[Statement]) -> list[Rows]:
        if ON_SQLITE:
            return await in_thread(lambda: [run(sql, *values) for sql, values in statements])
        if not (self.connection and self.connection.is_open()):
            self.connection = await in_thread(lambda: connection.lend_to_the_loop())  # type: ignore[attr-defined]  # the thread's
        rows: list[Rows] = await self.connection.run(statements)
        return rows
