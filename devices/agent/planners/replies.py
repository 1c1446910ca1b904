"""Reads the action in a model's reply, however the model wrote it."""

import json
import re

from pydantic import JsonValue
from pydantic_ai import ModelResponse

from devices.agent.actions import ACTIONS, Action, BadAction, parse_action

TOOL = "act"

_TAGGED = re.compile(r"<tool_call>(.*?)(?:</tool_call>|\Z)", re.DOTALL)  # a server may take the last tag for a stop
_FENCED = re.compile(r"```\w*(.*?)```", re.DOTALL)

Written = dict[str, JsonValue]


class Malformed(Exception):
    """The message is for the model, and then for a person."""


def action_in(response: ModelResponse) -> Action:
    """The reply's action. Several calls are one plan, and if any of them is wrong, none is carried out."""
    if response.finish_reason == "length":  # what is left may parse, and mean something else
        raise Malformed(f"it was cut off at the limit on its length, after {response.usage.output_tokens:,} tokens")
    if response.finish_reason == "content_filter":
        raise Malformed("the model or its provider refused to answer")
    calls = [_named(call.tool_name, call.args or {}) for call in response.tool_calls] or _in_text(response.text or "")
    if not calls:
        raise Malformed("it called no tool")
    first, *rest = [each for call in calls for each in _with_its_followers(call)]
    try:
        return parse_action({**first, "then": list(rest)})
    except BadAction as error:
        raise Malformed(str(error)) from None


def _with_its_followers(call: Written) -> list[Written]:
    following = _decoded(call.get("then") or [])
    if not isinstance(following, list):
        raise Malformed("then must be a list of actions")
    return [{**call, "then": None}, *map(_unwrapped, following)]


def _in_text(text: str) -> list[Written]:
    """The calls that are written as text. Bare JSON within a sentence may be quoted from a screen, and is none."""
    blocks = [text] if text.lstrip().startswith(("{", "[")) else _TAGGED.findall(text)
    if not blocks and len(blocks := _FENCED.findall(text)) > 1:
        raise Malformed("it has several blocks of code, and called no tool")
    values = map(_decoded, blocks)
    return [_unwrapped(each) for value in values for each in (value if isinstance(value, list) else [value])]


def _unwrapped(value: JsonValue) -> Written:
    """An action itself, or a call of a tool as chat templates write one."""
    match value:
        case {"name": str(tool), "arguments": arguments} | {"name": str(tool), "parameters": arguments}:
            return _named(tool, arguments)
        case dict():
            return value
    raise Malformed("an action must be an object")


def _named(tool: str, arguments: JsonValue) -> Written:
    if not isinstance(given := _decoded(arguments), dict):
        raise Malformed("a call's arguments must be an object")
    if tool == TOOL:
        return given
    if tool not in ACTIONS or given.get("name") not in (tool, None):
        raise Malformed(f"the only tool is {TOOL}")
    return {**given, "name": tool}


def _decoded(value: JsonValue) -> JsonValue:
    try:
        return json.loads(value) if isinstance(value, str) else value
    except (ValueError, RecursionError):
        raise Malformed("its JSON is not valid") from None
