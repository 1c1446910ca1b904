"""The relay between two real servers. The test plays the phone of the second."""

import base64
import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.cast import jpeg
from tests.support.server import Server, eventually

pytestmark = [pytest.mark.slow, pytest.mark.any_size]

SEND = {"kind": "send", "what": "Tap Send", "recipient": "Ben"}


@pytest.fixture(scope="module")
def second_server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("upstream"), embedded=True) as server:
        yield server.start()


@pytest.fixture
def theirs(second_server):
    with second_server.team() as team:
        yield team


@pytest.fixture
def phone(theirs):
    return theirs.phone()


@pytest.fixture
def relay(theirs, phone, relay_to):
    return relay_to(theirs.server.url, theirs.key)


def test_steps_pictures_and_the_result_carry_across(relay, phone, call):
    assert (relay.device["device_model"], relay.device["device_kind"]) == ("Pixel 8", "relay")
    task_id = relay.run(max_steps=7)
    offered = phone.start()
    assert (offered["prompt"], offered["max_steps"]) == ("Buy coffee beans", 7)
    phone.report("step", summary="Tapped Search", action="tap", thought="Find it", screenshot=jpeg())
    eventually(lambda: call("phone_task_status", task_id=task_id)["step_count"] == 1)
    phone.report("step", summary="Typed beans")
    phone.finish(summary="Bought", data={"price": 9.8})

    task = call.outcome(task_id, include_steps=True)
    assert task["result"] == {"outcome": "done", "summary": "Bought", "data": {"price": 9.8}}
    first, second = task["steps"]
    assert (first["action"], first["thought"], second["summary"]) == ("tap", "Find it", "Typed beans")
    assert call.get(first["screenshot_url"]).content == base64.b64decode(jpeg())


def test_pause_resume_and_guidance_carry_across(relay, phone, call):
    task_id = relay.run()
    phone.start()
    call("phone_task_pause", task_id=task_id)
    phone.assigned(lambda task: task["pause"])
    phone.report("paused")
    assert call.outcome(task_id)["status"] == "paused"
    call("phone_task_resume", task_id=task_id, instruction="Decaf")
    assert phone.assigned(lambda task: not task["pause"])["guidance"][0]["text"] == "Decaf"

    call("phone_task_message", task_id=task_id, text="Two bags")
    phone.assigned(lambda task: task["pause"])
    phone.report("paused")
    assert phone.assigned(lambda task: not task["pause"])["guidance"][1]["text"] == "Two bags"
    assert call("phone_task_status", task_id=task_id)["status"] == "running"


def test_a_cancel_carries_across_and_the_next_task_follows(relay, phone, call, theirs):
    first = relay.run()
    upstream_id = phone.start()["task_id"]
    call("phone_task_cancel", task_id=first)
    relay.run("Another job")
    assert theirs.call.outcome(upstream_id)["error"]["reason"] in ("cancelled", "session_ended")
    assert phone.start()["prompt"] == "Another job"


def test_a_chain_of_handoffs_carries_across_a_restart_of_the_relay(relay, phone, call):
    task_id = relay.run()
    phone.start()
    fields = [{"name": "password", "label": "Password"}]
    phone.ask("need_login_details", "Your password?", fields=fields)
    task = call.outcome(task_id)
    assert (task["error"]["control_type"], task["handoff"]["fields"]) == ("need_login_details", fields)

    relay.stop()
    relay.start()
    task_id = relay.answer(task_id, fields={"password": "hunter2"})
    assert phone.start()["continues"]["answer"]["fields"] == {"password": "hunter2"}
    phone.ask(screenshot=jpeg(), guarded=SEND)
    task = call.outcome(task_id)
    assert task["error"]["prompt"] == "Pay 9.80 for the beans?"
    assert call.get(task["handoff"]["screenshot_url"]).content == base64.b64decode(jpeg())

    task_id = relay.answer(task_id, text="Yes.")
    assert phone.start()["continues"]["answer"]["approved"] is True
    phone.report("step", summary="Sent", deed=SEND)
    phone.finish(summary="Sent")
    task = call.outcome(task_id)
    assert task["result"] == {"outcome": "done", "summary": "Sent", "data": None}
    assert [(deed["recipient"], deed["certain"]) for deed in task["deeds"]] == [("Ben", True)]


def test_a_question_that_is_cancelled_here_closes_there(relay, phone, call, theirs):
    task_id = relay.run()
    upstream_id = phone.start()["task_id"]
    phone.ask()
    call.outcome(task_id)
    call("phone_task_cancel", task_id=task_id)
    eventually(lambda: theirs.call.outcome(upstream_id)["handoff"]["state"] == "closed")


def test_an_answer_that_waits_here_keeps_its_question_open_there(relay, phone, call):
    task_id = relay.run()
    phone.start()
    phone.ask("captcha")
    call.outcome(task_id)
    call("phone_device_pause", device_id=relay.device_id)
    relay.answer(task_id, text=" skip ")
    call("phone_device_resume", device_id=relay.device_id)
    assert phone.start()["continues"]["answer"]["text"] == " skip "


def test_a_payment_that_upstream_keeps_to_its_own_people_cannot_go_through_later(relay, phone, call, theirs):
    task_id = relay.run()
    upstream_id = phone.start()["task_id"]
    phone.ask(guarded={"kind": "pay"})
    call.outcome(task_id)
    assert "callers-approve" in call.outcome(relay.answer(task_id, approved=True))["error"]["message"]
    eventually(lambda: theirs.call.outcome(upstream_id)["handoff"]["state"] == "closed")


def test_an_answer_that_lost_to_one_given_upstream_says_so_and_stops_nothing(relay, phone, call, theirs):
    task_id = relay.run()
    upstream_id = phone.start()["task_id"]
    phone.ask()
    call.outcome(task_id)
    theirs.call("phone_task_message", task_id=upstream_id, approved=True)
    phone.start()
    phone.ask("message_user", "Which card?")

    task = call.outcome(relay.answer(task_id, approved=False))
    assert "handoff_already_answered" in task["error"]["message"]
    relay.stop()
    assert theirs.call("phone_task_list")["tasks"][0]["handoff"]["state"] == "open"


def test_failures_carry_across(relay, phone, call, theirs):
    task_id = relay.run()
    phone.start()
    phone.finish("iteration_limit", message="Too long", data=[1])
    task = call.outcome(task_id)
    assert (task["terminal"], task["error"]["data"]) == ("iteration_limit", [1])

    task_id = relay.run()
    phone.start()
    theirs.call.start(phone.id)
    assert "stopped_by_user (displaced)" in call.outcome(task_id)["error"]["message"]


def test_the_device_is_busy_and_offline_as_the_phone_is(relay, phone):
    phone.send(type="lane", busy=True)
    eventually(lambda: relay.device["busy"])
    phone.hang_up()
    eventually(lambda: relay.device["status"] == "offline")
    phone.connect()
    eventually(lambda: relay.device["status"] == "online" and not relay.device["busy"])


def test_the_phone_answers_for_its_state(relay, phone, call):
    with ThreadPoolExecutor() as threads:
        state = threads.submit(call, "phone_get_state")
        phone.answer(phone.next_request(), result={"battery": 71})
        assert state.result() == {"battery": 71}


def test_the_command_relays_several_phones_and_cancels_as_it_stops(team, theirs, tmp_path):
    phones = [theirs.phone(name) for name in ("a", "b")]
    devices = [team.add_device(name) for name in ("a", "b")]
    lines = [{"token": token, "upstream": phone.id} for (_, token), phone in zip(devices, phones, strict=True)]
    (tmp_path / "phones").write_text("\n".join(map(json.dumps, lines)))
    process = team.server.spawn(
        *("relay", "--server", team.server.url, "--upstream", theirs.server.url, "--tokens", tmp_path / "phones"),
        HANDRAIL_UPSTREAM_KEY=theirs.key,
    )
    try:
        eventually(lambda: all(device["status"] == "online" for device in team.call("list_devices")["devices"]))
        team.call.start(devices[1][0])
        upstream_id = phones[1].start()["task_id"]
    finally:
        process.terminate()
    assert process.wait(30) == 0
    assert theirs.call.outcome(upstream_id)["terminal"] == "stopped_by_user"
