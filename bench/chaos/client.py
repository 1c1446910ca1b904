"""An MCP client, and a reviewer at the console, that write down every call.

Each call has a socket of its own, so the proxy can say what became of it.
"""

import asyncio
import contextlib
import json
import time
from typing import Any

import httpx2

from bench.chaos.proxy import Proxy
from bench.chaos.records import APPROVE_IN_CONSOLE, DECLINE_IN_CONSOLE, RESUME_IN_CONSOLE, Call
from bench.loopback import LOOPBACK
from bench.tools import tool_call

CALL_PATIENCE_S = 30
RETRY_S = 0.3

_FORMS = {
    APPROVE_IN_CONSOLE: ("/handoffs/{task_id}/answer/", "choice=approve"),
    DECLINE_IN_CONSOLE: ("/handoffs/{task_id}/answer/", "choice=decline"),
    RESUME_IN_CONSOLE: ("/batches/{batch_id}/resume/", ""),
}


class Client:
    def __init__(self, proxy: Proxy, key: str) -> None:
        self._proxy, self._key = proxy, key
        self._cookies: dict[str, str] = {}
        self.calls: list[Call] = []

    async def log_in(self, name: str, password: str) -> None:
        async with httpx2.AsyncClient(
            base_url=f"http://{LOOPBACK}:{self._proxy.port}", trust_env=False, timeout=CALL_PATIENCE_S
        ) as browser:
            await browser.get("/login/")
            form = {"username": name, "password": password, "csrfmiddlewaretoken": browser.cookies["csrftoken"]}
            await browser.post("/login/", data=form)
            self._cookies = {name: browser.cookies[name] for name in ("csrftoken", "sessionid")}

    async def download(self, path: str) -> bytes:
        async with httpx2.AsyncClient(cookies=self._cookies, trust_env=False, timeout=CALL_PATIENCE_S) as browser:
            return (await browser.get(f"http://{LOOPBACK}:{self._proxy.port}{path}")).raise_for_status().content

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
        reader, writer = await asyncio.open_connection(LOOPBACK, self._proxy.port)
        port = writer.get_extra_info("sockname")[1]
        with contextlib.closing(writer):
            writer.write(self._request(call))
            try:
                return await reader.read()
            finally:
                if connection := self._proxy.by_client_port.pop(port, None):
                    call.served_by, call.disturbed_at = connection.backend, connection.disturbed_at

    def _request(self, call: Call) -> bytes:
        if form := _FORMS.get(call.tool):
            path, body = form[0].format(**call.arguments), form[1]
            headers = {
                "Cookie": "; ".join(f"{name}={value}" for name, value in self._cookies.items()),
                "X-CSRFToken": self._cookies["csrftoken"],
                "Content-Type": "application/x-www-form-urlencoded",
            }
        else:
            path, body = "/v1/mcp", json.dumps(tool_call(call.tool, call.arguments))
            headers = {"Authorization": f"Bearer {self._key}", "Content-Type": "application/json"}
        headers |= {"Host": LOOPBACK, "Content-Length": str(len(body))}
        lines = [f"POST {path} HTTP/1.0", *(f"{name}: {value}" for name, value in headers.items()), "", body]
        return "\r\n".join(lines).encode()


def _read_reply(call: Call, reply: bytes) -> None:
    head, _, body = reply.partition(b"\r\n\r\n")
    _, status, _ = head.decode().split(" ", 2)
    if status not in ("200", "302"):
        call.failure = f"HTTP {status}"
    elif call.tool in _FORMS and (b"hx-redirect:" in head.lower() or b"location: /batches/" in head.lower()):
        call.result = call.arguments
    elif call.tool in _FORMS:
        call.refusal = {"code": "device_offline" if b"offline" in body else "refused_in_the_console"}
    elif "error" in (message := json.loads(body)):
        call.failure = message["error"]["message"]
    elif message["result"].get("isError"):
        call.refusal = message["result"]["structuredContent"]["error"]
    else:
        call.result = message["result"]["structuredContent"]
