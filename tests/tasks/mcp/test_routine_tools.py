import jsonschema
import pytest

from tasks.mcp.server import TOOLS
from tests.support.clients import ToolRefused
from tests.support.routines import SOURCE, TEMPLATE, reports

STOPPED = {"ended": "stopped", "line": 9, "why": "No", "result": None, "screen": ["a"] * 200, "nearest": ["b"]}


@pytest.fixture
def call(team):
    def call(tool, **arguments):
        result = team.call(tool, **arguments)
        jsonschema.validate(result, TOOLS[tool].listing.output_schema)
        return result

    return call


def test_a_caller_drafts_lists_and_runs_a_routine(team, call):
    phone = team.phone(can_replay=True)
    task_id, (steps, end) = team.call.start(phone.id, "Count the hinges in stock"), reports()
    phone.start()
    for step in steps:
        phone.report("step", **step)
    phone.finish(**end)

    for name in ("Stock", "Spare"):
        saved = call("routine_save", task_id=task_id, name=name, prompt=TEMPLATE)
    assert any(".type(part)" in step["step"] and step["step"] in saved["source"] for step in saved["steps"])
    changed = call("routine_save", name="Stock", source=SOURCE.replace("Search", "Order"), dry_run=True)
    assert (changed["runs_compared"], changed["differences"][0]["line"], changed["saved"]) == (1, 9, False)
    first = call("routine_list", limit=1)
    second = call("routine_list", pool=team.name, cursor=first["next_cursor"])
    listed = [(each["name"], each["inputs"], each["results"]) for each in first["routines"] + second["routines"]]
    assert (listed, second["next_cursor"]) == ([("Stock", ["part"], ["count"]), ("Spare", ["part"], ["count"])], None)

    session_id = team.call("phone_session_start")["session_id"]
    for place in ({"pool": team.name}, {}, {"session_id": session_id}):
        task = call("phone_run_task", routine="stock", inputs={"part": 608}, **place)
        assert (task["prompt"], phone.start(task["task_id"])["inputs"]) == ("Count the 608 in stock", {"part": "608"})


def test_a_source_becomes_the_next_version_and_a_stop_shows_in_routine_get(team, call):
    assert "def run(" in call("routine_manual")["manual"]
    assert call("routine_save", name="Stock", source=SOURCE, dry_run=True)["version"] == 1
    assert call("routine_list")["routines"] == []
    sources = [SOURCE, SOURCE, SOURCE + "# Two\n"]
    assert [call("routine_save", name="Stock", source=source)["version"] for source in sources] == [1, 1, 2]

    phone = team.phone(can_replay=True)
    task_id = call("phone_run_task", routine="Stock", inputs={"part": True})["task_id"]
    phone.start()
    phone.finish("agent_error", message="No such button.", fell_back_at=9)
    got = call("routine_get", name="stock")
    assert (got["source"], [each["version"] for each in got["versions"]]) == (sources[2], [2, 1])
    (stop,) = got["stops"]
    assert (stop["code"], stop["task_id"], stop["inputs"]) == ('find("Search").tap()', task_id, {"part": "true"})
    assert call("routine_get", name="Stock", version=1)["source"] == SOURCE


def test_a_rehearsal_finds_a_phone_shows_a_question_once_and_is_waited_for_by_its_id(team, call):
    team.phone("Relayed")
    phone = team.phone(can_replay=True)
    first = call("routine_try", source=SOURCE, inputs={"part": "bolts"}, timeout_s=0)
    assert (first["ended"], first["device_id"], phone.start()["routine"]["rehearse"]) == (None, phone.id, True)
    phone.ask("captcha", "Solve it")
    assert call("routine_try", task_id=first["task_id"])["question"] == "Solve it"
    phone.start(call("phone_task_message", task_id=first["task_id"], text="done")["continuation_task_id"])
    phone.finish(data=STOPPED | {"trace": [str(number) for number in range(500)]})
    last = call("routine_try", task_id=first["task_id"])
    assert (last["ended"], last["line"], last["trace"][-2:]) == ("stopped", 9, ["498", "499"])
    assert last["screen"][-1] == "… and 50 more lines"


@pytest.mark.parametrize(
    ("tool", "arguments", "complaint"),
    [
        ("routine_try", {}, "give source to start"),
        ("routine_try", {"source": SOURCE}, "needs a value for {part}"),
        ("routine_try", {"source": SOURCE.replace("tap()", "tap(")}, "Line 9"),
        ("routine_save", {"name": "Stock", "source": SOURCE.replace("(part)", "(parts)")}, "Line 8"),
        ("routine_save", {"name": "Stock", "source": SOURCE, "prompt": "Go"}, "either source, or task_id and prompt"),
        ("routine_get", {"name": "Stock"}, "routine_not_found"),
    ],
)
def test_a_mistake_is_named(team, tool, arguments, complaint):
    with pytest.raises(ToolRefused, match=complaint):
        team.call(tool, **arguments)


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ({}, "give a prompt or a routine"),
        ({"prompt": "Go", "routine": "Stock"}, "not both"),
        ({"prompt": "Go", "inputs": {"part": "x"}}, "inputs are for a routine"),
        ({"routine": "Stock", "drive": True}, "leave out drive"),
        ({"routine": "Stock", "inputs": {"part": None}}, "inputs.part"),
        ({"routine": "Stock"}, "routine_not_found"),
    ],
)
def test_a_muddled_start_says_what_to_change(team, arguments, complaint):
    with pytest.raises(ToolRefused, match=complaint):
        team.call("phone_run_task", pool=team.name, **arguments)
