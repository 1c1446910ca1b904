from concurrent.futures import ThreadPoolExecutor

import jsonschema
import pytest
from pydantic import ValidationError

from tasks.mcp.server import TOOLS
from tests.support.clients import ToolRefused
from tests.support.recorded import telling

GREETINGS = {"name": "Greetings", "prompt": "Greet {name}", "rows": [{"name": "Ann"}]}


@pytest.fixture
def call(team):
    def call(tool, **arguments):
        result = team.call(tool, **arguments)
        jsonschema.validate(result, TOOLS[tool].listing.output_schema)
        return result

    return call


def batches_of(team):
    return team.server.evaluate(
        f"result = Batch.objects.filter(pool__name={team.name!r}).exclude(state='draft').count()"
    )


def test_a_batch_is_started_awaited_and_read(team, call):
    phone = team.phone()
    rows = [{"name": "Ann {x}", "order": 7}, {"name": " Bo ", "order": 1.5, "vip": True}]
    batch_id = call("batch_start", name="Ages", prompt="Ask {name} of {order}", rows=rows, results=["age:number"])[
        "batch_id"
    ]
    assert call("batch_status", batch_id=batch_id, timeout_s=0.1)["ended"] is False
    with ThreadPoolExecutor() as aside:
        waiting = aside.submit(call, "batch_status", batch_id=batch_id, timeout_s=60)
        assert phone.start()["prompt"] == "Ask Ann {x} of 7"
        phone.finish(summary="Asked", data={"age": 31})
        assert phone.start()["prompt"] == "Ask Bo of 1.5"
        phone.finish(data={"age": 32, "more": "x" * 20_000})
    batch = waiting.result()
    assert (batch["state"], batch["counts"], batch["next_cursor"]) == ("finished", {"done": 2}, None)
    first, second = batch["rows"]
    assert (first["inputs"], first["state"]) == ({"name": "Ann {x}", "order": "7", "vip": ""}, "done")
    assert first["result"] == {"summary": "Asked", "data": {"age": 31}}
    assert second["data_omitted"] is True
    assert call("phone_task_status", task_id=second["task_id"])["result"]["data"]["age"] == 32


def test_rows_come_in_pages_and_a_cancel_may_be_repeated(call):
    batch_id = call("batch_start", **GREETINGS | {"rows": [{"name": n} for n in range(51)]})["batch_id"]
    first = call("batch_status", batch_id=batch_id)
    last = call("batch_status", batch_id=batch_id, cursor=first["next_cursor"])
    assert ([row["number"] for row in first["rows"] + last["rows"]], last["next_cursor"]) == (list(range(1, 52)), None)
    for _ in range(2):
        cancelled = call("batch_cancel", batch_id=batch_id)
        assert (cancelled["state"], cancelled["ended"], cancelled["counts"]) == ("cancelled", True, {"cancelled": 51})


def test_calls_with_one_key_start_one_batch(team, call):
    with ThreadPoolExecutor() as callers:
        started = set(
            callers.map(lambda _: call("batch_start", **GREETINGS, idempotency_key="k")["batch_id"], range(4))
        )
    with pytest.raises(ToolRefused, match=r"^invalid_argument: .*other arguments"):
        call("batch_start", **GREETINGS | {"rows": [{"name": "Bo"}]}, idempotency_key="k")
    assert (len(started), batches_of(team)) == (1, 1)


def test_a_routine_takes_the_keys_as_its_inputs(team, call):
    call("routine_save", name="Tell", source=telling())
    phone = team.phone(can_replay=True)
    call("batch_start", name="Orders", routine="Tell", rows=[{"Name": "Bo", "order": "007"}], note_stops=True)
    offer = phone.start()
    assert (offer["inputs"], offer["routine"]["note_stops"]) == ({"order": "007", "name": "Bo"}, True)


def test_a_tool_cannot_approve_in_advance(team, call):
    phone = team.phone()
    approval = {"approve": "send", "approve_app": "sim.messages", "approve_recipient": "{name}"}
    batch_id = call("batch_start", **GREETINGS | {"prompt": 'Send "Hi" to {name}'}, **approval)["batch_id"]
    phone.start()
    phone.ask(guarded={"kind": "send", "app": "sim.messages", "recipient": "Ann", "draft": "Hi"})
    assert team.server.evaluate(f"result = Batch.objects.get(pk={batch_id!r}).approve") == []
    assert call("batch_status", batch_id=batch_id)["held_up_by"] == ["1 row is waiting for a reviewer."]


def test_a_bad_call_names_its_cause_and_starts_nothing(team, call):
    for change, complaint in [
        ({"rows": []}, "rows"),
        ({"rows": [{"name": "Ann"}, {"nmae": "Bo"}]}, "Row 2: 'name' is empty"),
        ({"rows": [{"name": "Ann"}, {"Name": "Bo"}]}, "name one column"),
        ({"rows": [{"name": ["Ann"]}]}, "rows"),
        ({"rows": [{"name": "A\0"}]}, "not text"),
        ({"rows": [{"name": "Ann", "device": "Nokia"}]}, "no such phone"),
        ({"rows": [dict.fromkeys(map(str, range(257)), "x")]}, "256 different keys"),
        ({"results": ["age:years"]}, "unknown type"),
        ({"routine": "Tell"}, "either prompt or routine"),
        ({"pool": "another"}, "None of your pools"),
        ({"max_tokens": 0}, "max_tokens"),
    ]:
        with pytest.raises(ToolRefused, match=complaint):
            call("batch_start", **GREETINGS | change)
    assert batches_of(team) == 0


def test_a_batch_is_out_of_reach_of_strangers_and_of_reviewers(server, team, call):
    batch_id = call("batch_start", **GREETINGS)["batch_id"]
    server.evaluate(f"User.objects.get(username={team.name!r}).memberships.update(role='reviewer')")
    with server.team() as strangers:
        for client in (strangers.call, team.call):
            for tool in ("batch_status", "batch_cancel"):
                with pytest.raises(ToolRefused, match=r"^batch_not_found"):
                    client(tool, batch_id=batch_id)
            with pytest.raises(ToolRefused, match="None of your pools"):
                client("batch_start", **GREETINGS, pool=team.name)


def test_bad_rows_are_refused_at_the_first_bad_cell():
    with pytest.raises(ValidationError) as refusal:
        TOOLS["batch_start"].arguments.model_validate(GREETINGS | {"rows": [{"a": [], "b": []}] * 100})
    assert {error["loc"][:3] for error in refusal.value.errors()} == {("rows", 0, "a")}
