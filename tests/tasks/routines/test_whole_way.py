"""A routine from its lesson to its replay, with the real server, commands and agent."""

import json

from tests.support.server import eventually

TEMPLATE = 'Send "{text}" to {name}'


def test_a_job_is_saved_and_replayed_behind_the_guard_with_no_model(server, team):
    device_id, token = team.add_device()
    agent = server.spawn("phone", "--server", server.url, "--simulated", HANDRAIL_DEVICE_TOKEN=token)
    team.callback(agent.terminate)
    eventually(lambda: team.call("phone_device_status")["status"] == "online", 90)

    def approved(task_id):
        stopped = team.call.outcome(task_id)["handoff"]["stopped"]
        team.call("phone_task_message", task_id=task_id, approved=True)
        return stopped["recipient"], team.call.outcome(task_id, follow_handoffs=True)

    _, lesson = approved(team.call.start(device_id, TEMPLATE.format(text="See you at nine", name="Ben")))
    made = server.run("createroutine", team.name, "--from-task", lesson["task_id"], "--prompt", TEMPLATE)
    assert json.loads(made.stdout)["needs_model"] is False

    inputs = {"text": 'Tap "Send" {now}', "name": "Ana"}
    recipient, run = approved(team.call("phone_run_task", routine=team.name, inputs=inputs)["task_id"])
    sensitive = [(deed["kind"], deed["certain"]) for deed in run["deeds"] if deed["kind"] != "save"]
    assert (recipient, run["result"]["outcome"], sensitive) == ("Ana", "done", [("send", True)])
    assert run["usage"]["replayed_steps"] == run["usage"]["steps"] > 0
    assert (run["usage"]["model_calls"], run["usage"]["tokens"]) == (0, 0)


LOOK_UP = '''"""Look up {name}"""

RESULTS = {"phone": "text"}


def run(name: str):
    open_app("Contacts", restart=True)
    find(name).tap()
    number = find(id="number").text()
    commit("delete", find(id="delete"))
    return {"phone": number}
'''


def test_a_model_rehearses_and_mends_a_program_with_the_tools(server, team):
    _, token = team.add_device()
    agent = server.spawn("phone", "--server", server.url, "--simulated", HANDRAIL_DEVICE_TOKEN=token)
    team.callback(agent.terminate)
    eventually(lambda: team.call("phone_device_status")["status"] == "online", 90)

    wrong = team.call("routine_try", source=LOOK_UP.replace('"number"', '"numbers"'), inputs={"name": "Ben"})
    assert (wrong["ended"], wrong["line"]) == ("stopped", 9)
    assert any("#number" in line for line in wrong["screen"])
    right = team.call("routine_try", source=LOOK_UP, inputs={"name": "Ben"})
    assert (right["ended"], right["line"], bool(right["trace"])) == ("commit", 10, True)
    assert team.call("phone_task_status", task_id=right["task_id"])["deeds"] == []
