import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus

from tests.support.clients import SocketPhone, ToolRefused
from tests.support.server import eventually


def close_code(socket):
    with pytest.raises(ConnectionClosed) as closed:  # noqa: PT012
        while True:
            socket.recv(30)
    return closed.value.rcvd.code


def test_a_bad_token_fails_the_handshake(server):
    with pytest.raises(InvalidStatus, match="403"):
        SocketPhone(server.url, "", "wrong").connect()


def test_rule_1_every_frame_gets_an_assignment_and_none_is_older_than_the_last(team):
    phone = team.phone()
    task_id = team.call.start(phone.id)
    phone.start()
    for seq in (2, 2, 3, 4):
        phone.send(type="report", task_id=task_id, seq=seq, kind="step", summary="Tapped", unknown="ignored")
    assert [phone.read()["task"]["last_seq"] for _ in range(4)] == [2, 2, 3, 4]


def test_rule_1_a_change_reaches_the_phone_even_if_its_wake_up_is_lost(team):
    phone = team.phone()
    task_id = team.call.start(phone.id)
    phone.start()
    team.server.evaluate(
        "from unittest.mock import patch\n"
        f"with patch('tasks.lifecycle.waking.wakeups.announce'): lifecycle.cancel_task(lifecycle.SYSTEM, {task_id!r})"
    )
    assert phone.read()["task"] is None


def test_a_malformed_frame_names_its_cause_changes_nothing_and_keeps_the_socket(team):
    phone = team.phone()
    task_id = team.call.start(phone.id)
    phone.start()
    report = {"type": "report", "task_id": task_id, "seq": 2}
    asking = report | {"kind": "finished", "terminal": "needs_user_control", "control_type": "captcha", "prompt": "?"}
    for cause, frame in {
        "Invalid JSON": "{",
        "binary": b"{}",
        "'dance'": {"type": "dance"},
        "protocol": {"type": "hello", "protocol": 2},
        "summary: Field required": report | {"kind": "step"},
        "seq": report | {"kind": "paused", "seq": 2**63},
        "not a JPEG": report | {"kind": "step", "summary": "Tapped", "screenshot": "aGk="},
        "512 KiB": report | {"kind": "step", "summary": "Tapped", "screenshot": "/9j/" + "A" * 700_000},
        "'timeout'": report | {"kind": "finished", "terminal": "timeout"},
        "cannot express": report | {"kind": "finished", "terminal": "ok", "data": [float("nan")]},
        "control_type": asking | {"control_type": "other"},
        "256 KiB": asking | {"memo": "m" * 263_000},
        "levels deep": asking | {"memo": json.loads("[" * 99 + "]" * 99)},
    }.items():
        phone.socket.send(json.dumps(frame) if isinstance(frame, dict) else frame)
        reply = phone.read()
        assert (reply["type"], cause in reply["message"]) == ("error", True), reply
    phone.finish()
    assert team.call.outcome(task_id)["terminal"] == "ok"


def test_hello_comes_first(team):
    phone = team.phone()
    second = phone.open_socket()
    second.send(json.dumps({"type": "lane", "busy": True}))
    assert "hello" in json.loads(second.recv(30))["message"]
    assert team.call("phone_device_status")["busy"] is False


def test_rule_5_a_replaced_socket_gets_4409_and_the_phone_stays_online(team):
    phone = team.phone()
    old = phone.socket
    phone.connect()
    assert close_code(old) == 4409
    assert team.call("phone_device_status")["status"] == "online"


def test_a_revoked_token_gets_4401(team):
    phone = team.phone()
    team.server.evaluate(f"lifecycle.rotate_token(lifecycle.SYSTEM, {phone.id!r})")
    assert close_code(phone.socket) == 4401


def test_the_tick_ends_the_task_of_a_lost_phone(team):
    phone = team.phone()
    task_id = team.call.start(phone.id)
    phone.start()
    phone.hang_up()
    stored = f"result = Task.objects.get(pk={task_id!r}).terminal"
    assert eventually(lambda: team.server.evaluate(stored)) == "device_offline"
    with pytest.raises(ToolRefused, match="device_offline"):
        team.call("phone_get_state")


def test_a_result_counts_once_and_only_from_its_phone(team):
    phone, other = team.phone(), team.phone()
    with ThreadPoolExecutor() as threads:
        asking = threads.submit(team.call, "phone_get_state", device_id=phone.id)
        request = phone.next_request()
        assert SocketPhone(phone.url, phone.id, "wrong").answer(request, result={}).status_code == 401
        assert SocketPhone(phone.url, phone.id, other.token).answer(request, result={}).status_code == 403
        assert other.answer(request, result={}).status_code == 404
        assert phone.answer(request).status_code == phone.answer(request, result=[]).status_code == 400
        assert phone.answer(request, error="The cable is out").status_code == 204
        with pytest.raises(ToolRefused, match=r"device_error.*The cable is out"):
            asking.result()
    assert phone.answer(request, result={}).status_code == 404
