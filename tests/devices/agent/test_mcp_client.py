from types import SimpleNamespace

import pytest

from devices.agent.mcp_client import client
from devices.agent.mcp_client.client import Upstream
from devices.agent.mcp_client.remote_job import RemoteJob, as_arguments
from devices.agent.mcp_client.replies import NoReply, Refusal, UpstreamError, tool_output
from devices.agent.mcp_client.views import TaskView
from devices.protocol import Answer
from tests.support.stand_in import KEY, No, StandIn


@pytest.mark.parametrize("replies", ["json", "sse"])
@pytest.mark.parametrize("refusals", ["rpc", "isError"])
async def test_results_and_refusals_read_the_same_in_every_form(replies, refusals):
    with StandIn(replies, refusals) as service:
        async with Upstream(service.url, KEY) as upstream:
            assert await upstream.call("phone_get_state") == {"battery": 64}
            service.mishaps["phone_get_state"] = No("device_offline: it is off")
            with pytest.raises(Refusal, match="it is off", check=lambda refusal: refusal.code == "device_offline"):
                await upstream.call("phone_get_state")


async def test_a_call_that_may_have_arrived_is_not_later_reported_as_unsent(monkeypatch):
    with StandIn() as service:
        async with Upstream(service.url, KEY) as upstream:

            def refuse_the_retry(failures):
                service.mishaps["list_devices"] = 429
                return client.PATIENCE_S

            await upstream.connect()
            monkeypatch.setattr(client, "PATIENCE_S", 0.3)
            monkeypatch.setattr(client, "retry_delay", refuse_the_retry)
            service.mishaps["list_devices"] = "lose the reply"
            with pytest.raises(NoReply):
                await upstream.call("list_devices")


async def test_a_task_starts_though_the_service_will_not_list_tasks():
    with StandIn() as service:
        service.mishaps["phone_task_list"] = No("Not on this plan")
        async with Upstream(service.url, KEY) as upstream:
            remote_job = RemoteJob(upstream)
            await remote_job.start("Buy coffee beans", None, displace=False)
    assert remote_job.task_id == service.task().task_id


async def test_an_answer_is_sent_again_once_a_refusal_has_shown_its_question():
    sent = []

    async def call(tool, **arguments):
        sent.append(arguments["approved"])
        if len(sent) == 1:
            return tool_output({"isError": True, "structuredContent": {"error": {"code": "question_not_seen"}}})
        return {"continuation_task_id": "next"}

    remote_job = RemoteJob(SimpleNamespace(call=call, takes=lambda tool, argument: True), "session", "asked")
    await remote_job.answer(Answer(kind="approve"), "needs_confirmation")
    assert (sent, remote_job.task_id) == ([True, True], "next")


async def test_a_redirect_is_not_followed():
    with StandIn() as service:
        service.mishaps["list_devices"] = 307
        async with Upstream(service.url, KEY) as upstream:
            with pytest.raises(UpstreamError, match="HTTP 307"):
                await upstream.call("list_devices")


@pytest.mark.parametrize(
    "url", ["", "phones.example", "ftp://phones.example", "https://me:key@phones.example", "http://["]
)
def test_a_bad_address_is_refused(url):
    with pytest.raises(ValueError, match="must look like"):
        Upstream(url, KEY)


@pytest.mark.parametrize(
    ("result", "summary", "data"),
    [
        ("Done", "Done", None),
        ({"summary": "Done", "data": [1]}, "Done", [1]),
        ({"summary": "Done", "price": 9}, "Done", {"price": 9}),
        ({"price": 9}, "", {"price": 9}),
        ({"summary": "Won", "outcome": "2:1"}, "Won", {"outcome": "2:1"}),
    ],
)
def test_nothing_in_a_result_is_lost(result, summary, data):
    assert TaskView.read({"result": result}).result.model_dump() == {
        "outcome": "done",
        "summary": summary,
        "data": data,
    }


@pytest.mark.parametrize(
    ("control_type", "answer", "text"),
    [
        ("needs_confirmation", Answer(kind="approve"), "yes"),
        ("needs_confirmation", Answer(kind="decline", text="ok"), "no\nok"),
        ("needs_confirmation", Answer(kind="text", text="ok"), "This is not an approval. The person wrote: ok"),
        ("needs_confirmation", Answer(kind="by_hand"), "done"),
        ("need_login", Answer(kind="approve"), "done"),
        ("need_login", Answer(kind="by_hand"), "done"),
        ("need_login", Answer(kind="decline"), "no"),
        ("need_login_details", Answer(kind="text", text="hunter2"), "hunter2"),
        ("need_login_details", Answer(kind="fields", fields={"user": "me", "pin": "12"}), "user: me\npin: 12"),
        ("message_user", Answer(kind="text", text="The blue one"), "The blue one"),
    ],
)
def test_an_answer_keeps_its_meaning_as_text_alone(control_type, answer, text):
    assert as_arguments(answer, control_type, text_only=True) == {"text": text}
