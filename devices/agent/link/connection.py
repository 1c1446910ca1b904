"""Keeps one phone connected to the server, and answers its requests."""

import asyncio
import logging
import random
from collections import deque
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from typing import NoReturn

import httpx2
from pydantic import JsonValue, ValidationError
from websockets.asyncio.client import ClientConnection
from websockets.exceptions import ConnectionClosed, WebSocketException
from websockets.frames import CloseCode

from devices import protocol
from devices.agent.link.follower import Follower
from devices.agent.link.server import AFTER_A_NEW_TOKEN, Server, Stopped
from devices.agent.run import Refused, Worker
from devices.protocol import Message, Request, RequestOutcome

log = logging.getLogger(__name__)

FIRST_RETRY_S = 0.25
LONGEST_RETRY_S = 5.0  # several tries fit in the server's grace period

FINAL_CLOSES = {
    protocol.CLOSE_REVOKED: f"The device token was revoked. {AFTER_A_NEW_TOKEN}",
    protocol.CLOSE_REPLACED: "Another agent has connected with this device token, and has taken over.",
}


def retry_delay(failures: int) -> float:
    """Seconds until the next try. They vary, so that a fleet does not return to a restarted server all at once."""
    return min(FIRST_RETRY_S * 2.0 ** min(failures, 16), LONGEST_RETRY_S) * random.uniform(0.5, 1)


class Link:
    def __init__(self, server_url: str, token: str, worker: Worker, name: str = "") -> None:
        self.server = Server(server_url, token)
        self.worker = worker
        self.name = name or worker.model
        self.online = asyncio.Event()
        self._follower = Follower(worker, self.name)
        self._device_id = ""
        self._outbox: asyncio.Queue[Message] | None = None
        self._answering: set[asyncio.Task[None]] = set()
        self._seen_requests: deque[str] = deque(maxlen=256)
        self._input_turn = asyncio.Lock()

    async def serve(self) -> None:
        """Run until cancelled, or raise `Stopped`."""
        failures = 0
        try:
            while True:
                cause = await self._connect_once()
                if self.online.is_set():
                    failures = 0
                self.online.clear()
                if failures == 0:
                    log.warning("%s: no connection to %s (%s); retrying", self.name, self.server.url, cause)
                await asyncio.sleep(retry_delay(failures))
                failures += 1
        finally:
            self.online.clear()
            for answer in self._answering:
                answer.cancel()
            await self._follower.close()

    def set_busy(self, busy: bool) -> None:
        """Take or free the lane. While it is taken no task starts; one that runs carries on."""
        if busy != self._follower.busy:
            self._follower.busy = busy
            if self._outbox:
                self._outbox.put_nowait(protocol.Lane(busy=busy))
            self._follower.advance()

    @property
    def has_task(self) -> bool:
        return not self._follower.idle.is_set()

    @asynccontextmanager
    async def lane(self) -> AsyncIterator[None]:
        """Have the phone for local work, once the server's task, if any, is over."""
        self.set_busy(True)
        try:
            while self.has_task:
                await self._follower.idle.wait()
            async with self._input_turn:
                pass  # a reviewer's last tap has landed
            with self._follower.held_still():
                yield
        finally:
            self.set_busy(False)

    async def _connect_once(self) -> str:
        """Serve one socket, and return why it failed or ended. Rule 1 holds as there is one socket at a time."""
        try:
            await self._converse(await self.server.connect())
        except ConnectionClosed as closed:
            we_closed_first = closed.rcvd_then_sent is False  # the server's code then only echoes ours
            code = closed.rcvd.code if closed.rcvd and not we_closed_first else None
            if code in FINAL_CLOSES:
                raise Stopped(FINAL_CLOSES[code]) from None
            if code == CloseCode.MESSAGE_TOO_BIG:
                self._follower.refused("it was too large for the server")
            return str(closed)
        except (OSError, WebSocketException) as error:
            return str(error) or type(error).__name__
        finally:
            self._outbox = None
            self._follower.cut_off()

    async def _converse(self, socket: ClientConnection) -> NoReturn:
        outbox = self._outbox = asyncio.Queue[Message]()
        model = self.worker.model[: protocol.MAX_NAME_CHARS]
        kind, busy = self.worker.kind, self._follower.busy
        is_ours = kind != "relay"  # a relay's steps are planned and guarded by the service behind it
        hello = protocol.Hello(
            protocol=1,
            model=model,
            kind=kind,
            busy=busy,
            can_be_driven=is_ours,
            reports_deeds=is_ours,
            takes_logins=self.worker.takes_logins,
            can_replay=is_ours,
        )
        outbox.put_nowait(hello)
        writer = asyncio.create_task(_write(outbox, socket))
        try:
            while True:
                self._read(await socket.recv(), outbox.put_nowait)
        finally:
            writer.cancel()
            await socket.close()

    def _read(self, text: str | bytes, send: Callable[[Message], None]) -> None:
        try:
            frame = protocol.server_frames.validate_json(text)
        except ValidationError as error:
            log.warning("%s: ignored a frame: %s", self.name, protocol.explain(error))
            return
        match frame:
            case protocol.Assignment():
                if not self.online.is_set():
                    log.info("%s: online at %s", self.name, self.server.url)
                self._device_id = frame.device_id
                self.online.set()
                self._follower.follow(frame.task, send)
                if frame.task is None:
                    self.worker.expect_person(frame.handoff_open)
            case protocol.Error():
                log.warning("%s: the server refused a frame: %r", self.name, frame.message)
                self._follower.refused(frame.message)
                self._follower.advance()
            case Request() if frame.request_id not in self._seen_requests:
                self._seen_requests.append(frame.request_id)
                answer = asyncio.create_task(self._answer(frame))
                self._answering.add(answer)
                answer.add_done_callback(self._answering.discard)

    async def _answer(self, request: Request) -> None:
        try:
            async with asyncio.timeout(protocol.REQUEST_TIMEOUT_S):
                await self.online.wait()  # the first assignment says who we are, and whether a task runs
                outcome = RequestOutcome(request_id=request.request_id, result=await self._result(request))
        except TimeoutError:
            return  # the caller has given up too
        except Refused as refusal:
            outcome = RequestOutcome(request_id=request.request_id, error=str(refusal))
        except Exception as error:
            # Only the type: the text of an unforeseen error could hold what a reviewer typed.
            cause = f"The agent failed with {type(error).__name__}."
            log.error("%s: %s: %s", self.name, request.method, cause)
            outcome = RequestOutcome(request_id=request.request_id, error=cause)
        try:
            status = await self.server.post_result(self._device_id, outcome)
        except httpx2.HTTPError as error:
            log.warning("%s: could not deliver a result: %r", self.name, error)
        else:
            if status not in (204, 404):  # 404: nobody waits for it any more
                log.warning("%s: the server answered a result with %s", self.name, status)

    async def _result(self, request: Request) -> dict[str, JsonValue]:
        if request.method != "input":
            return await self.worker.answer(request)
        async with self._input_turn:
            if self._follower.task_has_the_screen:
                raise Refused("A task is running on the phone. Pause or cancel it first.")
            if self._follower.busy:
                raise Refused("Someone is using the phone.")
            with self._follower.held_still():
                return await self.worker.answer(request)


async def _write(outbox: asyncio.Queue[Message], socket: ClientConnection) -> None:
    with suppress(ConnectionClosed):  # the reader sees it too
        while True:
            await socket.send((await outbox.get()).model_dump_json())
