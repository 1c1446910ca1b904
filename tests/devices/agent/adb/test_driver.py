"""The adb driver, through a real adb server, against a fake phone."""

import base64
import logging
import re
import shlex

import pytest

from devices.agent.drivers.adb import AdbDriver
from devices.agent.drivers.base import App, MaybeDone, NotDone, PhoneState, SecretNotSent, Unreachable
from tests.support.dumps import picture_of
from tests.support.fake_android import EMPTY_TREE, HOME, KEYBOARD, NOTES, widget

pytestmark = pytest.mark.any_size

JAVA_ERROR = {"error": {"message": "java.lang.IllegalStateException: UiAutomation not connected"}}


async def test_it_installs_the_helper_and_reads_the_phone(driver, android):
    seen = await driver.observe()
    assert (driver.model, seen.screen.app, seen.locked) == ("Pixel 8", NOTES, False)
    assert (await picture_of(driver))[0].size == (seen.screen.width, seen.screen.height) == (360, 800)
    assert "old words" in seen.screen.text
    assert list(android.files) == ["/data/local/tmp/u2.jar"]
    assert await driver.state() == PhoneState(
        73, "wifi", "he-IL", NOTES, [App(HOME), App(NOTES)], "2026-03-05T09:30:00+0200", "Asia/Jerusalem"
    )


async def test_gestures_and_keys(driver, android):
    await driver.tap(0, 0)
    await driver.long_press(5, 6)
    await driver.swipe(1, 2, 3, 4)
    await driver.press("back")
    assert android.calls == [
        ("click", [0, 0]),
        ("click", [5, 6, 800]),
        ("swipe", [1, 2, 3, 4, 60]),
        ("pressKey", ["back"]),
    ]


async def test_text_is_typed_exactly_and_by_neither_shell_nor_clipboard(driver, android):
    await driver.observe()
    android.commands.clear()
    android.calls.clear()
    for text in [
        "שלום עולם",
        "你好，世界",
        "👩‍👩‍👧 🎉",
        'it\'s "so" \\ %s',
        "$(reboot) `id`; ls &",
        "a\nb",
        "",
    ]:
        await driver.set_text(text)
        assert android.field["text"] == text
    assert android.commands == []
    assert {method for method, _ in android.calls} == {"setText"}


async def test_typing_never_presses_a_focused_button(driver, android):
    android.widgets = [widget("Button", "Pay", 200, focused="true")]
    with pytest.raises(NotDone, match="No text field"):
        await driver.set_text("hello")
    assert android.tapped == []


async def test_typed_text_reaches_no_log_or_error(driver, android, caplog):
    caplog.set_level(logging.DEBUG)
    android.faults["setText"] = [{"error": {"message": "java.lang.RuntimeException: cannot set hunter2"}}]
    with pytest.raises(MaybeDone, match="RuntimeException") as raised:
        await driver.set_text("hunter2")
    assert "hunter2" not in str(raised.value) + caplog.text


@pytest.mark.parametrize(("lock", "locked"), [(None, False), ("swipe", False), ("pin", True)])
async def test_a_sleeping_screen_is_woken(driver, android, lock, locked):
    android.awake, android.lock = False, lock
    assert (await driver.observe()).locked is locked
    assert android.awake


async def test_rotation_changes_the_size(driver, android):
    upright = android._perform("takeScreenshot", [])
    android.size = (800, 360)
    seen = await driver.observe()
    assert (await picture_of(driver))[0].size == (seen.screen.width, seen.screen.height) == (800, 360)

    android.faults["takeScreenshot"] = [upright]
    assert await picture_of(driver) == (None, "corrupt")


async def test_samsungs_flags_in_hexadecimal_are_read(driver, android):
    android.hex_flags = True
    assert (await picture_of(driver))[1] is None
    android.secure_window = "focused"
    assert await picture_of(driver) == (None, "secure")


async def test_the_phone_says_which_app_is_its_keyboard(driver, android):
    keys = f'<node package="{KEYBOARD}" bounds="[0,500][360,800]"/>'
    tree = android._tree().replace("</hierarchy>", f"{keys}</hierarchy>")
    android.faults["dumpWindowHierarchy"] = [{"result": tree}]
    screen = (await driver.observe()).screen
    assert [element.label for element in screen.listed] == ["", "Next"]
    assert screen.under((100, 720))[0].on_keyboard


async def test_a_draft_is_read_with_its_emoji(driver, android):
    android.field["text"] = "hi 😀 so.. 🎉"
    assert (await driver.observe()).screen.focused.value == "hi 😀 so.. 🎉"


async def test_a_read_that_hangs_may_be_made_again(driver, android, short_patience):
    android.field["text"] = "wait.."
    android.faults["objInfoOfAllInstances"], android.faults["getText"] = ["hang"], ["hang"]
    for call in (driver.observe, lambda: driver.append_text("!", erase=0)):
        with pytest.raises(NotDone, match="did not answer"):
            await call()
    assert (await driver.observe()).screen.focused.value == "wait.."


async def test_the_phones_log_gets_nothing_that_is_typed(driver, android):
    await driver.set_secret("hunter2")
    assert (android.field["text"], android.log) == ("hunter2", [])


async def test_no_secret_is_typed_where_the_log_cannot_be_silenced(driver, android):
    android.log_can_be_silenced = False
    with pytest.raises(SecretNotSent, match="log"):
        await driver.set_secret("hunter2")
    assert "log" in (await driver.observe()).no_secrets
    assert android.log
    assert "hunter2" not in str(android.log)


async def test_a_phone_that_refuses_touches_has_its_switch_named(driver, android):
    android.refuses_touches = True
    with pytest.raises(NotDone, match=r"USB debugging \(Security settings\)"):
        await driver.tap(100, 220)


async def test_a_secure_window_is_told_from_a_broken_screenshot(driver, android, short_patience):
    whole = base64.b64decode(android._perform("takeScreenshot", [])["result"])
    cut_short = base64.b64encode(whole[: len(whole) // 2]).decode()
    for secure_window, faults, why in [
        ("focused", [], "secure"),
        ("behind", [], "secure"),
        (None, [{"result": None}], "corrupt"),
        (None, [{"result": "not a picture"}], "corrupt"),
        (None, [{"result": cut_short}], "corrupt"),
        (None, ["hang"], "timeout"),
    ]:
        android.secure_window, android.faults["takeScreenshot"] = secure_window, faults
        assert await picture_of(driver) == (None, why)
        assert (await driver.observe()).screen.elements


@pytest.mark.parametrize("fault", [{"result": EMPTY_TREE}, JAVA_ERROR])
async def test_an_empty_or_failed_tree_is_read_again_and_then_left_out(driver, android, fault):
    android.faults["dumpWindowHierarchy"] = [fault]
    assert (await driver.observe()).screen.elements

    android.faults["dumpWindowHierarchy"] = [fault] * 4
    seen = await driver.observe()
    assert not seen.screen.elements
    assert (await driver.screenshot((360, 800)))[0]


async def test_a_tree_that_stays_empty_restarts_the_helper_once(driver, android):
    android.faults["dumpWindowHierarchy"] = [{"result": EMPTY_TREE}] * 2
    assert (await driver.observe()).screen.elements
    assert len(android.helper_ports) == 2

    android.faults["dumpWindowHierarchy"] = [{"result": EMPTY_TREE}] * 100
    for _ in range(2):
        assert not (await driver.observe()).screen.elements
    assert len(android.helper_ports) == 3


@pytest.mark.parametrize("fault", [500, JAVA_ERROR, "hang", lambda: None], ids=["500", "java", "hang", "cut"])
async def test_an_error_after_a_tap_does_not_tap_twice(driver, android, fault, short_patience):
    android.faults["click"] = [fault]
    with pytest.raises(MaybeDone):
        await driver.tap(100, 220)
    assert (await driver.observe()).screen.elements
    assert android.tapped == ["Next"]


async def test_a_helper_that_died_is_restarted_before_the_tap(driver, android):
    await driver.observe()
    android.kill_helper()
    await driver.tap(100, 220)
    assert android.tapped == ["Next"]


async def test_a_cable_pulled_and_put_back(driver, adbd, android):
    android.faults["click"] = [adbd.unplug]
    with pytest.raises(MaybeDone):
        await driver.tap(100, 220)
    for call in (driver.observe, driver.state, lambda: driver.tap(100, 220), lambda: driver.open_app(NOTES)):
        with pytest.raises(Unreachable, match="Check the cable"):
            await call()

    adbd.plug_in()
    assert (await driver.observe()).screen.elements
    assert android.tapped == ["Next"]


async def test_an_app_is_opened_by_its_activity(driver, android):
    android.package = HOME
    await driver.open_app(NOTES)
    assert android.package == NOTES
    assert android.commands[-1].endswith(f"-n '{NOTES}/.Main$Alias'")

    with pytest.raises(NotDone, match="no app"):
        await driver.open_app("x; reboot")
    assert not [command for command in android.commands if "reboot" in command or "monkey" in command]


async def test_a_fresh_start_takes_apps_to_their_first_screen_and_stops_none(driver, android):
    def clears():
        return [int(re.search(r"-f (\w+)", c)[1], 16) & 0x8000 > 0 for c in android.commands if "am start" in c]

    await driver.fresh_start()
    assert (clears(), android.package) == ([True], HOME)
    await driver.fresh_start()
    await driver.open_app(NOTES)
    await driver.open_app(NOTES)
    assert clears() == [True, True, False]
    assert not [command for command in android.commands if "force-stop" in command]


async def test_the_owners_screen_setting_is_restored_even_after_a_crash(driver, android):
    await driver.keep_awake(True)
    assert android.settings["stay_on_while_plugged_in"] == "7"

    successor = await AdbDriver.connect()
    await successor.keep_awake(True)
    await successor.keep_awake(False)
    await successor.keep_awake(False)
    assert android.settings == {"stay_on_while_plugged_in": "2"}


async def test_another_automation_tool_is_named_as_the_cause(driver, android):
    android.helper_is_taken = True
    with pytest.raises(NotDone, match="Another automation tool"):
        await driver.observe()


async def test_choosing_a_phone(new_adbd):
    with pytest.raises(Unreachable, match="No phone is connected"):
        await AdbDriver.connect()

    stranger = new_adbd()
    stranger.authorised = False
    stranger.plug_in()
    with pytest.raises(Unreachable, match="Allow USB debugging"):
        await AdbDriver.connect()

    friend = new_adbd()
    friend.plug_in()
    with pytest.raises(NotDone, match=rf"--serial: .*{friend.serial} \(ready\)") as several:
        await AdbDriver.connect()
    assert f"{stranger.serial} (unauthorized)" in str(several.value)
    assert (await AdbDriver.connect(friend.serial)).model == "Pixel 8"


async def test_a_link_and_keys_reach_the_shell_as_one_word_each(driver, android):
    link = 'https://example.com/?q=a\';reboot;$(id)`id`&b="c"'
    await driver.open_link(link)
    assert shlex.split(android.commands[-1])[-2:] == ["-d", link]
    assert android.commands[-1].endswith(shlex.quote(link))
    await driver.send_keys("a b; reboot")
    assert android.commands[-1] == "input text 'a%sb;%sreboot'"
    with pytest.raises(NotDone, match="unable to resolve"):
        await driver.open_link("nothing://here")
    with pytest.raises(NotDone, match="only plain ASCII"):
        await driver.send_keys("café")


async def test_adding_to_a_field_keeps_what_a_dump_would_garble(driver, android):
    android.field["text"] = "hi 😀!!"
    await driver.append_text(" there", erase=2)
    assert android.field["text"] == "hi 😀 there"


async def test_the_shade_recents_dragging_and_closing_an_app(driver, android):
    await driver.press("notifications")
    await driver.press("recents")
    await driver.drag(1, 2, 3, 4)
    assert android.calls[-3:] == [("openNotification", []), ("pressKey", ["recent"]), ("drag", [1, 2, 3, 4, 200])]
    await driver.close_app(NOTES)
    assert android.commands[-1] == f"am force-stop {NOTES}"
    with pytest.raises(NotDone, match="no app"):
        await driver.close_app("com.android.systemui")
