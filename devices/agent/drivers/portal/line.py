"""One socket that the Portal app has opened: calls out, replies in, and how it ends."""

import asyncio
import itertools
import json
import time
from collections.abc import Awaitable, Callable
from enum import Enum, StrEnum
from typing import Any

from devices.agent.drivers.base import Unreachable

REPLY_WITHIN_S = 30

MAX_FRAME_BYTES = 16 * 1024 * 1024  # a screenshot is a PNG of the whole screen
MAX_FRAME_VALUES = 1_000_000  # a web page's view has about 90; a frame of tiny values would take seconds to parse
PARSED_AT_ONCE_CHARS = 100_000  # a longer frame is parsed in a thread

# The app also sends events and requests unasked, notifications and text messages among them. They are dropped.
UNASKED_CHARS, UNASKED_WITHIN_S, LEAST_CHARS_OF_A_FRAME = 1024 * 1024, 10, 1024

# The app logs the first 200 characters of each request, and 100 of its params. This is what it finds there.
PADDING = {"padding": " " * 200}

_TOO_LARGE: dict[str, Any] = {}  # in place of a reply


class Call(StrEnum):
    """All that is ever asked of the app, which would also install apps and hand over files."""

    STATE = "state"
    SCREENSHOT = "screenshot"
    VERSION = "version"
    TIME = "time"
    TIME_ZONE = "timezone/get"
    PACKAGES = "packages"
    AWAKE_STATUS = "screen/keepAwake/status"
    KEEP_AWAKE = "screen/keepAwake/set"
    TAP = "tap"
    SWIPE = "swipe"
    GLOBAL = "global"
    INPUT = "keyboard/input"
    KEY = "keyboard/key"
    OPEN_APP = "app"
    OPEN_LINK = "app/deep-link"


class Goodbye(Enum):
    """A close code and reason. The app stops dialling for good if the reason says Unauthorized, and else redials."""

    TURNED_AWAY = 1008, "401 Unauthorized: the token was revoked, or is in use elsewhere"
    REDIALLED = 1000, "The phone has a newer connection"
    GONE = 1001, "The connection has ended"
    SILENT = 1011, "A call got no reply"
    BAD_FRAME = 1007, "A frame could not be read"
    FLOOD = 1008, "Too much was sent unasked"


class NoReply(Exception):
    """The call may have reached the app."""


class TooLarge(Exception):
    """The tree that was asked for is past what is parsed."""


class ErrorReply(Exception):
    """The app's own words, which can quote the request."""


class Line:
    def __init__(self, send: Callable[[str], Awaitable[None]], *, is_private: bool) -> None:
        self.is_private = is_private  # encrypted, or within one machine
        self.goodbye = Goodbye.GONE
        self.ended = asyncio.Event()
        self._send = send
        self._ids = itertools.count(1)
        self._awaited: dict[int, asyncio.Future[dict[str, Any] | None]] = {}
        self._trees_awaited: set[int] = set()
        self._unasked_chars, self._unasked_since = 0, time.monotonic()

    async def call(self, call: Call, **params: str | int | bool) -> Any:
        """Sent once, on this socket alone. Returns the result, or raises `Unreachable`, `NoReply` or `ErrorReply`."""
        if self.ended.is_set():
            raise Unreachable("The phone is not connected. Check its network, and the Portal app.")
        number = next(self._ids)
        request = {"id": number, "method": Call(call), "params": PADDING | params if call == Call.INPUT else params}
        awaited = self._awaited[number] = asyncio.get_running_loop().create_future()
        if call == Call.STATE:
            self._trees_awaited.add(number)
        try:
            async with asyncio.timeout(REPLY_WITHIN_S):
                await self._send(json.dumps(request))
                reply = await awaited
        except Exception:  # or the socket closed under the send, for which each web server has an error of its own
            self.end(Goodbye.SILENT)
            raise NoReply from None
        if reply is None:
            raise NoReply
        if reply is _TOO_LARGE:
            raise TooLarge
        if reply.get("status") != "success":
            raise ErrorReply(str(reply.get("error"))[:200])
        return reply.get("result")

    async def receive(self, text: str) -> None:
        frame = _parsed(text) if len(text) <= PARSED_AT_ONCE_CHARS else await asyncio.to_thread(_parsed, text)
        if frame is _TOO_LARGE and self._trees_awaited:  # no other reply grows so, and a redial would only repeat it
            return self._settle(min(self._trees_awaited), frame)
        if frame is None or frame is _TOO_LARGE:
            return self.end(Goodbye.BAD_FRAME)
        number = frame.get("id")
        is_a_reply = "method" not in frame  # the app numbers its own requests from 1 too
        if is_a_reply and isinstance(number, int) and number in self._awaited:
            return self._settle(number, frame)
        return self._count_unasked(len(text))

    def _settle(self, number: int, reply: dict[str, Any]) -> None:
        self._trees_awaited.discard(number)
        awaited = self._awaited.pop(number, None)
        if awaited and not awaited.done():  # a read is given up when its task is paused
            awaited.set_result(reply)

    def end(self, goodbye: Goodbye) -> None:
        if not self.ended.is_set():
            self.goodbye = goodbye
            self.ended.set()
        while self._awaited:
            if not (awaited := self._awaited.popitem()[1]).done():
                awaited.set_result(None)

    def _count_unasked(self, chars: int) -> None:
        if time.monotonic() - self._unasked_since > UNASKED_WITHIN_S:
            self._unasked_chars, self._unasked_since = 0, time.monotonic()
        self._unasked_chars += max(chars, LEAST_CHARS_OF_A_FRAME)
        if self._unasked_chars > UNASKED_CHARS:
            self.end(Goodbye.FLOOD)


def _parsed(text: str) -> dict[str, Any] | None:
    if sum(map(text.count, ",[{")) > MAX_FRAME_VALUES:
        return _TOO_LARGE
    try:
        frame = json.loads(text, object_hook=_without_blanks)
    except RecursionError:
        return _TOO_LARGE
    except ValueError:
        return None
    return frame if isinstance(frame, dict) else None


def _without_blanks(fields: dict[str, Any]) -> dict[str, Any]:
    """Drop empty texts, which most are. Being Python, this lets other threads run while a large tree is parsed."""
    return {name: value for name, value in fields.items() if value != ""}
