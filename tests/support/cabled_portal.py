"""A fake Android on which the Portal app can be installed and set up, as its source at 0.7.27 has it."""

import base64
import contextlib
import json
import socket
import zipfile
from urllib.parse import urlsplit

from tests.support.fake_android import FakeAndroid
from tests.support.portal_app import VERSION, PortalApp

PACKAGE = "com.mobilerun.portal"
SERVICE = f"{PACKAGE}/{PACKAGE}.service.MobilerunAccessibilityService"
TALKBACK = "com.example.reader/.Service"


def write_apk(path, package=PACKAGE):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("AndroidManifest.xml", b"\x03\x00\x08\x00" + package.encode("utf-16-le"))
    return path


class _App(PortalApp):
    """Its own address, 127.0.0.1, leads somewhere only where the cable carries the port."""

    def __init__(self, android):
        super().__init__()
        self._android = android

    async def _converse(self, url, headers, options):
        try:
            connection = socket.create_connection(self._android.carried[urlsplit(url).port].getsockname())
        except (KeyError, OSError):
            return ""
        return await super()._converse(url, headers, {"sock": connection})


class AndroidForPortal(FakeAndroid):
    def __init__(self):
        super().__init__()
        self.app, self.version = _App(self), None
        self.secure_settings = {"enabled_accessibility_services": TALKBACK}
        self.install_failure = ""
        self.guards_its_settings = False
        self.starts_services = self.knows_of_restarts = self.shows_overlay = True
        self.redials_after_restarts = self.is_spared = False
        self.url = self.token = ""
        self.dials = 0
        self._dialling = contextlib.ExitStack()

    def stop_dialling(self):
        self._dialling.close()
        self.app.has_given_up = True

    @property
    def _service_runs(self):
        is_enabled = self.secure_settings.get("accessibility_enabled") == "1" and self.starts_services
        return self.version and is_enabled and SERVICE in self.secure_settings["enabled_accessibility_services"]

    def _output(self, words):
        match words:
            case ["pm", "install", "-r", path] if path in self.files:
                self.version = self.version if self.install_failure else VERSION
                return f"Failure [{self.install_failure}: no]" if self.install_failure else "Success"
            case ["rm", "-f", path]:
                self.files.pop(path, None)
            case ["dumpsys", "package", _]:
                return f"    versionName={self.version}" if self.version else "Unable to find package"
            case ["dumpsys", "deviceidle", "whitelist", *change]:
                self.is_spared |= change == [f"+{PACKAGE}"]
                return f"user,{PACKAGE},10200" if self.is_spared else ""
            case ["settings", "get", "secure", name]:
                return self.secure_settings.get(name, "null")
            case ["settings", "put", "secure", _, _] if self.guards_its_settings:
                return "java.lang.SecurityException: Permission denial: writing to settings"
            case ["settings", "put", "secure", name, value]:
                self.secure_settings[name] = value
            case ["content", *_] if not self.version:
                return f"Error while accessing provider:{PACKAGE}"
            case ["content", "query", "--uri", uri]:
                result = self._query(uri.removeprefix(f"content://{PACKAGE}/"))
                reply = {"status": "success", "result": result} if result else {"status": "error", "error": "No"}
                return "Row: 0 result=" + json.dumps(reply).replace("/", "\\/")
            case ["content", "insert", "--uri", uri, *bindings]:
                values = {name: value for name, _, value in (each.split(":", 2) for each in bindings[1::2])}
                self._insert(uri.removeprefix(f"content://{PACKAGE}/"), values)
            case _:
                return super()._output(words)
        return ""

    def _query(self, path):
        match path:
            case "ping" if self._service_runs:
                return "pong"
            case "cloud/status":
                return {"connectionState": self._connection_state(), "reverseConnectionUrl": self.url}
            case "cloud/reconnect_after_restart" if self.knows_of_restarts:
                return {"enabled": self.redials_after_restarts, "credentialsPresent": bool(self.token)}
        return None

    def _connection_state(self):
        if self.app.socket:
            return "CONNECTED"
        if not self.app.has_given_up and self.url:
            return "RECONNECTING"
        return "UNAUTHORIZED" if self.app.closes and "401" in self.app.closes[-1] else "DISCONNECTED"

    def _insert(self, path, values):
        match path:
            case "overlay_visible" if self._service_runs:
                self.shows_overlay = values["visible"] == "true"
            case "cloud/reconnect_after_restart" if self.knows_of_restarts and self.token:
                self.redials_after_restarts = values["enabled"] == "true"
            case "configure_reverse_connection":
                for name in ("url", "token"):
                    if encoded := values.get(f"{name}_base64"):
                        setattr(self, name, base64.b64decode(encoded).decode())
                self.stop_dialling()
                self.dials += 1
                server_url = "http" + self.url.removeprefix("ws").removesuffix("/v1/portal")
                self._dialling.enter_context(self.app.dialling(server_url, self.token))
