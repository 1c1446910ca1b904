"""Starts and stops uiautomator2's helper on the phone.

The helper listens on every network interface with no password, and logs what it types. So it gets a new random
port each time, its log is silenced before it starts, and it is stopped as soon as nothing needs it.
"""

import atexit
import secrets
from contextlib import suppress

import adbutils
from uiautomator2.core import BasicUiautomatorServer

PORTS = range(10_000, 32_000)  # below those that Android hands to outgoing connections
MAIN_CLASS = "com.wetest.uia2.Main"
# Those that can hold typed text, the screen's text or the clipboard.
LOG_TAGS = (
    "UIAutomatorStub", "uidumper", "UiObject", "UiObject2", "UiDevice", "InteractionController", "QueryController",
    "ByMatcher", "AccessibilityNodeInfoDumper",
)  # fmt: skip


class Helper:
    def __init__(self, device: adbutils.AdbDevice) -> None:
        self.port: int | None = None
        self.is_silenced = False
        self._device = device
        self._server: BasicUiautomatorServer | None = None

    def restart(self) -> None:
        self.stop()
        self.is_silenced = self._silence_log()
        self.port = secrets.choice(PORTS)
        try:
            self._server = BasicUiautomatorServer(self._device, self.port)
        except BaseException:
            self.stop()
            raise

    def stop(self) -> None:
        """Stop it. It also ends with its adb stream, so when the cable is pulled or the agent dies."""
        if self._server:
            atexit.unregister(self._server.stop_uiautomator)
            self._server.stop_uiautomator(wait=False)
        elif self.port:  # it never became ready, and uiautomator2 keeps that stream to itself
            with suppress(adbutils.AdbError, OSError):
                self._device.shell(["pkill", "-f", f"{MAIN_CLASS} -p {self.port}"])
        self._server = self.port = None

    def _silence_log(self) -> bool:
        """Silence the helper's log until the phone restarts. Returns whether that took."""
        script = "; ".join(f"setprop log.tag.{tag} S; getprop log.tag.{tag}" for tag in LOG_TAGS)
        return bool(self._device.shell(script).split() == ["S"] * len(LOG_TAGS))
