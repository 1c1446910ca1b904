"""What the agent needs of a phone, real or simulated. Positions are pixels of the screen as it is rotated."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Literal

from PIL.Image import Image

from devices.agent.screen import Point, Screen
from devices.protocol import DeviceKind

Key = Literal["back", "home", "enter", "recents", "notifications"]
NoImage = Literal["secure", "timeout", "corrupt"]
Picture = tuple[Image, None] | tuple[None, NoImage]


class DriverError(Exception):
    """The phone failed. The message is for a person, and never holds typed text."""


class NotDone(DriverError):
    """It certainly did not happen, so trying again is safe."""


class Unreachable(NotDone):
    """The phone is unplugged, offline or unauthorised. It may come back."""


class SecretNotSent(NotDone):
    """It would not stay private on its way into the field, so a person must type it on the phone."""


class MaybeDone(DriverError):
    """The action was sent and no clear reply came. Never repeat it."""


@dataclass(frozen=True)
class Observation:
    """What one reading of the tree tells."""

    screen: Screen = field(repr=False)  # with no elements if the tree failed or is empty
    locked: bool = False  # only a person can get past the lock screen
    no_secrets: str = ""  # why the agent cannot type a secret here


@dataclass(frozen=True)
class App:
    package: str
    name: str = ""  # adb does not tell an app's display name


@dataclass(frozen=True)
class PhoneState:
    battery: int | None  # percent
    network: str  # "wifi", "cellular", "none" and so on
    locale: str
    foreground_app: str
    apps: list[App]  # those that can be opened
    time: str = ""  # ISO 8601 with the offset from UTC, as the phone's own clock has it
    time_zone: str = ""
    no_secrets: str = ""  # why the agent cannot type a secret here
    software: str = ""  # the name and version of the app that works the phone for us, if any


class Driver(ABC):
    """Reads raise `NotDone` when they fail. Actions raise `NotDone` or `MaybeDone`, and never retry."""

    kind: DeviceKind
    model: str
    tells_loading = False  # `Screen.loading` is true whenever the app waits for an answer
    private_link = True  # what is typed reaches the phone unseen by others, which stored logins need
    settle_s = 0.3  # how long the screen must stay the same to count as still

    @abstractmethod
    async def observe(self) -> Observation:
        """Read the screen's tree as it is now, first waking the screen if it sleeps."""

    @abstractmethod
    async def screenshot(self, size: Point) -> Picture:
        """Take a picture in the shape of `size`, that of the screen that was last read, or say why there is none."""

    async def size(self) -> tuple[int, int]:
        """Width and height, for a driver that can tell them faster than it can observe."""
        screen = (await self.observe()).screen
        return screen.width, screen.height

    @abstractmethod
    async def state(self) -> PhoneState: ...

    @abstractmethod
    async def tap(self, x: int, y: int) -> None: ...

    @abstractmethod
    async def long_press(self, x: int, y: int) -> None: ...

    @abstractmethod
    async def swipe(self, x: int, y: int, to_x: int, to_y: int) -> None: ...

    @abstractmethod
    async def drag(self, x: int, y: int, to_x: int, to_y: int) -> None:
        """Hold until the thing is picked up, move slowly, and let go."""

    @abstractmethod
    async def set_text(self, text: str) -> None:
        """Replace the focused field's contents. `NotDone` if no field has the focus."""

    async def set_secret(self, text: str) -> None:
        """As `set_text`, or `SecretNotSent` where the text could be read on its way."""
        await self.set_text(text)

    @abstractmethod
    async def append_text(self, text: str, erase: int) -> None:
        """Take `erase` characters off the end of the focused field, then add `text`. The rest stays exactly."""

    @abstractmethod
    async def send_keys(self, text: str) -> None:
        """Type as a keyboard does, into whatever has the focus. Never a secret: keys may be logged."""

    @abstractmethod
    async def press(self, key: Key) -> None: ...

    @abstractmethod
    async def open_app(self, package: str) -> None:
        """`NotDone` if there is no such app."""

    @abstractmethod
    async def close_app(self, package: str) -> None:
        """Stop it, so that it starts afresh when it is next opened."""

    @abstractmethod
    async def open_link(self, url: str) -> None:
        """`NotDone` if no app opens it."""

    @abstractmethod
    async def fresh_start(self) -> None:
        """Go Home, such that apps open at their first screen. It stops no app: that would silence its alarms."""

    @abstractmethod
    async def keep_awake(self, on: bool) -> None:
        """Keep the screen on, or put the owner's setting back. Repeating either is harmless."""

    async def check_connection(self) -> None:  # noqa: B027
        """Raise `Unreachable` if the phone is gone. It does not touch the phone."""

    async def rest(self) -> None:  # noqa: B027
        """No task or takeover needs the phone, so stop whatever runs on it for us. The next call starts it again."""

    async def close(self) -> None:  # noqa: B027
        """Let go of the phone."""
