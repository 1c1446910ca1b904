"""uiautomator2's helper on the phone: starting it, stopping it, and blocking JSON-RPC calls to it.

uiautomator2 installs and starts the helper, but the calls are our own. Its client repeats a click
after an error, ignores its timeout, and puts typed text in its log and its exceptions.

The helper listens on every network interface with no password, and logs what it types. So it gets a new random
port each time, its log is silenced before it starts, and it is stopped as soon as nothing needs it.
"""

import atexit
import json
import re
import secrets
from contextlib import closing, suppress
from http.client import HTTPConnection
from typing import Any

import adbutils
from uiautomator2.core import BasicUiautomatorServer
from uiautomator2.exceptions import AccessibilityServiceAlreadyRegisteredError
from uiautomator2.exceptions import BaseException as HelperError

from devices.agent.drivers.adb.cable import FAULTS, REFUSES_TOUCHES, SILENCE_LIMIT_S, Cable
from devices.agent.drivers.base import DriverError, MaybeDone, NotDone, Unreachable

PORTS = range(10_000, 32_000)  # below those that Android hands to outgoing connections
MAIN_CLASS = "com.wetest.uia2.Main"
# Those that can hold typed text, the screen's text or the clipboard.
LOG_TAGS = (
    "UIAutomatorStub", "uidumper", "UiObject", "UiObject2", "UiDevice", "InteractionController", "QueryController",
    "ByMatcher", "AccessibilityNodeInfoDumper",
)  # fmt: skip


class Hung(MaybeDone):
    """The phone took the call and stayed silent."""


class ReadHung(NotDone):
    """The same for a call that changes nothing."""


class Helper:
    """It starts with the first call, and again after any call that went wrong."""

    def __init__(self, cable: Cable) -> None:
        self.is_silenced = False
        self._cable = cable
        self._port: int | None = None
        self._server: BasicUiautomatorServer | None = None
        self._is_sound = False

    def read(self, method: str, *params: Any) -> Any:
        """A call that changes nothing. Raises `ReadHung` at once, or another `NotDone` after a second try."""
        for _ in range(2):
            try:
                return self.act(method, *params)
            except Hung as silence:
                raise ReadHung(str(silence)) from None
            except Unreachable:
                raise
            except DriverError as error:
                cause = str(error)
        raise self._cable.not_done(cause)

    def act(self, method: str, *params: Any) -> Any:
        """Send the call once, whatever comes of it."""
        body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
        with closing(self._connect()) as http:
            self._is_sound = False
            try:
                # The helper's web server leaks memory when it compresses.
                headers = {"Content-Type": "application/json", "Accept-Encoding": ""}
                http.request("POST", "/jsonrpc/0", body, headers)
                reply = json.loads(http.getresponse().read())
                failure = reply.get("error")
                result = None if failure else reply["result"]
            except TimeoutError:
                self.stop()  # so that the action cannot land later, on another screen
                raise Hung(f"The phone did not answer within {SILENCE_LIMIT_S:g} s.") from None
            except (*FAULTS, ValueError, KeyError, AttributeError):
                raise MaybeDone("The phone's answer was lost or broken.") from None
        # Only the exception's name: its text may repeat what was typed.
        java_error = re.search(r"[a-z]\.([A-Z]\w+(?:Exception|Error))\b", str(failure))
        cause = java_error[1] if java_error else "an error"
        if cause == "SecurityException" and "INJECT_EVENTS" in str(failure):
            raise NotDone(REFUSES_TOUCHES)
        if failure and cause != "UiObjectNotFoundException":
            raise MaybeDone(f"The phone answered with {cause}.")
        self._is_sound = True
        if failure:
            raise NotDone("No text field has the focus.")
        return result

    def check(self) -> None:
        """Start it if need be. Raises `NotDone` if it does not answer."""
        self._connect().close()

    def stop(self) -> None:
        """Stop it. It also ends with its adb stream, so when the cable is pulled or the agent dies."""
        self._is_sound = False
        if self._server:
            atexit.unregister(self._server.stop_uiautomator)
            self._server.stop_uiautomator(wait=False)
        elif self._port:  # it never became ready, and uiautomator2 keeps that stream to itself
            with suppress(adbutils.AdbError, OSError):
                self._cable.device.shell(["pkill", "-f", f"{MAIN_CLASS} -p {self._port}"])
        self._server = self._port = None

    def _connect(self) -> HTTPConnection:
        """Connect to the helper. Nothing has been sent yet, so one that has died can safely be started again."""
        for _ in range(2):
            try:
                if not self._is_sound:
                    self._restart()
                    self._is_sound = True
                http = HTTPConnection("localhost")
                http.sock = self._cable.device.create_connection(adbutils.Network.TCP, self._port)
            except AccessibilityServiceAlreadyRegisteredError:
                raise NotDone("Another automation tool, such as Appium, holds the phone. Stop it.") from None
            except (*FAULTS, HelperError, AssertionError) as error:  # adbutils asserts on a cut push
                self._is_sound = False
                cause = f"uiautomator2 did not start on the phone ({type(error).__name__})."
            else:
                return http
        raise self._cable.not_done(cause)

    def _restart(self) -> None:
        self.stop()
        self.is_silenced = self._silence_log()
        self._port = secrets.choice(PORTS)
        try:
            self._server = BasicUiautomatorServer(self._cable.device, self._port)
        except BaseException:
            self.stop()
            raise

    def _silence_log(self) -> bool:
        """Silence the helper's log until the phone restarts. Returns whether that took."""
        script = "; ".join(f"setprop log.tag.{tag} S; getprop log.tag.{tag}" for tag in LOG_TAGS)
        return bool(self._cable.device.shell(script).split() == ["S"] * len(LOG_TAGS))
