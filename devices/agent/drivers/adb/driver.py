"""The driver for a real phone."""

import asyncio
import re
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from typing import Any, Self, TypeVar

from uiautomator2 import Selector

from devices.agent.drivers.adb import dumpsys
from devices.agent.drivers.adb.cable import Cable, choose_phone
from devices.agent.drivers.adb.helper import Helper, ReadHung
from devices.agent.drivers.base import (
    App,
    Driver,
    Key,
    MaybeDone,
    NotDone,
    Observation,
    PhoneState,
    Picture,
    SecretNotSent,
    Unreachable,
)
from devices.agent.screen import Point, Screen
from devices.agent.screen.pictures import decoded
from devices.agent.screen.tree import UnreadableTree
from devices.agent.screen.uiautomator import read_dump

T = TypeVar("T")

LONG_PRESS_MS = 800
SWIPE_STEPS = 60  # of about 5 ms each
DRAG_STEPS = 200
TREE_DEPTH = 200  # uiautomator2's own 50 cuts off React Native and web views
WAKING_S = 2.0

# The helper clicks what it is about to type into, so a focused button must never match.
TEXT_FIELDS = r".*(EditText|AutoComplete).*"

STAY_ON = "stay_on_while_plugged_in"
ON_ANY_POWER = "7"
# The owner's value is kept on the phone, so that it survives a crash of the agent.
OWNERS_STAY_ON = "handrail_owners_stay_on"

LAUNCHER_INTENT = ("-a", "android.intent.action.MAIN", "-c", "android.intent.category.LAUNCHER")
HOME_INTENT = ("-a", "android.intent.action.MAIN", "-c", "android.intent.category.HOME")
# BROWSABLE reaches only what a link in a web page could.
LINK_INTENT = ("-a", "android.intent.action.VIEW", "-c", "android.intent.category.BROWSABLE")
AS_A_LAUNCHER_WOULD = "0x10200000"  # NEW_TASK | RESET_TASK_IF_NEEDED
AT_ITS_FIRST_SCREEN = "0x10208000"  # and CLEAR_TASK

UNENCRYPTED_ADB = re.compile(r"(?!127\.|localhost:).+:5555")  # `adb tcpip`, unlike Wireless debugging
LOGS_TYPING = "This phone would write what the agent types to its log."


def _focused_field() -> Any:
    return Selector(focused=True, classNameMatches=TEXT_FIELDS)


class AdbDriver(Driver):
    def __init__(self, serial: str, model: str) -> None:
        self.kind = "adb"
        self.model = model
        self.serial = serial
        self.private_link = not UNENCRYPTED_ADB.fullmatch(serial)
        self._cable = Cable(serial)
        self._helper = Helper(self._cable)
        # One thread: calls keep their order, and a phone that hangs holds up no other.
        self._thread = ThreadPoolExecutor(1, thread_name_prefix=f"adb {serial}")
        # A step reads the tree three times, and one that is still gives the same bytes each time.
        self._read_dump = lru_cache(maxsize=1)(read_dump)
        self._display: dumpsys.Display | None = None  # as it was last read
        self._used_since_fresh_start: set[str] | None = None
        self._restarted_for = ""

    @classmethod
    async def connect(cls, serial: str | None = None) -> Self:
        """The named phone, or the only one. Raises `NotDone` with what to do about it."""
        serial = await asyncio.to_thread(choose_phone, serial)
        return cls(serial, await asyncio.to_thread(Cable(serial).read_shell, "getprop", "ro.product.model"))

    async def observe(self) -> Observation:
        return await self._call(self._observe)

    async def screenshot(self, size: Point) -> Picture:
        return await self._call(self._picture, size)

    async def size(self) -> tuple[int, int]:
        return (await self._call(self._read_display)).size

    async def state(self) -> PhoneState:
        return await self._call(self._state)

    async def tap(self, x: int, y: int) -> None:
        await self._touch("click", x, y)

    async def long_press(self, x: int, y: int) -> None:
        await self._touch("click", x, y, LONG_PRESS_MS)

    async def swipe(self, x: int, y: int, to_x: int, to_y: int) -> None:
        await self._touch("swipe", x, y, to_x, to_y, SWIPE_STEPS)

    async def drag(self, x: int, y: int, to_x: int, to_y: int) -> None:
        await self._touch("drag", x, y, to_x, to_y, DRAG_STEPS)

    async def set_text(self, text: str) -> None:
        # An accessibility action: any script arrives exactly, and not by the clipboard or a shell.
        if await self._call(self._helper.act, "setText", _focused_field(), text) is False:
            raise MaybeDone("The field did not accept the text.")

    async def set_secret(self, text: str) -> None:
        await self._call(self._helper.check)
        if not self._helper.is_silenced:
            raise SecretNotSent(LOGS_TYPING)
        await self.set_text(text)

    async def append_text(self, text: str, erase: int) -> None:
        # Asked for afresh, since a dump writes each emoji as two dots.
        held = await self._call(self._helper.read, "getText", _focused_field()) or ""
        await self.set_text(held[: max(0, len(held) - erase)] + text)

    async def send_keys(self, text: str) -> None:
        if not (text.isascii() and text.isprintable()) or "%s" in text:  # `input` reads %s as a space
            raise NotDone("Outside a text field, only plain ASCII on one line, without %s, can be typed.")
        await self._call(self._cable.act_shell, "input", "text", text.replace(" ", "%s"))

    async def press(self, key: Key) -> None:
        if key == "notifications":
            await self._call(self._helper.act, "openNotification")
        else:
            await self._call(self._helper.act, "pressKey", "recent" if key == "recents" else key)

    async def open_app(self, package: str) -> None:
        await self._call(self._open_app, package)

    async def close_app(self, package: str) -> None:
        await self._call(self._close_app, package)

    async def open_link(self, url: str) -> None:
        await self._call(self._start, "the link", *LINK_INTENT, "-d", url)

    async def fresh_start(self) -> None:
        await self._call(self._rewind_app_in_front)
        await self.press("home")

    async def keep_awake(self, on: bool) -> None:
        await self._call(self._keep_awake, on)

    async def check_connection(self) -> None:
        await asyncio.to_thread(choose_phone, self.serial)

    async def rest(self) -> None:
        self._used_since_fresh_start = None
        await self._call(self._helper.stop)

    async def close(self) -> None:
        await self.rest()

    async def shell(self, *command: str) -> str:
        """For the doctor."""
        return await self._call(self._cable.read_shell, *command)

    async def raw_tree(self) -> str | None:
        """For the doctor."""
        return await self._call(self._tree)

    async def _touch(self, method: str, *arguments: int) -> None:
        if await self._call(self._helper.act, method, *arguments) is False:
            raise MaybeDone("Android did not take the whole touch.")

    async def _call(self, function: Callable[..., T], *arguments: Any) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._thread, function, *arguments)

    def _observe(self) -> Observation:
        display = self._wake()
        xml = self._tree()
        self._note_use(display.package)
        if xml is None and not display.locked and self._restarted_for != display.package:
            # A tree can stay empty until the helper restarts. Once for each app, as some hide theirs for good.
            self._restarted_for = display.package
            self._helper.stop()
            xml = self._tree()
        screen = Screen((), display.package, *display.size)
        if xml:
            self._restarted_for = ""
            with suppress(UnreadableTree):
                screen = self._read_dump(xml, display.size, display.package, display.keyboard)
        else:
            self._helper.check()  # a screen that shows nothing, or no way to see any?
        no_secrets = "" if self._helper.is_silenced else LOGS_TYPING
        return Observation(self._with_emoji(screen), display.locked, no_secrets)

    def _with_emoji(self, screen: Screen) -> Screen:
        """A dump writes each emoji as two dots, and an approval must quote a draft as it will be sent."""
        if not any(e.role == "field" and ".." in e.value for e in screen.elements):
            return screen
        fields = self._helper.read("objInfoOfAllInstances", Selector(classNameMatches=TEXT_FIELDS)) or []
        texts = [field.get("text") or "" for field in fields if field]
        exact = {re.sub("[\U00010000-\U0010ffff]", "..", text): text for text in texts}
        return replace(screen, elements=tuple(replace(e, value=exact.get(e.value, e.value)) for e in screen.elements))

    def _wake(self) -> dumpsys.Display:
        """Wake the screen, and swipe away a lock screen that asks for nothing."""
        display = self._read_display()
        if not display.awake:
            self._cable.read_shell("input", "keyevent", "KEYCODE_WAKEUP")
        deadline = time.monotonic() + WAKING_S
        while display.needs_waking and time.monotonic() < deadline:
            if display.awake:
                self._cable.read_shell("wm", "dismiss-keyguard")
            time.sleep(0.1)
            display = self._read_display()
        return display

    def _read_display(self) -> dumpsys.Display:
        self._display = dumpsys.display(self._cable.read_shell("sh", "-c", dumpsys.DISPLAY_SCRIPT))
        if self._display is None:
            raise NotDone("The phone did not tell its screen's size. It may still be starting.")
        return self._display

    def _tree(self) -> str | None:
        for _ in range(2):  # it is often empty for a moment between two screens
            try:
                xml = self._helper.read("dumpWindowHierarchy", False, TREE_DEPTH)
            except Unreachable:
                raise
            except NotDone:
                return None
            if isinstance(xml, str) and "<node" in xml:
                return xml
            time.sleep(0.3)
        return None

    def _picture(self, size: Point) -> Picture:
        display = self._display or self._read_display()
        # Asked first, since some versions of Android hand over a black picture as if all were well.
        if display.focused_is_secure:
            return None, "secure"
        try:
            encoded = self._helper.read("takeScreenshot", 1, 80)
            if not encoded and display.any_is_secure:
                return None, "secure"
            image = decoded(encoded or "")
        except ReadHung:
            return None, "timeout"
        except Unreachable:
            raise
        except (OSError, ValueError, NotDone):
            return None, "corrupt"
        if (image.width > image.height) != (size[0] > size[1]):
            return None, "corrupt"  # it turned meanwhile, and secrets would be blanked in the wrong place
        return image if image.size == size else image.resize(size), None

    def _state(self) -> PhoneState:
        shell = self._cable.read_shell
        level = dumpsys.find(r"\blevel: (\d+)", shell("dumpsys", "battery"))
        return PhoneState(
            battery=int(level) if level else None,
            network=dumpsys.network(shell("dumpsys", "connectivity")),
            locale=shell("getprop", "persist.sys.locale") or shell("getprop", "ro.product.locale"),
            foreground_app=self._read_display().package,
            apps=[App(package) for package in sorted(self._activities("query-activities", LAUNCHER_INTENT))],
            time=shell("date", "+%Y-%m-%dT%H:%M:%S%z"),
            time_zone=shell("getprop", "persist.sys.timezone"),
        )

    def _activities(self, query: str, intent: tuple[str, ...]) -> dict[str, str]:
        """The first matching activity of each package."""
        listing = self._cable.read_shell("cmd", "package", query, "--brief", *intent)
        return dict(reversed(re.findall(r"(?m)^\s*([\w.]+)/(\S+)\s*$", listing)))

    def _activity_of(self, package: str) -> str:
        activity = self._activities("query-activities", LAUNCHER_INTENT).get(package)
        if activity is None:
            raise NotDone(f"There is no app {package!r} on the phone.")
        return f"{package}/{activity}"

    def _start(self, what: str, *intent: str) -> None:
        output = self._cable.act_shell("am", "start", *intent)
        if refusal := dumpsys.find(r"(?m)^(Error: .*|(?!Starting).*SecurityException.*)", output):
            raise NotDone(f"Android would not open {what}. {refusal}")

    def _open_app(self, package: str) -> None:
        # By its activity: `monkey`, the usual way, also switches auto-rotate on.
        used = self._used_since_fresh_start
        flags = AS_A_LAUNCHER_WOULD if used is None or package in used else AT_ITS_FIRST_SCREEN
        self._start(package, *LAUNCHER_INTENT, "-f", flags, "-n", self._activity_of(package))
        self._note_use(package)

    def _note_use(self, package: str) -> None:
        if self._used_since_fresh_start is not None:
            self._used_since_fresh_start.add(package)

    def _close_app(self, package: str) -> None:
        self._activity_of(package)  # only an app with an icon, never a part of the system
        self._cable.act_shell("am", "force-stop", package)

    def _rewind_app_in_front(self) -> None:
        """Put the app in front at its first screen, since the next task may open it by its icon."""
        self._used_since_fresh_start = set()
        package, apps = self._read_display().package, self._activities("query-activities", LAUNCHER_INTENT)
        if package in apps and package not in self._activities("resolve-activity", HOME_INTENT):
            self._start(package, "-W", *LAUNCHER_INTENT, "-f", AT_ITS_FIRST_SCREEN, "-n", f"{package}/{apps[package]}")

    def _keep_awake(self, on: bool) -> None:
        def settings(verb: str, *arguments: str) -> str:
            return self._cable.read_shell("settings", verb, "global", *arguments)

        owners = settings("get", OWNERS_STAY_ON)
        if on:
            if not owners.isdigit():
                current = settings("get", STAY_ON)
                settings("put", OWNERS_STAY_ON, current if current.isdigit() else "0")
            settings("put", STAY_ON, ON_ANY_POWER)
        elif owners.isdigit():
            settings("put", STAY_ON, owners)
            settings("delete", OWNERS_STAY_ON)
