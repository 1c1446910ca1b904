"""The numbered rules of the phone's side of the protocol."""

import asyncio

import pytest

from devices.agent.reports import Done, Question, StepReport
from tests.support.scripted_server import soon, until

pytestmark = pytest.mark.usefixtures("link")


def gist(frame):
    return frame["seq"], frame.get("terminal", frame["kind"])


async def reconnect(server):
    await server.socket.close(1012)
    return await server.accept()


async def test_rule_1_only_the_newest_socket_counts(server, phone):
    await server.start()
    old = server.socket
    await reconnect(server)
    phone.will("tap")

    await server.hears_nothing()  # what the old socket said allows nothing on the new one
    assert phone.actions == []
    await server.assign("running")
    assert gist(await server.frame()) == (2, "step")
    assert old.close_code is not None


async def test_rule_2_every_pending_assignment_is_answered(server):
    for _ in range(2):
        await server.assign("pending")
        assert gist(await server.frame()) == (1, "started")
    await server.hears_nothing()


async def test_rule_2_nothing_is_touched_until_the_task_runs_under_our_runner(server, phone):
    continues = {"task_id": "t0", "control_type": "captcha", "prompt": "?", "answer": {"kind": "text", "text": "done"}}
    await server.assign("pending", continues=continues)
    await server.frame()
    await server.hears_nothing()
    assert phone.runs == []

    await server.assign("running")
    await until(lambda: phone.runs)
    assert phone.runs[0].task.continues.answer.text == "done"


async def test_rule_2_no_start_while_busy(server, link):
    async with link.lane():
        assert await server.frame() == {"type": "lane", "busy": True}
        await server.assign("pending")
        await server.hears_nothing()
        assert (await reconnect(server))["busy"] is True
        await server.assign("pending")
        await server.hears_nothing()
    assert await server.frame() == {"type": "lane", "busy": False}
    assert gist(await server.frame()) == (1, "started")


async def test_rule_2_no_start_while_an_earlier_action_is_under_way(server, phone):
    phone.hand_is_free.clear()
    phone.will("slow tap")
    await server.start()
    await until(lambda: phone.actions)
    await server.assign("pending", task_id="t2")
    await server.hears_nothing()

    phone.hand_is_free.set()
    frames = [await server.frame(), await server.frame()]
    assert [(frame["task_id"], frame["kind"]) for frame in frames] == [("t1", "step"), ("t2", "started")]


async def test_rule_2_local_work_waits_until_the_task_is_dropped(server, phone, link):
    await server.start()
    await until(lambda: phone.runs)
    lane = link.lane()
    taking = asyncio.create_task(lane.__aenter__())
    assert await server.frame() == {"type": "lane", "busy": True}
    phone.will("tap")
    assert gist(await server.frame()) == (2, "step")
    assert not taking.done()

    await server.assign_nothing()
    await soon(taking)
    await lane.__aexit__(None, None, None)


async def test_rule_2_a_start_that_crosses_local_work_stands_still_until_that_ends(server, phone, link):
    phone.will("tap")
    await server.assign("pending")
    await server.frame()
    async with link.lane():
        await server.frame()
        await server.assign("running")
        await server.hears_nothing()
        assert phone.actions == []
    await until(lambda: phone.actions)


async def test_rule_3_reports_are_numbered_and_go_one_at_a_time(server, phone):
    await server.start()
    await until(lambda: phone.runs)
    phone.runs[0].report(StepReport("one"))
    phone.runs[0].report(StepReport("two"))
    phone.will(Done("All done", data={"total": 3}))

    for seq, summary in [(2, "one"), (3, "two"), (4, "All done")]:
        frame = await server.frame()
        assert (frame["seq"], frame["summary"]) == (seq, summary)
        await server.assign("running", last_seq=seq - 1)
        await server.hears_nothing()
        await server.assign("running", last_seq=seq) if seq < 4 else await server.assign_nothing()
    assert frame["data"] == {"total": 3}
    await server.hears_nothing()


async def test_rule_3_a_report_is_resent_after_a_reconnect_unless_it_was_stored(server, phone):
    phone.will("tap")
    await server.start()
    step = await server.frame()

    await reconnect(server)
    await server.assign("running")
    assert await server.frame() == step

    await reconnect(server)
    await server.assign("running", last_seq=2)
    await server.hears_nothing()
    assert phone.actions == ["tap"]


async def test_rule_4_no_action_until_the_last_report_is_stored(server, phone):
    phone.will("one", "two")
    await server.start()
    await server.frame()
    await server.hears_nothing()
    assert phone.actions == ["one"]

    await server.assign("running", last_seq=2)
    assert (await server.frame())["summary"] == "two"


@pytest.mark.parametrize(("then", "terminal"), [("two", "iteration_limit"), (Done("Done"), "ok")])
async def test_rule_4_after_max_steps_a_task_may_finish_but_not_act(server, phone, then, terminal):
    phone.will("one", then)
    await server.start(max_steps=1)
    await server.frame()
    await server.assign("running", last_seq=2, max_steps=1)
    assert gist(await server.frame()) == (3, terminal)
    assert phone.actions == ["one"]


async def test_rule_5_paused_is_reported_again_if_need_be(server, phone):
    await server.start(pause=True)
    phone.will("tap")
    assert gist(await server.frame()) == (2, "paused")
    await server.assign("running", last_seq=2, pause=True)  # resumed and paused again meanwhile
    assert gist(await server.frame()) == (3, "paused")
    await server.assign("paused", last_seq=3, pause=True)
    await server.hears_nothing()
    assert phone.actions == []

    await server.assign("running", last_seq=3)
    assert gist(await server.frame()) == (4, "step")


async def test_rule_5_a_pause_lands_between_two_steps(server, phone):
    phone.hand_is_free.clear()
    phone.will("slow tap")
    await server.start()
    await until(lambda: phone.actions)
    await server.assign("running", pause=True)
    await server.hears_nothing()

    phone.hand_is_free.set()
    assert gist(await server.frame()) == (2, "step")
    await server.assign("running", last_seq=2, pause=True)
    assert gist(await server.frame()) == (3, "paused")


async def test_rule_6_the_last_action_of_a_dropped_task_is_reported_once(server, phone):
    phone.hand_is_free.clear()
    phone.will("slow tap", "never")
    await server.start()
    await until(lambda: phone.actions)
    await server.assign_nothing()
    await server.hears_nothing()

    phone.hand_is_free.set()
    assert gist(await server.frame()) == (2, "step")
    await reconnect(server)
    await server.assign_nothing()
    await server.hears_nothing()
    assert phone.actions == ["slow tap"]


async def test_rule_6_a_step_lost_with_its_socket_is_sent_though_the_task_is_gone(server, phone):
    phone.will("tap")
    await server.start()
    step = await server.frame()
    await reconnect(server)
    await server.assign_nothing()
    assert await server.frame() == step
    await server.assign_nothing()
    await server.hears_nothing()


@pytest.mark.parametrize("status", ["running", "paused"])
async def test_rule_7_another_runners_task_is_failed(server, phone, status):
    await server.assign("pending")
    await server.frame()
    await server.assign(status, runner="the last process", last_seq=5, pause=status == "paused")
    assert gist(await server.frame()) == (6, "agent_error")
    assert phone.runs == []


async def test_rule_7_a_dropped_task_is_never_replayed(server, phone):
    await server.start()
    await server.assign_nothing()
    await server.assign("running")
    assert gist(await server.frame()) == (2, "agent_error")
    assert len(phone.runs) == 1


async def test_rule_8_guidance_is_confirmed_once_the_task_runs_and_read_once(server, phone):
    guidance = [{"id": 7, "text": "The blue one"}, {"id": 9, "text": "Size M"}]
    received = {"type": "received", "task_id": "t1", "guidance_id": 9}
    await server.start(guidance=guidance)
    assert await server.frame() == received

    await reconnect(server)
    await server.assign("running", guidance=guidance)
    assert await server.frame() == received
    await server.hears_nothing()
    assert phone.guidance == ["The blue one", "Size M"]


async def test_rule_8_guidance_after_a_question_is_left_for_the_continuation(server, phone):
    phone.will(Question("message_user", "Which one?"))
    await server.start()
    assert gist(await server.frame()) == (2, "needs_user_control")
    await server.assign("running", guidance=[{"id": 1, "text": "Hurry"}])
    await server.hears_nothing()


async def test_rule_9_a_refused_report_becomes_a_failure_with_its_seq(server, phone):
    phone.will("tap", "never")
    await server.start()
    await server.frame()
    await server.send(type="error", message="summary: too rude")

    failure = await server.frame()
    assert gist(failure) == (2, "agent_error")
    assert "too rude" in failure["message"]
    await server.send(type="error", message="summary: too rude")
    await server.hears_nothing()
    assert phone.actions == ["tap"]


async def test_rule_9_a_report_that_closes_the_socket_as_too_large_becomes_a_failure(server, phone):
    phone.will("tap")
    await server.start()
    await server.frame()
    await server.socket.close(1009)
    await server.accept()
    await server.assign("running")
    assert gist(await server.frame()) == (2, "agent_error")


@pytest.mark.parametrize(
    ("outcome", "cause"),
    [
        (Done("Here", data="x" * 2**20), "larger than 1 MiB"),
        (Question("captcha", "Solve it", memo="x" * 2**19), "memo: is larger than 256 KiB"),
    ],
)
async def test_a_report_that_the_server_would_refuse_is_never_sent(server, phone, outcome, cause):
    phone.will(outcome)
    await server.start()
    failure = await server.frame()
    assert gist(failure) == (2, "agent_error")
    assert cause in failure["message"]


async def test_a_rambling_or_garbled_thought_does_not_fail_the_task(server, phone):
    phone.will(StepReport("tap", thought="\ud83d\x00" + "hm" * 50_000))
    await server.start()
    assert (await server.frame())["thought"].startswith("\ufffd\ufffdhm")


async def test_a_crash_fails_the_task_without_its_text(server, phone, caplog):
    phone.will(KeyError("hunter2"))
    await server.start()
    failure = await server.frame()
    assert gist(failure) == (2, "agent_error")
    assert "KeyError" in failure["message"]
    assert "hunter2" not in failure["message"] + caplog.text
