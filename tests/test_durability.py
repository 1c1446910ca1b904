import signal

import pytest

from tests.support.server import Server

pytestmark = pytest.mark.slow

SECRET = "correct-horse-4821"


def test_kill_9_loses_nothing_that_was_acknowledged(tmp_path):
    with Server(tmp_path, HANDRAIL_OFFLINE_GRACE_S="60") as server, server.start().team() as team:
        working, asking = team.phone(), team.phone()
        running = team.call.start(working.id)
        working.start()
        working.report("step", summary="Tapped")
        team.call("phone_task_pause", task_id=running)
        asked = team.call.start(asking.id, queue_wait_timeout_s=300)
        asking.start()
        asking.ask("need_login_details")
        successor = team.call("phone_task_message", task_id=asked, fields={"pin": SECRET})["continuation_task_id"]

        server.stop(signal.SIGKILL)
        files = [path for path in tmp_path.rglob("*") if path.is_file()]
        for credential in (SECRET, team.key, working.token):
            assert not [path for path in files if credential.encode() in path.read_bytes()]
        server.start()

        task = working.connect().task
        assert (task["status"], task["last_seq"], task["pause"]) == ("running", 2, True)
        assert asking.connect().start(successor)["continues"]["answer"]["fields"] == {"pin": SECRET}
        working.finish()
        assert team.call.outcome(running)["terminal"] == "ok"
