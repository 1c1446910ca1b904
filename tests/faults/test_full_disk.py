"""The embedded server when nothing more can be written. A limit on its file sizes stands in for the disk."""

import contextlib
import resource
import signal
import sqlite3
import sys

import httpx2
import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus

from tests.support.cast import PASSWORD, jpeg
from tests.support.clients import tool_call
from tests.support.server import Server

pytestmark = [
    pytest.mark.slow,
    pytest.mark.any_size,
    pytest.mark.skipif(sys.platform != "linux", reason="only Linux can limit a running process"),
]


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("full"), embedded=True, HANDRAIL_OFFLINE_GRACE_S="600") as server:
        yield server.start()


@contextlib.contextmanager
def full_disk(server, room=0):
    """`room` is what the write-ahead log may still grow by."""
    limit = room and room + (server.folder / "data" / "handrail.sqlite3-wal").stat().st_size
    before = resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (limit, before[1]))
    try:
        yield
    finally:
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, before)


def try_to_start(team, phone, prompt):
    return team.call.post("/v1/mcp", json=tool_call("phone_run_task", {"device_id": phone.id, "prompt": prompt})).json()


def test_a_tool_names_the_disk_and_reading_goes_on(server, team):
    phone = team.phone()
    task_id = team.call.start(phone.id)
    with full_disk(server):
        assert "disk" in try_to_start(team, phone, "Take its place")["error"]["message"]
        assert team.call("phone_task_status", task_id=task_id)["status"] == "pending"
    assert [task["task_id"] for task in team.call("phone_task_list")["tasks"]] == [task_id]


def test_a_phone_is_told_to_try_again_and_its_report_then_counts_once(server, team):
    phone = team.phone()
    task_id = team.call.start(phone.id)
    phone.start()
    with full_disk(server):
        with pytest.raises(ConnectionClosed) as closed:
            phone.report("step", summary="Tapped Pay", screenshot=jpeg())
        assert closed.value.rcvd.code == 4503
        with pytest.raises(InvalidStatus) as refused:
            phone.open_socket()
        assert refused.value.response.status_code >= 500  # a 403 would stop the agent for good
    assert phone.connect().task["last_seq"] == 1
    phone.report("step", summary="Tapped Pay", screenshot=jpeg())
    [step] = team.call("phone_task_status", task_id=task_id, include_steps=True)["steps"]
    assert team.call.get(step["screenshot_url"]).content.endswith(b"\xff\xd9")


def test_a_reviewer_is_told_of_the_disk_and_the_question_stays_open(server, team):
    phone = team.phone()
    task_id = team.call.start(phone.id)
    phone.start()
    phone.ask("message_user", "Which size?")
    with httpx2.Client(base_url=server.url, trust_env=False, timeout=30) as browser:

        def submit(path, **form):
            return browser.post(path, data={"csrfmiddlewaretoken": browser.cookies["csrftoken"], **form})

        browser.get("/login/")
        assert submit("/login/", username=team.name, password=PASSWORD).status_code == 302
        with full_disk(server):
            assert "Which size?" in browser.get(f"/handoffs/{task_id}/").text
            for page in (
                submit(f"/handoffs/{task_id}/answer/", choice="send", text="Large"),
                submit("/login/", username=team.name, password=PASSWORD),
            ):
                assert (page.status_code, "disk" in page.text) == (503, True)
        assert team.call("phone_task_status", task_id=task_id)["handoff"]["state"] == "open"
        submit(f"/handoffs/{task_id}/answer/", choice="send", text="Large")
    assert phone.start()["continues"]["answer"]["text"] == "Large"


def test_a_write_cut_off_halfway_corrupts_nothing_even_if_the_server_then_dies(server, team):
    phone, acknowledged = team.phone(), []
    with full_disk(server, room=300_001):
        while "result" in (reply := try_to_start(team, phone, "x" * 20_000)):
            acknowledged.insert(0, reply["result"]["structuredContent"]["task_id"])
            assert len(acknowledged) < 100
        server.process.send_signal(signal.SIGSTOP)
    server.stop(signal.SIGKILL)
    server.start()

    assert acknowledged
    pages = [team.call("phone_task_list")]
    while cursor := pages[-1]["next_cursor"]:
        pages.append(team.call("phone_task_list", cursor=cursor))
    assert [task["task_id"] for page in pages for task in page["tasks"]] == acknowledged
    with contextlib.closing(sqlite3.connect(server.folder / "data" / "handrail.sqlite3")) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        assert database.execute("PRAGMA foreign_key_check").fetchall() == []
