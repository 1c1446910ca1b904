"""What a newcomer's computer may lack. None of this runs on Windows or macOS themselves."""

import subprocess
import sys

import pytest

from bench.loopback import free_port
from config import cli
from devices.agent.drivers.adb import attached_phones
from devices.agent.drivers.base import Unreachable
from devices.agent.drivers.browser import chromium

pytestmark = pytest.mark.any_size

WITHOUT_UNIX = """
import importlib, sys
sys.modules.update(dict.fromkeys(["resource", "uvloop", "django"]))
for command in sys.argv[1:]:
    importlib.import_module(f"devices.agent.commands.{command}")
"""


def test_the_agents_commands_load_without_what_windows_lacks():
    subprocess.run([sys.executable, "-c", WITHOUT_UNIX, *cli.STANDALONE_COMMANDS], check=True)


@pytest.mark.parametrize("command", ["up", "createuser"])
def test_on_windows_the_servers_commands_say_where_they_run(command, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["handrail", command])
    monkeypatch.setattr(sys, "platform", "win32")
    with pytest.raises(SystemExit, match=r"inside WSL2\.\n.*phone, screen, task"):
        cli.main()


@pytest.mark.parametrize(("platform", "command"), [("darwin", "brew"), ("win32", "winget"), ("linux", "apt")])
def test_a_missing_browser_is_named_with_the_command_that_installs_it(platform, command, monkeypatch):
    monkeypatch.delenv(chromium.BROWSER_VARIABLE, raising=False)
    monkeypatch.setattr(chromium, "PROGRAMS", [])
    monkeypatch.setattr(sys, "platform", platform)
    with pytest.raises(Unreachable, match=f"needs Chrome or Chromium.*{command} install"):
        chromium.find_chromium()


def test_so_is_a_missing_adb(monkeypatch, tmp_path):
    monkeypatch.setenv("ADBUTILS_ADB_PATH", str(tmp_path / "adb"))
    monkeypatch.setenv("ANDROID_ADB_SERVER_PORT", str(free_port()))
    with pytest.raises(Unreachable, match=r"adb.* is missing.*apt install adb"):
        attached_phones()
