"""The socket that the Portal app dials, for any ASGI server."""

import asyncio
import logging
import time
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from http import HTTPStatus
from ipaddress import IPv4Network, IPv6Network, ip_address

from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import Receive, Scope, Send
from starlette.websockets import WebSocket
from websockets.exceptions import WebSocketException

from devices import credentials
from devices.agent.drivers.portal import Goodbye, Line
from devices.agent.fleet import ModelChoice, model_planner
from devices.agent.guard import Guard
from devices.agent.link import Server, Stopped
from devices.agent.link.connection import retry_delay
from devices.agent.planners.base import NoPlanner
from devices.agent.portal.phone import PhoneInfo, PortalPhone
from devices.agent.racing import unless
from devices.sites import is_loopback

log = logging.getLogger(__name__)

# The app stops dialling after about 25 s of refusals, but starts counting afresh after a connection that lasted.
# So while the server is down, a call is taken and kept waiting, with its token not yet checked.
HELD_FOR_S, MOST_HELD = 60, 5000

Networks = Sequence[IPv4Network | IPv6Network]

SIGNS_OF_A_PROXY = ("x-forwarded-proto", "x-forwarded-for", "x-real-ip", "forwarded", "via")


class PortalEndpoint:
    """Takes each call, and keeps an agent for each phone. The server at `server_url` says whose token is good."""

    def __init__(self, server_url: str, model: ModelChoice | None, trusted_proxies: Networks) -> None:
        self._server_url, self._trusted_proxies = server_url, trusted_proxies
        self._planner = model_planner(model) if model else NoPlanner()
        self._phones: dict[str, tuple[PortalPhone, asyncio.Task[None]]] = {}  # by token
        self._is_stopping = False
        self._held = 0

    @cached_property
    def guard(self) -> Guard:
        """Loaded for the first phone, since most servers never see one."""
        return Guard()

    async def serve(self) -> None:
        """Run until cancelled, and then let go of every phone. Their apps dial again."""
        try:
            await asyncio.Future()
        finally:
            self._is_stopping = True
            agents = [agent for _, agent in self._phones.values()]
            for agent in agents:
                agent.cancel()
            await asyncio.gather(*agents, return_exceptions=True)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        socket = WebSocket(scope, receive, send)
        await socket.receive()  # websocket.connect
        token = credentials.bearer(socket.headers.get("authorization")) or ""
        refusal = await self._refusal(token)
        may_wait = refusal == HTTPStatus.SERVICE_UNAVAILABLE and not self._is_stopping and self._held < MOST_HELD
        if refusal and not may_wait:
            return await socket.send_denial_response(PlainTextResponse(refusal.phrase, refusal.value))
        await socket.accept()
        line = Line(socket.send_text, is_private=is_private(scope["client"][0], socket.headers, self._trusted_proxies))
        try:
            info = PhoneInfo.from_headers(socket.headers)
            await unless(self._attend(line, token, info, is_checked=not refusal), _listen(socket, line))
        finally:
            line.end(Goodbye.GONE)
        with suppress(Exception):  # the app may have closed it first, and each web server has its own error for that
            await socket.close(*line.goodbye.value)

    async def _attend(self, line: Line, token: str, info: PhoneInfo, *, is_checked: bool) -> None:
        """Give the line to the phone's agent once its token is known to be good, and return when it ends."""
        refusal = None if is_checked else await self._once_the_server_answers(token)
        if refusal:
            line.end(Goodbye.TURNED_AWAY if refusal == HTTPStatus.UNAUTHORIZED else Goodbye.GONE)
        else:
            self._hand_over(line, token, info)
        await line.ended.wait()

    async def _once_the_server_answers(self, token: str) -> HTTPStatus | None:
        log.warning("A phone is kept waiting: there is no connection to %s.", self._server_url)
        until, failures = time.monotonic() + HELD_FOR_S, 0
        self._held += 1
        try:
            while True:
                failures += 1
                await asyncio.sleep(retry_delay(failures))
                refusal = await self._refusal(token)
                if refusal != HTTPStatus.SERVICE_UNAVAILABLE or self._is_stopping or time.monotonic() > until:
                    return refusal
        finally:
            self._held -= 1

    async def _refusal(self, token: str) -> HTTPStatus | None:
        """Why the call is not taken, if so. Unauthorized stops the app for good, so only the server's no gives it."""
        try:
            server = Server(self._server_url, token)
        except ValueError:
            return HTTPStatus.UNAUTHORIZED
        try:
            await (await server.connect()).close()  # with no hello, so nothing changes for the device
        except Stopped:
            return HTTPStatus.UNAUTHORIZED
        except (OSError, WebSocketException):
            return HTTPStatus.SERVICE_UNAVAILABLE
        return HTTPStatus.SERVICE_UNAVAILABLE if self._is_stopping else None

    def _hand_over(self, line: Line, token: str, info: PhoneInfo) -> None:
        if token in self._phones:
            phone, agent = self._phones[token]
            if phone.app_id == info.app_id and not phone.is_over:
                return phone.take(line)
            # Another phone now has the token. It must not carry on with a task that this one began.
            phone.turn_away()
            agent.cancel()
        phone = PortalPhone(self._server_url, token, line, info, self._planner, self.guard)
        self._phones[token] = phone, asyncio.create_task(self._serve(token, phone))

    async def _serve(self, token: str, phone: PortalPhone) -> None:
        try:
            await phone.serve()
        except Exception:
            log.exception("A phone's agent failed. The app will dial again.")
        finally:
            if token in self._phones and self._phones[token][0] is phone:
                del self._phones[token]


async def _listen(socket: WebSocket, line: Line) -> None:
    while not line.ended.is_set() and (message := await socket.receive())["type"] == "websocket.receive":
        await line.receive(message.get("text") or "")
        await asyncio.sleep(0)  # frames that have piled up do not hold up other phones


def is_private(peer: str, headers: Headers, trusted_proxies: Networks) -> bool:
    """Whether nobody else can read a socket: a trusted proxy says that it ended TLS, or it never left this machine."""
    if any(name in headers for name in SIGNS_OF_A_PROXY):
        schemes = {scheme.strip() for scheme in ",".join(headers.getlist("x-forwarded-proto")).lower().split(",")}
        return schemes <= {"https", "wss"} and any(ip_address(peer) in network for network in trusted_proxies)
    # A forwarded port also arrives from this machine, but the phone then dialled another address.
    dialled = headers.get("host", "")
    host = dialled[1:].partition("]")[0] if dialled.startswith("[") else dialled.partition(":")[0]
    return is_loopback(peer) and is_loopback(host)
