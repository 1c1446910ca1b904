"""What the commands that serve phones have in common."""

import asyncio
import logging
import signal
import sys
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any

from devices.agent.link import Stopped

TOKEN_VARIABLE = "HANDRAIL_DEVICE_TOKEN"
NEEDS_A_TOKEN = f"Set {TOKEN_VARIABLE}. `handrail createdevice NAME` prints a token."


def run_until_signal(serving: Coroutine[Any, Any, int | None]) -> int:
    """Run until done, Ctrl-C or SIGTERM, logging to the terminal. Returns the exit status."""
    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%H:%M:%S")
    logging.getLogger("devices.agent").setLevel(logging.INFO)

    async def main() -> int:
        task = asyncio.ensure_future(serving)
        with suppress(NotImplementedError):  # Windows has Ctrl-C only
            asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, task.cancel)
        return await task or 0

    try:
        return asyncio.run(main())
    except (KeyboardInterrupt, asyncio.CancelledError):
        return 0
    except Stopped as reason:
        print(reason, file=sys.stderr)
        return 1
