"""Telling others, after a commit, that a device has changed.

Hints carry ids, never content, and any may be lost: watchers' polls and the tick make up for it. They leave
from threads of their own, so a broker that is down or slow never holds up a change.
"""

import asyncio
import logging
import queue
import threading
import time
from collections.abc import Callable
from enum import IntEnum
from functools import partial
from typing import Generic, NamedTuple, TypeVar
from uuid import UUID

from celery import current_app
from channels.layers import get_channel_layer
from django.conf import settings

from tasks.lifecycle.leases import THIS_PROCESS, alone
from tasks.lifecycle.sql.queries import Standing

logger = logging.getLogger(__name__)

GROUP = "devices"
FOLLOW_UP_JOB = "handrail.follow_up"
MAX_WAITING = 10_000

Item = TypeVar("Item")


class Weight(IntEnum):
    """Who cares about a change. A watcher names the lightest weight that should wake it at once."""

    REQUEST = 0  # a request to the phone, or its result
    PROGRESS = 1  # a task started, or took a step
    STATE = 2  # anything else


class Hint(NamedTuple):
    device_id: str  # in hex
    pool_id: int
    version: int
    weight: Weight


class Outbox(Generic[Item]):
    """Sends whatever has gathered since the last send, as one message. After one of `busy_at` items, it rests."""

    def __init__(self, name: str, send: Callable[[list[Item]], None], rest_s: float, busy_at: int = 1) -> None:
        self._send, self._rest_s, self._busy_at = send, rest_s, busy_at
        self._waiting: queue.SimpleQueue[Item] = queue.SimpleQueue()
        self._thread = threading.Thread(target=self._run, name=name, daemon=True)
        self._unstarted = threading.Lock()

    def put(self, item: Item) -> None:
        if self._waiting.qsize() < MAX_WAITING:
            self._waiting.put(item)
        if self._unstarted.acquire(blocking=False):
            self._thread.start()

    def _run(self) -> None:
        while True:
            items = [self._waiting.get()]
            items += [self._waiting.get() for _ in range(self._waiting.qsize())]
            try:
                self._send(items)
            except Exception as error:
                logger.warning("%d %s were not sent: %s", len(items), self._thread.name, error)
                time.sleep(1)
            if len(items) >= self._busy_at:
                time.sleep(self._rest_s)


async def publish(hints: list[Hint]) -> None:
    await get_channel_layer().group_send(GROUP, {"type": "hints", "origin": str(THIS_PROCESS), "hints": hints})


def _send_hints(sender: asyncio.Runner, hints: list[Hint]) -> None:
    """`sender` is a lasting loop, since the layer opens a connection for each loop."""
    sender.run(asyncio.wait_for(publish(hints), 5))


def _send_follow_up(device_ids: list[str]) -> None:
    current_app.send_task(FOLLOW_UP_JOB, [sorted(set(device_ids))], retry=False)


_hints = Outbox("hints", partial(_send_hints, asyncio.Runner()), rest_s=0.025, busy_at=2)
# Most hints are of progress, and nobody is in a hurry for those.
_progress_hints = Outbox("hints of progress", partial(_send_hints, asyncio.Runner()), rest_s=0.1)
_follow_ups = Outbox("jobs", _send_follow_up, rest_s=0.25)

local_listeners: list[Callable[[Hint, Standing | None], None]] = []


def announce(hint: Hint, standing: Standing | None = None) -> None:
    """`standing` stays within this process."""
    for listener in local_listeners:
        listener(hint, standing)
    if settings.CHANNEL_LAYERS and not alone.is_set():
        (_progress_hints if hint.weight == Weight.PROGRESS else _hints).put(hint)


def queue_follow_up(device_id: UUID) -> None:
    """Have Celery look at the device: its task ended, its handoff closed, or it became free."""
    _follow_ups.put(str(device_id))
