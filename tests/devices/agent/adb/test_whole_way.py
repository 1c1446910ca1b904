import pytest

from tests.support.model_server import ModelServer, call
from tests.support.server import eventually

pytestmark = [pytest.mark.slow, pytest.mark.any_size]


def test_from_an_mcp_call_through_a_model_and_adb_to_the_phone(server, team, android, adb_environment):
    device_id, token = team.add_device()
    replies = call("type", {"element": 0, "text": "שלום 🎉"}), call("finish", {"success": True, "summary": "Noted"})
    with ModelServer(*replies) as model:
        options = ("--server", server.url, "--model", "stand-in", "--model-url", model.url)
        agent = server.spawn("phone", *options, HANDRAIL_DEVICE_TOKEN=token, **adb_environment)
        try:
            eventually(lambda: team.call("phone_device_status")["device_model"] == "Pixel 8", 90)
            assert team.call.outcome(team.call.start(device_id, "Take a note"))["result"]["summary"] == "Noted"
        finally:
            agent.terminate()
    assert agent.wait(30) == 0
    assert android.field["text"] == "שלום 🎉"
    assert android.settings == {"stay_on_while_plugged_in": "2"}
