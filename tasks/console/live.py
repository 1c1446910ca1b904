"""The socket that keeps a page current. It says only that something changed; the page then fetches itself.

So a page has one way to be drawn, and its view alone decides who may see what.
"""

import asyncio
import contextlib
import time
from collections.abc import Coroutine
from typing import Any

from tasks import lifecycle
from tasks.console.queue import open_handoffs
from tasks.console.sockets import ReviewerSocket
from tasks.lifecycle import Refusal, Weight, in_thread

REST_S = 0.4  # between two hints, however busy the fleet
COUNT_REST_S = 1
TURN_S = 0.25  # between two hints to any of a process's pages about whole pools

# Those pages take turns, so that however many are open, drawing them takes a bounded share of the process.
_next_turn_at = 0.0


class CountSocket(ReviewerSocket):
    """Tells every page how many handoffs wait, for its title and its navigation."""

    def jobs(self) -> list[Coroutine[Any, Any, None]]:
        return [self._count()]

    async def _count(self) -> None:
        told = None
        with lifecycle.watch_pools(self.actor.pool_ids) as watch:
            while True:
                waiting = await in_thread(open_handoffs(self.actor).count)
                if waiting != told:
                    await self.tell(waiting=waiting)
                    told = waiting
                await asyncio.sleep(COUNT_REST_S)
                await watch.changed()


class PoolsSocket(CountSocket):
    """For a page about any phone of the reviewer's pools."""

    def jobs(self) -> list[Coroutine[Any, Any, None]]:
        return [*super().jobs(), self._watch()]

    async def _watch(self) -> None:
        with lifecycle.watch_pools(self.actor.pool_ids) as watch:
            # The first hint makes up for whatever happened while the page was loading or cut off.
            while True:
                await self.tell(changed=True)
                await asyncio.sleep(REST_S)
                await watch.changed()
                await _wait_for_a_turn()
                watch.take_news()  # the hint covers these too


async def _wait_for_a_turn() -> None:
    global _next_turn_at
    now = time.monotonic()
    mine = max(now, _next_turn_at)
    _next_turn_at = mine + TURN_S
    await asyncio.sleep(mine - now)


class TaskSocket(CountSocket):
    """For a page about one task's phone."""

    def jobs(self) -> list[Coroutine[Any, Any, None]]:
        return [*super().jobs(), self._watch()]

    async def _watch(self) -> None:
        device = (await in_thread(lifecycle.read_task, self.actor, self.task_id)).device
        with lifecycle.watch_device(device.pk, device.version, Weight.PROGRESS) as watch:
            while True:
                await self.tell(changed=True)
                await asyncio.sleep(REST_S)
                await watch.changed()
                watch.version = (await in_thread(lifecycle.read_task, self.actor, self.task_id)).device.version


class HandoffSocket(TaskSocket):
    """Also claims the handoff whenever the page says that its reviewer is still there."""

    async def receive(self, text_data: str | None = None, bytes_data: bytes | None = None) -> None:
        if await self.logged_in() == self.actor:
            with contextlib.suppress(Refusal):
                await in_thread(lifecycle.claim_handoff, self.actor, self.task_id)

    async def leave(self) -> None:
        with contextlib.suppress(Refusal):
            await in_thread(lifecycle.release_handoff, self.actor, self.task_id)
