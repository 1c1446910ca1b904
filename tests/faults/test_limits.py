"""Too much, too deep and too fast, against a server whose memory is capped, while a bystander works."""

import contextlib
import json
import re
import resource
import select
import socket
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from websockets.exceptions import ConnectionClosed

from devices import protocol
from devices.values import MAX_JSON_DEPTH
from tests.support.clients import PATIENCE_S, tool_call
from tests.support.server import Server

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform != "linux", reason="only Linux can cap a running process"),
]

MIB = 1024 * 1024
HEADROOM = 200 * MIB  # each of Django's threads takes 8 for its stack
CALLS_PER_S = 10
CHUNK = b"x" * (64 * 1024)


def hand_off(team, phone):
    first = team.call.start(phone.id)
    phone.start(first)
    phone.ask()
    team.call.outcome(first)
    second = team.call("phone_task_message", task_id=first, approved=True)["continuation_task_id"]
    phone.start(second)
    phone.finish()
    assert team.call.outcome(second)["terminal"] == "ok"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("capped"), HANDRAIL_CALLS_PER_S=str(CALLS_PER_S)) as server:
        with server.start().team() as team:
            hand_off(team, team.phone())
            team.call.get("/login/").raise_for_status()
        status = Path(f"/proc/{server.process.pid}/status").read_text()
        cap = int(re.search(r"VmData:\s+(\d+) kB", status)[1]) * 1024 + HEADROOM
        resource.prlimit(server.process.pid, resource.RLIMIT_DATA, (cap, cap))
        yield server


@pytest.fixture(autouse=True)
def bystander(server):
    """Another team goes through handoffs from before each test until after it, and the server logs no failure."""
    over, logged = threading.Event(), server.log.stat().st_size

    def work(team, phone):
        hand_off(team, phone)
        while not over.wait(4 / CALLS_PER_S):
            hand_off(team, phone)
        hand_off(team, phone)

    with server.team() as team, ThreadPoolExecutor(1) as thread:
        working = thread.submit(work, team, team.phone())
        yield
        over.set()
        working.result()
    log = server.log.read_bytes()[logged:].decode()
    assert "Traceback" not in log, log[log.index("Traceback") - 300 :][:5000]


def open_post(server, path, headers):
    connection = socket.create_connection(("127.0.0.1", server.port), PATIENCE_S)
    connection.sendall(f"POST {path} HTTP/1.1\r\nHost: 127.0.0.1\r\n{headers}\r\n\r\n".encode())
    return connection


def status_of(connection):
    return int(connection.recv(4096).split()[1])


@pytest.mark.parametrize("path", ["/v1/mcp", "/batches/new/"])
@pytest.mark.parametrize("chunked", [False, True], ids=["declared", "chunked"])
def test_a_keyless_gigabyte_is_refused_long_before_it_has_arrived(server, path, chunked):
    framing = "Transfer-Encoding: chunked" if chunked else f"Content-Length: {1024 * MIB}"
    piece = b"%x\r\n%s\r\n" % (len(CHUNK), CHUNK) if chunked else CHUNK
    with open_post(server, path, framing) as connection:
        sent = 0
        while not select.select([connection], [], [], 0)[0]:
            connection.sendall(piece)
            sent += len(CHUNK)
            assert sent < 64 * MIB  # the largest limit, and what the kernel buffers
        assert status_of(connection) == 413


def test_keyless_uploads_within_the_limit_do_not_add_up_in_memory(server):
    size = 20 * MIB
    with contextlib.ExitStack() as opened:
        uploads = [
            opened.enter_context(open_post(server, "/batches/new/", f"Content-Length: {size + 1}"))
            for _ in range(HEADROOM // size + 2)
        ]
        for piece in [CHUNK] * (size // len(CHUNK)) + [b"x"]:
            for upload in uploads:
                if not select.select([upload], [], [], 0)[0]:
                    upload.sendall(piece)
        assert {status_of(upload) for upload in uploads} <= {403, 413}


def nested(depth, opening="[", closing="]"):
    return opening * depth + "0" + closing * depth


MONSTERS = {
    "deep arrays": nested(200_000),
    "deep objects": nested(100_000, '{"a":', "}"),
    "just too deep": nested(MAX_JSON_DEPTH + 2),
    "never closed": "[" * 900_000,
    "a long number": "9" * 900_000,
}


@pytest.mark.parametrize("monster", MONSTERS.values(), ids=MONSTERS)
def test_a_monstrous_value_is_refused_at_every_way_in(team, monster):
    phone = team.phone()
    task_id = team.call.start(phone.id)
    phone.start()

    def holding_it(message):
        return json.dumps(message).replace('"MONSTER"', monster)

    call = holding_it(tool_call("phone_task_message", {"task_id": task_id, "fields": {"pin": "MONSTER"}}))
    reply = team.call.post("/v1/mcp", content=call, headers={"Content-Type": "application/json"})
    assert reply.status_code == 400 or reply.json()["result"]["isError"], reply.text[:500]
    assert len(reply.content) < 2000

    report = {"type": "report", "task_id": task_id, "seq": 2, "kind": "finished", "terminal": "ok", "data": "MONSTER"}
    phone.socket.send(holding_it(report))
    assert phone.read()["type"] == "error"

    result = holding_it({"request_id": "any", "result": {"apps": "MONSTER"}})
    address, token = protocol.RESULT_PATH.format(device_id=phone.id), {"Authorization": f"Bearer {phone.token}"}
    assert team.call.post(address, content=result, headers=token).status_code == 400
    assert team.call("phone_task_status", task_id=task_id)["status"] == "running"


def test_an_oversize_call_or_frame_changes_nothing(team):
    phone = team.phone()
    task_id = team.call.start(phone.id)
    phone.start()
    too_long = tool_call("phone_run_task", {"device_id": phone.id, "prompt": "x" * MIB})
    assert team.call.post("/v1/mcp", json=too_long).status_code == 413
    with pytest.raises(ConnectionClosed):
        phone.finish(data="x" * protocol.MAX_FRAME_BYTES)
    assert phone.connect().task["task_id"] == task_id


def test_a_flood_from_one_key_gets_429(server, team):
    body = json.dumps(tool_call("list_devices", {})).encode()
    headers = f"Authorization: Bearer {team.key}\r\nContent-Type: application/json\r\nContent-Length: {len(body)}"
    with contextlib.ExitStack() as opened:
        calls = [opened.enter_context(open_post(server, "/v1/mcp", headers)) for _ in range(50 * CALLS_PER_S)]
        for call in calls:
            call.sendall(body)
        assert {status_of(call) for call in calls} == {200, 429}


@pytest.mark.parametrize(("padding", "count"), [(0, 1_000), (MIB - 100, 400)], ids=["small frames", "large frames"])
def test_a_flood_from_one_phone_gets_4429(team, padding, count):
    phone = team.phone()
    frame = json.dumps({"type": "lane", "busy": False, "padding": "x" * padding})
    answered = 0
    with contextlib.suppress(ConnectionClosed):
        if padding:
            for _ in range(count):
                phone.socket.send(frame)
        else:  # in one write: a phone that is still sending when the server hangs up may never read why
            phone.socket.socket.sendall((bytes([0x81, 0x80 | len(frame), 0, 0, 0, 0]) + frame.encode()) * count)
    with contextlib.suppress(ConnectionClosed):
        while answered < count:
            answered += bool(phone.read())
    # Large frames take long enough to send that the server may keep up.
    assert phone.socket.close_code == 4429 or (padding and answered == count)
    assert phone.connect().task is None


def test_a_phone_that_sends_and_never_reads_cannot_pile_up_replies(server, team):
    phone = team.phone("Deaf")
    task_id = team.call.start(phone.id, "€" * 20_000)
    phone.start(task_id)
    frames = 2 * HEADROOM // 60_000  # each draws an assignment of that size
    with socket.create_connection(("127.0.0.1", server.port), PATIENCE_S) as deaf:
        deaf.sendall(
            f"GET {protocol.CONNECT_PATH} HTTP/1.1\r\nHost: 127.0.0.1\r\nAuthorization: Bearer {phone.token}\r\n"
            "Upgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Version: 13\r\n"
            "Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n".encode()
        )
        assert status_of(deaf) == 101
        with pytest.raises(ConnectionError):  # noqa: PT012
            for number in range(0, frames, 100):
                hello = json.dumps({"type": "hello", "protocol": 1, "model": str(number)}).encode()
                deaf.sendall((bytes([0x81, 0x80 | len(hello), 0, 0, 0, 0]) + hello) * 100)
                wait_until_read(server, phone.id, str(number), deaf)


def wait_until_read(server, device_id, model, deaf):
    """Keeps the phone within the backlog that the server allows."""
    hung_up = select.poll()
    hung_up.register(deaf, select.POLLRDHUP)
    while not hung_up.poll(20):
        if server.evaluate(f"result = Device.objects.get(pk={device_id!r}).model") == model:
            return
