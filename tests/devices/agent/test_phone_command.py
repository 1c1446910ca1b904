import asyncio
import os
import sys

import pytest

from devices.agent.commands.phone import main
from devices.agent.commands.tokens_file import read_phones
from devices.agent.fleet import Fleet, PhoneChoice, SetupError
from devices.agent.link import Stopped
from devices.agent.planners.scripted import BATTERY_PROMPT
from tests.support.scripted_server import ScriptedServer, soon

WITHOUT_EXTRAS = """
import sys
sys.modules.update(dict.fromkeys(["django", "adbutils", "uiautomator2", "pydantic_ai"]))
from config.cli import main
main()
"""
LINES = '{"device_id": "d1", "token": "one"}\n{"device_id": "d2", "token": "two"}\n'


def bare_agent(*arguments):
    return asyncio.create_subprocess_exec(
        *[sys.executable, "-c", WITHOUT_EXTRAS, "phone", *arguments],
        env=os.environ | {"HANDRAIL_DEVICE_TOKEN": "token"},
        stdin=asyncio.subprocess.DEVNULL,
        stderr=asyncio.subprocess.PIPE,
    )


async def test_a_simulated_phone_needs_neither_django_nor_the_extra_and_stops_cleanly():
    async with ScriptedServer() as server:
        agent = await bare_agent("--server", server.url, "--simulated")
        try:
            assert (await server.accept())["kind"] == "simulated"
            await server.start(prompt=BATTERY_PROMPT)
            while (report := await server.frame())["kind"] == "step":
                await server.assign("running", last_seq=report["seq"])
            assert report["terminal"] == "ok"
            state = (await server.ask("r1", "get_state"))["result"]
            assert report["data"] == {"battery": f"{state['battery']}%"}
        finally:
            agent.terminate()
            _, log = await soon(agent.communicate())
    assert agent.returncode == 0
    assert b"Traceback" not in log


async def test_a_missing_extra_is_named():
    async with ScriptedServer() as server:
        agent = await bare_agent("--server", server.url, "--simulated", "--model", "openai:any")
        _, log = await soon(agent.communicate())
    assert agent.returncode == 1
    assert b".[agent]" in log


async def test_one_revoked_phone_does_not_stop_the_others():
    async with ScriptedServer() as server:
        serving = asyncio.create_task(Fleet(server.url, [PhoneChoice("one", True), PhoneChoice("two", True)]).serve())
        await server.accept()
        await server.socket.close(4401)
        await server.accept()
        await server.start()
        assert {request.headers["Authorization"] for request in server.handshakes} == {
            "Bearer one",
            "Bearer two",
        }

        await server.socket.close(4401)
        with pytest.raises(Stopped, match="every phone"):
            await soon(serving)


@pytest.mark.parametrize(
    ("token", "arguments", "advice"),
    [
        ("", ["--server", "http://localhost", "--simulated"], "Set HANDRAIL_DEVICE_TOKEN"),
        ("token", ["--server", "localhost:8000", "--simulated"], "must look like"),
        ("", ["--server", "http://localhost", "--tokens", "absent.jsonl"], "absent.jsonl: No such file"),
    ],
)
def test_a_mistake_is_explained(token, arguments, advice, monkeypatch, capsys):
    monkeypatch.setenv("HANDRAIL_DEVICE_TOKEN", token)
    assert main(arguments) == 1
    assert advice in capsys.readouterr().err


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_tokens_file_reads_the_same_however_it_was_saved(tmp_path, encoding):
    (path := tmp_path / "phones").write_text(f"\n{LINES}\n", encoding, newline="\r\n")
    assert read_phones(path, simulated=True) == [PhoneChoice("one", True), PhoneChoice("two", True)]


@pytest.mark.parametrize(
    ("content", "simulated", "problem"),
    [
        ("", True, "holds no tokens"),
        (LINES + "s3cret\n", True, "line 3: Invalid JSON"),
        (LINES + LINES, True, "line 3: the same token as line 1"),
        (LINES, False, 'line 1: add the phone\'s "serial"'),
        (LINES.replace("}", ', "serial": "A"}'), False, "line 2: the same serial as line 1"),
    ],
)
def test_a_bad_tokens_file_names_the_line(tmp_path, content, simulated, problem):
    (path := tmp_path / "phones").write_text(content)
    with pytest.raises(SetupError, match=problem) as raised:
        read_phones(path, simulated=simulated)
    assert "s3cret" not in str(raised.value)
