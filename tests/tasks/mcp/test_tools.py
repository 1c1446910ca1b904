import json
from concurrent.futures import ThreadPoolExecutor

import httpx2
import jsonschema
import pytest

from tasks.mcp.server import TOOLS
from tests.support.cast import jpeg
from tests.support.clients import ToolRefused, tool_call


def refused(code, naming=""):
    return pytest.raises(ToolRefused, match=f"^{code}: .*{naming}")


@pytest.fixture
def aside():
    with ThreadPoolExecutor() as threads:
        yield threads.submit


def test_every_tool_answers_with_one_object_that_fits_its_schema(team, aside):
    phone, used = team.phone(can_be_driven=True), set()

    def call(name, **arguments):
        result = team.call.post("/v1/mcp", json=tool_call(name, arguments)).json()["result"]
        (block,) = result["content"]
        assert json.loads(block["text"]) == result["structuredContent"]
        jsonschema.validate(result["structuredContent"], TOOLS[name].listing.output_schema)
        used.add(name)
        return result["structuredContent"]

    assert [device["device_model"] for device in call("list_devices")["devices"]] == ["Pixel 8"]
    assert call("set_default_device", device_id=phone.id)["is_default"] is True
    assert call("phone_device_pause")["paused"] is True
    assert call("phone_device_resume")["paused"] is False
    state = aside(call, "phone_get_state")
    phone.answer(phone.next_request(), result={"battery": 64})
    assert state.result() == {"battery": 64}

    session_id = call("phone_session_start")["session_id"]
    task_id = call("phone_run_task", prompt="Buy beans", session_id=session_id)["task_id"]
    assert call("phone_device_status")["active_task_id"] == task_id
    phone.start()
    assert call("phone_task_pause", task_id=task_id)["status"] == "pausing"
    assert call("phone_task_resume", task_id=task_id)["status"] == "running"
    phone.report("step", summary="Tapped")
    phone.ask("need_login_details", fields=[{"name": "pin"}])
    asked = call("phone_task_monitor", task_id=task_id, include_steps=True)
    assert asked["handoff"] == {
        "state": "open",
        "url": f"{team.server.url}/handoffs/{task_id}/",
        "fields": [{"name": "pin", "label": "pin"}],
        "screenshot_url": None,
    }
    successor = call("phone_task_message", task_id=task_id, fields={"pin": "4821"})["continuation_task_id"]
    assert call("phone_task_message", task_id=task_id, text="other")["error"]["continuation_task_id"] == successor
    assert call("phone_task_status", task_id=successor)["parent_task_id"] == task_id
    assert call("phone_task_cancel", task_id=successor, reason="Too dear")["error"]["message"] == "Cancelled: Too dear"
    assert [task["task_id"] for task in call("phone_task_list")["tasks"]] == [successor, task_id]
    assert call("phone_session_end", session_id=session_id)["status"] == "ended"

    task_id = call("phone_run_task", prompt="Look around", drive=True, timeout_s=0)["task_id"]
    phone.start(task_id)
    phone.report("turn", number=1, briefing="No elements", screenshot=jpeg())
    assert call("phone_task_monitor", task_id=task_id)["turn"] == {"number": 1, "briefing": "No elements"}
    assert call("phone_task_act", task_id=task_id, turn=1, action={"name": "look"}, timeout_s=0)["turn"] is None
    tested_apart = ("batch_", "routine_", "phone_task_picture")
    assert used == {name for name in TOOLS if not name.startswith(tested_apart)}
    assert len(used) == 17


def test_a_malformed_call_names_its_cause_and_changes_nothing(team):
    phone = team.phone()
    task_id = team.call.start(phone.id)
    for cause, arguments in {
        "give a prompt or a routine": {},
        "prompt: must not be blank": {"prompt": " "},
        "at most 20000": {"prompt": "x" * 20_001},
        "NUL": {"prompt": "a\x00b"},
        "prompt: Input should be a valid string": {"prompt": ["Go"]},
        "per_call_timeout_s": {"prompt": "Go", "per_call_timeout_s": 901},
        "queue_wait_timeout_s": {"prompt": "Go", "queue_wait_timeout_s": "nan"},
        "max_steps: must be a number": {"prompt": "Go", "max_steps": True},
    }.items():
        with refused("invalid_argument", cause):
            team.call("phone_run_task", **arguments)
    for cause, arguments in {
        "give text": {"fields": {}},
        "approved": {"approved": "yes"},
        "fields.pin": {"fields": {"pin": 48213}},
    }.items():
        with refused("invalid_argument", cause) as refusal:
            team.call("phone_task_message", task_id=task_id, **arguments)
        assert "48213" not in str(refusal.value)
    assert [task["status"] for task in team.call("phone_task_list")["tasks"]] == ["pending"]


def test_unknown_null_and_empty_arguments_count_as_absent(team):
    phone = team.phone()
    task = team.call("phone_run_task", prompt="Go", device_id="", session_id=None, max_steps="", colour="red")
    assert (task["device_id"], phone.start()["max_steps"]) == (phone.id, 200)


def test_a_device_must_be_named_only_when_it_is_ambiguous(team):
    with refused("device_not_found", "createdevice"):
        team.call("phone_device_status")
    team.phone()
    second = team.phone()
    with refused("invalid_argument", "set_default_device"):
        team.call("phone_run_task", prompt="Go")
    team.call("set_default_device", device_id=second.id)
    assert team.call("phone_run_task", prompt="Go")["device_id"] == second.id


def test_ids_out_of_reach_look_like_unknown_and_malformed_ones(team, server):
    with server.team() as others:
        theirs = others.call("phone_run_task", device_id=others.phone().id, prompt="Go")
    for tool, argument, code in [
        ("phone_task_status", "task_id", "task_not_found"),
        ("phone_task_cancel", "task_id", "task_not_found"),
        ("phone_device_pause", "device_id", "device_not_found"),
        ("phone_task_list", "device_id", "device_not_found"),
        ("phone_session_end", "session_id", "session_not_found_or_inactive"),
        ("phone_task_list", "session_id", "session_not_found_or_inactive"),
    ]:
        messages = set()
        for given in (theirs[argument], "0" * 32, "'; --\x00"):
            with refused(code) as refusal:
                team.call(tool, **{argument: given})
            messages.add(str(refusal.value))
        assert len(messages) == 1
    assert team.call("phone_task_list")["tasks"] == []


@pytest.mark.parametrize(
    ("tool", "counts"),
    [
        ("phone_task_monitor", True),
        ("phone_task_status", True),
        ("phone_task_list", False),
        ("phone_task_pause", False),
    ],
)
def test_text_answers_only_after_a_reply_has_shown_the_question(team, tool, counts):
    phone = team.phone()
    task_id = team.call.start(phone.id)
    phone.start(task_id)
    phone.ask()
    team.call(tool, task_id=task_id)
    if not counts:
        with refused("question_not_seen", "Pay 9.80 for the beans"):
            team.call("phone_task_message", task_id=task_id, text="ok")
    successor = team.call("phone_task_message", task_id=task_id, text="ok")["continuation_task_id"]
    assert phone.start(successor)["continues"]["answer"]["approved"] is True


def test_every_task_of_a_chain_shows_the_whole_jobs_record(team):
    phone, send = team.phone(), {"kind": "send", "what": "Tap Send", "recipient": "Ben"}
    first = team.call.start(phone.id)
    phone.start()
    phone.report("step", summary="Typed", tokens=3)
    phone.ask(guarded=send)
    assert team.call.outcome(first)["handoff"]["stopped"]["recipient"] == "Ben"
    assert team.call("phone_device_status")["open_handoffs"] == 1
    phone.start(team.call("phone_task_message", task_id=first, approved=True)["continuation_task_id"])
    phone.report("step", summary="Sent", tokens=4, deed=send)
    phone.finish("agent_error", data={"ticket": 7})
    last = team.call("phone_task_cancel", task_id=first)
    assert last["error"]["data"] == {"ticket": 7}
    for view in (last, team.call.outcome(first), *team.call("phone_task_list")["tasks"]):
        assert [deed["certain"] for deed in view["deeds"]] == [True]
        assert view["usage"] == {"steps": 2, "tokens": 7, "model_calls": 0, "replayed_steps": 0}


def test_a_list_leaves_out_only_large_data_and_says_so(team):
    phone, results = team.phone(), [None, {"total": 9.8}, "x" * 20_000]
    for data in results:
        phone.start(task_id := team.call.start(phone.id))
        phone.finish(data=data)
    listed = [(task["result"]["data"], task.get("data_omitted")) for task in team.call("phone_task_list")["tasks"]]
    assert listed == [(None, True), ({"total": 9.8}, None), (None, None)]
    assert team.call.outcome(task_id)["result"]["data"] == results[-1]


def test_following_handoffs_returns_the_newest_task_with_all_its_steps(team, aside):
    phone = team.phone()
    first = team.call.start(phone.id)
    phone.start()
    phone.report("step", summary="Opened the shop")
    phone.ask()
    team.call.outcome(first)
    following = aside(team.call.outcome, first, follow_handoffs=True, include_steps=True, since_step=1)
    second = team.call("phone_task_message", task_id=first, approved=True)["continuation_task_id"]
    phone.start(second)
    phone.report("step", summary="Paid")
    phone.finish(summary="Ordered")
    task = following.result()
    assert (task["task_id"], task["terminal"], task["steps"][0]["summary"]) == (second, "ok", "Paid")


def test_guidance_is_delivered_only_once_the_phone_confirms_it(team, aside):
    phone = team.phone()
    task_id = team.call.start(phone.id)
    phone.start()
    sending = aside(team.call, "phone_task_message", task_id=task_id, text="Left")
    phone.assigned(lambda task: task["guidance"])
    phone.send(type="received", task_id=task_id, guidance_id=1)
    assert sending.result() == {"task_id": task_id, "delivered_to_device": True}
    sending = aside(team.call, "phone_task_message", task_id=task_id, text="Right")
    phone.assigned(lambda task: [note["id"] for note in task["guidance"]] == [2])
    phone.finish()
    assert sending.result()["delivered_to_device"] is False


def test_the_list_pages_newest_first_and_filters(team):
    phone = team.phone()
    made = [team.call.start(phone.id) for _ in range(5)]
    listed, cursor = [], None
    for _ in range(3):
        page = team.call("phone_task_list", limit=2, cursor=cursor)
        listed, cursor = listed + [task["task_id"] for task in page["tasks"]], page["next_cursor"]
    assert (listed, cursor) == (made[::-1], None)
    assert [task["task_id"] for task in team.call("phone_task_list", status="pending")["tasks"]] == made[-1:]
    with refused("invalid_argument", "cursor"):
        team.call("phone_task_list", cursor="page-2")


def test_a_screenshot_opens_only_for_those_who_reach_the_device(team, server):
    phone = team.phone()
    task_id = team.call.start(phone.id)
    phone.start()
    phone.report("step", summary="Tapped", screenshot=jpeg())
    url = team.call("phone_task_status", task_id=task_id, include_steps=True)["steps"][0]["screenshot_url"]
    picture = team.call.get(url)
    assert (picture.headers["content-type"], picture.content[:2]) == ("image/jpeg", b"\xff\xd8")
    assert httpx2.get(url, trust_env=False).status_code == 401
    with server.team() as others:
        assert others.call.get(url).status_code == 404


def test_a_task_runs_on_a_pools_free_phone_and_is_held_to_its_schema(team):
    phone, schema = team.phone(), {"type": "object", "required": ["balance"]}
    task = team.call("phone_run_task", pool=team.name, prompt="Read the balance", output_schema=schema)
    with pytest.raises(ToolRefused, match="device_busy"):
        team.call("phone_run_task", pool=team.name, prompt="Go")
    with pytest.raises(ToolRefused, match="leave out device_id"):
        team.call.start(phone.id, pool=team.name)
    assert phone.start()["output_schema"] == schema
    phone.finish(data={"total": 4})
    ended = team.call.outcome(task["task_id"])
    assert (ended["terminal"], ended["error"]["data"]) == ("agent_error", {"total": 4})
