"""A cap on request bodies. Daphne stores a whole body before the application sees any of it, so the cap is here."""

import io
import json
from collections.abc import Awaitable
from typing import IO, Any

from daphne.http_protocol import HTTPFactory, WebRequest
from django.conf import settings
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from devices import protocol
from tasks.links import MCP_PATH

MAX_CALL_BYTES = 1024 * 1024
MAX_FORM_BYTES = 512 * 1024  # the longest prompt, percent-encoded, twice over
UPLOAD_PATHS = ("/batches/", "/schedules/", "/routines/", "/admin/tasks/batch/add/")
PIECE_BYTES = 100_000  # Twisted keeps a longer body in a temporary file

# Closing on a client that is still sending resets the connection, and it may never read the answer.
LINGER_S = 1


def limit_for(path: str) -> int:
    if path.removesuffix("/") == MCP_PATH:
        return MAX_CALL_BYTES
    if path.startswith("/v1/devices/") and path.endswith("/mcp-result"):
        return protocol.MAX_RESULT_BYTES
    return settings.DATA_UPLOAD_MAX_MEMORY_SIZE if path.startswith(UPLOAD_PATHS) else MAX_FORM_BYTES


class CappedRequest(WebRequest):  # type: ignore[misc]
    _limit = _received = 0
    _refused = False
    long_body: IO[bytes] | None = None

    def __init__(self, *args: Any) -> None:
        super().__init__(*args, parsePOSTFormSubmission=False)  # Django parses forms, off the event loop

    def gotLength(self, length: int | None) -> None:
        self._limit = limit_for(self.channel._path.partition(b"?")[0].decode("latin-1"))
        if length is not None and length > self._limit:
            self._refuse()
        else:
            super().gotLength(length)

    def handleContentChunk(self, data: bytes) -> None:
        if self._refused:
            return
        self._received += len(data)
        if self._received > self._limit:
            self._refuse()
        else:
            super().handleContentChunk(data)

    def requestReceived(self, *request_line: bytes) -> None:
        if not self._refused:
            super().requestReceived(*request_line)

    def process(self) -> None:
        if self._received > PIECE_BYTES:
            # Daphne would read the file into memory at once, for as many strangers as care to send one.
            self.long_body = self.content
            self.content: IO[bytes] = io.BytesIO()
        super().process()

    def _refuse(self) -> None:
        self._refused = True
        self.requestHeaders.removeHeader(b"expect")  # or Twisted would invite the body with "100 Continue"
        self.channel.dataReceived = lambda data: None
        message = f"The request is too large: this address takes {self._limit:,} bytes at most."
        body = json.dumps({"error": {"code": "too_large", "message": message}}).encode()
        self.transport.write(
            b"HTTP/1.1 413 Content Too Large\r\nConnection: close\r\n"
            b"Content-Type: application/json\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body)
        )
        self.channel.callLater(LINGER_S, self.transport.abortConnection)


def reading_long_bodies(application: ASGIApp) -> ASGIApp:
    """Feeds the application a long body piece by piece. Daphne's own message, now empty, ends it."""

    async def serve(body: IO[bytes], scope: Scope, receive: Receive, send: Send) -> None:
        async def next_message() -> Message:
            piece = body.read(PIECE_BYTES)
            return {"type": "http.request", "body": piece, "more_body": True} if piece else await receive()

        with body:
            await application(scope, next_message, send)

    def choose(scope: Scope, receive: Receive, send: Send) -> Awaitable[None]:
        body = scope.pop("long_body")
        return serve(body, scope, receive, send) if body else application(scope, receive, send)

    return choose


class CappedFactory(HTTPFactory):  # type: ignore[misc]
    def buildProtocol(self, addr: object) -> Any:
        channel = super().buildProtocol(addr)
        channel.requestFactory = CappedRequest
        return channel

    def log(self, request: object) -> None:
        """Twisted would write out a line for each request, for a log that Daphne throws away."""
