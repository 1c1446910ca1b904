"""Keeps a phone's screen on while it is needed, and lets its driver rest when it is not."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress

from devices.agent.drivers.base import Driver, DriverError

# For an agent that is cut off, and so never hears that the question has closed.
AWAKE_FOR_A_HANDOFF_S = 24 * 3600
RESTORE_RETRY_S = 5
REST_AFTER_S = 5  # longer than the gap between two pictures of a takeover, or two rows of a batch


class Power:
    def __init__(self, driver: Driver) -> None:
        self._driver = driver
        self._restoring: asyncio.Task[None] | None = None
        self._nobody_expected = asyncio.Event()
        self._nobody_expected.set()
        self._users = 0
        self._resting: asyncio.Task[None] | None = None

    @asynccontextmanager
    async def awake(self) -> AsyncIterator[None]:
        """Keep the screen on, and afterwards for as long as a person is expected."""
        if self._restoring:
            self._restoring.cancel()
        try:
            with suppress(DriverError):  # the loop meets the same fault, and knows what to do
                await self._driver.keep_awake(True)
            with self.in_use():
                yield
        finally:
            self._restoring = asyncio.create_task(self._let_sleep())

    @contextmanager
    def in_use(self) -> Iterator[None]:
        if self._resting:
            self._resting.cancel()
        self._users += 1
        try:
            yield
        finally:
            self._users -= 1
            if not self._users:
                self._resting = asyncio.create_task(self._rest())

    def expect_person(self, expected: bool) -> None:
        if expected:
            self._nobody_expected.clear()
        else:
            self._nobody_expected.set()

    async def close(self) -> None:
        if self._resting:
            self._resting.cancel()
        if self._restoring:
            self._restoring.cancel()
            with suppress(DriverError):
                await self._driver.keep_awake(False)

    async def _rest(self) -> None:
        await asyncio.sleep(REST_AFTER_S)
        await self._driver.rest()

    async def _let_sleep(self) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(self._nobody_expected.wait(), AWAKE_FOR_A_HANDOFF_S)
        while True:
            with suppress(DriverError):
                return await self._driver.keep_awake(False)
            await asyncio.sleep(RESTORE_RETRY_S)
