"""The socket that the Portal app dials, for any ASGI server."""

import asyncio
import logging
from contextlib import suppress
from functools import cached_property
from http import HTTPStatus

from starlette.responses import PlainTextResponse
from starlette.types import Receive, Scope, Send
from starlette.websockets import WebSocket
from websockets.exceptions import WebSocketException

from devices import credentials
from devices.agent.drivers.portal import Goodbye, Line
from devices.agent.fleet import ModelChoice, model_planner
from devices.agent.guard import Guard
from devices.agent.link import Server, Stopped
from devices.agent.planners.base import NoPlanner
from devices.agent.portal.phone import PortalPhone
from devices.agent.portal.phone_info import PhoneInfo
from devices.agent.portal.privacy import Networks, is_private
from devices.agent.racing import unless

log = logging.getLogger(__name__)


class PortalEndpoint:
    """It keeps no list of phones: the server at `server_url` says whose token is good."""

    def __init__(self, server_url: str, model: ModelChoice | None, trusted_proxies: Networks) -> None:
        self._server_url, self._trusted_proxies = server_url, trusted_proxies
        self._planner = model_planner(model) if model else NoPlanner()
        self._phones: dict[str, tuple[PortalPhone, asyncio.Task[None]]] = {}  # by token
        self._is_stopping = False

    @cached_property
    def guard(self) -> Guard:
        """Loaded for the first phone, since most servers never see one."""
        return Guard()

    async def serve(self) -> None:
        """Run until cancelled, and then let go of every phone. Their apps keep dialling."""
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
        if refusal := await self._refusal(token):
            return await socket.send_denial_response(PlainTextResponse(refusal.phrase, refusal.value))
        await socket.accept()
        line = Line(socket.send_text, is_private=is_private(scope["client"][0], socket.headers, self._trusted_proxies))
        try:
            self._hand_over(line, token, PhoneInfo.from_headers(socket.headers))
            await unless(line.ended.wait(), _listen(socket, line))
        finally:
            line.end(Goodbye.GONE)
        with suppress(Exception):  # the app may have closed it first, and each web server has its own error for that
            await socket.close(*line.goodbye.value)

    async def _refusal(self, token: str) -> HTTPStatus | None:
        """The app stops dialling after Unauthorized, so that is said only when the server itself says no."""
        try:
            server = Server(self._server_url, token)
        except ValueError:
            return HTTPStatus.UNAUTHORIZED
        try:
            await (await server.connect()).close()  # with no hello, so nothing changes for the device
        except Stopped:
            return HTTPStatus.UNAUTHORIZED
        except (OSError, WebSocketException) as error:
            log.warning("A phone must dial again: no connection to %s (%s)", server.url, error)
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
