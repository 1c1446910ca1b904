"""`handrail portal`: the agents of phones that run the Portal app, beside a server of several processes."""

import argparse
import asyncio
import contextlib
import os
import socket
import sys
from ipaddress import ip_network

import uvicorn
from starlette.applications import Starlette
from starlette.responses import PlainTextResponse
from starlette.routing import Route, WebSocketRoute

from devices import protocol
from devices.agent.commands.options import add_model_options, chosen_model, port_number, require
from devices.agent.commands.shared import BACKLOG, listen, run_until_signal
from devices.agent.drivers.portal.line import MAX_FRAME_BYTES
from devices.agent.fleet import SetupError
from devices.agent.link import Server
from devices.agent.portal.endpoint import Networks, PortalEndpoint
from devices.host import allow_many_sockets

PROXIES_VARIABLE = "HANDRAIL_TRUSTED_PROXIES"
STOP_S = 5


def main(argv: list[str]) -> int:
    parser = _parser()
    options = parser.parse_args(argv)
    require(parser, options, "model", by=["model_url"])
    try:
        endpoint = PortalEndpoint(_private_url(options.server), chosen_model(options), _trusted_proxies())
        endpoint.guard  # noqa: B018 - a bad vocabulary is told now, and not to the first phone
        listener = listen(options.host, options.port)
    except (SetupError, ValueError) as error:
        print(error, file=sys.stderr)
        return 1
    allow_many_sockets()
    print(f"Phones can dial {protocol.PORTAL_PATH} on {options.host}, port {listener.getsockname()[1]}.", flush=True)
    return run_until_signal(_serve(endpoint, listener))


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "handrail portal",
        description="Serves phones that dial in with the Mobilerun Portal app. `handrail up` does so itself.",
        epilog=f"Put it behind the server's TLS proxy at {protocol.PORTAL_PATH}, and name that proxy in "
        f"{PROXIES_VARIABLE}. Otherwise no secret is sent to a phone.",
        allow_abbrev=False,
    )
    parser.add_argument("--server", metavar="URL", required=True, help="the Handrail server")
    parser.add_argument("--host", default="127.0.0.1", help="the address to listen on (default: 127.0.0.1)")
    parser.add_argument("--port", type=port_number, default=8001, help="(default: 8001)")
    add_model_options(parser, "these phones")
    return parser


def _private_url(url: str) -> str:
    server = Server(url, "unused")
    if server.is_exposed:
        raise SetupError(f"Passwords would travel unencrypted from {server.url}. Give --server its https:// address.")
    return server.url


def _trusted_proxies() -> Networks:
    try:
        return [ip_network(item.strip()) for item in os.environ.get(PROXIES_VARIABLE, "").split(",") if item.strip()]
    except ValueError as error:
        raise SetupError(f"{PROXIES_VARIABLE}: {error}. Give addresses or networks: 127.0.0.1,10.0.0.0/8.") from None


class _WebServer(uvicorn.Server):
    # The signals are ours, so that phones are let go of before their sockets close.
    capture_signals = contextlib.nullcontext  # type: ignore[assignment]


async def _serve(endpoint: PortalEndpoint, listener: socket.socket) -> None:
    routes = [WebSocketRoute(protocol.PORTAL_PATH, endpoint), Route("/healthz", PlainTextResponse("ok"))]
    web = _WebServer(
        uvicorn.Config(
            Starlette(routes=routes),
            ws="websockets-sansio",
            ws_max_size=MAX_FRAME_BYTES,
            ws_per_message_deflate=False,
            ws_ping_interval=protocol.PING_INTERVAL_S,
            ws_ping_timeout=protocol.SILENCE_LIMIT_S,  # a pong can queue behind a screenshot
            proxy_headers=False,  # the endpoint needs the peer as it is
            lifespan="off",
            log_config=None,
            server_header=False,
            backlog=BACKLOG,
            timeout_graceful_shutdown=STOP_S,
        )
    )
    listening, phones = asyncio.create_task(web.serve([listener])), asyncio.create_task(endpoint.serve())
    try:
        await asyncio.shield(listening)
    finally:
        phones.cancel()
        await asyncio.wait([phones], timeout=STOP_S)
        web.should_exit = True
        await listening
