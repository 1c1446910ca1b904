"""Calling Handrail's MCP tools."""

from typing import Any

import httpx2

Json = dict[str, Any]


class Refused(Exception):
    """A tool refused the call."""


def tool_call(tool: str, arguments: Json) -> Json:
    return {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": tool, "arguments": arguments}}


def refusal_in(reply: Json) -> str:
    """Why the call was refused, or nothing if it was not."""
    if "error" in reply:
        return str(reply["error"])
    return reply["result"]["content"][0]["text"] if reply["result"].get("isError") else ""


def result_of(tool: str, reply: Json) -> Json:
    if refusal := refusal_in(reply):
        raise Refused(f"{tool}: {refusal}")
    result: Json = reply["result"]["structuredContent"]
    return result


class Client:
    """Call it with a tool's name and arguments. It waits for the result."""

    def __init__(self, url: str, key: str) -> None:
        self.url, self.key = url, key
        headers = {"Authorization": f"Bearer {key}", "Accept": "application/json"}
        self._http = httpx2.Client(base_url=url, headers=headers, trust_env=False, timeout=330)

    def __call__(self, tool: str, /, **arguments: object) -> Json:
        return result_of(tool, self.request(tool_call(tool, arguments)))

    def request(self, message: Json) -> Json:
        reply: Json = self._http.post("/v1/mcp", json=message).raise_for_status().json()
        return reply

    def close(self) -> None:
        self._http.close()
