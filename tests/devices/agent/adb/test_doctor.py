import json
from functools import partial

import pytest

from devices.agent.commands import doctor
from devices.agent.commands.phone import main
from devices.agent.fleet import ModelChoice
from tests.support.fake_android import HOME
from tests.support.model_server import ModelServer, call, refuse
from tests.support.scripted_server import ScriptedServer, soon, until

pytestmark = pytest.mark.any_size


async def findings():
    return [finding async for finding in doctor.check_phone(None, partial(doctor.rehearse, []))]


async def test_a_healthy_phone_passes_until_it_is_locked(android):
    assert [(finding.check, finding.ok) for finding in await findings()] == [
        ("adb", True),
        ("authorisation", True),
        ("screen", True),
        ("scrolling", True),
        ("tapping", True),
        ("typing", True),
        ("log", True),
    ]
    assert (android.field["text"], android.package) == ("", HOME)
    await until(lambda: not android.helper_runs)
    android.lock = "pin"
    assert (await findings())[-1] == doctor.Finding("screen", False, "The phone is locked. Unlock it.")


async def failures():
    return {finding.check: finding.detail for finding in await findings() if not finding.ok}


async def test_each_failure_has_its_cause_named(android, monkeypatch):
    monkeypatch.setattr("devices.agent.drivers.adb.rehearsal.LOOKS", 1)
    android.log_can_be_silenced = False
    assert "to its log" in (await failures())["log"]

    android.refuses_touches = True
    found = await failures()
    assert list(found) == ["scrolling", "tapping"]
    assert all("USB debugging (Security settings)" in detail for detail in found.values())


def test_the_report_has_the_phones_shape_and_none_of_its_words(adbd, android, tmp_path, monkeypatch):
    monkeypatch.setenv("HANDRAIL_DEVICE_TOKEN", "the-token")
    android.hex_flags = True
    main(["doctor", "--report", str(file := tmp_path / "report.json")])
    text = file.read_text()
    [phone] = json.loads(text)["phones"]
    assert phone["properties"]["ro.product.model"] == "Pixel 8"
    assert "fl=81810100" in phone["dumpsys window windows"]
    assert " android.widget.Button [20,200][340,260] clickable has-text" in phone["tree"]
    assert not [private for private in ("Private network", "the-token", ".Main", adbd.serial) if private in text]


def test_the_command_names_everything_that_is_wrong(new_adbd, capsys, monkeypatch):
    monkeypatch.setenv("HANDRAIL_DEVICE_TOKEN", "the-token")
    adbd = new_adbd()
    adbd.authorised = False
    adbd.plug_in()

    assert main(["doctor"]) == 1
    adb, authorisation, model, server = capsys.readouterr().out.splitlines()
    assert adb.startswith("ok")
    assert model.startswith("ok")
    assert "their caller drives" in model
    for line, advice in [(authorisation, "Allow USB debugging"), (server, "--server")]:
        assert line.startswith("FAILED")
        assert advice in line


async def test_the_server_check_says_no_hello():
    async with ScriptedServer() as server:
        assert (await doctor.check_server(server.url, "token")).ok
        socket = await soon(server.sockets.get())
        assert [frame async for frame in socket] == []

        server.refusals = [403, 404]
        assert "refused the device token" in (await doctor.check_server(server.url, "token")).detail
        assert "HTTP 404" in (await doctor.check_server(server.url, "token")).detail


async def test_a_server_is_checked_only_if_it_is_named():
    assert (await doctor.check_server(None, "")).ok
    assert "Give --server" in (await doctor.check_server(None, "token")).detail


async def test_the_model_check_tells_a_bad_key():
    with ModelServer(call("finish", {"success": True, "summary": "Hello"}), refuse(401)) as model:
        choice = ModelChoice("stand-in", model.url)
        assert (await doctor.check_model(choice)).ok
        finding = await doctor.check_model(choice)
    assert not finding.ok
    assert "key" in finding.detail
