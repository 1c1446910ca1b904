import asyncio
import time
from typing import Self

from starlette.types import Message, Send

STREAM_AFTER_S = 10.0
KEEPALIVE_EVERY_S = 25.0
SHARED_MOMENTS = 25  # in each such period, so that thousands of streams wake the process only that often

_STREAM_HEADERS = [
    (b"content-type", b"text/event-stream"),
    (b"cache-control", b"no-cache, no-transform"),
    (b"x-accel-buffering", b"no"),
]


class KeptAlive:
    """Turns a JSON reply that is slow in coming into an event stream, since proxies cut a silent minute."""

    def __init__(self, send: Send) -> None:
        self._send = send
        self._streaming = False
        self._body = b""

    def __enter__(self) -> Self:
        self._pinger = asyncio.create_task(self._ping())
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
                await self._send({"type": "http.response.body", "body": b"event: message\ndata: %b\n\n" % self._body})

    async def _ping(self) -> None:
        await asyncio.sleep(STREAM_AFTER_S)
        self._streaming = True
        await self._send({"type": "http.response.start", "status": 200, "headers": _STREAM_HEADERS})
        while True:
            await self._send({"type": "http.response.body", "body": b": waiting\n\n", "more_body": True})
            await asyncio.sleep(KEEPALIVE_EVERY_S - time.monotonic() % (KEEPALIVE_EVERY_S / SHARED_MOMENTS))
