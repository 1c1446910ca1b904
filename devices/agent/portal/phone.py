"""One phone's agent, which stays while the phone changes network. It is online exactly while the app is connected."""

import asyncio
import logging
import math
import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Self

from starlette.datastructures import Headers
from websockets.asyncio.client import ClientConnection

from devices import protocol
from devices.agent.agent import Agent
from devices.agent.drivers.portal import Goodbye, Line, PortalDriver
from devices.agent.guard import Guard
from devices.agent.guard.languages import UNDETERMINED
from devices.agent.link import Link, Server, Stopped
from devices.agent.observer import Patience
from devices.agent.planners.base import Planner
from devices.agent.racing import unless
from devices.values import storable_text

log = logging.getLogger(__name__)

KEPT_WHILE_AWAY_S = 3600  # the app goes on dialling for as long as it has no network

# How long a task waits for its phone is for the server's grace period to say.
PATIENCE = Patience(unplugged_s=math.inf)


@dataclass(frozen=True)
class PhoneInfo:
    """What the app says of its phone as it dials."""

    app_id: str  # the same on each of a phone's sockets
    model: str
    locale: str

    @classmethod
    def from_headers(cls, headers: Headers) -> Self:
        model = storable_text(headers.get("x-device-name", ""))[: protocol.MAX_NAME_CHARS]
        country = headers.get("x-device-country", "").upper()
        locale = f"{UNDETERMINED}-{country}" if re.fullmatch("[A-Z]{2}", country) else ""  # it tells no language
        return cls(headers.get("x-device-id", ""), model or "Android phone", locale)


class _ServerWhileConnected(Server):
    """Keeps the link waiting for its socket while the phone is away. The link holds on to its task meanwhile."""

    def __init__(self, url: str, token: str) -> None:
        super().__init__(url, token)
        self.wanted = asyncio.Event()
        self._socket: ClientConnection | None = None

    async def connect(self) -> ClientConnection:
        await self.wanted.wait()
        self._socket = socket = await super().connect()
        if not self.wanted.is_set():
            await self.hang_up()
        return socket

    async def hang_up(self) -> None:
        if self._socket:
            await self._socket.close(reason="the phone is away")


class PortalPhone:
    def __init__(
        self, server_url: str, token: str, line: Line, info: PhoneInfo, planner: Planner, guard: Guard
    ) -> None:
        self.app_id = info.app_id
        self._driver = driver = PortalDriver(line, info.model, info.locale, self._may_act)
        self._agent = Agent(driver, planner, token=token, guard=guard, patience=PATIENCE)
        self._link = Link(server_url, token, self._agent)
        self._link.server = self._server = _ServerWhileConnected(server_url, token)
        self._redialled = asyncio.Event()
        self.is_over = False

    def take(self, line: Line) -> None:
        """Go over to a new socket. After a change of network, it often comes before the old one is known dead."""
        self._driver.line.end(Goodbye.REDIALLED)
        self._driver.use(line)
        self._redialled.set()

    def turn_away(self) -> None:
        self._driver.line.end(Goodbye.TURNED_AWAY)

    async def serve(self) -> None:
        """Run the agent until it is cancelled, the server turns it away, or the phone is long gone."""
        try:
            await unless(self._follow_the_app(), self._link.serve())
        except Stopped as reason:
            log.warning("%s: %s", self._link.name, reason)
            self.turn_away()
        finally:
            self.is_over = True
            try:
                await self._agent.close()
            finally:
                self._driver.line.end(Goodbye.GONE)

    async def _follow_the_app(self) -> None:
        with suppress(TimeoutError):
            while True:
                line = self._driver.line
                self._redialled.clear()
                self._server.wanted.set()
                await line.ended.wait()
                log.warning("%s: the app's connection closed. %s.", self._link.name, line.goodbye.value[1])
                self._server.wanted.clear()
                await self._server.hang_up()
                await asyncio.wait_for(self._redialled.wait(), KEPT_WHILE_AWAY_S)
        self.is_over = True

    def _may_act(self) -> bool:
        """Whether the task still stands. It may have ended while an action of several calls waited for the phone."""
        run = self._agent.run
        return run is None or (self._link.online.is_set() and not run.dropped)
