"""A slow, huge or interrupted reading costs neither a wrong tap nor the job."""

import asyncio

import pytest

from devices.agent.actions import Finish, OpenApp, Tap
from devices.agent.drivers.base import Unreachable
from devices.agent.drivers.portal import PortalDriver, line
from devices.agent.observer import HASTY
from devices.agent.reports import Done
from tests.support.chain import Chain, Plans, on
from tests.support.portal_app import PortalApp, state_of, view, wired_line

FINISH = Finish(success=True, summary="Done")


@pytest.fixture(autouse=True)
def no_pauses(monkeypatch):
    monkeypatch.setattr("devices.agent.drivers.portal.driver.AFTER_BACK_S", 0)
    monkeypatch.setattr("devices.agent.agent.Patience", lambda: HASTY)


@pytest.fixture
def app():
    app = PortalApp()
    app.phone.launch("sim.coffee")
    return app


@pytest.fixture
def driver(app):
    return PortalDriver(wired_line(app), "Pixel 8")


async def test_no_tap_is_aimed_by_the_last_good_tree(app, driver):
    def turn_slow(seen):
        app.slow_reads = 1000
        return on("sign_in", Tap)(seen)

    chain = Chain("Sign in", Plans(turn_slow, FINISH), driver)
    await chain.start()
    assert (app.count("tap"), chain.planner.seen[-1].screen.elements) == (0, ())


@pytest.mark.parametrize("has_an_earlier_tree", [True, False])
async def test_a_slow_tree_is_waited_for(app, driver, has_an_earlier_tree):
    if has_an_earlier_tree:
        await driver.observe()
    app.slow_reads = 2
    app.phone.launch("sim.settings")
    assert (await driver.observe()).screen.app == "sim.settings"


async def test_a_reading_that_was_given_up_on_is_not_believed_when_it_ends(app, driver):
    from_before = app._state()
    app.slow_reads = 4
    assert not (await driver.observe()).screen.elements
    app.phone.launch("sim.settings")
    app.faults["state"] = [{"result": from_before}]
    assert (await driver.observe()).screen.app == "sim.settings"


async def test_a_tree_too_large_to_parse_is_asked_for_again_with_only_what_shows(app, driver, monkeypatch):
    monkeypatch.setattr(line, "MAX_FRAME_VALUES", 2000)
    text = view("TextView", (0, 0, 500, 90), text="Hello")
    app.faults["state"] = [{"result": state_of(view("WebView", (0, 0, 500, 900), *[text] * n))} for n in (500, 1)]
    [element] = (await driver.observe()).screen.listed
    assert (element.label, element.whole) == ("Hello", None)
    assert not driver.line.ended.is_set()
    for _ in range(2):  # the first shows that another app is in front
        await driver.observe()
    assert [params["filter"] for method, params in app.calls if method == "state"] == [False, True, True, False]


async def test_a_tree_that_closes_the_socket_twice_is_asked_for_with_only_what_shows(app, driver):
    app.faults["state"] = ["lost", "lost"]
    for _ in range(2):
        with pytest.raises(Unreachable):
            await driver.observe()
        driver.use(wired_line(app))
    assert (await driver.observe()).screen.usable
    assert app.calls[-1] == ("state", {"filter": True})


@pytest.mark.parametrize("levels", [220, 300])
async def test_a_tree_that_is_nested_too_deeply_leaves_the_picture(app, driver, levels):
    tree = view("TextView", (0, 0, 500, 90), text="Deep")
    for _ in range(levels):
        tree = view("View", (0, 0, 500, 90), tree)
    app.faults["state"] = [{"result": state_of(tree)}]
    assert not (await driver.observe()).screen.elements


@pytest.mark.parametrize("lost", ["packages", "state", "keyboard/key", "time", "global", "screenshot"])
async def test_a_redial_as_a_task_begins_costs_it_nothing(app, driver, lost):
    async def redial():
        await driver.line.ended.wait()
        driver.use(wired_line(app))

    app.faults[lost] = ["lost"]
    redialling = asyncio.create_task(redial())
    chain = Chain("Open Settings", Plans(OpenApp(app="Settings"), FINISH), driver, fresh_start=True)
    assert isinstance(await chain.start(), Done)
    assert (redialling.done(), app.phone.front.package) == (True, "sim.settings")
