"""A TCP load balancer on loopback that spoils sockets on request."""

import asyncio
import contextlib
import random
import time
from collections.abc import AsyncIterator, Callable
from typing import Literal

from bench.loopback import LOOPBACK

SHARE_SPOILED = 0.4
LONGEST_DELAY_S = 1.5

Trouble = Literal["drop", "delay", "half-close", "silence"]
Stream = tuple[asyncio.StreamReader, asyncio.StreamWriter]


class Pipe:
    """One direction of a connection."""

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader, self.writer = reader, writer
        self.delay_s = 0.0
        self.swallows = False

    async def pump(self) -> None:
        while data := await self._reader.read(65536):
            if self.delay_s:
                await asyncio.sleep(self.delay_s)
            if not self.swallows:
                self.writer.write(data)
                await self.writer.drain()
        if not self.swallows:
            self.writer.write_eof()


class Connection:
    def __init__(self, backend: str, client: Stream, server: Stream) -> None:
        self.backend = backend
        self.pipes = Pipe(client[0], server[1]), Pipe(server[0], client[1])
        self.disturbed_at: float | None = None

    def spoil(self, trouble: Trouble, chance: random.Random) -> None:
        self.disturbed_at = self.disturbed_at or time.time()
        match trouble:
            case "drop":  # a moment later, so that some requests get through and lose only their reply
                asyncio.get_running_loop().call_later(chance.uniform(0, 0.05), self.cut)
            case "delay":
                for pipe in self.pipes:
                    pipe.delay_s = chance.uniform(0, LONGEST_DELAY_S)
            case "half-close":
                pipe = chance.choice(self.pipes)
                pipe.swallows = True
                with contextlib.suppress(OSError):
                    pipe.writer.write_eof()
            case "silence":
                for pipe in self.pipes:
                    pipe.swallows = True

    def recover(self) -> None:
        """A stream that has lost bytes cannot go on."""
        for pipe in self.pipes:
            pipe.delay_s = 0
            if pipe.swallows:
                self.cut()

    def cut(self) -> None:
        for pipe in self.pipes:
            pipe.writer.transport.abort()


class Proxy:
    def __init__(self, port: int, backends: Callable[[], dict[str, int]], seed: int) -> None:
        """`backends` gives the ports, by name, that new connections may go to."""
        self.port, self._backends = port, backends
        self._chance = random.Random(f"{seed} proxy")
        self._open: set[Connection] = set()
        self._on_connect: list[Callable[[Connection], None]] = []
        self.by_client_port: dict[int, Connection] = {}

    @contextlib.asynccontextmanager
    async def serving(self) -> AsyncIterator[None]:
        server = await asyncio.start_server(self._carry, LOOPBACK, self.port, backlog=1024)
        try:
            yield
        finally:
            server.close()
            for connection in self._open:
                connection.cut()

    async def spoil(self, trouble: Trouble, seconds: float) -> None:
        """Spoil a share of the connections that are open, and of those that open meanwhile."""
        spoiled = []

        def maybe_spoil(connection: Connection) -> None:
            if self._chance.random() < SHARE_SPOILED:
                spoiled.append(connection)
                connection.spoil(trouble, self._chance)

        for connection in self._open:
            maybe_spoil(connection)
        self._on_connect.append(maybe_spoil)
        await asyncio.sleep(seconds)
        self._on_connect.remove(maybe_spoil)
        for connection in spoiled:
            connection.recover()

    async def _carry(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with contextlib.closing(writer), contextlib.suppress(OSError, asyncio.CancelledError):
            if backends := self._backends():
                name = self._chance.choice(sorted(backends))
                server = await asyncio.open_connection(LOOPBACK, backends[name])
                connection = Connection(name, (reader, writer), server)
                self.by_client_port[writer.get_extra_info("peername")[1]] = connection
                with contextlib.closing(server[1]):
                    await self._pump(connection)

    async def _pump(self, connection: Connection) -> None:
        self._open.add(connection)
        for notice in self._on_connect:
            notice(connection)
        try:
            async with asyncio.TaskGroup() as pumps:
                for pipe in connection.pipes:
                    pumps.create_task(pipe.pump())
        except* OSError:
            connection.cut()
        finally:
            self._open.discard(connection)
