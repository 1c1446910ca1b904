"""Blocking calls to one phone: shell commands, and JSON-RPC to uiautomator2's helper on it.

uiautomator2 installs and starts the helper, but the calls are our own. Its client repeats a click
after an error, ignores its timeout, and puts typed text in its log and its exceptions.
"""

import json
import re
import shutil
import subprocess
from contextlib import closing
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from typing import Any

import adbutils
from uiautomator2.exceptions import AccessibilityServiceAlreadyRegisteredError
from uiautomator2.exceptions import BaseException as HelperError

from devices.agent.drivers.adb.helper import Helper
from devices.agent.drivers.base import DriverError, MaybeDone, NotDone, Unreachable
from devices.host import how_to_install

SILENCE_LIMIT_S = 15.0
INSTALL_LIMIT_S = 180  # the phone may wait for a person to accept
APK_ON_THE_PHONE = "/data/local/tmp/handrail-install.apk"

_FAULTS = (adbutils.AdbError, OSError, EOFError, HTTPException, subprocess.SubprocessError)

_ADVICE = {
    "unauthorized": "is not authorised. Unlock it and accept “Allow USB debugging”.",
    "no": "is closed to this user. Install the udev rules for Android devices.",  # "no permissions"
    None: "is not connected. Check the cable, and that USB debugging is on.",
}

_NO_ADB = f"adb, Android's tool for a phone on a cable, is missing. {how_to_install('adb')}"

VENDORS_SWITCHES = (
    "In Developer options, turn on “USB debugging (Security settings)” on a Xiaomi, or “Disable permission monitoring” "
    "on an Oppo, Realme or OnePlus. Then restart the phone."
)
REFUSES_TOUCHES = f"The phone refuses touches from a computer. {VENDORS_SWITCHES}"


class Hung(MaybeDone):
    """The phone took the call and stayed silent."""


def attached_phones() -> dict[str, str]:
    """The state of every phone that adb sees, by serial. `device_list` would hide unauthorised ones."""
    try:
        return {phone.serial: phone.state for phone in _client().list()}
    except _FAULTS as error:
        raise Unreachable(f"adb does not answer: {error}" if _is_installed() else _NO_ADB) from None


def _is_installed() -> bool:
    """Whether there is an adb. adbutils brings its own, but not for Apple silicon or ARM Linux."""
    try:
        return shutil.which(adbutils.adb_path()) is not None
    except adbutils.AdbError:
        return False


def choose_phone(serial: str | None = None) -> str:
    """The serial of the named phone, or of the only one, if it is ready for use."""
    phones = attached_phones()
    if serial is None:
        if not phones:
            raise Unreachable("No phone is connected. Check the cable, and that USB debugging is on.")
        if len(phones) > 1:
            each = ", ".join(f"{name} ({'ready' if state == 'device' else state})" for name, state in phones.items())
            raise NotDone(f"Several phones are connected. Choose one with --serial: {each}.")
        [serial] = phones
    if (state := phones.get(serial)) != "device":
        raise Unreachable(f"Phone {serial} " + _ADVICE.get(state, f"is {state}. Plug it in again."))
    return serial


def _client() -> adbutils.AdbClient:
    return adbutils.AdbClient(socket_timeout=SILENCE_LIMIT_S)


class _ImpatientDevice(adbutils.AdbDevice):  # type: ignore[misc]
    """Puts our limit on every socket, those that uiautomator2 opens included."""

    def open_transport(self, command: str | None = None, timeout: float | None = None) -> Any:
        return super().open_transport(command, SILENCE_LIMIT_S)

    def shell(self, cmdargs: Any, stream: bool = False, *_: Any, **__: Any) -> Any:
        if not stream:
            return super().shell(cmdargs, timeout=SILENCE_LIMIT_S)
        connection = self.open_shell(cmdargs)
        connection.conn.settimeout(None)  # the helper lives as long as this silent stream
        return connection


class Cable:
    def __init__(self, serial: str) -> None:
        self.serial = serial
        self._device = _ImpatientDevice(_client(), serial)
        self._helper = Helper(self._device)
        self._helper_is_sound = False

    def read_shell(self, *command: str) -> str:
        try:
            return self.act_shell(*command)
        except MaybeDone as error:
            raise self._not_done(str(error)) from None

    def act_shell(self, *command: str) -> str:
        """Run a command once. Each word reaches the phone's shell quoted, so none can be code."""
        try:
            output: str = self._device.shell([*command])
        except _FAULTS as error:
            raise MaybeDone(f"The phone did not answer `{command[0]}`: {error}") from None
        if "INJECT_EVENTS" in output and command[0] == "input":
            raise NotDone(REFUSES_TOUCHES)
        return output

    def install(self, apk: Path) -> str:
        """Install or update an app. Returns what Android's installer says."""
        try:
            self._device.sync.push(apk, APK_ON_THE_PHONE)
            patient = adbutils.AdbDevice(_client(), self.serial)
            said: str = patient.shell(["pm", "install", "-r", APK_ON_THE_PHONE], timeout=INSTALL_LIMIT_S)
        except (*_FAULTS, AssertionError) as error:  # adbutils asserts on a cut push
            raise self._not_done(f"The installation did not end ({error}). Look at the phone's screen.") from None
        self.read_shell("rm", "-f", APK_ON_THE_PHONE)
        return said

    def carry(self, port: int) -> None:
        """Lead this port of the phone's own address to the same port here, until the cable is pulled."""
        try:
            self._device.reverse(f"tcp:{port}", f"tcp:{port}")
        except _FAULTS as error:
            raise self._not_done(f"The cable cannot carry port {port} ({error}). Give the server another.") from None

    def carries(self, port: int) -> bool:
        try:
            return any(rule.remote == f"tcp:{port}" for rule in self._device.reverse_list())
        except _FAULTS as error:
            raise self._not_done(f"The phone did not answer: {error}") from None

    def read(self, method: str, *params: Any) -> Any:
        """A call that changes nothing. Raises `Hung`, or `NotDone` after a second try."""
        for _ in range(2):
            try:
                return self.act(method, *params)
            except (Hung, Unreachable):
                raise
            except DriverError as error:
                cause = str(error)
        raise self._not_done(cause)

    def act(self, method: str, *params: Any) -> Any:
        """Send the call once, whatever comes of it."""
        body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
        with closing(self._reach_helper()) as http:
            self._helper_is_sound = False
            try:
                # The helper's web server leaks memory when it compresses.
                headers = {"Content-Type": "application/json", "Accept-Encoding": ""}
                http.request("POST", "/jsonrpc/0", body, headers)
                reply = json.loads(http.getresponse().read())
                failure = reply.get("error")
                result = None if failure else reply["result"]
            except TimeoutError:
                self.stop_helper()  # so that the action cannot land later, on another screen
                raise Hung(f"The phone did not answer within {SILENCE_LIMIT_S:g} s.") from None
            except (*_FAULTS, ValueError, KeyError, AttributeError):
                raise MaybeDone("The phone's answer was lost or broken.") from None
        # Only the exception's name: its text may repeat what was typed.
        java_error = re.search(r"[a-z]\.([A-Z]\w+(?:Exception|Error))\b", str(failure))
        cause = java_error[1] if java_error else "an error"
        if cause == "SecurityException" and "INJECT_EVENTS" in str(failure):
            raise NotDone(REFUSES_TOUCHES)
        if failure and cause != "UiObjectNotFoundException":
            raise MaybeDone(f"The phone answered with {cause}.")
        self._helper_is_sound = True
        if failure:
            raise NotDone("No text field has the focus.")
        return result

    def check_helper(self) -> None:
        self._reach_helper().close()

    @property
    def logs_typing(self) -> bool:
        return not self._helper.is_silenced

    def stop_helper(self) -> None:
        self._helper_is_sound = False
        self._helper.stop()

    def _reach_helper(self) -> HTTPConnection:
        """Connect to the helper. Nothing has been sent yet, so one that has died can safely be started again."""
        for _ in range(2):
            try:
                if not self._helper_is_sound:
                    self._helper.restart()
                    self._helper_is_sound = True
                http = HTTPConnection("localhost")
                http.sock = self._device.create_connection(adbutils.Network.TCP, self._helper.port)
            except AccessibilityServiceAlreadyRegisteredError:
                raise NotDone("Another automation tool, such as Appium, holds the phone. Stop it.") from None
            except (*_FAULTS, HelperError, AssertionError) as error:  # adbutils asserts on a cut push
                self._helper_is_sound = False
                cause = f"uiautomator2 did not start on the phone ({type(error).__name__})."
            else:
                return http
        raise self._not_done(cause)

    def _not_done(self, cause: str) -> NotDone:
        choose_phone(self.serial)  # a missing phone is the better explanation
        return NotDone(cause)
