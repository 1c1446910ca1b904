"""Whether a page still waits for an answer to the last action."""

import asyncio
import inspect
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TypeVar

from playwright.async_api import Page, Request, Response

Event = TypeVar("Event")

LONGEST_WAIT_S = 20  # a request that is unanswered for longer is taken for a long poll
FOLLOWS_S = 2  # one that begins later than this after the action, or after an answer to it, is the page's own idea
# With no action between, since a poll would go on for ever. Some apps ask all their questions at one path.
MOST_REPEATS, MOST_AT_A_PATH = 3, 12
LULL_S = 0.4  # short enough that a message which fades is still seen
AWAITED = ("fetch", "xhr", "script", "document")
STREAMS = ("text/event-stream", "multipart/x-mixed-replace")


class Traffic:
    def __init__(self, page: Page) -> None:
        self._stirred_at = time.monotonic()
        self._awaited: dict[Request, float] = {}  # and when each began
        self._answers: Counter[str | bytes] = Counter()  # by path and by question, since the last action
        self._long_polls: set[str] = set()  # their paths
        self._all_answered = asyncio.Event()
        page.on("request", _with_signature(self._asked))
        page.on("response", _with_signature(self._began_to_answer))
        page.on("requestfinished", _with_signature(self._answered))
        page.on("requestfailed", _with_signature(self._answered))

    def is_waiting(self) -> bool:
        for request, began in list(self._awaited.items()):
            if time.monotonic() - began > LONGEST_WAIT_S:
                self._long_polls.add(_path(request))
                del self._awaited[request]
        return bool(self._awaited)

    async def wait_a_while(self) -> None:
        """Return once nothing is awaited, or after `LULL_S`, since a page that is half filled is not worth reading."""
        if self.is_waiting():
            self._all_answered.clear()
            with suppress(TimeoutError):
                await asyncio.wait_for(self._all_answered.wait(), LULL_S)

    def start_afresh(self) -> None:
        """An action is about to be taken, or a new page has come."""
        self._stirred_at = time.monotonic()
        self._awaited.clear()
        self._answers.clear()

    def _asked(self, request: Request) -> None:
        if request.resource_type not in AWAITED or time.monotonic() - self._stirred_at >= FOLLOWS_S:
            return
        path = _path(request)
        is_repeated = self._answers[_question(request)] >= MOST_REPEATS or self._answers[path] >= MOST_AT_A_PATH
        if not (is_repeated or path in self._long_polls):
            self._awaited[request] = time.monotonic()

    def _began_to_answer(self, response: Response) -> None:
        if (request := response.request) not in self._awaited:
            return
        self._stirred_at = time.monotonic()  # the page may ask its next question before this one is called finished
        if response.headers.get("content-type", "").startswith(STREAMS):
            del self._awaited[request]

    def _answered(self, request: Request) -> None:
        if self._awaited.pop(request, None):
            self._stirred_at = time.monotonic()
            self._answers.update([_path(request), _question(request)])
            if not self._awaited:
                self._all_answered.set()


def _with_signature(listener: Callable[[Event], None]) -> Callable[[Event], None]:
    """Work out a listener's signature once. Playwright asks for it at each event, and a page makes hundreds."""
    signed = partial(listener)
    vars(signed)["__signature__"] = inspect.signature(listener)
    return signed


def _question(request: Request) -> bytes:
    """What a request asks, without its digits, which may only count or tell the time."""
    return (request.url.encode() + (request.post_data_buffer or b"")[:1000]).translate(None, b"0123456789")


def _path(request: Request) -> str:
    return request.url.partition("?")[0]
