"""A process of real agents on simulated phones, which write down what they do."""

import asyncio

from bench.chaos.journal import Journal, WatchedLink
from bench.chaos.payments import ClubDesk
from devices.agent.agent import Agent
from devices.agent.drivers.base import Key, Picture
from devices.agent.drivers.simulated import SimulatedPhone
from devices.agent.drivers.simulated.apps import standard_apps
from devices.agent.drivers.simulated.page import Effect
from devices.agent.guard import Guard
from devices.agent.planners.scripted import ScriptedPlanner
from devices.agent.reports import Outcome
from devices.agent.run import Run
from devices.agent.screen import Point

PACE_S = 0.08
ONE_WITH_SCREENSHOTS_IN = 8  # drawing them would otherwise take most of the machine


class Effects(list[Effect]):
    def __init__(self, journal: Journal) -> None:
        self._journal = journal

    def append(self, effect: Effect) -> None:
        self._journal.note("effect", what=effect.kind, detail=effect.detail)


class WatchedPhone(SimulatedPhone):
    def __init__(self, journal: Journal, screenshots: bool) -> None:
        super().__init__(PACE_S, [*standard_apps(), ClubDesk()])
        self._journal, self._screenshots = journal, screenshots
        for app in self.apps.values():
            app.effects = Effects(journal)

    async def screenshot(self, size: Point) -> Picture:
        return await super().screenshot(size) if self._screenshots else (None, "timeout")

    async def tap(self, x: int, y: int) -> None:
        widget = self._touched(x, y)
        if not widget or widget.style != "field":  # giving a field the focus is part of typing into it
            self._journal.note("action", what="tap")
        await super().tap(x, y)

    async def set_text(self, text: str) -> None:
        self._journal.note("action", what="type")
        await super().set_text(text)

    async def press(self, key: Key) -> None:
        self._journal.note("action", what=key)
        await super().press(key)

    async def open_app(self, package: str) -> None:
        self._journal.note("action", what="open")
        await super().open_app(package)


class WatchedAgent(Agent):
    journal: Journal

    async def work(self, run: Run) -> Outcome:
        return await self.journal.watch(run, super().work)


async def serve(url: str, journals: list[tuple[dict[str, str], Journal]]) -> None:
    guard, links = Guard(), []
    for number, (device, journal) in enumerate(journals):
        phone = WatchedPhone(journal, screenshots=number % ONE_WITH_SCREENSHOTS_IN == 0)
        agent = WatchedAgent(phone, ScriptedPlanner(), token=device["token"], guard=guard)
        agent.journal = journal
        links.append(WatchedLink(url, device, agent, journal))
    await asyncio.gather(*(link.serve() for link in links))
