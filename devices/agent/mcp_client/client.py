"""Calls tools over streamable HTTP.

The SDK's client is not used: it cannot say whether a failed call reached the server, and starting a task
twice displaces the first.
"""

import asyncio
import itertools
import logging
import time
from importlib.metadata import version
from typing import Self

import httpx2

from devices.agent.link.connection import retry_delay
from devices.agent.link.server import trusted_authorities
from devices.agent.mcp_client.replies import (
    Json,
    KeyRefused,
    NoReply,
    NotSent,
    UpstreamError,
    as_object,
    read_body,
    read_result,
    tool_output,
)
from devices.sites import is_loopback

log = logging.getLogger(__name__)

PROTOCOL_VERSION = "2024-11-05"  # the oldest, which every such server speaks
DEFAULT_PATH = "/v1/mcp"
CALL_LIMIT_S = 30
PATIENCE_S = 120  # outlasts a restart of the server


class Upstream:
    def __init__(self, url: str, key: str) -> None:
        self.url = _endpoint(url)
        if not (key.isascii() and key.isprintable()) or " " in key:
            raise ValueError("The key holds a space or a character that no key has.")
        is_local = is_loopback(self.url.host)
        self.is_exposed = self.url.scheme == "http" and not is_local
        self._http = httpx2.AsyncClient(
            headers={"Authorization": f"Bearer {key}"},
            trust_env=not is_local,
            verify=trusted_authorities(),
            timeout=httpx2.Timeout(None, connect=10),
            limits=httpx2.Limits(max_connections=None),
        )
        self._ids = itertools.count(1)
        self._session_headers: dict[str, str] | None = None  # None until the handshake
        self._handshaking = asyncio.Lock()
        self._arguments: dict[str, Json] = {}

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._http.aclose()

    async def connect(self) -> None:
        """Shake hands, and learn which arguments each tool takes."""
        hello = {
            "protocolVersion": PROTOCOL_VERSION,
            "capabilities": {},
            "clientInfo": {"name": "handrail", "version": version("handrail")},
        }
        async with self._handshaking:
            if self._session_headers is not None:
                return
            headers: dict[str, str] = {}
            try:
                welcome = await self._post("initialize", hello, headers)
                headers["MCP-Protocol-Version"] = str(welcome.get("protocolVersion", PROTOCOL_VERSION))
                await self._post("notifications/initialized", {}, headers)
                listing = await self._post("tools/list", {}, headers)
            except NoReply as error:
                raise NotSent(str(error)) from None
            self._arguments = {
                str(tool.get("name")): as_object(as_object(tool.get("inputSchema")).get("properties"))
                for tool in map(as_object, listing.get("tools") or [])
            }
            if "phone_run_task" not in self._arguments:
                raise UpstreamError(f"{self.url} is an MCP server, but has no phone_run_task tool.")
            self._session_headers = headers

    def takes(self, tool: str, argument: str) -> bool:
        return argument in self._arguments.get(tool, {})

    def if_taken(self, tool: str, **arguments: object) -> Json:
        """Those of Handrail's own arguments that this server knows."""
        return {name: value for name, value in arguments.items() if self.takes(tool, name)}

    async def call_once(self, tool: str, **arguments: object) -> Json:
        await self.connect()
        given = {name: value for name, value in arguments.items() if value is not None}
        headers = dict(self._session_headers or {})
        return tool_output(await self._post("tools/call", {"name": tool, "arguments": given}, headers))

    async def call(self, tool: str, /, *, repeatable: bool = True, **arguments: object) -> Json:
        """Keep trying through an outage. A call that is not `repeatable` reaches the server at most once."""
        give_up_at = time.monotonic() + PATIENCE_S
        failures, may_have_arrived = 0, False
        while True:
            try:
                return await self.call_once(tool, **arguments)
            except (NotSent, NoReply) as error:
                may_have_arrived |= isinstance(error, NoReply)
                if time.monotonic() >= give_up_at or (may_have_arrived and not repeatable):
                    raise (NoReply if may_have_arrived else NotSent)(str(error)) from None
                if failures == 1:
                    log.warning("Retrying: %r", str(error))
            await asyncio.sleep(retry_delay(failures))
            failures += 1

    async def download(self, url: str, limit: int) -> bytes | None:
        """A file from the server itself. A link to anywhere else is not followed, and never gets the key."""
        try:
            target = self.url.join(url)
            if (target.scheme, target.netloc) != (self.url.scheme, self.url.netloc):
                return None
            async with asyncio.timeout(10), self._http.stream("GET", target) as response:
                return await read_body(response, limit) if response.is_success else None
        except (httpx2.HTTPError, httpx2.InvalidURL, TimeoutError, NoReply):
            return None

    async def _post(self, method: str, params: Json, headers: dict[str, str]) -> Json:
        """Send one message, and return its result. If the server gives an MCP session's id, `headers` gains it."""
        message: Json = {"jsonrpc": "2.0", "method": method, "params": params}
        if not method.startswith("notifications/"):
            message["id"] = next(self._ids)
        accept = {"Accept": "application/json, text/event-stream"}
        try:
            async with (
                asyncio.timeout(CALL_LIMIT_S),
                self._http.stream("POST", self.url, json=message, headers=headers | accept) as response,
            ):
                self._check_status(response.status_code, headers)
                if session_id := response.headers.get("Mcp-Session-Id"):
                    headers["Mcp-Session-Id"] = session_id
                return await read_result(response, message["id"]) if "id" in message else {}
        except (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError) as error:
            raise NotSent(f"Cannot reach {self.url} ({str(error) or type(error).__name__}).") from None
        except (httpx2.HTTPError, TimeoutError) as error:
            raise NoReply(f"No reply came from {self.url} ({type(error).__name__}).") from None

    def _check_status(self, status: int, headers: dict[str, str]) -> None:
        if status in (401, 403):
            raise KeyRefused(f"{self.url} refused the key (HTTP {status}).")
        if status == 404 and "Mcp-Session-Id" in headers:
            self._session_headers = None
            raise NotSent(f"{self.url} has forgotten this connection.")
        if status == 429:
            raise NotSent(f"{self.url} asks for fewer calls (HTTP 429).")
        if status >= 500:
            raise NoReply(f"{self.url} failed with HTTP {status}.")


def _endpoint(url: str) -> httpx2.URL:
    try:
        parsed = httpx2.URL(url)
    except httpx2.InvalidURL:
        parsed = httpx2.URL()
    valid = parsed.scheme in ("http", "https") and parsed.host and (parsed.port or 0) < 2**16
    if not valid or "%" in parsed.host or parsed.userinfo or parsed.query:
        raise ValueError(f"The address must look like https://phones.example.com{DEFAULT_PATH}.")
    return parsed.copy_with(path=DEFAULT_PATH) if parsed.path == "/" else parsed
