"""An MCP client that writes down every call. Each has a socket of its own, so the proxy can say what became of it."""

import asyncio
import contextlib
import json
import time
from typing import Any

from bench.chaos.proxy import LOOPBACK, Proxy
from bench.chaos.records import Call

CALL_PATIENCE_S = 30
RETRY_S = 0.3


class Client:
    def __init__(self, proxy: Proxy, key: str) -> None:
        self._proxy, self._key = proxy, key
        self.calls: list[Call] = []

    async def insist(self, tool: str, **arguments: Any) -> Call:
        """Repeat the call until it gets a result or a refusal."""
        while (call := await self.attempt(tool, **arguments)).failure:  # noqa: ASYNC110
            await asyncio.sleep(RETRY_S)
        return call

    async def attempt(self, tool: str, **arguments: Any) -> Call:
        call = Call(tool, arguments, time.time())
        try:
            async with asyncio.timeout(CALL_PATIENCE_S):
                _read_reply(call, await self._post(call))
        except (OSError, ValueError) as error:
            call.failure = f"no reply ({type(error).__name__})"
        finally:
            call.ended_at = time.time()
            self.calls.append(call)
        return call

    async def _post(self, call: Call) -> bytes:
        params = {"name": call.tool, "arguments": call.arguments}
        body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params})
        reader, writer = await asyncio.open_connection(LOOPBACK, self._proxy.port)
        port = writer.get_extra_info("sockname")[1]
        with contextlib.closing(writer):
            writer.write(
                f"POST /v1/mcp HTTP/1.0\r\nHost: {LOOPBACK}\r\nAuthorization: Bearer {self._key}\r\n"
                f"Content-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode()
            )
            try:
                return await reader.read()
            finally:
                if connection := self._proxy.by_client_port.pop(port, None):
                    call.served_by, call.disturbed_at = connection.backend, connection.disturbed_at


def _read_reply(call: Call, reply: bytes) -> None:
    head, _, body = reply.partition(b"\r\n\r\n")
    _, status, _ = head.decode().split(" ", 2)
    if status != "200":
        call.failure = f"HTTP {status}"
    elif "error" in (message := json.loads(body)):
        call.failure = message["error"]["message"]
    elif message["result"].get("isError"):
        call.refusal = message["result"]["structuredContent"]["error"]
    else:
        call.result = message["result"]["structuredContent"]
