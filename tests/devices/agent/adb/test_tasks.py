"""What real phones do, and what then becomes of the task."""

import asyncio

import pytest

from devices.agent import fleet
from devices.agent.actions import Finish, Tap, Type
from devices.agent.agent import Agent
from devices.agent.link import Link
from devices.agent.observer import Patience
from devices.agent.reports import Done, Failure, Question
from devices.agent.run import Refused, Run
from devices.protocol import AssignedTask, Request
from tests.support.chain import Plans
from tests.support.fake_android import EMPTY_TREE, NOTES, widget
from tests.support.scripted_server import ScriptedServer, soon, until

pytestmark = pytest.mark.any_size

FINISH = Finish(success=True, summary="Finished")
DONE = Done("Finished", tokens=10)
NEXT = Tap(element=1)


@pytest.fixture
def plans():
    return Plans()


@pytest.fixture
async def agent(driver, plans):
    patience = Patience(settle_s=0, retry_s=0.05, unplugged_s=30)
    agent = Agent(driver, plans, patience=patience)
    yield agent
    await agent.close()


@pytest.fixture
def work(agent, plans):
    def work(*actions):
        plans.plans += actions
        task = AssignedTask(task_id="t1", status="running", prompt="Take a note", max_steps=20)
        return agent.work(Run(task, lambda step: None))

    return work


def ask(agent, method, **params):
    return agent.answer(Request(request_id="r1", method=method, params=params))


async def test_a_sleeping_phone_is_woken_kept_awake_and_then_left_as_it_was(work, android):
    android.awake = False
    settings = []
    android.on_tap = lambda _: settings.append(android.settings["stay_on_while_plugged_in"])
    text = 'שלום 你好 🎉 "it\'s" $(id)'

    assert await work(Type(element=0, text=text), FINISH) == DONE
    assert android.field["text"] == text
    assert settings == ["7"]
    await until(lambda: android.settings == {"stay_on_while_plugged_in": "2"})


async def test_a_locked_phone_needs_a_login_and_stays_awake_for_it(work, agent, android):
    android.lock = "pin"
    assert (await work()).control_type == "need_login"
    await ask(agent, "get_state")
    assert android.settings["stay_on_while_plugged_in"] == "7"
    await agent.close()
    assert android.settings == {"stay_on_while_plugged_in": "2"}


async def test_the_phone_may_lock_again_once_its_question_has_closed(work, agent, android):
    android.lock = "pin"
    await work()
    agent.expect_person(False)
    await until(lambda: android.settings == {"stay_on_while_plugged_in": "2"})


async def test_a_secure_window_is_worked_from_its_tree(work, agent, plans, android):
    android.secure_window = "focused"
    assert await work(NEXT, FINISH) == DONE
    assert "secure window" in plans.seen[-1].notice

    screen = await ask(agent, "screenshot")
    assert screen["image"] is None
    assert {"label": "Next", "bounds": [20, 200, 340, 260]} in screen["elements"]


async def test_a_corrupt_screenshot_is_not_called_a_secure_window(agent, android):
    android.faults["takeScreenshot"] = [{"result": "AAAA"}]
    with pytest.raises(Refused, match="corrupt"):
        await ask(agent, "screenshot")


async def test_with_no_tree_a_tap_needs_a_person(work, android, monkeypatch):
    monkeypatch.setattr("devices.agent.observer.SETTLE_READS", 1)
    android.faults["dumpWindowHierarchy"] = [{"result": EMPTY_TREE}] * 100
    assert (await work(Tap(x=100, y=220))).control_type == "needs_confirmation"
    assert android.tapped == []


async def test_an_app_that_is_not_responding_is_waited_for(work, android):
    app = android.widgets
    android.package = "android"
    android.widgets = [
        widget("TextView", "Notes isn't responding", 300, clickable="false"),
        widget("Button", "Close app", 400, **{"resource-id": "android:id/aerr_close"}),
        widget("Button", "Wait", 500, **{"resource-id": "android:id/aerr_wait"}),
    ]
    android.on_tap = lambda _: vars(android).update(widgets=app, package=NOTES)
    assert await work(FINISH) == DONE
    assert android.tapped == ["Wait"]


@pytest.mark.parametrize("fault", [500, "hang"])
async def test_a_tap_that_may_have_happened_goes_to_a_person(work, android, fault, short_patience):
    android.faults["click"] = [fault]
    assert isinstance(await work(NEXT, NEXT, FINISH), Question)
    assert android.tapped == ["Next"]


async def test_a_task_outlasts_a_pulled_cable(work, adbd, android):
    android.faults["dumpWindowHierarchy"] = [adbd.unplug]
    working = asyncio.ensure_future(work(NEXT, FINISH))
    await until(lambda: android.calls and adbd.state() is None)
    await asyncio.to_thread(adbd.plug_in)
    assert await soon(working) == DONE
    assert android.tapped == ["Next"]


async def test_a_phone_that_loses_its_authorisation_fails_the_task_with_advice(driver, adbd):
    adbd.unplug()
    adbd.authorised = False
    adbd.plug_in()
    agent = Agent(driver, Plans(), patience=Patience(unplugged_s=0))
    outcome = await agent.work(Run(AssignedTask(task_id="t", status="running", prompt="?", max_steps=1), print))
    assert isinstance(outcome, Failure)
    assert "Allow USB debugging" in outcome.message


async def test_a_reviewers_input_lands_right_at_any_rotation(agent, android):
    await ask(agent, "input", kind="tap", x=0.5, y=0.25)
    android.size = (800, 360)
    await ask(agent, "input", kind="tap", x=1, y=1)
    await ask(agent, "input", kind="swipe", x=0, y=0.5, to_x=0.5, to_y=0.5)
    await ask(agent, "input", kind="key", key="home")
    assert [params[:4] for _, params in android.calls] == [
        [180, 200],
        [799, 359],
        [0, 180, 400, 180],
        ["home"],
    ]

    with pytest.raises(Refused, match="x: Input should be less than or equal to 1"):
        await ask(agent, "input", kind="tap", x=2, y=0)
    android.faults["click"] = [500]
    with pytest.raises(Refused, match="may have happened"):
        await ask(agent, "input", kind="tap", x=0, y=0)


async def test_a_password_on_the_live_screen_is_hidden(agent, android):
    android.field |= {"text": "hunter2", "password": "true"}
    assert "hunter2" not in str(await ask(agent, "screenshot"))


async def test_an_unplugged_phone_is_offline_until_it_is_back(agent, driver, adbd, monkeypatch):
    monkeypatch.setattr(fleet, "CABLE_CHECK_S", 0.05)
    async with ScriptedServer() as server:
        serving = asyncio.create_task(fleet.serve_while_plugged_in(Link(server.url, "token", agent), driver))
        assert (await server.accept())["model"] == "Pixel 8"
        adbd.unplug()
        await soon(server.socket.wait_closed())
        await asyncio.to_thread(adbd.plug_in)
        assert (await server.accept())["kind"] == "adb"
        serving.cancel()
        await asyncio.wait([serving])


async def test_a_password_that_a_reviewer_types_is_hidden_wherever_it_shows(agent, android):
    android.field["password"] = "true"
    await ask(agent, "input", kind="text", text="hunter2")
    assert android.field["text"] == "hunter2"
    android.widgets.append(widget("TextView", "You typed hunter2", 300))
    screen = str(await ask(agent, "screenshot"))
    assert "You typed" in screen
    assert "hunter2" not in screen


async def test_the_helper_runs_only_for_a_task_or_takeover_and_on_a_new_port(work, agent, android, monkeypatch):
    monkeypatch.setattr("devices.agent.power.REST_AFTER_S", 0)
    await ask(agent, "get_state")
    assert android.helper_ports == []
    for _ in range(2):
        assert await work(FINISH) == DONE
        await until(lambda: not android.helper_runs)
    await ask(agent, "screenshot")
    await until(lambda: not android.helper_runs)
    assert len(android.helper_ports) == 3
    assert len(set(android.helper_ports) - {9008}) > 1
