"""Puts phones together from a driver, a planner and a link, and serves them."""

import asyncio
import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from devices.agent.agent import Agent
from devices.agent.drivers.base import Driver, NotDone
from devices.agent.drivers.simulated import SimulatedPhone
from devices.agent.guard import Guard
from devices.agent.link import Link, Server, Stopped
from devices.agent.planners.base import NoPlanner, PlannerError
from devices.agent.planners.scripted import ScriptedPlanner

if TYPE_CHECKING:
    from devices.agent.drivers.adb import AdbDriver
    from devices.agent.drivers.browser import BrowserOptions
    from devices.agent.planners.model import ModelPlanner

log = logging.getLogger(__name__)

CABLE_CHECK_S = 2.0


class SetupError(Exception):
    """Something that the person starting the agent must put right. The message says what."""


class NoPhone(SetupError):
    """The phone is not on its cable, or not ready."""


@dataclass(frozen=True)
class PhoneChoice:
    """A phone to serve, as the command line names it."""

    token: str = field(repr=False)
    simulated: bool = False
    serial: str | None = None  # None: the only phone on a cable
    browser: "BrowserOptions | None" = None


@dataclass(frozen=True)
class ModelChoice:
    name: str  # provider:name, or the bare name at `url`
    url: str | None = None
    vision: bool = False  # show it every screenshot


@contextmanager
def needing_extra(extra: str, purpose: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise SetupError(
            f"{purpose} needs the `{extra}` extra ({error.name} is missing). "
            f"In a clone: uv tool install --reinstall '.[{extra}]'"
        ) from None


def attached_phones() -> dict[str, str]:
    with needing_extra("agent", "A real phone"):
        from devices.agent.drivers import adb
    return adb.attached_phones()


async def phone_on_cable(serial: str | None = None) -> "AdbDriver":
    """The named phone, or the only one, with its `serial` and `model`."""
    with needing_extra("agent", "A real phone"):
        from devices.agent.drivers.adb import AdbDriver
    try:
        return await AdbDriver.connect(serial)
    except NotDone as error:
        raise NoPhone(str(error)) from None


async def browser_phone(options: "BrowserOptions") -> Driver:
    """A browser phone whose browser has started."""
    from devices.agent.drivers.browser import BrowserPhone

    phone = BrowserPhone(options)
    try:
        await phone.check_connection()
    except NotDone as error:
        raise SetupError(str(error)) from None
    return phone


def model_planner(model: ModelChoice) -> "ModelPlanner":
    with needing_extra("agent", "A model"):
        from devices.agent.planners.model import ModelPlanner
    try:
        return ModelPlanner(model.name, model.url, model.vision)
    except PlannerError as error:
        raise SetupError(str(error)) from None


class Fleet:
    """The phones of one process."""

    def __init__(self, server_url: str, phones: Sequence[PhoneChoice], model: ModelChoice | None = None) -> None:
        try:
            servers = [Server(server_url, phone.token) for phone in phones]  # each checks its token's form
            self._guard = Guard()
        except ValueError as error:  # a bad address, token or vocabulary
            raise SetupError(str(error)) from None
        self.server = servers[0]
        self.links: dict[int, Link] = {}  # by the phone's number, from 1, while it is served
        self._phones = phones
        self._model = model_planner(model) if model else None

    async def serve(self) -> None:
        """Run until cancelled. Raises `SetupError`, or `Stopped` once every phone is turned away."""
        if len(self._phones) == 1:
            [phone] = self._phones
            return await self._serve(1, await _driver_for(phone))
        try:
            async with asyncio.TaskGroup() as group:
                for number in range(1, len(self._phones) + 1):
                    group.create_task(self._serve_among_others(number))
        except* SetupError as errors:
            raise errors.exceptions[0] from None
        raise Stopped("The server has turned every phone away.")

    async def _serve_among_others(self, number: int) -> None:
        """Serve one phone of several. If it is missing or turned away, the rest go on."""
        told = None
        while True:
            try:
                return await self._serve(number, await _driver_for(self._phones[number - 1]))
            except Stopped as reason:
                return log.error("Phone %d: %s", number, reason)
            except NoPhone as error:
                if str(error) != told:
                    told = str(error)
                    log.warning("%s", told)
            await asyncio.sleep(CABLE_CHECK_S)

    async def _serve(self, number: int, driver: Driver) -> None:
        token = self._phones[number - 1].token
        planner = self._model or (ScriptedPlanner() if driver.kind == "simulated" else NoPlanner())
        agent = Agent(driver, planner, token=token, guard=self._guard)
        name = driver.model if len(self._phones) == 1 else f"{driver.model} #{number}"
        link = self.links[number] = Link(self.server.url, token, agent, name)
        try:
            await (link.serve() if driver.kind == "simulated" else serve_while_plugged_in(link, driver))
        finally:
            del self.links[number]
            await agent.close()


async def _driver_for(phone: PhoneChoice) -> Driver:
    if phone.browser:
        return await browser_phone(phone.browser)
    return SimulatedPhone() if phone.simulated else await phone_on_cable(phone.serial)


async def serve_while_plugged_in(link: Link, driver: Driver) -> None:
    """Serve the link, but go offline while unplugged, or the phone would take one task after another and fail."""
    while True:
        serving = asyncio.create_task(link.serve())
        try:
            # A task under way is left to its loop, which waits a while for the cable.
            while not (trouble := await _trouble(driver)) or link.has_task:
                if (await asyncio.wait([serving], timeout=CABLE_CHECK_S))[0]:
                    return serving.result()
        finally:
            serving.cancel()
            await asyncio.wait([serving])
        log.warning("%s: offline. %s", link.name, trouble)
        while await _trouble(driver):  # noqa: ASYNC110
            await asyncio.sleep(CABLE_CHECK_S)


async def _trouble(driver: Driver) -> str | None:
    try:
        await driver.check_connection()
    except NotDone as error:
        return str(error)
    return None
