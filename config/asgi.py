"""Routes the MCP endpoint, monitoring and the sockets ahead of Django, and runs what they need in the background."""

import asyncio
import contextvars
import os
from collections.abc import Awaitable
from typing import Any

from django.conf import settings
from django.core.asgi import get_asgi_application
from starlette.middleware.cors import CORSMiddleware
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "config.settings")
os.environ.pop("DJANGO_ALLOW_ASYNC_UNSAFE", None)  # `without_lock` counts on Django to refuse queries on the loop
django_application = get_asgi_application()

from channels.routing import URLRouter  # noqa: E402
from django.urls import re_path  # noqa: E402

from config.serving import monitoring, proxies  # noqa: E402
from devices.protocol import CONNECT_PATH, PORTAL_PATH  # noqa: E402
from devices.sites import OWN_HEADER  # noqa: E402
from tasks.console.routing import socket_patterns  # noqa: E402
from tasks.gateway.socket import phone_socket  # noqa: E402
from tasks.lifecycle import leases, watching  # noqa: E402
from tasks.links import MCP_PATH  # noqa: E402
from tasks.mcp.endpoint import Endpoint  # noqa: E402
from tasks.oauth.urls import PATHS_FOR_CLIENTS  # noqa: E402


async def _refuse_socket(scope: Scope, receive: Receive, send: Send) -> None:
    await send({"type": "websocket.close"})


def _open_to_clients(application: Any) -> ASGIApp:
    """Lets a client that runs in a browser call it."""
    return CORSMiddleware(
        application,
        allow_origins=settings.CLIENT_ORIGINS,
        allow_methods=["GET", "POST", "DELETE"],
        allow_headers=["*"],
        expose_headers=["WWW-Authenticate", "Retry-After"],
    )


async def _serve_marked(handler: Any, scope: Scope, receive: Receive, send: Send) -> None:
    """Mark the response as Handrail's, so that no browser phone shows it."""

    def send_marked(message: Message) -> Awaitable[None]:
        if message["type"] == "http.response.start":
            message = {**message, "headers": [*message.get("headers", ()), (OWN_HEADER.encode(), b"1")]}
        return send(message)

    # The phone never sees the mark on a page that was fetched in advance. Refused, a browser asks again when it is due.
    if any(name == b"sec-purpose" for name, _ in scope["headers"]):
        handler = PlainTextResponse(status_code=503, headers={"Cache-Control": "no-store"})
    await handler(scope, receive, send_marked)


class Application:
    def __init__(self) -> None:
        # `handrail up` puts its own in place. A 403 would stop the app from dialling, even once there is one.
        self.portal: ASGIApp = PlainTextResponse(status_code=503)
        self._mcp = Endpoint()
        self._ahead_of_django: dict[str, ASGIApp] = {
            MCP_PATH: _open_to_clients(self._mcp),
            **dict.fromkeys(PATHS_FOR_CLIENTS, _open_to_clients(django_application)),
            # Monitoring calls a process by its own address, which Django would refuse as an unknown host.
            "/healthz": monitoring.health,
            "/healthz/beat": monitoring.beat_health,
            "/metrics": monitoring.metrics,
        }
        self._browser_sockets = URLRouter([*socket_patterns, re_path("", _refuse_socket)])  # type: ignore[arg-type]
        self._background: asyncio.Task[None] | None = None
        self._ready = asyncio.Event()

    async def start(self) -> None:
        """Start the background work, once. Daphne has no lifespan events, so the server or a request calls this."""
        if self._background is None:
            self._background = asyncio.create_task(self._run_background(), context=contextvars.Context())
        await self._ready.wait()

    async def stop(self) -> None:
        if self._background is not None:
            self._background.cancel()
            await asyncio.wait([self._background])

    async def _run_background(self) -> None:
        with leases.held():
            async with watching.listening(), self._mcp.running():
                self._ready.set()
                await asyncio.Future()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self.start()
        if scope["type"] == "websocket" and scope["path"] == PORTAL_PATH:
            return await self.portal(scope, receive, send)  # it needs the peer as it is
        proxies.see_through(scope)
        if scope["type"] == "websocket":
            route = phone_socket if scope["path"] == CONNECT_PATH else self._browser_sockets
            await route(scope, receive, send)
        else:
            handler = self._ahead_of_django.get(scope["path"].removesuffix("/"), django_application)
            await _serve_marked(handler, scope, receive, send)


application = Application()
