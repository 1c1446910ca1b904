"""What is particular to the Portal app. tests/devices/agent/adb/test_every_driver.py has what all drivers share."""

import asyncio
import base64
import json
import re

import pytest
from PIL import Image

from devices.agent.actions import Ask, Finish, Tap, Type
from devices.agent.drivers.base import MaybeDone, NotDone, SecretNotSent, Unreachable
from devices.agent.drivers.portal import Goodbye, Line, PortalDriver, line, screenshots
from devices.agent.drivers.portal import driver as driver_module
from devices.agent.drivers.simulated.page import HEIGHT, WIDTH
from devices.agent.observer import HASTY
from devices.agent.planners.scripted import COFFEE_PROMPT
from devices.agent.portal.phone import PhoneInfo
from devices.agent.reports import Done
from devices.agent.run import Refused
from devices.protocol import AskedField, Request
from devices.routines.drafting import draft
from tests.support.chain import Chain, Plans, on
from tests.support.desk import recording_of, running, through
from tests.support.dumps import picture_of
from tests.support.portal_app import PortalApp, ends_dialling, png, state_of, view, wired_line

PASSWORD = "c0rrect-h0rse"
LOG_IN = Ask(control_type="need_login_details", question="Log in?", fields=[AskedField(name="password")])


@pytest.fixture(autouse=True)
def no_pauses(monkeypatch):
    monkeypatch.setattr(driver_module, "AFTER_BACK_S", 0)
    monkeypatch.setattr("devices.agent.agent.Patience", lambda: HASTY)
    monkeypatch.setattr(screenshots, "BETWEEN_TRIES_S", 0)


@pytest.fixture
def app():
    app = PortalApp()
    app.phone.launch("sim.coffee")
    return app


@pytest.fixture
def driver(app):
    return PortalDriver(wired_line(app), "Pixel 8")


def has_seen(texts, secret):
    return any(form in text for text in texts for form in (secret, base64.b64encode(secret.encode()).decode()[:8]))


async def test_the_guard_and_the_secrets_work_from_a_login_to_a_payment(app, driver):
    chain = Chain(COFFEE_PROMPT, phone=driver)
    assert (await chain.start()).control_type == "need_login_details"
    assert (await chain.answer(email="ana@example.com", password=PASSWORD)).control_type == "needs_confirmation"
    assert (app.phone.apps["sim.coffee"].values["password"], app.phone.effects) == (PASSWORD, [])
    assert isinstance(await chain.answer(approved=True), Done)
    assert [effect.kind for effect in app.phone.effects] == ["paid"]
    assert not has_seen(app.logcat, PASSWORD)


async def test_a_routine_from_another_kind_of_phone_replays(app, driver):
    await through(example := Chain('Send "On my way" to Ana'))
    source = draft([recording_of(example)], 'Send "{message}" to {name}').source
    chain = running(source, driver, message="Hello", name="Ben")
    assert isinstance(await through(chain), Done)
    assert [effect.detail for effect in app.phone.effects] == ["Ben: Hello"]
    assert all(step.replayed for step in chain.steps)


async def test_the_app_tells_its_version_and_the_phones_time_and_zone(app, driver):
    app.faults["time"] = [{"result": 1_772_668_800_000}]
    state = await driver.state()
    assert (state.time, state.time_zone) == ("2026-03-05T05:30:00+05:30", "Asia/Kolkata")
    assert state.software == "Mobilerun Portal 0.7.27"


@pytest.mark.parametrize("zone", ["Unknown method: timezone/get", {"result": {"timezone": "../nowhere"}}])
async def test_a_planner_is_told_when_the_zone_is_the_agents(app, driver, zone):
    app.faults["timezone/get"] = [zone]
    chain = Chain("Look", Plans(Finish(success=True, summary="Done")), driver)
    await chain.start()
    assert re.search(r"Time: \w+day \d{4}-.*agent's zone", chain.planner.seen[0].clock)


@pytest.mark.parametrize(
    ("country", "texts"),
    [
        ("EE", []),
        (
            "",
            [
                "Tellimuse kokkuvõte ja kohaletoimetamise üksikasjad",
                "Kaup jõuab pakiautomaati hiljemalt ülehomme õhtuks",
            ],
        ),
    ],
)
async def test_the_guard_asks_in_a_language_that_it_cannot_read(app, country, texts):
    lines = [view("TextView", (0, 200 + 100 * n, 500, 290 + 100 * n), text=text) for n, text in enumerate(texts)]
    button = view("Button", (0, 800, 500, 890), text="Vormista tellimus", isClickable=True)
    app.faults["state"] = [{"result": state_of(*lines, button)}] * 50
    locale = PhoneInfo.from_headers({"x-device-country": country}).locale
    plans = Plans(Tap(element=len(lines)), Finish(success=True, summary="Done"))
    question = await Chain("Order", plans, PortalDriver(wired_line(app), "Pixel 8", locale)).start()
    assert "no words for this screen's language" in question.prompt


async def test_over_a_plain_link_a_person_is_asked_to_type_on_the_phone(app):
    chain = Chain("Log in", Plans(LOG_IN), PortalDriver(wired_line(app, is_private=False), "Pixel 8"))
    question = await chain.start()
    assert (question.control_type, question.fields) == ("need_login", None)
    assert "not encrypted" in question.prompt


@pytest.mark.parametrize("danger", ["not encrypted", "keyboard logs"])
async def test_a_secret_that_is_already_held_is_not_sent_once_the_way_is_unsafe(app, driver, danger):
    def turn_unsafe(seen):
        app.own_keyboard = danger == "keyboard logs"
        driver.use(wired_line(app, is_private=app.own_keyboard))
        return on("password", Type, secret="password")(seen)

    chain = Chain("Log in", Plans(LOG_IN, turn_unsafe), driver)
    await chain.start()
    question = await chain.answer(password=PASSWORD)
    assert question.control_type == "need_login"
    assert danger in question.prompt
    assert app.count("keyboard/input") == 0


async def test_what_a_person_types_in_a_takeover_counts_as_a_secret(app):
    driver = PortalDriver(wired_line(app, is_private=False), "Pixel 8")
    app.phone.front.focus = "email"
    typing = Request(request_id="1", method="input", params={"kind": "text", "text": PASSWORD})
    with pytest.raises(Refused, match="not encrypted"):
        await Chain("", phone=driver).agent.answer(typing)
    assert app.count("keyboard/input") == 0


async def test_the_apps_own_keyboard_types_plain_text_but_no_secret(app, driver):
    app.own_keyboard, app.phone.front.focus = True, "email"
    assert "keyboard logs" in (await driver.state()).no_secrets
    await driver.set_text("plain")
    with pytest.raises(SecretNotSent):
        await driver.set_secret(PASSWORD)
    assert app.phone.front.values == {"email": "plain"}
    app.own_keyboard = False
    await driver.set_secret(PASSWORD)
    assert app.phone.front.values == {"email": PASSWORD}


async def test_nothing_lands_in_the_first_field_when_none_has_the_focus(app, driver):
    for action in (driver.set_text("a"), driver.set_secret("a"), driver.send_keys("a"), driver.press("enter")):
        with pytest.raises(NotDone, match="focus"):
            await action
    assert app.phone.front.values == {}


async def test_a_passwords_dots_are_never_typed_back(app, driver):
    app.phone.front.focus, app.phone.front.values["password"] = "password", PASSWORD
    with pytest.raises(NotDone):
        await driver.append_text("!", 0)
    assert app.phone.front.values["password"] == PASSWORD


async def test_an_error_that_quotes_the_request_is_not_passed_on(app, driver):
    app.phone.front.focus = "email"
    app.faults["keyboard/input"] = [f"Unterminated object at character 9 of {PASSWORD}"]
    with pytest.raises(MaybeDone) as failure:
        await driver.set_text(PASSWORD)
    assert PASSWORD not in str(failure.value)


async def test_a_lost_reply_is_not_followed_by_the_same_tap_on_the_next_socket(app, driver):
    app.faults["tap"] = ["lost"]
    with pytest.raises(MaybeDone):
        await driver.tap(1, 1)
    with pytest.raises(Unreachable):
        await driver.tap(1, 1)
    driver.use(wired_line(app))
    await driver.observe()
    assert app.count("tap") == 1


async def test_an_app_that_stays_silent_is_hung_up_on(monkeypatch):
    async def swallow(text):
        pass

    monkeypatch.setattr(line, "REPLY_WITHIN_S", 0)
    driver = PortalDriver(Line(swallow, is_private=True), "Pixel 8")
    with pytest.raises(MaybeDone):
        await driver.tap(1, 1)
    assert driver.line.goodbye == Goodbye.SILENT


async def test_the_rest_of_an_action_is_not_sent_once_its_task_is_over(app):
    with pytest.raises(NotDone):
        await PortalDriver(wired_line(app), "Pixel 8", may_act=lambda: False).tap(1, 1)
    assert app.calls == []


@pytest.mark.parametrize("method", ["install", "files/download", "app/stop", "triggers/rules/save", "/action/install"])
async def test_no_other_call_can_be_sent(app, method):
    with pytest.raises(ValueError, match=method):
        await wired_line(app).call(method)
    assert app.calls == []


def test_only_being_turned_away_stops_the_app_from_dialling():
    assert [goodbye for goodbye in Goodbye if ends_dialling(goodbye.value[1])] == [Goodbye.TURNED_AWAY]


@pytest.mark.parametrize(
    "frame", ["", "{", "[]", "[" * 100_000, json.dumps({"id": 1, "result": [0] * 1_100_000})], ids=len
)
async def test_a_frame_that_cannot_be_read_ends_the_line(driver, frame):
    await driver.line.receive(frame)
    assert driver.line.goodbye == Goodbye.BAD_FRAME


async def test_events_and_stray_replies_are_dropped_until_they_flood(driver):
    for frame in ({"method": "events/device"}, {"id": 99, "status": "success"}, {"id": [1]}):
        await driver.line.receive(json.dumps(frame))
    assert not driver.line.ended.is_set()
    for _ in range(2100):
        await driver.line.receive("{}")
    assert driver.line.goodbye == Goodbye.FLOOD


async def test_a_long_press_is_a_swipe_that_stays_and_a_held_drag_is_refused(app, driver):
    await driver.long_press(5, 6)
    with pytest.raises(NotDone, match="cannot hold"):
        await driver.drag(5, 6, 300, 6)
    assert app.calls == [("swipe", {"startX": 5, "startY": 6, "endX": 5, "endY": 6, "duration": 800})]


async def test_an_app_is_closed_by_backing_out_of_it(app, driver):
    app.phone.apps["sim.settings"].go("battery")
    await driver.close_app("sim.settings")
    assert (app.phone.apps["sim.settings"].place, app.phone.front.package) == ("", "sim.launcher")


async def test_after_a_fresh_start_each_app_opens_once_at_its_first_screen(app, driver):
    settings = app.phone.apps["sim.settings"]
    await driver.fresh_start()
    for expected in ("", "battery"):
        settings.go("battery")
        await driver.open_app("sim.settings")
        assert (app.phone.front, settings.place) == (settings, expected)


async def test_a_link_opens_only_if_it_is_of_a_usual_kind_and_the_app_is_new_enough(app, driver):
    await driver.open_link("https://example.com/")
    with pytest.raises(NotDone, match="only these kinds"):
        await driver.open_link("bank://transfer")
    app.opens_links = False
    with pytest.raises(NotDone, match="Update it"):
        await driver.open_link("https://example.org/")
    assert app.links == ["https://example.com/"]


async def test_a_sleeping_phone_is_woken_and_a_locked_one_is_told(app, driver):
    app.is_interactive, app.is_locked = False, True
    assert (await driver.observe()).locked
    assert (app.is_interactive, app.keeps_awake) == (True, False)


async def test_an_owner_who_keeps_the_screen_on_goes_on_doing_so(app, driver):
    app.keeps_awake = True
    await driver.keep_awake(True)
    await driver.keep_awake(False)
    assert app.keeps_awake


async def test_without_accessibility_the_error_names_the_switch(app, driver):
    app.has_accessibility = False
    for call in (driver.observe(), driver.state(), driver.tap(1, 1)):
        with pytest.raises(NotDone, match="under Accessibility"):
            await call


async def test_a_turned_phone_has_its_turned_size(app, driver):
    app.is_turned = True
    seen = await driver.observe()
    assert (seen.screen.width, seen.screen.height) == (await picture_of(driver))[0].size == (HEIGHT, WIDTH)


async def test_a_screen_with_no_window_still_has_its_picture(app, driver):
    app.has_window = False
    seen = await driver.observe()
    assert (seen.screen.elements, seen.screen.width, (await picture_of(driver))[0].size) == ((), WIDTH, (WIDTH, HEIGHT))


@pytest.mark.parametrize("how", ["refused", "black"])
async def test_a_secure_window_has_no_picture(app, driver, how):
    app.secure_window = how
    seen = await driver.observe()
    assert (*await picture_of(driver), seen.screen.usable) == (None, "secure", True)


@pytest.mark.parametrize(
    ("fault", "no_image"),
    [
        ("Screenshot failed: Screenshot interval too short", None),
        ("Screenshot timeout - operation took too long", "timeout"),
        ({"result": "bm90IGEgcGljdHVyZQ=="}, "corrupt"),
        ({"result": None}, "corrupt"),
        ({"result": png(Image.new("1", (HEIGHT, WIDTH), 1))}, "corrupt"),
        ({"result": png(Image.new("1", (WIDTH * 6, HEIGHT * 6), 1))}, "corrupt"),
    ],
    ids=["too soon", "slow", "garbage", "null", "turned meanwhile", "huge"],
)
async def test_a_failed_screenshot_leaves_the_elements(app, driver, fault, no_image):
    app.faults["screenshot"] = [fault]
    image, why = await picture_of(driver)
    assert (why, image is None, (await driver.observe()).screen.usable) == (no_image, bool(no_image), True)


async def test_a_reply_of_another_shape_is_a_failed_read(app, driver):
    app.faults["state"] = [{"result": {"a11y_tree": []}}]
    with pytest.raises(NotDone, match="cannot be read"):
        await driver.observe()


async def test_the_screen_reads_as_it_would_over_a_cable(app, driver):
    for package in app.phone.apps:
        app.phone.launch(package)
        assert (await driver.observe()).screen.listed == (await app.phone.observe()).screen.listed


async def test_a_tap_where_the_keyboard_may_be_does_not_pass_the_guard(app, driver):
    draft = view("EditText", (0, 500, 500, 590), text="Hi", hint="Message", isEditable=True, isFocused=True)
    app.faults["state"] = [{"result": state_of(draft, keyboard=True)}] * 50
    chain = Chain("Write", Plans(Tap(x=470, y=950), Finish(success=False, summary="Refused")), driver)
    assert not isinstance(await chain.start(), Done)
    assert app.count("tap") == 0


async def test_a_request_of_the_apps_own_is_not_taken_for_the_reply_of_the_same_number():
    line = Line(lambda text: asyncio.sleep(0), is_private=True)
    asking = asyncio.create_task(line.call("version"))
    await asyncio.sleep(0)
    await line.receive(json.dumps({"id": 1, "method": "sms/report", "params": {}}))
    await line.receive(json.dumps({"id": 1, "status": "success", "result": "0.7.27"}))
    assert await asking == "0.7.27"


async def test_a_lock_screen_with_no_pin_is_swiped_away_or_else_counts_as_locked(app, driver):
    app.has_swipe_lock = True
    assert (await driver.observe()).locked
    await driver.keep_awake(True)
    assert not (await driver.observe()).locked


@pytest.mark.parametrize(
    "error",
    [
        "App launch requires Accessibility service",
        "Accessibility service not available",
        "No activity found to handle deep link",
        "Deep link launch not permitted",
        "Error starting app: no",
    ],
)
async def test_a_refusal_is_not_taken_for_an_action_that_may_have_happened(app, driver, error):
    app.faults["app/deep-link"] = [error]
    with pytest.raises(NotDone):
        await driver.open_link("https://example.com/")


async def test_enter_is_not_sent_to_a_field_that_would_get_a_line_break_instead(app, driver):
    app.fields_have_enter, app.phone.front.focus, app.phone.front.values["password"] = False, "password", PASSWORD
    for action in (driver.press("enter"), driver.send_keys("!")):
        with pytest.raises(NotDone):
            await action
    assert app.phone.front.values["password"] == PASSWORD


@pytest.mark.parametrize(("field", "left"), [("password", ""), ("email", "ana")])
async def test_a_line_break_that_came_instead_of_enter_is_taken_out_again(app, driver, field, left):
    app.phone.front.focus, app.phone.front.values[field] = field, "ana"
    app.faults["state"] = [{"result": app._state()}]
    app.fields_have_enter = False
    with pytest.raises(NotDone, match="Tap the form's button"):
        await driver.press("enter")
    assert app.phone.front.values[field] == left
