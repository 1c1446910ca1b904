"""`POST /v1/mcp`: checks the caller, then hands the request to the SDK."""

import asyncio
import logging
from contextlib import AbstractAsyncContextManager

import anyio
from django.conf import settings
from django.db import Error
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.server.transport_security import TransportSecuritySettings
from starlette.datastructures import Headers
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.types import Message, Receive, Scope, Send

from devices import credentials
from tasks.lifecycle import in_thread, without_lock
from tasks.mcp import elicitation
from tasks.mcp.callers import challenge, identify, why_refused
from tasks.mcp.keepalive import KeptAlive
from tasks.mcp.server import make_server
from tasks.mcp.throttle import Throttle
from tasks.outages import storage_failure

logger = logging.getLogger(__name__)

BURST_S = 10


class Endpoint:
    def __init__(self) -> None:
        self._throttle = Throttle(settings.CALLS_PER_S, burst=settings.CALLS_PER_S * BURST_S)
        security = TransportSecuritySettings(
            allowed_hosts=[host + port for host in settings.ALLOWED_HOSTS for port in ("", ":*")],
            allowed_origins=settings.CLIENT_ORIGINS,
        )
        self._sdk = StreamableHTTPSessionManager(
            make_server(), stateless=True, json_response=True, security_settings=security
        )

    def running(self) -> AbstractAsyncContextManager[None]:
        return self._sdk.run()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = Headers(scope=scope)
        if refusal := await self._admit(scope, credentials.bearer(headers.get("authorization"))):
            return await refusal(scope, receive, send)

        # The SDK refuses callers that send no Accept, and cannot choose between JSON and a stream for each call.
        scope["headers"] = [(name, value) for name, value in scope["headers"] if name != b"accept"]
        scope["headers"].append((b"accept", b"application/json, text/event-stream"))
        request = Request(scope, receive)
        try:
            body = await request.body()
        except ClientDisconnect:
            return None
        if "text/event-stream" not in headers.get("accept", "").lower():
            return await self._serve_until_dropped(request, send)
        with KeptAlive(elicitation.remembering_the_handshake(send, body), body) as kept_alive:
            scope["stream"] = kept_alive
            await self._serve_until_dropped(request, kept_alive.send)

    async def _admit(self, scope: Scope, credential: str | None) -> Response | None:
        if credential is not None and not self._throttle.admits(credentials.digest(credential)):
            message = f"A key may make {settings.CALLS_PER_S:g} calls a second. Slow down, and call again."
            return _refusal(429, "rate_limited", message, {"Retry-After": "1"})
        try:
            caller = await without_lock(identify, credential) if credential else None
            why_not = "" if caller else await in_thread(why_refused, credential)
        except Error as error:
            logger.error("A caller could not be checked: %s", error)
            return _refusal(503, "unavailable", storage_failure(error), {"Retry-After": "2"})
        if not caller:
            return _refusal(401, "unauthorized", why_not, {"WWW-Authenticate": challenge()})
        scope["caller"] = caller
        return None

    async def _serve_until_dropped(self, request: Request, send: Send) -> None:
        """In JSON mode the SDK does not notice a client that hangs up, and would leave its wait parked."""
        unread = asyncio.Queue[Message]()
        unread.put_nowait({"type": "http.request", "body": await request.body()})

        async def watch() -> None:
            await request.receive()  # after the body, only the disconnect is left
            call.cancel()

        with anyio.CancelScope() as call:
            watcher = asyncio.create_task(watch())
            try:
                await self._sdk.handle_request(request.scope, unread.get, send)
            finally:
                watcher.cancel()


def _refusal(status: int, code: str, message: str, headers: dict[str, str]) -> Response:
    return JSONResponse({"error": {"code": code, "message": message}}, status, headers)
