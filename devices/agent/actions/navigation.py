"""Getting about without aiming at anything: apps, links, keys and waiting."""

import re
from urllib.parse import urlsplit

from pydantic import Field, field_validator

from devices.agent.actions.base import BadMove, Controls, Move, PhoneAction, Wording
from devices.agent.actions.risks import Harmless, OpensLink, PressesEnter
from devices.agent.drivers.base import App, Key
from devices.agent.screen import Element, Screen
from devices.protocol import Name

_PACKAGE = re.compile(r"[A-Za-z]\w*(\.\w+)+", re.ASCII)

# These run code, read the phone's files, or name any part of any app.
BARRED_SCHEMES = {"javascript", "data", "blob", "file", "content", "intent", "android-app", "view-source", "chrome"}


class OpenApp(PhoneAction):
    """Open an app by its name or package. restart closes it first."""

    name = "open_app"

    app: Name = Field(min_length=1)
    restart: bool = False

    def aim(self, screen: Screen) -> Move:
        return Move(self, Harmless())

    def wording(self, target: Element | None) -> Wording:
        return Wording.of("Restart", "Restarted", self.app) if self.restart else Wording.of("Open", "Opened", self.app)

    async def perform(self, move: Move, screen: Screen, controls: Controls) -> None:
        package = package_of(self.app, controls.apps)
        if self.restart:
            await controls.driver.close_app(package)
        await controls.driver.open_app(package)


def package_of(wanted: str, apps: list[App]) -> str:
    """The package of the app so named. Some phones tell no names, so Contacts also finds com.android.contacts."""
    key = _squeezed(wanted)
    for matches in (
        [app for app in apps if app.package == wanted],
        [app for app in apps if key and _squeezed(app.name) == key],
        [app for app in apps if key in map(_squeezed, [*app.package.split(".")[1:], *app.name.split()]) and key],
    ):
        if len(matches) == 1:
            return matches[0].package
        if matches:
            raise BadMove(f"Several apps fit {wanted}. Name one: {', '.join(app.package for app in matches[:20])}.")
    if _PACKAGE.fullmatch(wanted):
        return wanted  # it may have been installed since the task began
    raise BadMove(f"No app is named {wanted}. Give a package from the list of apps, or tap its icon.")


def _squeezed(name: str) -> str:
    return "".join(filter(str.isalnum, name)).casefold()


class OpenLink(PhoneAction):
    """Open a web address or an app's link."""

    name = "open_link"

    url: str = Field(max_length=2000)

    @field_validator("url")
    @classmethod
    def _is_a_link(cls, url: str) -> str:
        # Browsers read a backslash as a slash, and so would go to another host than the one shown.
        if not (re.fullmatch(r"[A-Za-z][A-Za-z0-9+.-]*:[^\s\\]+", url) and url.isprintable()):
            raise ValueError("must be a whole link such as https://example.com/, with no spaces or backslashes")
        parts = urlsplit(url)
        if parts.scheme in BARRED_SCHEMES:
            raise ValueError(f"{parts.scheme}: links are never opened")
        if "@" in parts.netloc:
            raise ValueError("must not hold a user name")
        return url

    def aim(self, screen: Screen) -> Move:
        return Move(self, OpensLink(self.url))

    def wording(self, target: Element | None) -> Wording:
        return Wording.of("Open", "Opened", f"the link {self.url}")

    async def perform(self, move: Move, screen: Screen, controls: Controls) -> None:
        await controls.driver.open_link(self.url)


class Press(PhoneAction):
    """Press a key, or open the recent apps or the notification shade."""

    name = "press"

    key: Key

    def aim(self, screen: Screen) -> Move:
        return Move(self, PressesEnter(), screen.focused) if self.key == "enter" else Move(self, Harmless())

    def wording(self, target: Element | None) -> Wording:
        return Wording.of("Press", "Pressed", self.key.capitalize())

    async def perform(self, move: Move, screen: Screen, controls: Controls) -> None:
        await controls.driver.press(self.key)


class Wait(PhoneAction):
    """Wait up to 30 s for something to load or arrive."""

    name = "wait"
    needs_effect = False

    seconds: float = Field(default=2, ge=0, le=30)

    def aim(self, screen: Screen) -> Move:
        return Move(self, Harmless())

    def wording(self, target: Element | None) -> Wording:
        return Wording.of("Wait", "Waited", f"{self.seconds:g} s")

    async def perform(self, move: Move, screen: Screen, controls: Controls) -> None:
        await controls.sleep(self.seconds)
