"""`handrail phone` as a real process, against the real server."""

import pytest

from devices.agent.planners.scripted import BATTERY_PROMPT, COFFEE_PROMPT
from tests.support.server import eventually

pytestmark = pytest.mark.slow


def test_an_agent_serves_tasks_until_another_takes_over(server, team):
    device_id, token = team.add_device()
    call = team.call
    command = ("phone", "--server", server.url, "--simulated")
    first = server.spawn(*command, HANDRAIL_DEVICE_TOKEN=token)
    eventually(lambda: call("phone_device_status")["status"] == "online")
    assert call("phone_get_state")["network"] == "wifi"

    task_id = call.start(device_id, COFFEE_PROMPT)
    call("phone_task_pause", task_id=task_id)
    assert call.outcome(task_id)["status"] == "paused"
    call("phone_task_resume", task_id=task_id)
    assert call.outcome(task_id)["error"]["control_type"] == "need_login_details"

    task_id = call.start(device_id, BATTERY_PROMPT)
    call("phone_task_pause", task_id=task_id)
    assert call.outcome(task_id)["status"] == "paused"
    second = server.spawn(*command, HANDRAIL_DEVICE_TOKEN=token)
    try:
        assert first.wait(30) == 1
        assert eventually(lambda: call.outcome(task_id)["terminal"]) == "agent_error"
        assert call.outcome(call.start(device_id, BATTERY_PROMPT))["terminal"] == "ok"
    finally:
        second.terminate()
    assert second.wait(30) == 0
