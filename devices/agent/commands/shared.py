"""What the commands that serve phones have in common."""

import asyncio
import errno
import logging
import signal
import socket
import sys
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any

from devices.agent.fleet import SetupError
from devices.agent.link import Stopped
from devices.host import collect_less_often, quickest_loop

TOKEN_VARIABLE = "HANDRAIL_DEVICE_TOKEN"
NEEDS_A_TOKEN = f"Set {TOKEN_VARIABLE}. `handrail createdevice NAME` prints a token."
BACKLOG = 4096  # a fleet reconnects all at once


def listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family, backlog=BACKLOG)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            problem = f"Port {port} is in use on {host}. Stop what is using it, or choose another with --port."
        elif error.errno == errno.EACCES:
            problem = f"Port {port} needs privileges. Choose one above 1023 with --port."
        else:
            problem = f"Cannot listen on {host!r}. Give --host an address of this machine, such as 127.0.0.1."
        raise SetupError(problem) from None


def run_until_signal(serving: Coroutine[Any, Any, int | None]) -> int:
    """Run until done, Ctrl-C or SIGTERM, logging to the terminal. Returns the exit status."""
    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%H:%M:%S")
    logging.getLogger("devices.agent").setLevel(logging.INFO)
    collect_less_often()

    async def main() -> int:
        task = asyncio.ensure_future(serving)
        with suppress(NotImplementedError):  # Windows has Ctrl-C only
            asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, task.cancel)
        return await task or 0

    try:
        with asyncio.Runner(loop_factory=quickest_loop) as runner:
            return runner.run(main())
    except (KeyboardInterrupt, asyncio.CancelledError):
        return 0
    except Stopped as reason:
        print(reason, file=sys.stderr)
        return 1
