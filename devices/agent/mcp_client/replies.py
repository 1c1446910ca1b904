"""Reads a JSON-RPC reply and the tool's result inside it. A failure tells whether the call may have taken effect."""

import json
import re
from typing import Any

import httpx2

Json = dict[str, Any]

MAX_REPLY_BYTES = 16 * 1024 * 1024
INTERNAL_ERROR = -32603

# Some servers give a refusal's code only inside its message.
_KNOWN_CODE = re.compile(
    r"\b(invalid_argument|session_not_found_or_inactive|task_(not_found|completed)|reviewer_required|question_not_seen"
    r"|handoff_(already_answered|closed)|device_(not_found|busy|offline|timeout|error))\b"
)


class UpstreamError(Exception):
    """The message is for a person."""

    code = "unreadable_reply"


class Refusal(UpstreamError):
    """The server said no, and did nothing."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


class KeyRefused(UpstreamError):
    code = "unauthorized"


class NotSent(UpstreamError):
    """The call certainly had no effect, so any call may be repeated."""

    code = "unreachable"


class NoReply(UpstreamError):
    """The call may or may not have taken effect."""

    code = "no_reply"


def as_object(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def parse_object(text: str | bytes) -> Json:
    try:
        return as_object(json.loads(text))
    except (ValueError, RecursionError):
        return {}


async def read_body(response: httpx2.Response, limit: int) -> bytes:
    body = bytearray()
    async for chunk in response.aiter_bytes():
        body += chunk
        if len(body) > limit:
            raise NoReply(f"The server's reply is larger than {limit // 1024} KiB.")
    return bytes(body)


async def read_result(response: httpx2.Response, request_id: int) -> Json:
    message = await _read_message(response, request_id)
    if error := message.get("error"):
        refusal = _refusal(error)
        if refusal.code == "refused" and as_object(error).get("code") == INTERNAL_ERROR:
            raise NoReply(f"The server failed: {refusal}")
        raise refusal
    if "result" in message:
        return as_object(message["result"])
    if response.is_success:
        raise NoReply("The server's reply holds no MCP result.")
    raise UpstreamError(f"{response.url} answered with HTTP {response.status_code}. Is it an MCP endpoint?")


async def _read_message(response: httpx2.Response, request_id: int) -> Json:
    if "text/event-stream" not in response.headers.get("content-type", "").lower():
        return parse_object(await read_body(response, MAX_REPLY_BYTES))
    async for event in httpx2.EventSource(response, MAX_REPLY_BYTES):
        message = parse_object(event.data)
        if "method" not in message and str(message.get("id")) == str(request_id):
            return message
    return {}


def tool_output(result: Json) -> Json:
    content = result.get("content")
    blocks = content if isinstance(content, list) else []
    text = "".join(str(as_object(block).get("text", "")) for block in blocks)
    output = as_object(result.get("structuredContent")) or parse_object(text)
    if result.get("isError"):
        raise _refusal(output["error"] if isinstance(output.get("error"), dict) else output or text)
    return output


def _refusal(error: object) -> Refusal:
    details = as_object(error)
    message = str(details.get("message") or error or "The server gave no reason.")
    known = _KNOWN_CODE.search(f"{details.get('code')} {details.get('data')} {message}")
    return Refusal(known[0] if known else "refused", message[:2000])
