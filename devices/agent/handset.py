"""A driver and its agent, as the link sees them."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict

from pydantic import JsonValue, ValidationError

from devices import protocol
from devices.agent.agent import Agent
from devices.agent.drivers.base import Driver, DriverError, MaybeDone, SecretNotSent
from devices.agent.reports import Outcome, Question
from devices.agent.run import Refused, Run
from devices.takeover import Input, KeyInput, SwipeInput, TapInput, TextInput, inputs

# For an agent that is cut off, and so never hears that the question has closed.
AWAKE_FOR_A_HANDOFF_S = 24 * 3600
RESTORE_RETRY_S = 5
REST_AFTER_S = 5  # longer than the gap between two pictures of a takeover, or two rows of a batch


class DrivenHandset:
    def __init__(self, driver: Driver, agent: Agent) -> None:
        self.driver = driver
        self.model = driver.model
        self.kind = driver.kind
        self._agent = agent
        self._restoring: asyncio.Task[None] | None = None
        self._nobody_expected = asyncio.Event()
        self._nobody_expected.set()
        self._users = 0
        self._resting: asyncio.Task[None] | None = None

    @property
    def takes_logins(self) -> bool:
        return self.driver.private_link

    async def work(self, run: Run) -> Outcome:
        if self._restoring:
            self._restoring.cancel()
        try:
            with suppress(DriverError):  # the loop meets the same fault, and knows what to do
                await self.driver.keep_awake(True)
            with self._in_use():
                outcome = await self._agent.work(run)
            if isinstance(outcome, Question):
                self.expect_person(True)
            return outcome
        finally:
            self._restoring = asyncio.create_task(self._let_sleep())

    def expect_person(self, expected: bool) -> None:
        if expected:
            self._nobody_expected.clear()
        else:
            self._nobody_expected.set()

    async def answer(self, request: protocol.Request) -> dict[str, JsonValue]:
        try:
            match request.method:
                case "get_state":
                    return asdict(await self.driver.state())
                case "screenshot":
                    with self._in_use():
                        return (await self._agent.live_screen()).model_dump(mode="json")
                case "input":
                    with self._in_use():
                        await self._input(inputs.validate_python(request.params))
                    return {}
        except ValidationError as error:
            raise Refused(protocol.explain(error)) from None
        except MaybeDone as error:
            raise Refused(f"{error} It may have happened: look before you try again.") from None
        except SecretNotSent as why:
            raise Refused(f"{why} Type it on the phone itself.") from None
        except DriverError as error:
            raise Refused(str(error)) from None
        raise Refused(f"This agent does not know the request {request.method[:50]!r}.")

    async def close(self) -> None:
        if self._resting:
            self._resting.cancel()
        if self._restoring:
            self._restoring.cancel()
            with suppress(DriverError):
                await self.driver.keep_awake(False)
        await self.driver.close()

    @contextmanager
    def _in_use(self) -> Iterator[None]:
        if self._resting:
            self._resting.cancel()
        self._users += 1
        try:
            yield
        finally:
            self._users -= 1
            if not self._users:
                self._resting = asyncio.create_task(self._rest())

    async def _rest(self) -> None:
        await asyncio.sleep(REST_AFTER_S)
        await self.driver.rest()

    async def _let_sleep(self) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(self._nobody_expected.wait(), AWAKE_FOR_A_HANDOFF_S)
        while True:
            with suppress(DriverError):
                return await self.driver.keep_awake(False)
            await asyncio.sleep(RESTORE_RETRY_S)

    async def _input(self, given: Input) -> None:
        match given:
            case TextInput():
                await self._agent.type_for_person(given.text)
            case KeyInput():
                await self.driver.press(given.key)
            case TapInput():
                await self.driver.tap(*_pixel(given.x, given.y, await self.driver.size()))
            case SwipeInput():
                size = await self.driver.size()
                await self.driver.swipe(*_pixel(given.x, given.y, size), *_pixel(given.to_x, given.to_y, size))


def _pixel(x: float, y: float, size: tuple[int, int]) -> tuple[int, int]:
    width, height = size
    return min(int(x * width), width - 1), min(int(y * height), height - 1)
