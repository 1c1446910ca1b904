"""How async code reaches the database: a few threads, each keeping its connection.

Channels' own helper runs every query of a process on one thread, and reconnects around each call. An executor
takes two futures and several locks for what one queue does here.
"""

import asyncio
import contextlib
import queue
import threading
from collections.abc import Callable
from functools import cache, partial
from typing import Any, ParamSpec, TypeVar

from django.conf import settings
from django.db import InterfaceError, InternalError, OperationalError, connection

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

SWAMPED_AT = 200  # calls waiting for a thread

_waiting = queue.SimpleQueue[tuple[Callable[[], Any], asyncio.Future[Any]]]()
_failures = 0
_thread = threading.local()


async def in_thread(work: Callable[Arguments, Result], *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
    _start_threads()
    outcome: asyncio.Future[Result] = asyncio.get_running_loop().create_future()
    _waiting.put((partial(work, *args, **kwargs), outcome))
    return await outcome


def is_swamped() -> bool:
    return _waiting.qsize() > SWAMPED_AT


@cache
def _start_threads() -> None:
    for number in range(settings.DATABASE_THREADS):
        threading.Thread(target=_serve, name=f"database-{number}", daemon=True).start()


def _serve() -> None:
    _thread.failures = _failures
    while True:
        _run(*_waiting.get())


def _run(work: Callable[[], Any], outcome: asyncio.Future[Any]) -> None:
    global _failures
    if outcome.cancelled():
        return
    try:
        # A database that restarted has broken every thread's connection, not only the one that noticed.
        if _thread.failures != _failures:
            _thread.failures = _failures
            connection.close()
        settle = partial(outcome.set_result, work())
    except BaseException as error:
        _failures += isinstance(error, InterfaceError | InternalError | OperationalError)
        settle = partial(outcome.set_exception, error)
    with contextlib.suppress(RuntimeError):  # its loop has closed
        outcome.get_loop().call_soon_threadsafe(lambda: outcome.cancelled() or settle())
