"""A phone that exists only in memory, for the demo and for tests."""

import asyncio
from datetime import datetime
from functools import partial

from devices.agent.drivers.base import App, Driver, Key, NotDone, Observation, PhoneState, Picture
from devices.agent.drivers.simulated.apps import BATTERY, standard_apps
from devices.agent.drivers.simulated.drawing import picture
from devices.agent.drivers.simulated.page import Effect, Page, SimulatedApp, Widget
from devices.agent.drivers.simulated.tree import dump
from devices.agent.screen import Bounds, Point
from devices.agent.screen.uiautomator import read_dump

TOUCH_SLOP = 16


class SimulatedPhone(Driver):
    kind = "simulated"
    model = "Simulated phone"

    def __init__(self, pace_s: float = 0.6, apps: list[SimulatedApp] | None = None) -> None:
        """Each action takes `pace_s`, so that a person can follow along."""
        self.pace_s = pace_s
        self.effects: list[Effect] = []
        self.apps = {app.package: app for app in apps or standard_apps()}
        for app in self.apps.values():
            app.effects = self.effects
        self.awake = False
        self._launcher = _Launcher(self)
        self.front: SimulatedApp = self._launcher

    @property
    def page(self) -> Page:
        page = Page(self.front)
        self.front.show(page)
        return page

    def launch(self, package: str) -> None:
        self.front = self.apps[package]
        self.front.opened()

    async def observe(self) -> Observation:
        return Observation(read_dump(dump(self.page, _clock())))

    async def screenshot(self, size: Point) -> Picture:
        return picture(tuple(self.page.widgets), self.front.colour, _clock(), BATTERY), None

    async def state(self) -> PhoneState:
        apps = [App(app.package, app.name) for app in self.apps.values()]
        now = datetime.now().astimezone().replace(microsecond=0)
        return PhoneState(BATTERY, "wifi", "en-US", self.front.package, apps, now.isoformat(), f"{now:%Z}")

    async def tap(self, x: int, y: int) -> None:
        if (widget := self._touched(x, y)) and widget.on_tap:
            widget.on_tap()
        await self._pause()

    async def long_press(self, x: int, y: int) -> None:
        await self.tap(x, y)  # as on Android, where a view has no use of its own for one

    async def swipe(self, x: int, y: int, to_x: int, to_y: int) -> None:
        widget = self._touched(x, y)
        if widget and widget.on_swipe and abs(to_x - x) > max(TOUCH_SLOP, abs(to_y - y)):
            widget.on_swipe()
        elif widget and widget.on_tap and widget.bounds.holds((to_x, to_y)):
            widget.on_tap()
        await self._pause()

    async def drag(self, x: int, y: int, to_x: int, to_y: int) -> None:
        await self.swipe(x, y, to_x, to_y)

    async def set_text(self, text: str) -> None:
        if not self.front.focus:
            raise NotDone("No field has the focus.")
        self.front.values[self.front.focus] = text
        await self._pause()

    async def append_text(self, text: str, erase: int) -> None:
        held = self.front.values.get(self.front.focus, "")
        await self.set_text(held[: max(0, len(held) - erase)] + text)

    async def send_keys(self, text: str) -> None:
        await self.append_text(text, erase=0)

    async def press(self, key: Key) -> None:
        if key in ("recents", "notifications"):
            raise NotDone(f"The simulated phone has no {key}.")
        if key == "enter":
            if self.front.focus and (on_enter := self.page.on_enter):
                on_enter()
        elif key == "home" or not self.front.back():
            self.front = self._launcher
        await self._pause()

    async def open_app(self, package: str) -> None:
        if package not in self.apps:
            raise NotDone(f"No app is named {package}.")
        self.launch(package)
        await self._pause()

    async def close_app(self, package: str) -> None:
        if package in self.apps:
            self.apps[package].close()

    async def open_link(self, url: str) -> None:
        raise NotDone("The simulated phone has no app that opens links.")

    async def fresh_start(self) -> None:
        self.front.close()
        self.front = self._launcher

    async def keep_awake(self, on: bool) -> None:
        self.awake = on

    def _touched(self, x: int, y: int) -> Widget | None:
        takers = [w for w in self.page.widgets if (w.on_tap or w.on_swipe) and w.bounds.holds((x, y))]
        return takers[-1] if takers else None

    async def _pause(self) -> None:
        await asyncio.sleep(self.pace_s)


def _clock() -> str:
    return f"{datetime.now().astimezone():%H:%M}"


class _Launcher(SimulatedApp):
    name, package, colour = "Home", "sim.launcher", "#1e293b"

    def __init__(self, phone: SimulatedPhone) -> None:
        super().__init__()
        self._phone = phone

    def show(self, page: Page) -> None:
        for place, app in enumerate(self._phone.apps.values()):
            left, top = 30 + 160 * (place % 3), 160 + 180 * (place // 3)
            box, launch = Bounds(left, top, left + 160, top + 150), partial(self._phone.launch, app.package)
            page.add(Widget("app", box, app.name, colour=app.colour, on_tap=launch))
