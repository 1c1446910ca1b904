"""A caller drives `handrail phone`, as real processes."""

import re
import signal

import pytest

from tests.support.clients import McpClient, ToolRefused, tool_call
from tests.support.server import Server, eventually


class Driven:
    def __init__(self, server, team):
        self.server, self.call = server, team.call
        self.device_id, self.token = team.add_device()
        self.plug_in()
        eventually(lambda: self.call("phone_device_status")["status"] == "online")
        self.follow(self.call.start(self.device_id, "Tell Ana that I am late", drive=True))

    def plug_in(self):
        command = ("phone", "--server", self.server.url, "--simulated")
        self.agent = self.server.spawn(*command, HANDRAIL_DEVICE_TOKEN=self.token)

    def follow(self, task_id):
        self.task = self.call.outcome(task_id)
        self.id = task_id

    @property
    def briefing(self):
        return self.task["turn"]["briefing"]

    def element(self, label):
        return int(re.findall(rf'(?m)^(\d+) \w+ "{label}"', self.briefing)[-1])

    def arguments(self, name, **given):
        action = {"name": name, "effect": "none"} | given
        return {"task_id": self.id, "turn": self.task["turn"]["number"], "action": action}

    def act(self, name, **given):
        self.task = self.call("phone_task_act", **self.arguments(name, **given))
        return self.task

    def blocks(self, tool, **arguments):
        result = self.call.post("/v1/mcp", json=tool_call(tool, arguments)).json()["result"]
        self.task = result["structuredContent"]
        return [block["type"] for block in result["content"]]


@pytest.fixture
def driven(server, team):
    driven = Driven(server, team)
    yield driven
    driven.agent.kill()


def test_a_driven_job_is_guarded_and_goes_on_after_a_person_approves(driven, team):
    driven.act("open_app", app="Messages")
    driven.act("tap", element=driven.element(r"Ana · \+1 202 555 0114"))
    send = {"name": "tap", "element": driven.element("Send"), "effect": "none"}
    asked = driven.act("type", element=driven.element("Message"), text="I am late", then=[send])
    assert "To: Ana\nTyped: “I am late”" in asked["error"]["prompt"]
    with pytest.raises(ToolRefused, match="turn_over"):
        driven.call("phone_task_act", task_id=driven.id, turn=4, action=send)

    driven.follow(
        driven.server.evaluate(
            "from django.contrib.auth.models import User\nfrom tasks import lifecycle as l\n"
            f"person = l.Actor.for_user(User.objects.get(username={team.name!r}))\n"
            f"result = str(l.answer_handoff(person, {driven.id!r}, l.Answer(approved=True)).continuation_id)"
        )
    )
    assert driven.briefing.count('text "I am late"') == 1
    assert driven.act("finish", success=True, summary="Sent", data={"to": "Ana"})["result"]["data"] == {"to": "Ana"}


@pytest.mark.slow
def test_a_bad_action_gets_its_reason_and_the_task_goes_on(driven):
    with pytest.raises(ToolRefused, match=r"invalid_argument.*give element, or both x and y"):
        driven.act("tap")
    for _ in range(8):
        driven.act("tap", element=99)
        assert "There is no element 99" in driven.briefing
    assert driven.act("open_app", app="Contacts")["step_count"] == 1


@pytest.mark.slow
def test_a_picture_comes_only_when_it_is_asked_for(driven):
    assert driven.blocks("phone_task_act", **driven.arguments("look")) == ["text", "image"]
    assert driven.blocks("phone_task_act", **driven.arguments("open_app", app="Settings")) == ["text"]
    assert driven.blocks("phone_task_status", task_id=driven.id, include_screenshot=True) == ["text", "image"]
    driven.act("finish", success=True, summary="Seen")
    assert driven.blocks("phone_task_monitor", task_id=driven.id, include_screenshot=True) == ["text", "image"]
    assert "picture" not in driven.task


@pytest.mark.slow
def test_guidance_and_a_pause_each_bring_a_new_turn(driven):
    stale = driven.arguments("open_app", app="Contacts")
    driven.call("phone_task_message", task_id=driven.id, text="Ben, not Ana")
    eventually(lambda: (driven.call.outcome(driven.id)["turn"] or {}).get("number") == 2)
    with pytest.raises(ToolRefused, match=r"turn_over.*withdrawn"):
        driven.call("phone_task_act", **stale)
    driven.call("phone_task_pause", task_id=driven.id)
    assert driven.call.outcome(driven.id)["status"] == "paused"
    driven.call("phone_task_resume", task_id=driven.id)
    driven.follow(driven.id)
    assert (driven.task["turn"]["number"], driven.task["step_count"]) == (3, 0)
    assert "Ben, not Ana" in driven.briefing


@pytest.mark.slow
def test_an_action_is_never_taken_by_a_restarted_agent(driven):
    driven.agent.kill()
    driven.agent.wait()
    driven.call("phone_task_act", **driven.arguments("open_app", app="Contacts"), timeout_s=0)
    driven.plug_in()
    ended = driven.call.outcome(driven.id)
    assert (ended["status"], ended["step_count"]) == ("completed", 0)


@pytest.mark.slow
def test_an_action_outlives_the_server_and_is_taken_once(tmp_path):
    with Server(tmp_path, HANDRAIL_OFFLINE_GRACE_S="60") as server, server.start().team() as team:
        driven = Driven(server, team)
        arguments = driven.arguments("open_app", app="Contacts")
        driven.agent.send_signal(signal.SIGSTOP)
        driven.call("phone_task_act", **arguments, timeout_s=0)
        server.process.kill()
        server.process.wait()
        server.start()
        driven.agent.send_signal(signal.SIGCONT)
        with McpClient(server.url, team.key) as call:
            task = call("phone_task_act", **arguments)
        assert (task["turn"]["number"], task["step_count"]) == (2, 1)
