"""Finding the phones that adb sees, and blocking calls to one of them."""

import shutil
import subprocess
from http.client import HTTPException
from pathlib import Path
from typing import Any

import adbutils

from devices.agent.drivers.base import MaybeDone, NotDone, Unreachable
from devices.host import how_to_install

SILENCE_LIMIT_S = 15.0
INSTALL_LIMIT_S = 180  # the phone may wait for a person to accept
APK_ON_THE_PHONE = "/data/local/tmp/handrail-install.apk"

FAULTS = (adbutils.AdbError, OSError, EOFError, HTTPException, subprocess.SubprocessError)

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


def attached_phones() -> dict[str, str]:
    """The state of every phone that adb sees, by serial. `device_list` would hide unauthorised ones."""
    try:
        return {phone.serial: phone.state for phone in _client().list()}
    except FAULTS as error:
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
        self.device = _ImpatientDevice(_client(), serial)

    def read_shell(self, *command: str) -> str:
        try:
            return self.act_shell(*command)
        except MaybeDone as error:
            raise self.not_done(str(error)) from None

    def act_shell(self, *command: str) -> str:
        """Run a command once. Each word reaches the phone's shell quoted, so none can be code."""
        try:
            output: str = self.device.shell([*command])
        except FAULTS as error:
            raise MaybeDone(f"The phone did not answer `{command[0]}`: {error}") from None
        if "INJECT_EVENTS" in output and command[0] == "input":
            raise NotDone(REFUSES_TOUCHES)
        return output

    def install(self, apk: Path) -> str:
        """Install or update an app. Returns what Android's installer says."""
        try:
            self.device.sync.push(apk, APK_ON_THE_PHONE)
            patient = adbutils.AdbDevice(_client(), self.serial)
            said: str = patient.shell(["pm", "install", "-r", APK_ON_THE_PHONE], timeout=INSTALL_LIMIT_S)
        except (*FAULTS, AssertionError) as error:  # adbutils asserts on a cut push
            raise self.not_done(f"The installation did not end ({error}). Look at the phone's screen.") from None
        self.read_shell("rm", "-f", APK_ON_THE_PHONE)
        return said

    def carry(self, port: int) -> None:
        """Lead this port of the phone's own address to the same port here, until the cable is pulled."""
        try:
            self.device.reverse(f"tcp:{port}", f"tcp:{port}")
        except FAULTS as error:
            raise self.not_done(f"The cable cannot carry port {port} ({error}). Give the server another.") from None

    def carries(self, port: int) -> bool:
        try:
            return any(rule.remote == f"tcp:{port}" for rule in self.device.reverse_list())
        except FAULTS as error:
            raise self.not_done(f"The phone did not answer: {error}") from None

    def not_done(self, cause: str) -> NotDone:
        """The error for a call that failed. It raises `Unreachable` if the phone is gone, as that explains more."""
        choose_phone(self.serial)
        return NotDone(cause)
