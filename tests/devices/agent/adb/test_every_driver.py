"""What every driver promises. Each phone shows the same notes app: a field with the focus, and a button.

It is in this folder for the private adb server.
"""

import pytest

from devices.agent.actions import Finish, Tap, Type
from devices.agent.drivers.base import MaybeDone, NotDone, Unreachable
from devices.agent.drivers.portal import Goodbye, PortalDriver
from devices.agent.drivers.portal import driver as portal_driver
from devices.agent.drivers.simulated import SimulatedPhone
from devices.agent.drivers.simulated.page import SimulatedApp
from devices.agent.observer import HASTY
from devices.agent.reports import Done
from tests.support.chain import Chain, Plans
from tests.support.dumps import picture_of
from tests.support.fake_android import NOTES
from tests.support.portal_app import PortalApp, wired_line

pytestmark = pytest.mark.any_size

ANY_TEXT = "שלום 🎉 'a' \"b\" $(c) %s\nnext line"


class Notes(SimulatedApp):
    name, package, colour = "Notes", NOTES, "#475569"

    def __init__(self):
        super().__init__()
        self.values["note"], self.focus, self.button, self.presses = "old words", "note", "Next", 0

    def show(self, page):
        page.field("note", "")
        page.button(self.button, self._press)

    def _press(self):
        self.presses += 1


class Simulated:
    def __init__(self):
        self.notes = Notes()
        self.phone = self.driver = SimulatedPhone(pace_s=0, apps=[self.notes])
        self.phone.launch(NOTES)

    text = property(lambda self: self.notes.values["note"])
    presses = property(lambda self: self.notes.presses)
    stays_awake = property(lambda self: self.phone.awake)

    def drop_the_focus(self):
        self.notes.focus = ""

    def rename_the_button(self, label):
        self.notes.button = label


class WithPortal(Simulated):
    def __init__(self):
        super().__init__()
        self.app = PortalApp(self.phone)
        self.driver = PortalDriver(wired_line(self.app), "Pixel 8")

    stays_awake = property(lambda self: self.app.keeps_awake)

    def lose_the_reply_to_a_tap(self):
        self.app.faults["tap"] = ["lost"]

    def go_away(self):
        self.driver.line.end(Goodbye.GONE)


class OnCable:
    def __init__(self, adbd, driver):
        self.adbd, self.android, self.driver = adbd, adbd.android, driver

    text = property(lambda self: self.android.field["text"])
    presses = property(lambda self: self.android.tapped.count(self.android.widgets[1]["text"]))
    stays_awake = property(lambda self: self.android.settings["stay_on_while_plugged_in"] != "2")

    def drop_the_focus(self):
        self.android.field["focused"] = "false"

    def rename_the_button(self, label):
        self.android.widgets[1]["text"] = label

    def lose_the_reply_to_a_tap(self):
        self.android.faults["click"] = [lambda: None]

    def go_away(self):
        self.adbd.unplug()


@pytest.fixture(params=["simulated", "adb", "portal"])
def phone(request, monkeypatch):
    monkeypatch.setattr(portal_driver, "AFTER_BACK_S", 0)
    monkeypatch.setattr("devices.agent.agent.Patience", lambda: HASTY)
    if request.param == "adb":
        return OnCable(request.getfixturevalue("adbd"), request.getfixturevalue("driver"))
    return Simulated() if request.param == "simulated" else WithPortal()


only_real = pytest.mark.parametrize("phone", ["adb", "portal"], indirect=True)


async def button_of(phone):
    return (await phone.driver.observe()).screen.listed[1].bounds.centre


async def app_in_front(phone):
    return (await phone.driver.observe()).screen.app


async def test_it_reads_the_screen_with_a_picture_of_the_same_size(phone):
    seen = await phone.driver.observe()
    read = [(e.role, e.label, e.value, e.focused) for e in seen.screen.listed]
    assert read == [("field", "", "old words", True), ("button", "Next", "", False)]
    assert (
        (await picture_of(phone.driver))[0].size == (seen.screen.width, seen.screen.height) == await phone.driver.size()
    )
    assert (seen.screen.app, seen.locked, seen.no_secrets) == (NOTES, False, "")


async def test_it_tells_the_app_in_front_and_those_that_open(phone):
    state = await phone.driver.state()
    assert state.foreground_app == NOTES
    assert [app.package for app in state.apps].count(NOTES) == 1


@pytest.mark.parametrize("touch", ["tap", "long_press"])
async def test_a_touch_lands_once(phone, touch):
    await getattr(phone.driver, touch)(*await button_of(phone))
    assert phone.presses == 1


async def test_a_swipe_that_leaves_a_button_does_not_press_it(phone):
    x, y = await button_of(phone)
    await phone.driver.swipe(x, y, x, y + 300)
    assert phone.presses == 0


@pytest.mark.parametrize("typing", ["set_text", "set_secret"])
async def test_any_text_arrives_exactly(phone, typing):
    await getattr(phone.driver, typing)(ANY_TEXT)
    assert phone.text == ANY_TEXT


async def test_appending_leaves_the_rest_as_it_was(phone):
    await phone.driver.set_text("🎉 at ten")
    await phone.driver.append_text("six", erase=3)
    assert phone.text == "🎉 at six"


async def test_nothing_is_typed_while_no_field_has_the_focus(phone):
    phone.drop_the_focus()
    with pytest.raises(NotDone):
        await phone.driver.set_text("lost")
    assert phone.text == "old words"


async def test_home_leaves_an_app_and_it_opens_again(phone):
    await phone.driver.press("home")
    assert await app_in_front(phone) != NOTES
    await phone.driver.open_app(NOTES)
    assert await app_in_front(phone) == NOTES


async def test_an_app_or_link_that_nothing_opens_is_certainly_not_opened(phone):
    for opening in (phone.driver.open_app("com.example.missing"), phone.driver.open_link("nothing://here")):
        with pytest.raises(NotDone):
            await opening
    assert await app_in_front(phone) == NOTES


async def test_a_fresh_start_ends_outside_the_app(phone):
    await phone.driver.fresh_start()
    assert await app_in_front(phone) != NOTES


async def test_keeping_awake_may_be_repeated_and_is_undone(phone):
    for on in (True, True, False, False):
        await phone.driver.keep_awake(on)
        assert phone.stays_awake == on


async def test_a_task_types_freely_and_pays_only_after_a_yes(phone):
    phone.rename_the_button("Pay $4.50")
    plans = Plans(Type(element=0, text="Latte"), Tap(element=1), Finish(success=True, summary="Paid"))
    chain = Chain("Pay for a latte", plans, phone.driver)
    assert (await chain.start()).control_type == "needs_confirmation"
    assert (phone.text, phone.presses) == ("Latte", 0)
    assert isinstance(await chain.answer(approved=True), Done)
    assert phone.presses == 1


@only_real
async def test_a_tap_whose_reply_is_lost_is_not_sent_again(phone):
    button = await button_of(phone)
    phone.lose_the_reply_to_a_tap()
    with pytest.raises(MaybeDone):
        await phone.driver.tap(*button)
    assert phone.presses == 1


@only_real
async def test_a_phone_that_has_gone_is_unreachable_and_is_sent_nothing(phone):
    button = await button_of(phone)
    await phone.driver.check_connection()
    phone.go_away()
    for call in (phone.driver.check_connection(), phone.driver.observe(), phone.driver.tap(*button)):
        with pytest.raises(Unreachable):
            await call
    assert phone.presses == 0
