"""Installs and sets up the Portal app over a cable, by the content provider that it opens to adb's shell."""

import base64
import json
import re
import zipfile
import zlib
from pathlib import Path
from typing import Any, NamedTuple

from devices.agent.drivers.adb.cable import VENDORS_SWITCHES, Cable
from devices.agent.drivers.adb.dumpsys import find
from devices.agent.drivers.base import NotDone
from devices.protocol import PORTAL_RELEASES

PACKAGE = "com.mobilerun.portal"
SERVICE = f"{PACKAGE}/{PACKAGE}.service.MobilerunAccessibilityService"
SERVICES_SETTING = "enabled_accessibility_services"
MAX_MANIFEST_BYTES = 5_000_000

DOWNLOAD = f"Download the newest APK from {PORTAL_RELEASES}, and name it with --apk."

# By a part of what Android's installer says.
INSTALL_ADVICE = {
    "USER_RESTRICTED": "Unlock the phone and accept the installation. On a Xiaomi, first turn on “Install via USB” in "
    "Developer options. On a Samsung, turn off “Auto Blocker” under Security and privacy.",
    "VERIFICATION": "Play Protect refused it. In Developer options, turn off “Verify apps over USB” until it is in.",
    "ABORTED": "It was declined on the phone. Run this again, and accept it there.",
    "UPDATE_INCOMPATIBLE": "The Portal app on the phone has another signature. Uninstall it first.",
    "VERSION_DOWNGRADE": "The phone has a newer version. Leave out --apk to keep it.",
    "INSUFFICIENT_STORAGE": "The phone is full. Free some space.",
    "OLDER_SDK": "The phone's Android is too old for this version.",
}


class Dialling(NamedTuple):
    url: str
    state: str  # CONNECTED, CONNECTING, RECONNECTING, DISCONNECTED, UNAUTHORIZED and so on


class CabledPortal:
    """Every call blocks, and raises `NotDone` with what a person can do about it."""

    def __init__(self, serial: str) -> None:
        self.cable = Cable(serial)

    def version(self) -> str | None:
        """None if the app is not installed."""
        return find(r"versionName=(\S+)", self.cable.read_shell("dumpsys", "package", PACKAGE)) or None

    def install(self, apk: Path) -> None:
        """Install the app with no permission granted: it would take text messages and the location too."""
        _check_is_portal(apk)
        said = self.cable.install(apk)
        if not re.search(r"(?m)^Success\b", said):
            cause = find(r"(INSTALL_\w+)", said) or said.strip()[:200]
            advice = next((words for part, words in INSTALL_ADVICE.items() if part in cause), "")
            raise NotDone(f"Android would not install it ({cause}). {advice}".strip())

    def switch_on(self) -> None:
        """Add its accessibility service to those that the owner has on."""
        listed = self.cable.read_shell("settings", "get", "secure", SERVICES_SETTING).strip()
        services = dict.fromkeys([*(name for name in listed.split(":") if "/" in name), SERVICE])
        for name, value in {SERVICES_SETTING: ":".join(services), "accessibility_enabled": "1"}.items():
            if "SecurityException" in self.cable.read_shell("settings", "put", "secure", name, value):
                raise NotDone(f"The phone lets no computer change its settings. {VENDORS_SWITCHES}")

    def is_on(self) -> bool:
        return self._query("ping") is not None

    def hide_overlay(self) -> None:
        """Stop it drawing a numbered box round every element."""
        self._insert("overlay_visible", "visible:b:false")

    def spare_from_battery_saving(self) -> bool:
        """Keep Android from cutting its network while the screen is off. Returns whether that took."""
        self.cable.read_shell("dumpsys", "deviceidle", "whitelist", f"+{PACKAGE}")
        return PACKAGE in self.cable.read_shell("dumpsys", "deviceidle", "whitelist")

    def dial(self, url: str, token: str) -> None:
        url, token = (base64.b64encode(text.encode()).decode() for text in (url, token))
        self._insert("configure_reverse_connection", f"url_base64:s:{url}", f"token_base64:s:{token}", "enabled:b:true")

    def redial(self) -> None:
        self._insert("configure_reverse_connection", "enabled:b:true")

    def dialling(self) -> Dialling:
        status = self._query("cloud/status")
        if not isinstance(status, dict):
            raise NotDone(f"This version of the Portal app does not tell whether it is connected. {DOWNLOAD}")
        return Dialling(str(status.get("reverseConnectionUrl")), str(status.get("connectionState")))

    def redial_after_restarts(self) -> bool:
        """False if this version of the app cannot."""
        self._insert("cloud/reconnect_after_restart", "enabled:b:true")
        status = self._query("cloud/reconnect_after_restart")
        return isinstance(status, dict) and status.get("enabled") is True

    def _insert(self, path: str, *values: str) -> None:
        """Give the app a setting. Android does not print its answer, so what matters is read back."""
        bindings = [word for value in values for word in ("--bind", value)]
        self.cable.read_shell("content", "insert", "--uri", f"content://{PACKAGE}/{path}", *bindings)

    def _query(self, path: str) -> Any:
        """The app's result, or None if it gave an error or did not answer."""
        row = self.cable.read_shell("content", "query", "--uri", f"content://{PACKAGE}/{path}")
        try:
            return json.loads(find(r"result=(\{.*\})", row)).get("result")
        except ValueError:
            return None


def _check_is_portal(apk: Path) -> None:
    """Refuse any other app's APK, which a slip of the hand would install."""
    try:
        with zipfile.ZipFile(apk) as archive, archive.open("AndroidManifest.xml") as file:
            manifest = file.read(MAX_MANIFEST_BYTES)
    except OSError as error:
        raise NotDone(f"{apk} cannot be read: {error.strerror}.") from None
    except (zipfile.BadZipFile, KeyError, zlib.error, EOFError, RuntimeError):
        raise NotDone(f"{apk} is not an APK, or not a whole one. {DOWNLOAD}") from None
    if not any(PACKAGE.encode(encoding) in manifest for encoding in ("utf-8", "utf-16-le")):
        raise NotDone(f"{apk} is another app than Mobilerun Portal. {DOWNLOAD}")
