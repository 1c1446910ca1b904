"""The MCP server: lists the tools and calls them."""

import asyncio
import json
import logging
import time
from concurrent.futures import Future
from importlib.metadata import version
from typing import Any

import mcp_types
from django.db import Error
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.shared.exceptions import MCPError

from tasks.lifecycle import Refusal, in_thread, no_such_task
from tasks.mcp import batch_tools, device_tools, driving_tools, reading_tools, routine_tools, task_tools  # noqa: F401 - they register the tools
from tasks.mcp.callers import Caller
from tasks.mcp.elicitation import InputRequired, offers_for
from tasks.mcp.registry import TOOLS, Result
from tasks.outages import storage_failure

logger = logging.getLogger(__name__)

INSTRUCTIONS = """\
Handrail runs tasks on Android phones. Start one with phone_run_task, then call phone_task_monitor until it is \
completed, and follow next_action in each reply. With drive: true you plan each step yourself, through \
phone_task_act, and the phone needs no model. When a task ends with needs_user_control, a person must \
answer: never approve, log in or solve a CAPTCHA on their behalf. To repeat a job with other inputs and no model, \
write a routine: begin with routine_manual."""

RECHECK_ACCESS_AFTER_S = 1
# A host that shows its model only `structuredContent`, if a reply has it. It cannot be left out for everyone:
# programs read it, and the official clients refuse a reply that lacks it.
DROPS_PICTURES = "codex-mcp-client/"


async def _list_tools(context: ServerRequestContext[Any], params: object) -> mcp_types.ListToolsResult:
    return mcp_types.ListToolsResult(tools=[tool.listing for tool in TOOLS.values()])


async def _call_tool(
    context: ServerRequestContext[Any], params: mcp_types.CallToolRequestParams
) -> mcp_types.CallToolResult | mcp_types.InputRequiredResult:
    if params.name not in TOOLS:
        raise MCPError(code=mcp_types.INVALID_PARAMS, message=f"There is no tool named {params.name[:100]!r}.")
    assert context.request is not None
    tool, caller, began = TOOLS[params.name], context.request.scope["caller"], time.monotonic()
    try:
        result: Result | mcp_types.InputRequiredResult
        try:
            result = await tool.call(caller.actor, params.arguments or {}, offers_for(caller.actor, context, params))
        except InputRequired as offer:
            result = offer.result
        # A monitor can outlast its caller's key or pool.
        if tool.waits and time.monotonic() - began > RECHECK_ACCESS_AFTER_S:
            await in_thread(_check_still_reaches, caller)
    except Refusal as refusal:
        return await _reply(
            {"error": {"code": refusal.code, "message": refusal.message, **refusal.extra}}, refused=True
        )
    except Error as error:
        logger.error("%s could not use the database: %s", params.name, error)
        raise MCPError(code=mcp_types.INTERNAL_ERROR, message=storage_failure(error)) from None
    if isinstance(result, mcp_types.InputRequiredResult):
        return result
    host = context.request.headers.get("user-agent", "")
    return await _reply(result, picture_first=not tool.listing.output_schema or host.startswith(DROPS_PICTURES))


def _check_still_reaches(caller: Caller) -> None:
    now, before = caller.reread(), caller.actor
    if now is None or not now.reaches_all_of(before):
        raise no_such_task()


async def _reply(result: Result, *, refused: bool = False, picture_first: bool = False) -> mcp_types.CallToolResult:
    """With `picture_first`, a reply that has a picture goes without `structuredContent`. Its text says the same."""
    data = dict(result)
    picture = data.pop("picture", None)
    if isinstance(picture, Future):
        picture = await asyncio.wrap_future(picture)
    text = json.dumps(data, ensure_ascii=False, separators=(",", ":"))
    content: list[mcp_types.ContentBlock] = [mcp_types.TextContent(text=text)]
    if picture:
        content.append(mcp_types.ImageContent(data=picture, mime_type="image/jpeg"))
    structured = None if picture and picture_first else data
    return mcp_types.CallToolResult(content=content, structured_content=structured, is_error=refused)


def make_server() -> Server[Any]:
    server: Server[Any] = Server(
        "handrail",
        title="Handrail",
        version=version("handrail"),
        instructions=INSTRUCTIONS,
        on_list_tools=_list_tools,
        on_call_tool=_call_tool,
        get_tool_input_schema=lambda name: None,  # it would be searched for headers, and no tool takes one
    )
    server.middleware.clear()  # its one default is tracing, which nothing here exports
    return server
