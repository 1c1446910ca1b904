"""A caller and a phone that cost as little as they can, since they share the machine with the server."""

import asyncio
from typing import Self

from pydantic_core import from_json, to_json
from websockets.asyncio.client import connect

from bench.tools import Json, result_of, tool_call
from devices.protocol import CONNECT_PATH

HELLO = {
    "type": "hello", "protocol": 1, "model": "Benchmark", "reports_deeds": True, "can_replay": True,
    "can_be_driven": True,
}  # fmt: skip

PROTOCOL, OLDER_PROTOCOL = "2026-07-28", "2025-11-25"
_ENVELOPE = {
    "io.modelcontextprotocol/protocolVersion": PROTOCOL,
    "io.modelcontextprotocol/clientInfo": {"name": "bench", "version": "1"},
    "io.modelcontextprotocol/clientCapabilities": {},
}


class Caller:
    """One kept-alive HTTP connection to /v1/mcp. Like today's hosts, it accepts a stream for a long wait."""

    def __init__(self, key: str, protocol: str, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader, self._writer, self._is_older = reader, writer, protocol == OLDER_PROTOCOL
        self._head = (
            f"POST /v1/mcp HTTP/1.1\r\nHost: 127.0.0.1\r\nAuthorization: Bearer {key}\r\n"
            "Content-Type: application/json\r\nAccept: application/json, text/event-stream\r\n"
            f"MCP-Protocol-Version: {protocol}\r\n"
        )

    @classmethod
    async def open(cls, port: int, key: str, protocol: str = PROTOCOL) -> Self:
        return cls(key, protocol, *await asyncio.open_connection("127.0.0.1", port))

    def close(self) -> None:
        self._writer.close()

    async def __call__(self, tool: str, /, **arguments: object) -> Json:
        head, message = self._head, tool_call(tool, arguments)
        if not self._is_older:
            head += f"Mcp-Method: tools/call\r\nMcp-Name: {tool}\r\n"
            message["params"]["_meta"] = _ENVELOPE
        body = to_json(message)
        self._writer.write(f"{head}Content-Length: {len(body)}\r\n\r\n".encode() + body)
        return result_of(tool, from_json(await self._read_reply()))

    async def _read_reply(self) -> bytes:
        head = (await self._reader.readuntil(b"\r\n\r\n")).lower()
        if length := head.partition(b"content-length:")[2].partition(b"\r\n")[0]:
            return await self._reader.readexactly(int(length))
        stream = await self._reader.readuntil(b"\r\n0\r\n\r\n")
        return stream.partition(b"data: ")[2].partition(b"\n")[0]


class Phone:
    def __init__(self, device: Json, screenshot: str | None = None) -> None:
        self.picture = {"screenshot": screenshot} if screenshot else {}  # for each step and question
        self.id, self._token = device["device_id"], device["token"]
        self.task: Json | None = None

    async def connect(self, port: int) -> Self:
        self.socket = await connect(
            f"ws://127.0.0.1:{port}{CONNECT_PATH}",
            additional_headers={"Authorization": f"Bearer {self._token}"},
            proxy=None,
            compression=None,
            open_timeout=60,
            ping_interval=10,
            ping_timeout=None,
        )
        await self.socket.send(to_json(HELLO), text=True)
        await self._read()
        return self

    async def offered(self) -> Json:
        while self.task is None or self.task["status"] != "pending":
            await self._read()
        return self.task

    async def report(self, kind: str, **fields: object) -> None:
        """Returns once the report is stored."""
        assert self.task is not None
        task_id, seq = self.task["task_id"], self.task["last_seq"] + 1
        report = {"type": "report", "task_id": task_id, "seq": seq, "kind": kind, **fields}
        await self.socket.send(to_json(report), text=True)
        while self.task and self.task["task_id"] == task_id and self.task["last_seq"] < seq:
            await self._read()

    async def _read(self) -> None:
        self.task = from_json(await self.socket.recv(decode=False))["task"]
