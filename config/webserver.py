"""Daphne, set up for phones."""

import asyncio
from collections.abc import Callable

from daphne.server import Server  # first: it installs Twisted's asyncio reactor
from twisted.internet import defer, reactor

from config.asgi import application
from devices import protocol

BACKLOG = 4096  # a fleet reconnects all at once


class WebServer(Server):  # type: ignore[misc]
    def kill_all_applications(self) -> object:
        # Daphne's own fails on a connection that is between requests.
        running = [app for details in self.connections.values() if (app := details.get("application_instance"))]

        async def stop() -> None:
            for app in running:
                app.cancel()
            await asyncio.gather(*running, return_exceptions=True)
            await application.stop()

        return defer.Deferred.fromFuture(asyncio.ensure_future(stop()))


def serve(host: str, port: int, on_listening: Callable[[], None]) -> bool:
    """Serve until Ctrl-C or SIGTERM. False if the address could not be had."""

    async def start() -> None:
        await application.start()
        on_listening()

    interface = host.replace(":", r"\:")
    server = WebServer(
        application,
        endpoints=[f"tcp:port={port}:interface={interface}:backlog={BACKLOG}"],
        ping_interval=protocol.PING_INTERVAL_S,
        ping_timeout=protocol.SILENCE_LIMIT_S - protocol.PING_INTERVAL_S,
        websocket_timeout=-1,
        websocket_handshake_timeout=protocol.SILENCE_LIMIT_S,
        websocket_max_message_size=protocol.MAX_FRAME_BYTES,
        websocket_max_frame_size=protocol.MAX_FRAME_BYTES,
        request_buffer_size=256 * 1024,
        server_name="handrail",
    )
    reactor.callWhenRunning(lambda: asyncio.ensure_future(start()))  # type: ignore[attr-defined]
    server.run()
    return bool(server.listening_addresses)
