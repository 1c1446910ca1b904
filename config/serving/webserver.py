"""Daphne, set up for phones."""

import asyncio
import logging
import math
import socket
import time
from collections.abc import Awaitable, Callable
from http import HTTPStatus
from typing import Any

from config.serving.reactor import reactor

# isort: split
from autobahn.websocket.types import ConnectionDeny
from daphne.server import Server
from daphne.ws_protocol import WebSocketProtocol
from django.conf import settings
from django.urls import get_resolver
from starlette.types import ASGIApp
from twisted.internet import defer

from config.asgi import application
from config.serving.bodies import CappedFactory, reading_long_bodies
from devices import protocol
from devices.agent.commands.shared import BACKLOG
from devices.agent.drivers.portal import line
from devices.host import allow_many_sockets, collect_less_often

logger = logging.getLogger(__name__)

STOP_S = 5
HANDSHAKE_S = 60  # a fleet that reconnects all at once has to queue
CONNECTIONS_CHECKED_A_SECOND = 2000
MAX_UNSENT_BYTES = 4 * protocol.MAX_FRAME_BYTES
SLOW_READER_S = 0.05  # between looks at whether a download may go on


class Socket(WebSocketProtocol):  # type: ignore[misc]
    def onConnect(self, request: Any) -> Any:
        if request.path == protocol.PORTAL_PATH:
            self.maxMessagePayloadSize = self.maxFramePayloadSize = line.MAX_FRAME_BYTES
        handshake = super().onConnect(request)
        self._keep_time()
        return handshake

    def handle_reply(self, message: dict[str, Any]) -> None:
        """Adds a refusal's status and a close's reason, by which the Portal app decides whether to dial again."""
        if message["type"] == "websocket.http.response.start" and self.state == self.STATE_CONNECTING:
            status = HTTPStatus(message["status"])
            self.handshake_deferred.errback(ConnectionDeny(status.value, status.phrase))  # type: ignore[no-untyped-call]
            del self.handshake_deferred
            self.server.protocol_disconnected(self)
        elif message["type"] == "websocket.close" and message.get("reason") and self.state == self.STATE_OPEN:
            self.sendCloseFrame(message["code"], message["reason"].encode())
        elif message["type"] != "websocket.send" or self.state not in (self.STATE_CLOSING, self.STATE_CLOSED):
            super().handle_reply(message)  # a peer may leave while a message for it is on its way

    def _keep_time(self) -> None:
        if self.state != self.STATE_CLOSED:
            self.last_ping: float = min(self.last_ping, time.time() + 1)  # the clock may have stepped back
            self.check_timeouts()
            loop, ping_due_in = asyncio.get_event_loop(), self.last_ping + self.server.ping_interval - time.time()
            loop.call_at(math.ceil(loop.time() + max(ping_due_in, 0.5)), self._keep_time)  # many to one wake-up

    def onPing(self, payload: bytes) -> None:
        # The peer's ping shows that it is there, and our pong that we are, so ours can wait. The spare second keeps
        # a peer that pings as often as we do from racing us.
        self.last_ping = time.time() + 1
        super().onPing(payload)


class WebServer(Server):  # type: ignore[misc]
    def __init__(self, sockets: list[socket.socket], once_serving: Callable[[], Awaitable[None]]) -> None:
        super().__init__(
            reading_long_bodies(application),
            endpoints=sockets,
            ready_callable=self._adopt_sockets,
            ping_interval=protocol.PING_INTERVAL_S,
            ping_timeout=protocol.SILENCE_LIMIT_S - protocol.PING_INTERVAL_S,
            websocket_timeout=-1,
            websocket_handshake_timeout=HANDSHAKE_S,
            websocket_connect_timeout=HANDSHAKE_S,
            websocket_max_message_size=protocol.MAX_FRAME_BYTES,
            websocket_max_frame_size=protocol.MAX_FRAME_BYTES,
            request_buffer_size=256 * 1024,
            server_name="handrail",
        )
        self.endpoints: list[str] = []  # Daphne insists on being given some, but ours are already listening
        self._sockets, self._once_serving = sockets, once_serving

    def application_checker(self) -> None:
        # It walks every connection each second, only to clear away those that have ended.
        asyncio.get_event_loop().call_later(
            len(self.connections) / CONNECTIONS_CHECKED_A_SECOND, super().application_checker
        )

    def timeout_checker(self) -> None:
        """Do nothing, as each socket keeps its own time. Daphne's visits every connection every 2 s."""

    def create_application(self, connection: Any, scope: dict[str, Any]) -> Any:
        scope["long_body"] = getattr(connection, "long_body", None)
        if isinstance(connection, Socket):
            scope["extensions"] = {"websocket.http.response": {}}
        return super().create_application(connection, scope)

    async def handle_reply(self, connection: Any, message: dict[str, Any]) -> None:
        await super().handle_reply(connection, message)
        # Daphne never makes a sender wait, so what a peer does not read would pile up without end.
        if message["type"] == "websocket.send" and _is_backed_up(connection.transport):
            connection.dropConnection(abort=True)
        while message.get("more_body") and _is_backed_up(connection.transport):  # noqa: ASYNC110 - it has no event
            await asyncio.sleep(SLOW_READER_S)

    def _adopt_sockets(self) -> None:
        self.ws_factory.protocol = Socket
        # Decoding finds bad UTF-8 too, and faster. The other option is Daphne's choice, which this would reset.
        self.ws_factory.setProtocolOptions(utf8validateIncoming=False, allowNullOrigin=True)
        for listener in self._sockets:
            listener.setblocking(False)
            reactor.adoptStreamPort(listener.fileno(), listener.family, CappedFactory(self))
            listener.listen(BACKLOG)  # Twisted has just lowered it to 50
            listener.close()  # Twisted has its own copy
        self._beside = asyncio.get_event_loop().create_task(self._run_beside())

    async def _run_beside(self) -> None:
        await application.start()
        try:
            await self._once_serving()
        except Exception:
            logger.exception("The work beside the server failed. The server goes on.")

    def kill_all_applications(self) -> object:
        async def stop() -> None:
            await _cancel([self._beside])  # first, so that phones of this process leave before their sockets close
            # Daphne's own version of this fails on a connection that is between requests.
            await _cancel([app for each in self.connections.values() if (app := each.get("application_instance"))])
            await application.stop()

        return defer.Deferred.fromFuture(asyncio.ensure_future(stop()))


def serve(
    sockets: list[socket.socket], once_serving: Callable[[], Awaitable[None]], portal: ASGIApp | None = None
) -> None:
    """Serve until Ctrl-C or SIGTERM, which also cancels `once_serving`."""
    if settings.BASE_URL.startswith("https:") and not settings.TRUSTED_PROXIES:
        logger.warning("Wrong passwords all seem to come from the proxy. Name it in HANDRAIL_TRUSTED_PROXIES.")
    application.portal = portal or application.portal
    allow_many_sockets()
    get_resolver().url_patterns  # noqa: B018 - imports the views now, not during the first request
    collect_less_often()
    WebServer(sockets, once_serving).run()


def _is_backed_up(transport: Any) -> bool:
    unsent = len(transport.dataBuffer) - transport.offset + transport._tempDataLen
    return bool(transport.connected and unsent > MAX_UNSENT_BYTES)


async def _cancel(tasks: list[asyncio.Task[Any]]) -> None:
    for task in tasks:
        task.cancel()
    if tasks:
        await asyncio.wait(tasks, timeout=STOP_S)
