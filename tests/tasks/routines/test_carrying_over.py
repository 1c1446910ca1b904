"""Routines that 2d71f92 taught, converted and run by today's agent."""

import csv
import json

import pytest

from bench import releases
from tests.support.cast import PASSWORD
from tests.support.clients import McpClient
from tests.support.server import HANDRAIL, Server, eventually

LOOK_UP, TELL = "Look up the phone number of {name}", 'Send "{text}" to {name}'


def with_a_phone(server, device):
    agent = server.spawn("phone", "--server", server.url, "--simulated", HANDRAIL_DEVICE_TOKEN=device["token"])
    eventually(lambda: server.evaluate("result = Device.objects.get().online"), 90)
    return agent


def approved(call, task_id):
    assert call.outcome(task_id)["handoff"]["stopped"]["kind"] == "send"
    call("phone_task_message", task_id=task_id, approved=True)
    return call.outcome(task_id, follow_handoffs=True)


@pytest.mark.slow
@pytest.mark.timeout(1200)  # the first run installs the release
def test_routines_with_their_pictures_batches_and_schedules_survive_an_upgrade_and_a_restore(tmp_path):
    (tmp_path / "old").mkdir()
    with Server(tmp_path / "old", migrated=False) as server:
        server.program = releases.install("2d71f92")
        server.start().run("createuser", "ana", "--admin", "--password-stdin", stdin=PASSWORD)
        key = json.loads(server.run("createkey", "ana").stdout)["key"]
        device = json.loads(server.run("createdevice", "Pixel").stdout)
        agent = with_a_phone(server, device)
        with McpClient(server.url, key) as call:
            found = call.outcome(call.start(device["device_id"], LOOK_UP.format(name="Ana")))
            call("routine_save", task_id=found["task_id"], name="Look up", prompt=LOOK_UP)
            sent = approved(call, call.start(device["device_id"], TELL.format(text="On my way", name="Ana")))
            call("routine_save", task_id=sent["task_id"], name="Tell", prompt=TELL)
        agent.kill()
        agent.wait()
        eventually(lambda: not server.evaluate("result = Device.objects.get().online"))
        plan = ("--routine", "Look up", "--rows", "-", "--result", "phone")
        batch_id = json.loads(server.run("createbatch", "Numbers", *plan, stdin="name\nAna\nBen\n").stdout)["batch_id"]
        server.run("createschedule", "Yearly", *plan, "--cron", "0 9 1 1 *", "--time-zone", "UTC", stdin="name\nBen\n")
        server.stop()
        server.run("backup", tmp_path / "old.zip")

        server.program = HANDRAIL
        server.run("migrate")
        check_whole(server)
        with_a_phone(server.start(), device)
        with McpClient(server.url, key) as call:
            eventually(lambda: call("batch_status", batch_id=batch_id, timeout_s=20)["ended"], 120)
            rows = list(csv.DictReader(server.run("exportbatch", batch_id).stdout.splitlines()))
            assert [row["state"] for row in rows] == ["done", "done"]
            assert rows[0]["phone"].lstrip("'") == found["result"]["data"]["phone"] != rows[1]["phone"].lstrip("'")
            run = approved(
                call, call("phone_run_task", routine="Tell", inputs={"text": "Hi", "name": "Ben"})["task_id"]
            )
            assert (run["result"]["outcome"], len(run["deeds"]), run["usage"]["model_calls"]) == ("done", 1, 0)
            assert run["usage"]["replayed_steps"] == run["usage"]["steps"]

    (tmp_path / "new").mkdir()
    with Server(tmp_path / "new", migrated=False) as server:
        server.run("restore", tmp_path / "old.zip", "--no-pause")
        check_whole(server)


def check_whole(server):
    assert 'commit("send"' in server.run("exportroutine", "Tell").stdout
    pictures, stored, scheduled = server.evaluate(
        "from tasks import routines\n"
        "by_line = map(routines.pictures_by_line, RoutineVersion.objects.all())\n"
        "shown = [pk for lines in by_line for ids in lines.values() for pk in ids]\n"
        "result = len(set(shown)), RoutinePicture.objects.count(), Schedule.objects.get().routine_version.prompt"
    )
    assert pictures == stored > 0
    assert scheduled == LOOK_UP
