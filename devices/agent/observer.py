"""Looking at the phone: trees until the screen has settled, and a picture between two of them."""

import asyncio
import time
from collections import deque
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from typing import TypeVar

from devices.agent.drivers.base import Driver, NotDone, Unreachable
from devices.agent.guard import Guard
from devices.agent.screen.pictures import PictureNames
from devices.agent.secrets.scrubbing import Scrubber
from devices.agent.view import Shot, View

T = TypeVar("T")

SETTLE_READS = 6
FAILED_READS = 3
PICTURE_TRIES = 3
WORDY_CHARS = 10_000  # a screen with more is worked through in a thread, so that other phones go on
FLEETING_VIEWS = 8
WHILE_LOADING_S = 0.05  # the least time between two trees
FOR_EACH_REPEAT_S = 0.015  # the longer a screen has stood still or been loading, the less often it is read


@dataclass(frozen=True)
class Patience:
    settle_s: float = 0.3  # between two trees that must agree, unless the driver needs less
    retry_s: float = 1
    unplugged_s: float = 60
    wait_scale: float = 1  # of the planner's waits
    loading_s: float = 10  # for a screen that says that it is loading


HASTY = Patience(settle_s=0, retry_s=0.01, unplugged_s=5, wait_scale=0)


class Observer:
    """Gives views of one phone. A view whose tree says nothing always has a picture, as only that tells it apart."""

    def __init__(self, driver: Driver, guard: Guard, scrubber: Scrubber, patience: Patience, locale: str) -> None:
        self._driver = driver
        self._guard = guard
        self._locale = locale
        self.scrubber = scrubber
        self.patience = patience
        self._picture_names = PictureNames()
        self._last: View | None = None
        self._last_pictured: View | None = None
        self._repeats = 0  # readings in a row with the same tree, or with one that is still loading

    async def glance(self, *, picture: bool = False) -> View:
        """Read the screen as it is, for a person who is waiting. A failed call is not made again."""
        view = await self._read()
        for _ in range(PICTURE_TRIES if picture else 0):
            if view.shot and not view.has_moved_a_secret:
                break
            view = await self._read(picture_after=view)
        return view

    async def look(self, *, picture_after: View | None = None) -> View:
        """Read the tree once, waiting out a pulled cable and a few failed calls.

        With `picture_after`, the view that was read last, take a picture first.
        """
        return await self.patiently(lambda: self._read(picture_after))

    async def patiently(self, read: Callable[[], Awaitable[T]]) -> T:
        """Make a call that changes nothing, and make it again once the phone is back, or after a few failures."""
        started, failures = time.monotonic(), 0
        while True:
            try:
                return await read()
            except Unreachable:
                if time.monotonic() - started > self.patience.unplugged_s:
                    raise
            except NotDone:
                failures += 1
                if failures == FAILED_READS:
                    raise
            await asyncio.sleep(self.patience.retry_s)

    async def settled(self, earlier: View | None = None, *, picture: bool = False) -> View:
        """Read until two trees agree and nothing is loading. Some screens never settle: then give the last.

        Most are still at once, so the picture is taken between the first two trees, and again only if they differ.
        """
        view = earlier or await self.look()
        loads_until = time.monotonic() + self.patience.loading_s
        reads, may_be_still, fleeting = 0, True, deque[View](maxlen=FLEETING_VIEWS)
        while reads < SETTLE_READS:
            is_loading = view.screen.loading and time.monotonic() < loads_until
            pause_s = min(self.patience.settle_s, max(self._driver.settle_s, self._repeats * FOR_EACH_REPEAT_S))
            await asyncio.sleep((max(pause_s, WHILE_LOADING_S) if is_loading else pause_s) - view.age_s)
            wants_picture = (picture and may_be_still and not is_loading) or not view.screen.usable
            before, view = view, await self.look(picture_after=view if wants_picture else None)
            if is_loading and view.screen is not before.screen:
                fleeting.append(before)
            if view.screen.loading and time.monotonic() < loads_until:
                continue
            if view.screen.usable and view.is_as(before) and not is_loading:
                break
            reads, may_be_still = reads + 1, is_loading
        view = await self.pictured(view) if picture else view
        view.fleeting = list(fleeting)
        return view

    async def pictured(self, view: View) -> View:
        """The view itself if it has a picture, or else a newer one that has."""
        return view if view.shot else await self.look(picture_after=view)

    async def _read(self, picture_after: View | None = None) -> View:
        shot = None
        if picture_after:
            before = picture_after.screen
            image, no_image = await self._driver.screenshot((before.width, before.height))
            shot = Shot(image, no_image, before)
        read_at = time.monotonic()
        observation = await self._driver.observe()
        if not observation.screen.locale:
            observation = replace(observation, screen=replace(observation.screen, locale=self._locale))
        last = self._last
        if last and (last.screen, last.screen.windows) == (observation.screen, observation.screen.windows):
            observation = replace(observation, screen=last.screen)
        view = self._last = View(observation, shot, read_at, self.scrubber, self._guard, self._picture_names)
        if last and view.screen is last.screen:
            view.take_over_from(last)
            self._repeats += 1
        elif last and last.screen.loading and view.screen.loading:  # a spinner changes the tree as it turns
            self._repeats += 1
        else:
            self._repeats = 0
        if sum(len(e.label) + len(e.value) for e in view.screen.elements) > WORDY_CHARS:
            await asyncio.to_thread(view.prepare)
        if shot:
            self._last_pictured = view
        elif not view.screen.usable:
            return await self._read(picture_after=view)
        elif self._last_pictured and view.is_as(self._last_pictured):
            view.last_shot = self._last_pictured.shot
        return view
