"""`handrail up`, `web`, `worker` and `beat`. Django is set up late, because the options decide its base URL."""

import argparse
import asyncio
import contextlib
import os
import signal
import socket
import sys
from typing import NoReturn

import django
import redis
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured

from config import datadir, environment
from config.serving import addresses
from devices.agent.commands.options import BROWSER_OPTIONS, add_browser_options, add_model_options, port_number, require
from devices.agent.commands.shared import listen
from devices.agent.fleet import SetupError

DESCRIPTIONS = {
    "up": "Migrates, then serves pages, MCP and sockets, and runs the worker and beat, in one process.",
    "web": "Serves pages, MCP and sockets. Needs DATABASE_URL and REDIS_URL. Run as many as you like.",
    "worker": "Runs background jobs. Needs DATABASE_URL and REDIS_URL. Run as many as you like.",
    "beat": "Queues the tick that settles deadlines and schedules. Needs DATABASE_URL and REDIS_URL. Two are harmless.",
}


def main(command: str, argv: list[str]) -> NoReturn:
    options = _parse(command, argv)
    if command != "up":
        _require_services(command)
    with contextlib.ExitStack() as held:
        if not environment.text("DATABASE_URL") and not held.enter_context(datadir.locked("serving", wait=False)):
            raise ImproperlyConfigured(
                f"Another `handrail up` is serving {datadir.data_dir()}. "
                "Stop it, or give this one a folder of its own in HANDRAIL_DATA_DIR."
            )
        try:
            if command == "up":
                _up(options)
            elif command == "web":
                _web(options)
            else:
                _work_in_background(command)
        except SetupError as error:
            raise ImproperlyConfigured(str(error)) from None
        _finish()


def _parse(command: str, argv: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(f"handrail {command}", description=DESCRIPTIONS[command])
    parser.set_defaults(lan=False)
    if command in ("up", "web"):
        parser.add_argument("--host", help=f"the address to listen on (default: {addresses.LOOPBACK})")
        parser.add_argument("--port", type=port_number, default=8000, help="(default: 8000)")
    if command == "up":
        parser.add_argument("--demo", action="store_true", help="add a login, simulated phones and work to review")
        parser.add_argument("--lan", action="store_true", help="serve the local network, and show a QR code")
        parser.add_argument("--phone", action="store_true", help="check, register and run the phone on the USB cable")
        parser.add_argument("--serial", help="which phone, if several are connected")
        parser.add_argument("--browser", action="store_true", help="run a phone made of Chrome or Chromium")
        add_browser_options(parser)
        add_model_options(parser, "the default phone and Portal phones")
    options = parser.parse_args(argv)
    if command == "up":
        require(parser, options, "browser", by=BROWSER_OPTIONS)
        require(parser, options, "phone", by=["serial"])
        require(parser, options, "model", by=["model_url", "vision"])
    return options


def _up(options: argparse.Namespace) -> None:
    if options.demo or options.phone or options.browser:
        os.environ.setdefault("HANDRAIL_LOG_LEVEL", "WARNING")  # or events would scroll the login away
    listeners = _listen(options)
    _set_up(upgrade=True)

    from config.serving import local_phones, webserver, welcome, workers

    local_url = addresses.url_of(*listeners[-1].getsockname()[:2])
    phones = local_phones.gather(options, local_url)
    greeting = welcome.greeting(phones.default, options.lan)

    async def once_serving() -> None:
        print(greeting, flush=True)
        await phones.serve()

    datadir.remember_address(settings.BASE_URL)
    workers.start_workers()
    workers.start_beat()
    webserver.serve(listeners, once_serving, phones.portal)


def _web(options: argparse.Namespace) -> None:
    listeners = _listen(options)
    _set_up()

    from config.serving import webserver

    async def once_serving() -> None:
        print(f"Serving {settings.BASE_URL}", flush=True)
        await asyncio.Future()

    datadir.remember_address(settings.BASE_URL)
    webserver.serve(listeners, once_serving)


def _work_in_background(command: str) -> None:
    _set_up()
    from config.serving import workers

    with contextlib.suppress(KeyboardInterrupt):
        if command == "worker":
            workers.start_workers()
            print("The worker is running.", flush=True)
        else:
            workers.start_beat()
            print("Beat is running.", flush=True)
        while True:
            signal.pause()


def _require_services(command: str) -> None:
    if missing := [name for name in ("DATABASE_URL", "REDIS_URL") if not environment.text(name)]:
        raise ImproperlyConfigured(
            f"`handrail {command}` needs PostgreSQL and Redis: set {' and '.join(missing)}. "
            "`handrail up` needs neither."
        )


def _listen(options: argparse.Namespace) -> list[socket.socket]:
    """Take the port, and make its address the base URL unless one is set."""
    host, base_url = options.host or addresses.LOOPBACK, environment.text("HANDRAIL_BASE_URL")
    if options.lan and base_url:
        raise ImproperlyConfigured("--lan sets the base URL. Unset HANDRAIL_BASE_URL, or use --host instead.")
    find_lan = options.lan and (not options.host or addresses.is_everywhere(host))
    if find_lan:
        host = addresses.lan_address()
    elif addresses.is_everywhere(host) and not base_url:
        raise ImproperlyConfigured(
            f"With --host {host}, set HANDRAIL_BASE_URL to the address that people will open. "
            "On a home or office network, `handrail up --lan` finds it."
        )
    listeners = [listen(host, options.port)]
    port = listeners[0].getsockname()[1]
    if find_lan:
        listeners.append(listen(addresses.LOOPBACK, port))
    os.environ["HANDRAIL_BASE_URL"] = base_url or addresses.url_of(host, port)
    return listeners


def _set_up(upgrade: bool = False) -> None:
    django.setup()
    from config import database

    if settings.REDIS_URL:
        try:
            with redis.Redis.from_url(settings.REDIS_URL, socket_timeout=5, socket_connect_timeout=5) as client:
                client.ping()
        except (redis.RedisError, TypeError, ValueError) as error:
            raise ImproperlyConfigured(f"Redis cannot be reached ({error}). Check REDIS_URL.") from None
    database.prepare(upgrade)


def _finish() -> NoReturn:
    from config import database
    from config.serving import workers

    for impatient in (signal.SIGINT, signal.SIGTERM):
        signal.signal(impatient, signal.SIG_DFL)
    workers.let_jobs_finish()
    database.close()
    sys.stdout.flush()
    os._exit(0)  # an ordinary exit would wait for any thread that is stuck on a dead database or endpoint
