"""Limits that MCP hosts enforce without a word. `python -m bench.hosts` tries the hosts themselves."""

import json

import pytest

from devices.agent.planners.manual import ACTION_MANUAL, CONDUCT
from tasks.mcp.paging import PAGE_BYTES
from tasks.mcp.server import INSTRUCTIONS, TOOLS
from tests.support.cast import jpeg
from tests.support.clients import tool_call

SCHEMA_BYTES = 4_750  # at 5,000, Codex strips every description from a schema
DESCRIPTION_CHARS = 2_048  # Claude Code cuts a description, and a server's instructions, there

every_tool = pytest.mark.parametrize("name", TOOLS)


def values_in(schema):
    """The schema of each value that a tool takes, at any depth."""
    inner = [schema.get("items"), schema.get("additionalProperties")]
    for each in [*inner, *schema.get("properties", {}).values(), *schema.get("$defs", {}).values()]:
        if isinstance(each, dict):
            yield each
            yield from values_in(each)


@every_tool
def test_no_host_cuts_what_a_tool_says_of_itself(name):
    listing = TOOLS[name].listing
    assert len(json.dumps(listing.input_schema, ensure_ascii=False).encode()) < SCHEMA_BYTES
    assert max(len(listing.description), len(INSTRUCTIONS)) <= DESCRIPTION_CHARS


@every_tool
def test_every_value_that_a_tool_takes_has_one_type(name):
    assert [each for each in values_in(TOOLS[name].listing.input_schema) if not isinstance(each.get("type"), str)] == []


@every_tool
def test_only_the_monitor_waits_by_default_for_longer_than_a_host_may(name):
    default = TOOLS[name].listing.input_schema.get("properties", {}).get("timeout_s", {}).get("default", 0)
    assert default == 120 if name == "phone_task_monitor" else default <= 50


def test_a_caller_gets_both_parts_of_the_manual():
    act = TOOLS["phone_task_act"].listing
    assert act.description.endswith(CONDUCT)
    assert act.input_schema["properties"]["action"]["description"] == ACTION_MANUAL


def test_a_picture_reaches_a_host_that_would_drop_it_beside_structured_content(team):
    def reply(tool, host="python-httpx"):
        call = tool_call(tool, {"task_id": task_id})
        result = team.call.post("/v1/mcp", json=call, headers={"User-Agent": host}).json()["result"]
        assert json.loads(result["content"][0]["text"])["task_id"] == task_id
        return [block["type"] for block in result["content"]], "structuredContent" in result

    phone = team.phone(can_be_driven=True)
    phone.start(task_id := team.call.start(phone.id, drive=True, timeout_s=0))
    assert reply("phone_task_picture") == reply("phone_task_status", "codex-mcp-client/1.0") == (["text"], True)
    phone.report("turn", number=1, briefing="A game", screenshot=jpeg(), show_screenshot=True)
    assert reply("phone_task_status") == (["text", "image"], True)
    assert reply("phone_task_status", "codex-mcp-client/1.0") == (["text", "image"], False)
    assert reply("phone_task_picture") == (["text", "image"], False)
    assert TOOLS["phone_task_picture"].listing.output_schema is None


def pages(team, tool, key, **arguments):
    cursor = None
    while True:
        page = team.call(tool, cursor=cursor, **arguments)
        assert len(page[key]) == 1 or len(json.dumps(page[key], ensure_ascii=False).encode()) < PAGE_BYTES + 200
        yield page[key]
        if (cursor := page["next_cursor"]) is None:
            return


def test_large_rows_come_in_smaller_pages_and_none_is_missed(team):
    rows = [{"note": f"{number} " + "é" * 7000} for number in range(5)]
    batch_id = team.call("batch_start", name="Notes", prompt="File {note}", rows=rows)["batch_id"]
    found = pages(team, "batch_status", "rows", batch_id=batch_id)
    assert [[row["number"] for row in page] for page in found] == [[1, 2], [3, 4], [5]]
    team.call("batch_cancel", batch_id=batch_id)


def test_so_do_large_tasks_and_one_that_is_larger_than_a_page(team):
    phone = team.phone()
    made = [team.call.start(phone.id, prompt) for prompt in ("Go", "Go", "长" * 20_000, "x" * 20_000, "x" * 20_000)]
    found = [[task["task_id"] for task in page] for page in pages(team, "phone_task_list", "tasks")]
    assert found == [[made[4]], [made[3]], [made[2]], [made[1], made[0]]]
