"""How async code reaches the database: a few threads, each keeping its connection.

Channels' own helper runs every query of a process on one thread, and reconnects around each call. An executor
takes two futures for each call, and uses its threads in turn. Here the one that worked last goes first, as its
connection's caches are warm.
"""

import asyncio
import contextlib
import queue
import threading
from collections import deque
from collections.abc import Callable
from functools import cache, partial
from typing import Any, ParamSpec, TypeVar

from django.conf import settings
from django.db import InterfaceError, InternalError, OperationalError, connection

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

SWAMPED_AT = 200  # calls waiting for a thread

Call = tuple[Callable[[], Any], asyncio.Future[Any]]

_waiting = deque[Call]()
_idle: list[queue.SimpleQueue[Call]] = []  # the inboxes of threads that have no work
backlogs: list[deque[Any]] = [_waiting]
_handing_out = threading.Lock()
_failures = 0
_thread = threading.local()


async def in_thread(work: Callable[Arguments, Result], *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
    _start_threads()
    outcome: asyncio.Future[Result] = asyncio.get_running_loop().create_future()
    with _handing_out:
        hand_over = _idle.pop().put if _idle else _waiting.append
        hand_over((partial(work, *args, **kwargs), outcome))
    return await outcome


def is_swamped() -> bool:
    return sum(map(len, backlogs)) > SWAMPED_AT


@cache
def _start_threads() -> None:
    for number in range(settings.DATABASE_THREADS):
        threading.Thread(target=_serve, name=f"database-{number}", daemon=True).start()


def _serve() -> None:
    _thread.failures = _failures
    inbox = queue.SimpleQueue[Call]()
    while True:
        with _handing_out:
            if _waiting:
                inbox.put(_waiting.popleft())
            else:
                _idle.append(inbox)
        _run(*inbox.get())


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
