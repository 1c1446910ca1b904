"""`handrail phone setup`: puts the Portal app on the phone on the cable, and connects it to a server."""

import asyncio
import time
from collections.abc import Callable
from pathlib import Path
from urllib.parse import urlsplit

from devices.agent.commands import doctor, terminal
from devices.agent.commands.doctor import Finding
from devices.agent.drivers.adb.cable import choose_phone
from devices.agent.drivers.adb.portal_app import DOWNLOAD, CabledPortal
from devices.agent.drivers.base import DriverError, NotDone
from devices.agent.link import Server
from devices.agent.portal import tether
from devices.protocol import portal_address

STARTS_WITHIN_S, CONNECTS_WITHIN_S, ASK_EVERY_S = 20, 40, 0.5

SWITCH_IT_ON = (
    "Android did not start Portal's service. On the phone, switch Mobilerun Portal on in Settings, under "
    "Accessibility. If that is greyed out, open the app's App info, then ⋮ and “Allow restricted settings”."
)
REFUSALS = {
    "UNAUTHORIZED": "The server refused the token. Was it rotated meanwhile?",
    "BAD_REQUEST": "The server, or a proxy before it, refused the app's request.",
    "LIMIT_EXCEEDED": "The server, or a proxy before it, forbade the connection.",
}


async def run(server_url: str, token: str, serial: str | None, apk: Path | None, by_cable: bool) -> int:
    """Take the steps up to the first that fails, and return the exit status. All may safely be repeated."""
    terminal.show(str(reached := await doctor.check_server(server_url, token)))
    if not reached.ok:
        return 1
    setup = _Setup(Server(server_url, token), token, serial, apk)
    if by_cable and not setup.server.is_local:
        own_url = f"http://127.0.0.1:{urlsplit(server_url).port or 80}"
        if not (await doctor.check_server(own_url, token)).ok:
            why = f"--by-cable needs the server on this computer, and {own_url} does not take the token."
            terminal.show(str(Finding("cable", False, why)))
            return 1
        setup.server = Server(own_url, token)
    steps = {
        "phone": setup.find_phone,
        "app": setup.install,
        "accessibility": setup.switch_on,
        "battery": setup.spare,
        "connection": setup.connect,
        "restarts": setup.outlast_restarts,
    }
    for name, step in steps.items():
        try:
            finding = Finding(name, True, await asyncio.to_thread(step))
        except DriverError as error:
            finding = Finding(name, False, str(error))
        terminal.show(str(finding))
        if not finding.ok:
            return 1
    terminal.show(setup.last_words)
    return 0


class _Setup:
    """Each step returns what it did, or raises with the cause."""

    _app: CabledPortal

    def __init__(self, server: Server, token: str, serial: str | None, apk: Path | None) -> None:
        self.server = server
        self._token, self._serial, self._apk = token, serial, apk

    @property
    def _url(self) -> str:
        return portal_address(self.server.url.replace("://localhost", "://127.0.0.1", 1))

    def find_phone(self) -> str:
        self._app = CabledPortal(serial := choose_phone(self._serial))
        return f"{self._app.cable.read_shell('getprop', 'ro.product.model')} ({serial}) allows USB debugging."

    def install(self) -> str:
        if self._apk:
            self._app.install(self._apk)
        if not (version := self._app.version()):
            raise NotDone(f"The Portal app is not on the phone. {DOWNLOAD}")
        return f"Mobilerun Portal {version} is installed."

    def switch_on(self) -> str:
        if not self._app.is_on():
            self._app.switch_on()
        if not _comes_true(self._app.is_on, STARTS_WITHIN_S):
            raise NotDone(SWITCH_IT_ON)
        self._app.hide_overlay()
        return "Its service is on, and its overlay is off."

    def spare(self) -> str:
        if self._app.spare_from_battery_saving():
            return "It may use the network while the screen is off."
        return "The phone did not take this setting. In the app's App info, set Battery to Unrestricted."

    def connect(self) -> str:
        if port := tether.cable_port(self._url):
            self._app.cable.carry(port)
        self._app.dial(self._url, self._token)
        # At first the app may still tell how its earlier connection stood.
        time.sleep(2 * ASK_EVERY_S)
        _comes_true(lambda: self._app.dialling().state in ("CONNECTED", *REFUSALS), CONNECTS_WITHIN_S)
        dialling = self._app.dialling()
        if dialling.url != self._url:
            raise NotDone(f"The app did not take the address. {DOWNLOAD}")
        if dialling.state != "CONNECTED":
            raise NotDone(REFUSALS.get(dialling.state) or self._why_it_cannot_connect)
        return f"It is online at {self._url}" + (", through the cable." if port else ".")

    def outlast_restarts(self) -> str:
        try:
            tether.note(self._app.cable.serial, self._url)
        except OSError as error:
            raise NotDone(f"The data folder cannot be written ({error}). Set HANDRAIL_DATA_DIR.") from None
        if self._app.redial_after_restarts():
            return "It will dial again when the phone restarts."
        return "This version of the app cannot dial again when the phone restarts. Update it, or tap Reconnect then."

    @property
    def last_words(self) -> str:
        if self.server.is_local:
            return "The phone is ready. Leave it plugged in: it reaches the server through the cable."
        if self.server.is_exposed:
            return (
                "The phone is ready, and can be unplugged. Its connection is not encrypted, so it is sent no stored "
                "login or password. If the server is on this computer, run this again with --by-cable for those."
            )
        return "The phone is ready, and can be unplugged."

    @property
    def _why_it_cannot_connect(self) -> str:
        failed = f"The app could not connect to {self._url}."
        if self.server.is_encrypted:
            return (
                f"{failed} Check that the phone's browser opens {self.server.url}, that the certificate is from a "
                "public authority, as the app trusts no other, and that `handrail portal` or `handrail up` runs there."
            )
        if self.server.is_local:
            return f"{failed} Check that `handrail up` serves that port, and that no VPN on the phone blocks it."
        return f"{failed} Check that the phone is on the same network, and this computer's firewall. Or use --by-cable."


def _comes_true(condition: Callable[[], bool], within_s: float) -> bool:
    deadline = time.monotonic() + within_s
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(ASK_EVERY_S)
    return True
