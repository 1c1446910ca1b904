"""`handrail phone setup`, against a real server, and a fake phone behind a real adb server."""

import time

import pytest

from devices.agent.commands import phone, setup
from devices.agent.portal.tether import Tether
from tests.support.cabled_portal import TALKBACK, AndroidForPortal, write_apk
from tests.support.server import Server, eventually

pytestmark = pytest.mark.any_size

LOOK_UP = '''"""Look up the phone number of {person}"""

RESULTS = {"phone": "text"}


def run(person: str):
    open_app("Contacts")
    find(person).tap()
    return {"phone": find().right_of(find("Mobile")).text()}
'''


@pytest.fixture
def adbd(new_adbd):
    adbd = new_adbd()
    adbd.android = AndroidForPortal()
    adbd.plug_in()
    yield adbd
    adbd.android.stop_dialling()


@pytest.fixture
def apk(tmp_path):
    return str(write_apk(tmp_path / "portal.apk"))


@pytest.fixture
def set_up(team, tmp_path, monkeypatch, capsys):
    """Runs the command, and gives its exit status and what it printed."""
    monkeypatch.setenv("HANDRAIL_DEVICE_TOKEN", team.add_device()[1])
    monkeypatch.setenv("HANDRAIL_DATA_DIR", str(tmp_path / "data"))
    monkeypatch.setattr(setup, "ASK_EVERY_S", 0.05)
    monkeypatch.setattr(setup, "STARTS_WITHIN_S", 0.2)

    def run(*options):
        status = phone.main(["setup", "--server", team.server.url, *options])
        return status, "".join(capsys.readouterr())

    return run


def test_one_command_takes_a_bare_phone_online_with_stored_logins(set_up, android, apk, team):
    status, said = set_up("--apk", apk)
    assert (status, "Portal 0.7.27" in said, "Leave it plugged in" in said) == (0, True, True), said
    assert (android.shows_overlay, android.redials_after_restarts, android.is_spared) == (False, True, True)
    assert (android.files, android.token in said) == ({}, False)
    eventually(lambda: team.server.evaluate(f"result = Device.objects.get(pool__name={team.name!r}).takes_logins"))

    assert set_up()[0] == 0
    owners, _ = android.secure_settings["enabled_accessibility_services"].split(":")
    assert owners == TALKBACK


@pytest.mark.parametrize(
    ("fault", "advice"),
    [
        ({"install_failure": "INSTALL_FAILED_USER_RESTRICTED"}, "Install via USB"),
        ({"install_failure": "INSTALL_FAILED_VERIFICATION_FAILURE"}, "Play Protect"),
        ({"guards_its_settings": True}, "USB debugging (Security settings)"),
        ({"starts_services": False}, "Allow restricted settings"),
    ],
)
def test_each_failure_names_the_switch_and_gives_the_phone_no_token(set_up, android, apk, fault, advice):
    vars(android).update(fault)
    status, said = set_up("--apk", apk)
    assert (status, advice in said, android.token) == (1, True, ""), said


def test_nothing_but_the_portal_app_is_installed(set_up, android, tmp_path):
    (text := tmp_path / "page.apk").write_text("<html>")
    for options, cause in [
        ([], "Download the newest APK"),
        (["--apk", str(tmp_path / "gone.apk")], "cannot be read"),
        (["--apk", str(text)], "not an APK"),
        (["--apk", str(write_apk(tmp_path / "game.apk", "com.example.game"))], "another app"),
    ]:
        status, said = set_up(*options)
        assert (status, cause in said) == (1, True), said
    assert android.version is None


def test_a_wrong_token_is_told_before_the_phone_is_touched(set_up, android, apk, monkeypatch):
    monkeypatch.setenv("HANDRAIL_DEVICE_TOKEN", "hrd_unknown")
    status, said = set_up("--apk", apk)
    assert (status, "refused the device token" in said, android.commands) == (1, True, [])


def test_an_app_that_cannot_get_through_is_told(set_up, android, apk, monkeypatch):
    monkeypatch.setattr(setup, "CONNECTS_WITHIN_S", 0.2)
    android.app.has_network = False
    status, said = set_up("--apk", apk)
    assert (status, "could not connect" in said) == (1, True), said


def test_an_older_app_is_set_up_with_a_word_on_what_it_lacks(set_up, android, apk):
    android.knows_of_restarts = False
    status, said = set_up("--apk", apk)
    assert (status, "cannot dial again when the phone restarts" in said) == (0, True), said


def test_a_server_on_the_local_network_can_be_reached_by_cable_instead(set_up, android, apk, team, monkeypatch):
    checked, check_server = [], setup.doctor.check_server

    async def check_our_own(url, token):
        checked.append(url)
        return await check_server(team.server.url, token)

    monkeypatch.setattr(setup.doctor, "check_server", check_our_own)
    on_the_network = f"http://laptop.example:{team.server.port}"
    status, said = set_up("--apk", apk, "--server", on_the_network, "--by-cable")
    assert (status, checked) == (0, [on_the_network, team.server.url]), said
    assert android.url == f"ws://127.0.0.1:{team.server.port}/v1/portal"


def test_a_phone_is_told_to_dial_once_each_time_that_it_is_plugged_in(set_up, adbd, android, apk):
    set_up("--apk", apk)
    tether = Tether([android.url])
    tether.see_to_phones()
    android.stop_dialling()  # as its owner might
    tether.see_to_phones()
    assert android.dials == 1

    adbd.unplug()
    adbd.plug_in()
    Tether(["wss://another.example.com/v1/portal"]).see_to_phones()
    assert android.dials == 1
    tether.see_to_phones()
    eventually(lambda: android.app.socket)


@pytest.mark.slow
def test_from_setup_to_a_finished_routine_through_a_minute_without_the_server(adbd, android, apk, tmp_path):
    android.app.fields_have_enter, android.app.has_swipe_lock = False, True
    with Server(tmp_path) as server, server.start().team() as team:
        device_id, token = team.add_device()
        setting_up = server.spawn("phone", "setup", "--server", server.url, "--apk", apk, HANDRAIL_DEVICE_TOKEN=token)
        assert setting_up.wait(120) == 0, server.log.read_text()
        team.call("routine_save", name="Look up", source=LOOK_UP)

        server.stop()
        time.sleep(60)
        assert android.app.has_given_up
        server.start()
        eventually(lambda: server.evaluate("result = Device.objects.get().online"), 60)

        android.app.slow_reads = 2
        started = team.call("phone_run_task", device_id=device_id, routine="Look up", inputs={"person": "Ben"})
        task = team.call.outcome(started["task_id"])
        assert (task["terminal"], task["result"]["data"]) == ("ok", {"phone": "+1 202 555 0127"})
        assert token not in server.log.read_text()
