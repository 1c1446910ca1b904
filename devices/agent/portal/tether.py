"""Brings back the Portal phones on this computer's cables.

The app stops dialling about 25 s into an outage, and pulling a cable ends the port that it carried. So `phone setup`
notes each phone, and `handrail up` tells it to dial again when the server starts and when the phone is plugged in.
"""

import asyncio
import logging
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote, unquote, urlsplit

from devices.agent.drivers.base import DriverError
from devices.agent.fleet import SetupError, attached_phones
from devices.host import data_folder
from devices.sites import is_loopback

log = logging.getLogger(__name__)

CHECK_EVERY_S = 3
NEEDS_NO_REDIAL = ("CONNECTED", "UNAUTHORIZED")


def note(serial: str, url: str) -> None:
    """Remember that the phone with this serial number dials `url`."""
    data_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
    _notes().mkdir(exist_ok=True)
    (_notes() / quote(serial, safe="")).write_text(url, encoding="utf-8")


def cable_port(url: str) -> int | None:
    """The port that the cable must carry for a phone to reach this address, if it is this computer's own."""
    parts = urlsplit(url)
    return (parts.port or (443 if parts.scheme == "wss" else 80)) if is_loopback(parts.hostname or "") else None


class Tether:
    def __init__(self, urls: Collection[str]) -> None:
        """`urls` are those at which the app reaches this server."""
        self._urls = urls
        self._seen_to: set[str] = set()  # since each was plugged in

    async def serve(self) -> None:
        while True:
            await asyncio.to_thread(self.see_to_phones)
            await asyncio.sleep(CHECK_EVERY_S)

    def see_to_phones(self) -> None:
        """See to each of this server's phones that is plugged in. If none was set up, adb is asked nothing."""
        with suppress(OSError, DriverError, SetupError):  # the phone's page says what to tap meanwhile
            noted = {unquote(file.name): file.read_text("utf-8", "replace") for file in _notes().glob("*")}
            ours = {serial: url for serial, url in noted.items() if url in self._urls}
            plugged_in = {serial for serial, state in attached_phones().items() if state == "device"} if ours else set()
            self._seen_to &= plugged_in
            for serial in plugged_in & ours.keys():
                with suppress(DriverError):  # it may still be starting
                    self._see_to(serial, ours[serial])

    def _see_to(self, serial: str, url: str) -> None:
        """Have the app dial again, once for each plugging in, so that an owner's Disconnect is not overruled."""
        from devices.agent.drivers.adb.portal_app import CabledPortal  # needs the `agent` extra

        app, port = CabledPortal(serial), cable_port(url)
        if serial in self._seen_to and (port is None or app.cable.carries(port)):
            return
        dialling = app.dialling()
        if dialling.url != url:  # it has been given to another server
            (_notes() / quote(serial, safe="")).unlink(missing_ok=True)
            return
        if port:
            app.cable.carry(port)
        if dialling.state not in NEEDS_NO_REDIAL:
            log.info("Told the Portal app on %s to dial again.", serial)
            app.redial()
        self._seen_to.add(serial)


def _notes() -> Path:
    return data_folder() / "cabled-portals"
