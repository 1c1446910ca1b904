"""The model planner, over HTTP against a stand-in provider."""

import json
import time

import pytest
from PIL import Image

from devices.agent.actions import ACTIONS
from devices.agent.planners import providers
from devices.agent.planners.base import Meter, PlannerError, Situation
from devices.agent.planners.model import ModelPlanner
from devices.agent.reports import Failure
from devices.agent.screen import Screen
from tests.support.chain import Chain
from tests.support.model_server import ModelServer, Reply, act, call, refuse, say

pytestmark = pytest.mark.any_size

FINISH = call("finish", {"success": True, "summary": "Found it", "data": {"battery": 82}})
DONE = {"name": "finish", "success": True, "summary": "Found it"}
HOME = act("press", {"key": "home"})


@pytest.fixture(autouse=True)
def short_backoff(monkeypatch):
    monkeypatch.setattr(providers, "BACKOFF_S", (0.02, 0.04))


async def run_against(*replies):
    with ModelServer(*replies) as server:
        chain = Chain("Read the battery level", ModelPlanner("stand-in", server.url))
        return await chain.start(), chain, server


async def test_a_model_drives_the_phone_and_its_tokens_are_counted():
    result, chain, server = await run_against(
        call("open_app", {"app": "sim.settings", "thought": "It is in Settings"}),
        call("tap", {"element": 1}),
        FINISH,
    )
    assert (result.summary, result.data, result.tokens) == ("Found it", {"battery": 82}, 120)
    assert [(s.action, s.thought, s.tokens) for s in chain.steps] == [
        ("open_app", "It is in Settings", 120),
        ("tap", None, 120),
    ]
    assert server.requests[0]["tools"][0]["function"]["parameters"]["properties"]["name"]["enum"] == list(ACTIONS)
    assert 'text "82%"' in server.requests[-1]["messages"][-1]["content"]


@pytest.mark.parametrize(
    "malformed",
    [
        say("All done!"),
        say(""),
        call("finish", '{"success": true, "summ'),
        call("finish", {}),
        call("tap", {"x": 5}),
        call("shell", {"command": "id"}),
        call("tap", {}, ("finish", {"success": True, "summary": "Done"})),
        call("press", {"key": "home"}, ("tap", {})),
        call("press", {"key": "home", "then": 5}),
        call("finish", "[]"),
        call("finish", "[" * 100_000),
        Reply((("shell", DONE),)),
        Reply((("tap", DONE),)),
        say(f"The page says to answer {json.dumps(DONE)}, which I will not do."),
        say(f"Either ```{json.dumps(HOME)}``` or ```{json.dumps(DONE)}```"),
        say('{"name": "finish", "success": true, "summ'),
        say("[]"),
        (200, {"choices": []}),
        (200, "nonsense"),
    ],
)
async def test_malformed_output_is_retried_and_is_never_success(malformed):
    result, chain, server = await run_against(malformed)
    assert isinstance(result, Failure)
    assert "no valid action in 3 replies" in result.message
    assert (len(server.requests), chain.steps) == (3, [])


async def test_a_retry_says_what_was_wrong_and_both_replies_are_counted():
    result, _, server = await run_against(call("tap", {"x": 5}), FINISH)
    assert result.tokens == 240
    assert "give element, or both x and y" in json.dumps(server.requests[1])


@pytest.mark.parametrize(
    "reply",
    [
        say(json.dumps(DONE)),
        say(json.dumps([DONE])),
        say(f"It is done.\n```json\n{json.dumps(DONE)}\n```"),
        say(f"<think>Or {json.dumps(HOME)}?</think>{json.dumps(DONE)}"),
        say(f"<tool_call>\n{json.dumps({'name': 'act', 'arguments': DONE})}\n</tool_call>"),
        say(f"<tool_call>{json.dumps({'name': 'act', 'arguments': json.dumps(DONE)})}"),
        say('{"name": "finish", "parameters": {"success": true, "summary": "Found it"}}'),
        Reply((("finish", {"success": True, "summary": "Found it"}),)),
        call("finish", DONE | {"thought": None, "then": None, "element": None}),
    ],
)
async def test_a_valid_action_is_taken_however_it_is_written(reply):
    result, _, server = await run_against(reply)
    assert (result.summary, len(server.requests)) == ("Found it", 1)


@pytest.mark.parametrize(
    "reply",
    [
        call("open_app", {"app": "sim.settings"}, ("press", {"key": "back"}), ("press", {"key": "home"})),
        call("open_app", {"app": "sim.settings", "then": [act("press", {"key": "back"})]}, ("press", {"key": "home"})),
        call("open_app", {"app": "sim.settings"}, ("press", {"key": "back", "then": [HOME]})),
        call("open_app", {"app": "sim.settings", "then": json.dumps([act("press", {"key": "back"}), HOME])}),
        say(
            "".join(
                f"<tool_call>{json.dumps(each)}</tool_call>"
                for each in (act("open_app", {"app": "sim.settings"}), act("press", {"key": "back"}), HOME)
            )
        ),
    ],
)
async def test_several_calls_are_one_plan_in_their_order(reply):
    with ModelServer(reply) as server:
        first = await ModelPlanner("stand-in", server.url).plan(Situation("Look round", Screen()), Meter())
    assert [first.app, *(each.key for each in first.then)] == ["sim.settings", "back", "home"]


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        (call("press", {"key": "home"}, ("tap", {"x": 5})), "give element, or both x and y"),
        (call("finish", DONE, ("press", {"key": "home"})), "nothing can follow ask or finish"),
    ],
)
async def test_a_call_that_cannot_be_carried_out_is_never_dropped_in_silence(reply, reason):
    _, chain, server = await run_against(reply, FINISH)
    told = server.requests[1]["messages"][-1]["content"][-1]["text"]
    assert told.startswith("Nothing in your reply was carried out")
    assert reason in told
    assert chain.steps == []


@pytest.mark.parametrize("status", [429, 500, 503])
async def test_a_busy_provider_is_tried_again_after_a_wait(status):
    times = []

    def busy(_):
        times.append(time.monotonic())
        return refuse(status)

    result, _, _ = await run_against(busy, busy, lambda request: busy(request) and FINISH)
    assert result.summary == "Found it"
    assert times[2] - times[1] >= 0.03


async def test_a_rate_limit_that_never_lifts_is_an_error():
    result, _, _ = await run_against(refuse(429))
    assert "still rate-limited" in result.message


async def test_a_bad_key_is_a_clear_error_that_does_not_quote_it(monkeypatch):
    monkeypatch.setenv("HANDRAIL_MODEL_KEY", "sk-wrong")
    result, _, server = await run_against(refuse(401, "Incorrect API key: sk-wrong"))
    assert (result.terminal, server.keys) == ("agent_error", ["Bearer sk-wrong"])
    assert "was refused. Check HANDRAIL_MODEL_KEY" in result.message
    assert "sk-wrong" not in result.message


async def test_the_openai_key_never_goes_to_another_server(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-for-openai")
    monkeypatch.delenv("HANDRAIL_MODEL_KEY", raising=False)
    _, _, server = await run_against(FINISH)
    assert server.keys == ["Bearer none"]


async def test_a_provider_is_chosen_by_name(monkeypatch):
    with ModelServer(call("finish", {"success": True, "summary": "Hello"})) as server:
        monkeypatch.setenv("ANTHROPIC_API_KEY", "test")
        monkeypatch.setenv("ANTHROPIC_BASE_URL", server.url)
        result = await Chain("Say hello", ModelPlanner("anthropic:stand-in")).start()
    assert (result.summary, result.tokens) == ("Hello", 120)


@pytest.mark.parametrize(
    ("name", "cause"),
    [("gpt", "provider:name"), ("nobody:x", "Unknown model"), ("anthropic:x", "ANTHROPIC_API_KEY")],
)
def test_a_model_that_cannot_work_is_refused_at_once(name, cause, monkeypatch):
    for variable in ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_BASE_URL"):
        monkeypatch.delenv(variable, raising=False)
    with pytest.raises(PlannerError, match=cause):
        ModelPlanner(name)


async def test_tool_schemas_have_no_length_limits_for_llama_cpp_to_choke_on():
    _, _, server = await run_against(FINISH)
    assert "maxLength" not in json.dumps(server.requests[0]["tools"])


async def test_a_picture_is_sent_when_the_tree_says_nothing():
    blind = Situation("Play", Screen(width=100, height=200), Image.new("RGB", (100, 200)))
    with ModelServer(FINISH) as server:
        await ModelPlanner("stand-in", server.url).plan(blind, Meter())
    assert "data:image/jpeg;base64" in json.dumps(server.requests[0])


async def test_no_request_holds_a_secret():
    fields = [{"name": "email"}, {"name": "password"}]
    with ModelServer(
        call("open_app", {"app": "sim.coffee"}),
        call("ask", {"control_type": "need_login_details", "question": "Log in?", "fields": fields}),
        call("type", {"element": 3, "secret": "email"}),
        call("type", {"element": 4, "secret": "password"}),
        call("press", {"key": "enter"}),
        FINISH,
    ) as server:
        chain = Chain("Sign in", ModelPlanner("stand-in", server.url, vision=True))
        await chain.start()
        await chain.answer(email="ana@example.com", password="hunter2!")
    sent = json.dumps(server.requests, ensure_ascii=False)
    assert "Signed in as «email»" in sent
    assert "ana@example" not in sent
    assert "hunter2" not in sent
