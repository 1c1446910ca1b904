"""Keeping a long call alive through proxies and clients that cut a silent one."""

import asyncio
import itertools
import json
import time
from typing import Self

from pydantic import AliasPath, BaseModel, Field, StrictInt, StrictStr, ValidationError
from starlette.types import Message, Send

STREAM_AFTER_S = 10.0
KEEPALIVE_EVERY_S = 25.0
SHARED_MOMENTS = 25  # in each such period, so that thousands of streams wake the process only that often

# A client that asks for progress may give up whenever it has heard none for a while.
PROGRESS_AFTER_S = 2.0
PROGRESS_EVERY_S = 5.0

_STREAM_HEADERS = [
    (b"content-type", b"text/event-stream"),
    (b"cache-control", b"no-cache, no-transform"),
    (b"x-accel-buffering", b"no"),
]


class _Call(BaseModel):
    progress_token: StrictStr | StrictInt | None = Field(
        default=None, validation_alias=AliasPath("params", "_meta", "progressToken")
    )


class KeptAlive:
    """Turns a JSON reply that is slow in coming into an event stream, since proxies and clients cut a silent minute."""

    def __init__(self, send: Send, request_body: bytes) -> None:
        self._send = send
        self._progress_token = _progress_token(request_body)
        self._streaming = False
        self._body = b""

    def __enter__(self) -> Self:
        after_s = STREAM_AFTER_S if self._progress_token is None else PROGRESS_AFTER_S
        self._pinger: asyncio.Handle | asyncio.Task[None] = asyncio.get_running_loop().call_later(after_s, self._begin)
        return self

    def __exit__(self, *exception: object) -> None:
        self._pinger.cancel()

    async def send(self, message: Message) -> None:
        self._pinger.cancel()
        if not self._streaming:
            await self._send(message)
        elif message["type"] == "http.response.body":
            self._body += message.get("body", b"")
            if not message.get("more_body"):
                await self._send({"type": "http.response.body", "body": _event(self._body)})

    async def interject(self, message: dict[str, object]) -> None:
        """Send a message of the server's own, ahead of the reply."""
        await self._stream(_event(json.dumps(message).encode()))

    async def _stream(self, chunk: bytes) -> None:
        if not self._streaming:
            self._streaming = True
            await self._send({"type": "http.response.start", "status": 200, "headers": _STREAM_HEADERS})
        await self._send({"type": "http.response.body", "body": chunk, "more_body": True})

    def _begin(self) -> None:
        self._pinger = asyncio.create_task(self._ping())

    async def _ping(self) -> None:
        plain = self._progress_token is None
        every_s = KEEPALIVE_EVERY_S if plain else PROGRESS_EVERY_S
        for count in itertools.count(1):
            await self._stream(b": waiting\n\n" if plain else self._progress(count))
            await asyncio.sleep(every_s - time.monotonic() % (every_s / SHARED_MOMENTS))

    def _progress(self, count: int) -> bytes:
        params = {"progressToken": self._progress_token, "progress": count, "message": "Waiting for the phone"}
        return _event(json.dumps({"jsonrpc": "2.0", "method": "notifications/progress", "params": params}).encode())


def _progress_token(request_body: bytes) -> str | int | None:
    try:
        return _Call.model_validate_json(request_body).progress_token
    except ValidationError:  # the SDK will say what is wrong
        return None


def _event(message: bytes) -> bytes:
    return b"event: message\ndata: %b\n\n" % message
