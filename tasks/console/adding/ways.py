"""The ways to connect a phone, and what a person must copy for each."""

from dataclasses import dataclass
from functools import cached_property
from urllib.parse import urlsplit

import segno
from django.conf import settings

from devices.protocol import PORTAL_RELEASES
from devices.sites import is_loopback
from tasks import commandline, links


@dataclass(frozen=True)
class Way:
    title: str
    about: str
    usual_name: str
    dials_in: bool = False  # the phone itself must reach this server
    needs_model: bool = False  # to plan its own steps


WAYS = {
    "app": Way(
        "With an app",
        "An Android phone runs the open-source Mobilerun Portal app. Once it is set up, it needs no cable.",
        "Phone",
        dials_in=True,
        needs_model=True,
    ),
    "cable": Way(
        "With a cable",
        "An Android phone is plugged into a computer that runs Handrail's agent.",
        "Phone",
        needs_model=True,
    ),
    "browser": Way(
        "In a browser",
        "A phone-sized Chrome on a computer works web apps. It needs no Android.",
        "Browser",
        needs_model=True,
    ),
    "hosted": Way("Hosted", "A phone at a service that offers the same MCP tools is relayed here.", "Hosted phone"),
    "simulated": Way("Simulated", "A made-up phone with a few apps, for trying things out.", "Simulated phone"),
}


@dataclass(frozen=True)
class Copyable:
    text: str

    @property
    def qr_code(self) -> str:
        return str(segno.make(self.text, micro=False).svg_data_uri(scale=4, light="white"))


@dataclass(frozen=True)
class Instructions:
    token: str
    upstream: str = ""
    sites: tuple[str, ...] = ()

    releases = PORTAL_RELEASES

    @cached_property
    def for_the_app(self) -> dict[str, Copyable]:
        """By the names of the app's own fields."""
        return {"WebSocket URL": Copyable(links.portal_url()), "Token": Copyable(self.token)}

    @property
    def setup(self) -> str:
        """It names the server's data folder where it may run beside it, so that the server can bring the phone back."""
        words = "phone", "setup", "--server", settings.BASE_URL, "--apk", "portal.apk"
        command = commandline.command if ThisServer().is_encrypted else commandline.server_command
        return f"HANDRAIL_DEVICE_TOKEN={self.token} {command(*words)}"

    @property
    def cable(self) -> str:
        return self._command("phone")

    @property
    def doctor(self) -> str:
        return self._command("phone", "doctor")

    @property
    def browser(self) -> str:
        return self._command("phone", "--browser", *(word for site in self.sites for word in ("--allow-site", site)))

    @property
    def simulated(self) -> str:
        return self._command("phone", "--simulated")

    @property
    def relay(self) -> str:
        return self._command("relay", "--upstream", self.upstream)

    def _command(self, *words: str) -> str:
        return commandline.command(*words, "--server", settings.BASE_URL, HANDRAIL_DEVICE_TOKEN=self.token)


class ThisServer:
    """What decides the warnings beside an address or a command."""

    @property
    def names_a_path(self) -> bool:
        return commandline.program() != commandline.PROGRAM

    @property
    def is_encrypted(self) -> bool:
        return urlsplit(settings.BASE_URL).scheme == "https"

    @property
    def is_only_local(self) -> bool:
        return is_loopback(urlsplit(settings.BASE_URL).hostname or "")
