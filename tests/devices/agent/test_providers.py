"""What goes over the wire to each provider's API, through its real SDK."""

import json
import re
import time
from dataclasses import replace

import jsonschema
import pytest

from devices.agent.drivers.base import App
from devices.agent.planners import probe, providers
from devices.agent.planners.base import Meter, PlannerError, Situation
from devices.agent.planners.briefing import briefing
from devices.agent.planners.manual import ACTION_SCHEMA, INSTRUCTIONS
from devices.agent.planners.model import ModelPlanner
from devices.agent.screen import Screen
from tests.support.model_server import ModelServer, act, call, refuse, say

pytestmark = pytest.mark.any_size

MODELS = {
    "anthropic": "anthropic:claude-sonnet-4-6",
    "responses": "openai:gpt-6.2-sol",
    "chat": "openai-chat:stand-in",
    "google": "google:gemini-3.8-flash",
    "url": "stand-in",
}
DONE = {"success": True, "summary": "Found it"}
FINISH = call("finish", DONE)
SITUATION = Situation("Read the battery level", Screen(), apps=[App("sim.settings")], clock="Time: noon")

every_api = pytest.mark.parametrize("api", MODELS)


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr(providers, "BACKOFF_S", (0.001,) * len(providers.BACKOFF_S))
    with ModelServer(FINISH) as server:
        for provider in ("ANTHROPIC", "OPENAI", "GOOGLE"):
            monkeypatch.setenv(f"{provider}_API_KEY", "test")
        for provider in ("ANTHROPIC", "OPENAI", "GOOGLE_GEMINI"):
            monkeypatch.setenv(f"{provider}_BASE_URL", server.url)
        yield server


def planner(api, server, *replies):
    server.replies = list(replies or [FINISH])
    return ModelPlanner(MODELS[api], server.url if api == "url" else None)


async def plan(api, server, *replies):
    return await planner(api, server, *replies).plan(SITUATION, Meter())


def objects(value):
    """Every object in a request, in order."""
    if isinstance(value, dict):
        yield value
    for child in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from objects(child)


def values(request, *keys):
    return [each[key] for each in objects(request) for key in keys if key in each]


def texts(request):
    return [text for text in values(request, "text", "content", "instructions") if isinstance(text, str)]


@every_api
async def test_a_model_is_told_exactly_what_a_caller_is(api, server):
    await plan(api, server)
    told = texts(server.requests[0])
    told.remove(INSTRUCTIONS)
    assert "".join(told) == briefing(SITUATION)


@pytest.mark.parametrize(("api", "mark"), [("anthropic", "cache_control"), ("responses", "prompt_cache_breakpoint")])
async def test_the_instructions_and_the_task_are_cached_and_the_screen_is_not(api, mark, server):
    model = planner(api, server)
    await model.plan(SITUATION, Meter())
    await model.plan(replace(SITUATION, steps=["Tapped"], clock="Time: later", guidance=["Hurry"]), Meter())
    first, second = ({e["text"] for e in objects(sent) if mark in e and "text" in e} for sent in server.requests)
    assert first == second == {INSTRUCTIONS, "# Task\nRead the battery level\n\n# Apps\nsim.settings\n\n"}
    assert "cache_control" not in server.requests[0]
    assert server.requests[0].get("prompt_cache_options", {}).get("mode") != "implicit"


@every_api
async def test_cached_tokens_are_counted_once(api, server):
    meter = Meter()
    await planner(api, server, replace(FINISH, read=1500, cached=1200, written=30)).plan(SITUATION, meter)
    assert (meter.tokens, meter.calls) == (1530, 1)


@pytest.mark.parametrize("api", ["responses", "chat"])
async def test_openai_is_told_to_store_nothing(api, server):
    await plan(api, server)
    assert server.requests[0]["store"] is False


def test_openai_is_told_to_store_nothing_when_it_is_named_by_its_url():
    assert providers.ModelClient("gpt", "https://api.openai.com/v1").settings["openai_store"] is False


async def test_a_compatible_server_gets_only_what_all_of_them_know(server):
    await plan("url", server)
    request = server.requests[0]
    assert set(request) == {"model", "messages", "tools", "tool_choice", "max_tokens", "stream"}
    assert [type(message["content"]) for message in request["messages"]] == [str, str]


@pytest.mark.parametrize(
    ("api", "field"),
    [
        ("anthropic", "max_tokens"),
        ("responses", "max_output_tokens"),
        ("chat", "max_completion_tokens"),
        ("google", "maxOutputTokens"),
        ("url", "max_tokens"),
    ],
)
async def test_a_reply_is_capped(api, field, server):
    await plan(api, server)
    assert values(server.requests[0], field) == [16_000]


@pytest.mark.parametrize(
    "message",
    [
        "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens'.",
        "max_tokens must be at most 8192",
        "This model's maximum context length is 8192 tokens.",
    ],
)
async def test_a_server_that_refuses_the_cap_is_told_with_the_setting(message, server):
    with pytest.raises(PlannerError, match="lower HANDRAIL_MODEL_REPLY_TOKENS"):
        await plan("url", server, refuse(400, message))
    assert len(server.requests) == 1


@pytest.mark.parametrize(("cap", "sent"), [("2000", [2000]), ("0", []), ("", [16_000])])
async def test_the_cap_is_a_setting(cap, sent, server, monkeypatch):
    monkeypatch.setenv("HANDRAIL_MODEL_REPLY_TOKENS", cap)
    await plan("url", server)
    assert values(server.requests[0], "max_tokens", "max_completion_tokens") == sent


@pytest.mark.parametrize("cap", ["-1", "2k", "²"])
def test_a_cap_that_is_no_number_is_refused(cap, server, monkeypatch):
    monkeypatch.setenv("HANDRAIL_MODEL_REPLY_TOKENS", cap)
    with pytest.raises(PlannerError, match="takes a number of tokens"):
        planner("url", server)


@every_api
async def test_a_reply_that_was_cut_off_is_never_used_even_if_it_parses(api, server):
    with pytest.raises(PlannerError, match="cut off at the limit on its length, after 16,000 tokens"):
        await plan(api, server, replace(FINISH, cut_off=True, written=16_000))
    assert "cut off" in json.dumps(server.requests[1])


@every_api
@pytest.mark.parametrize("status", [429, 503, 529])
async def test_only_the_agent_retries(api, status, server):
    with pytest.raises(PlannerError):
        await plan(api, server, refuse(status))
    assert len(server.requests) == 6


@every_api
async def test_a_refused_key_is_not_tried_again(api, server):
    with pytest.raises(PlannerError, match="was refused"):
        await plan(api, server, refuse(401))
    assert len(server.requests) == 1


@every_api
async def test_the_providers_own_wait_is_kept(api, server):
    times = []

    def answer(_):
        times.append(time.monotonic())
        return FINISH if times[1:] else refuse(429, retry_after_ms="300")

    await plan(api, server, answer)
    assert times[1] - times[0] >= 0.3


@every_api
@pytest.mark.parametrize("error", [{"code": 429}, {"code": "429"}, {"type": "rate_limit_error"}])
async def test_a_rate_limit_inside_a_200_is_a_rate_limit(api, error, server):
    with pytest.raises(PlannerError, match="still rate-limited"):
        await plan(api, server, (200, {"error": error | {"message": "Slow down"}}))
    assert len(server.requests) == 6


async def test_so_is_one_inside_a_choice(server):
    choice = {"finish_reason": "error", "error": {"code": 429, "message": "Slow down"}}
    with pytest.raises(PlannerError, match="still rate-limited"):
        await plan("url", server, (200, {"choices": [choice]}))


@every_api
async def test_another_failure_inside_a_200_is_tried_again_and_then_named(api, server):
    with pytest.raises(PlannerError, match="Upstream is down"):
        await plan(api, server, (200, {"error": {"message": "Upstream is down"}}))
    assert len(server.requests) == 6


@every_api
async def test_a_call_is_never_forced(api, server):
    await plan(api, server)
    choices = values(server.requests[0], "tool_choice", "functionCallingConfig")
    assert choices in (["auto"], [{"type": "auto"}], [{"mode": "AUTO"}], [{"mode": "VALIDATED"}])


@every_api
async def test_a_call_written_as_text_is_taken(api, server):
    assert (await plan(api, server, say(json.dumps(act("finish", DONE))))).summary == "Found it"


@every_api
async def test_extra_calls_follow_the_first(api, server):
    action = await plan(api, server, call("tap", {"element": 1, "thought": None}, ("tap", {"element": 2})))
    assert [each.element for each in (action, *action.then)] == [1, 2]


@every_api
@pytest.mark.parametrize(("sent", "data"), [('{"battery": 82}', {"battery": 82}), ("[1]", [1]), ("007", "007"), (8, 8)])
async def test_data_sent_as_a_string_of_json_is_decoded(api, sent, data, server):
    assert (await plan(api, server, call("finish", DONE | {"data": sent}))).data == data


@every_api
async def test_the_schema_as_sent_still_allows_any_data_and_following_actions(api, server):
    await plan(api, server)
    [schema] = [each for each in objects(server.requests[0]) if "then" in each.get("properties", ())]
    assert list(schema["properties"]) == list(ACTION_SCHEMA["properties"])
    assert True not in values(server.requests[0], "strict")
    for data in ({"battery": 82}, [{"name": "Ana"}, 2], "82%", 8.2, True):
        jsonschema.validate(act("finish", DONE | {"data": data}), schema)
    jsonschema.validate(act("tap", {"element": 1, "then": [act("type", {"element": 2, "text": "Hi"})]}), schema)
    assert schema["properties"]["then"]["items"]["additionalProperties"] is True


def reader(keep, count):
    """A model that repeats the check words in the part of the briefing that its server keeps."""

    def answer(request):
        words = re.findall(r"check word is (\w+)", keep(request["messages"][-1]["content"]))
        return replace(call("finish", DONE | {"summary": " ".join(words)}), read=count)

    return answer


@pytest.mark.parametrize("count", [0, 4096])
@pytest.mark.parametrize("keep", [lambda t: t[-6000:], lambda t: t[:6000], lambda t: t[:3000] + t[-3000:]])
async def test_the_check_finds_a_server_that_cuts_the_context(keep, count, server):
    with pytest.raises(PlannerError, match="cut a request"):
        await planner("url", server, reader(keep, count)).check()


async def test_the_check_blames_the_context_when_the_model_lost_its_tool_with_it(server):
    with pytest.raises(PlannerError, match="OLLAMA_CONTEXT_LENGTH"):
        await planner("url", server, replace(say("These are parcels."), read=4096)).check()


@pytest.mark.parametrize(
    "reply", [reader(str, 5500), reader(str, 0), reader(str, 700), reader(lambda text: text[:200], 5500)]
)
async def test_the_check_passes_a_whole_request_even_if_it_is_miscounted_or_a_word_is_missed(reply, server):
    await planner("url", server, reply).check()
    assert texts(server.requests[0])[-1] == briefing(probe.long_situation())
    assert "left out" not in texts(server.requests[0])[-1]


@every_api
async def test_the_check_tries_once_and_quotes_the_providers_own_sentence(api, server):
    with pytest.raises(PlannerError, match=r"Its provider says \(HTTP 503\): “No capacity today.”$"):
        await planner(api, server, refuse(503, "No capacity\ntoday.")).check()
    assert len(server.requests) == 1


@pytest.mark.parametrize("shown", ["sk-live-0a1b2c3d4e5f", "sk-l************4e5f", "'sk-live-0a…'"])
async def test_a_key_that_a_provider_quotes_is_left_out(shown, server, monkeypatch):
    monkeypatch.setenv(providers.KEY_SETTING, "sk-live-0a1b2c3d4e5f")
    with pytest.raises(PlannerError, match="“The key «key» has expired”"):
        await plan("url", server, refuse(401, f"The key {shown} has expired"))


async def test_a_gpt_model_that_takes_no_tools_in_the_chat_api_still_plans(server):
    for name, url in [("openai-chat:gpt-6.2-sol", None), ("gpt-6.2-sol", server.url)]:
        assert (await ModelPlanner(name, url).plan(SITUATION, Meter())).summary == "Found it"
    assert ["messages" in request for request in server.requests] == [False, True]
