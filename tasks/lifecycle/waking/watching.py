"""Waiting for devices to change, in a web process. A watch holds no thread and no database connection."""

import asyncio
import contextlib
import logging
import threading
from collections import defaultdict
from collections.abc import AsyncIterator, Callable, Collection, Iterator
from uuid import UUID

from channels.layers import get_channel_layer

from tasks.lifecycle.leases import THIS_PROCESS, alone
from tasks.lifecycle.sql.queries import Standing
from tasks.lifecycle.sql.threads import in_thread
from tasks.lifecycle.waking import versions, wakeups
from tasks.lifecycle.waking.wakeups import Hint, Weight

logger = logging.getLogger(__name__)

POLL_EVERY_S = 2
POLL_AGAIN_S = 0.25
# No deadline is nearer than this when a task starts, so a lighter change can wait this long to be read.
LIGHT_CHANGE_DELAY_S = 1


class Watch:
    """After each read, set `version` to the version of the device that was read."""

    __slots__ = ("_announced", "_delayed", "_due", "_lightest", "_on_due", "_standing", "version")

    def __init__(self, version: int, lightest: Weight, on_due: Callable[[], None] | None) -> None:
        self.version, self._lightest, self._announced = version, lightest, 0
        self._due = asyncio.Event()
        self._on_due = on_due or self._due.set
        self._delayed: asyncio.TimerHandle | None = None
        self._standing: Standing | None = None

    def take_standing(self) -> Standing | None:
        """The rows that the newest change left, if it gave them up."""
        standing, self._standing = self._standing, None
        return standing

    def take_news(self) -> bool:
        """Whether a version newer than the one read has been announced since the last call."""
        announced, self._announced = self._announced, 0
        self._due.clear()
        self.cancel_delay()
        return announced > self.version

    async def changed(self, timeout_s: float | None = None) -> bool:
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(timeout_s):
                while True:
                    await self._due.wait()
                    if self.take_news():
                        return True
        return False

    def notice(self, version: int, weight: Weight, standing: Standing | None = None) -> None:
        if version <= self.version:
            return
        if version > self._announced:
            self._announced, self._standing = version, standing
        if weight >= self._lightest:
            self._on_due()
        elif self._delayed is None:
            self._delayed = asyncio.get_running_loop().call_later(LIGHT_CHANGE_DELAY_S, self._on_due)

    def cancel_delay(self) -> None:
        if self._delayed is not None:
            self._delayed.cancel()
            self._delayed = None


_device_watches: defaultdict[str, set[Watch]] = defaultdict(set)
_pool_watches: dict[Watch, Collection[int] | None] = {}
_newest: dict[str, int] = {}
_unpolled: set[str] = set()  # devices that have got a watch since the last poll


@contextlib.contextmanager
def watch_device(
    device_id: UUID, version: int, lightest: Weight = Weight.REQUEST, on_due: Callable[[], None] | None = None
) -> Iterator[Watch]:
    """Watch for changes after `version`, those announced between that read and this call included."""
    key, watch = device_id.hex, Watch(version, lightest, on_due)
    watch.notice(_newest.get(key, 0), Weight.STATE)
    _device_watches[key].add(watch)
    _unpolled.add(key)
    try:
        yield watch
    finally:
        watch.cancel_delay()
        _device_watches[key].discard(watch)
        if not _device_watches[key]:
            del _device_watches[key]


@contextlib.contextmanager
def watch_pools(pool_ids: Collection[int] | None, lightest: Weight = Weight.STATE) -> Iterator[Watch]:
    """Watch every device of these pools (None: of all). Enter first, then read; leave `version` alone."""
    watch = Watch(0, lightest, None)
    _pool_watches[watch] = pool_ids
    try:
        yield watch
    finally:
        watch.cancel_delay()
        del _pool_watches[watch]


@contextlib.asynccontextmanager
async def listening() -> AsyncIterator[None]:
    """Feed this loop's watches: from commits in this process, the channel layer, and a poll as a safety net."""
    loop, its_thread = asyncio.get_running_loop(), threading.get_ident()

    def from_any_thread(hint: Hint, standing: Standing | None) -> None:
        if threading.get_ident() == its_thread:
            _deliver(hint, standing)
        else:
            loop.call_soon_threadsafe(_deliver, hint, standing)

    wakeups.local_listeners.append(from_any_thread)
    feeds = {loop.create_task(_poll()), loop.create_task(_listen_to_other_processes())}
    try:
        yield
    finally:
        wakeups.local_listeners.remove(from_any_thread)
        while feeds:  # Redis's client can swallow a cancellation as it connects
            for feed in feeds:
                feed.cancel()
            _, feeds = await asyncio.wait(feeds, timeout=POLL_AGAIN_S)


def _deliver(hint: Hint, standing: Standing | None = None) -> None:
    _wake_device(hint.device_id, hint.version, hint.weight, standing)
    _wake_pool(hint.pool_id, hint.weight)


def _wake_device(device_id: str, version: int, weight: Weight, standing: Standing | None = None) -> None:
    _newest[device_id] = max(version, _newest.get(device_id, 0))
    for watch in _device_watches.get(device_id, ()):
        watch.notice(version, weight, standing)


def _wake_pool(pool_id: int, weight: Weight) -> None:
    for watch, pool_ids in _pool_watches.items():
        if pool_ids is None or pool_id in pool_ids:
            watch.notice(1, weight)


async def _listen_to_other_processes() -> None:
    layer, this_process = get_channel_layer(), str(THIS_PROCESS)
    channel = None
    while layer is not None:
        try:
            channel = channel or await layer.new_channel()
            await layer.group_add(wakeups.GROUP, channel)
            await wakeups.publish([])  # a process that has been alone sends no hints until it hears of this one
            while True:
                message = await layer.receive(channel)
                if message["origin"] != this_process:
                    alone.clear()
                    for hint in message["hints"]:
                        _deliver(Hint(*hint))
        except Exception as error:
            logger.warning("Wake-ups from other processes are late until the channel layer is back: %s", error)
            await asyncio.sleep(POLL_EVERY_S)


async def _poll() -> None:
    pools_before: dict[int, tuple[int, int]] = {}
    failed = False
    while True:
        # Hints may have been lost before an outage, and their watchers should not wait a second term after it.
        await asyncio.sleep(POLL_AGAIN_S if failed else POLL_EVERY_S)
        failed = False
        try:
            if not (_device_watches or _pool_watches):
                _unpolled.clear()
                continue
            # One sum tells whether any device has changed, so an idle fleet is not read row by row.
            pools = await in_thread(versions.of_pools)
            newly_watched = set(_unpolled)
            _unpolled.clear()
            if due := list(_device_watches if pools != pools_before else newly_watched):
                for device_id, version in await in_thread(versions.of_devices, due):
                    if version > _newest.get(device_id, 0):
                        _wake_device(device_id, version, Weight.STATE)
            for pool_id in {pool_id for pool_id, _ in pools.items() ^ pools_before.items()}:
                _wake_pool(pool_id, Weight.STATE)
            pools_before = pools
        except Exception as error:
            logger.warning("The database could not be asked what has changed: %s", error)
            failed, pools_before = True, {}
