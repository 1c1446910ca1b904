"""The phone socket: frames in, assignments and requests out."""

import asyncio
import contextlib
import logging
from collections import deque

from autobahn.exception import Disconnected
from django.db import Error
from pydantic import ValidationError
from starlette.datastructures import Headers
from starlette.types import Receive, Scope, Send

from devices import credentials, protocol
from tasks.lifecycle import (
    THIS_PROCESS,
    Connection,
    ConnectionOver,
    Update,
    Watch,
    connections,
    in_thread,
    watch_device,
    without_lock,
)

logger = logging.getLogger(__name__)

CLOSE_FLOODING = 4429
CLOSE_TRY_AGAIN = 4503

HELLO_WITHIN_S = protocol.SILENCE_LIMIT_S
RETRY_DISCONNECT_EVERY_S = 2

# A phone waits for each report to be stored, so only a broken one gets this far ahead.
MAX_BACKLOG_FRAMES = 256
MAX_BACKLOG_CHARS = 8 * protocol.MAX_FRAME_BYTES


async def phone_socket(scope: Scope, receive: Receive, send: Send) -> None:
    await receive()  # websocket.connect
    token = credentials.bearer(Headers(scope=scope).get("authorization"))
    # A database error here must stay a 500: the 403 below tells the agent to stop for good.
    connection = await in_thread(connections.shake_hands, token, THIS_PROCESS) if token else None
    if not connection:
        return await send({"type": "websocket.close"})
    await send({"type": "websocket.accept"})
    await PhoneSocket(connection, receive, send).serve()


class PhoneSocket:
    """One loop reads and sends every assignment, so none is older than the last."""

    def __init__(self, connection: Connection, receive: Receive, send: Send) -> None:
        self._connection, self._receive, self._send = connection, receive, send
        self._backlog: deque[str | bytes] = deque()
        self._work = asyncio.Event()
        self._greeted = self._gone = False
        self._last_sent: protocol.Assignment | None = None

    async def serve(self) -> None:
        reader = asyncio.create_task(self._read())
        try:
            with watch_device(self._connection.device_id, 0, on_due=self._work.set) as watch:
                await self._converse(watch)
        except ConnectionOver as over:
            await self._close(over.close_code)
        except TimeoutError:
            await self._close(CLOSE_TRY_AGAIN)
        except Error as error:
            # The phone reconnects, and resends whatever was not stored.
            logger.error("A frame could not be stored: %s device=%s", error, self._connection.device_id)
            await self._close(CLOSE_TRY_AGAIN)
        except Exception:
            logger.exception("The phone socket failed. device=%s", self._connection.device_id)
            await self._close(CLOSE_TRY_AGAIN)
        finally:
            reader.cancel()
        if self._greeted:
            retrying = asyncio.create_task(_disconnect(self._connection))
            _disconnecting.add(retrying)
            retrying.add_done_callback(_disconnecting.discard)

    async def _read(self) -> None:
        while (message := await self._receive())["type"] == "websocket.receive":
            self._backlog.append(message.get("text") or message.get("bytes") or "")
            self._work.set()
            if len(self._backlog) > MAX_BACKLOG_FRAMES or sum(map(len, self._backlog)) > MAX_BACKLOG_CHARS:
                self._backlog.clear()
                await self._close(CLOSE_FLOODING)
                break
        self._gone = True
        self._work.set()

    async def _converse(self, watch: Watch) -> None:
        hello_by = asyncio.get_running_loop().time() + HELLO_WITHIN_S
        while self._backlog or not self._gone:
            if self._backlog:
                await self._handle(self._backlog.popleft(), watch)
            elif self._greeted and watch.take_news():
                update = await without_lock(connections.refresh, self._connection, watch.take_standing())
                await self._deliver(update, watch, even_if_unchanged=False)
            else:
                self._work.clear()
                async with asyncio.timeout_at(None if self._greeted else hello_by):
                    await self._work.wait()

    async def _handle(self, text: str | bytes, watch: Watch) -> None:
        if isinstance(text, bytes):
            return await self._send_frame(protocol.Error(message="Frames are JSON text, not binary."))
        try:
            frame = protocol.phone_frames.validate_json(text)
        except ValidationError as error:
            return await self._send_frame(protocol.Error(message=protocol.explain(error)))
        if not self._greeted and not isinstance(frame, protocol.Hello):
            return await self._send_frame(protocol.Error(message="The first frame must be `hello`."))
        self._greeted = True
        await self._deliver(await connections.take_in(self._connection, frame), watch)

    async def _deliver(self, update: Update, watch: Watch, *, even_if_unchanged: bool = True) -> None:
        watch.version = update.version
        if even_if_unchanged or update.assignment != self._last_sent:
            self._last_sent = update.assignment
            await self._send_frame(update.assignment)
        for request in update.requests:
            await self._send_frame(request)

    async def _send_frame(self, frame: protocol.Message) -> None:
        await self._send_unless_closed({"type": "websocket.send", "text": frame.model_dump_json()})

    async def _close(self, code: int) -> None:
        await self._send_unless_closed({"type": "websocket.close", "code": code})

    async def _send_unless_closed(self, message: dict[str, object]) -> None:
        # Daphne raises on a socket that is closing; the reader will hear of the close.
        with contextlib.suppress(Disconnected):
            await self._send(message)


_disconnect_turn = asyncio.Lock()
_disconnecting: set[asyncio.Task[None]] = set()


async def _disconnect(connection: Connection) -> None:
    """Keep trying: this process's lease would otherwise show the phone as online for ever."""
    while True:
        try:
            # One at a time, so that when a whole fleet drops and returns, its hellos go first.
            async with _disconnect_turn:
                return await in_thread(connections.disconnect, connection)
        except Error:
            await asyncio.sleep(RETRY_DISCONNECT_EVERY_S)
