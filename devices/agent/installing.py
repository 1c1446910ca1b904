"""How a person installs a program that the agent needs, on the computer that they have."""

import sys
from typing import Literal

_COMMANDS = {
    "darwin": {"adb": "brew install --cask android-platform-tools", "chromium": "brew install --cask google-chrome"},
    "win32": {"adb": "winget install Google.PlatformTools", "chromium": "winget install Google.Chrome"},
}
_DEBIAN = {"adb": "sudo apt install adb", "chromium": "sudo apt install chromium"}


def how_to_install(program: Literal["adb", "chromium"]) -> str:
    if commands := _COMMANDS.get(sys.platform):
        return f"Install it with `{commands[program]}`."
    return f"Install it with your package manager: on Debian, `{_DEBIAN[program]}`."
