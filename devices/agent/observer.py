"""Looking at the phone: a settled screen, and its twin without secrets."""

import asyncio
import time
from dataclasses import dataclass, replace
from functools import cached_property

from PIL.Image import Image

from devices.agent.actions.base import Move, Wording
from devices.agent.drivers.base import Driver, NotDone, Observation, Unreachable
from devices.agent.guard import Guard
from devices.agent.screen import Bounds, Element, Screen
from devices.agent.screen.carets import PictureNames
from devices.agent.screen.elements import SYSTEM_UI
from devices.agent.screen.pictures import covered, encoded, ringed
from devices.agent.secrets.scrubbing import Scrubber, blank

SETTLE_READS = 6
FAILED_READS = 3
STATUS_BAR = 0.06  # of the height
ONLY_THE_PICTURE = "changed only the picture"
NO_SCREENSHOT = {"timeout": "The screenshot timed out.", "corrupt": "The screenshot is corrupt."}


@dataclass(frozen=True)
class Patience:
    settle_s: float = 0.3  # between two readings of the screen
    retry_s: float = 1
    unplugged_s: float = 60
    wait_scale: float = 1  # of the planner's waits


HASTY = Patience(settle_s=0, retry_s=0.01, unplugged_s=5, wait_scale=0)


class View:
    """One reading. `screen` is for the guard alone; whatever leaves the agent comes from `safe`."""

    def __init__(
        self, observation: Observation, scrubber: Scrubber, guard: Guard, locale: str, names: PictureNames
    ) -> None:
        self.observation = observation
        self._scrubber = scrubber
        self._guard = guard
        self.screen = replace(observation.screen, locale=locale)
        picture = None if self.screen.usable else self._below_clock()
        self._picture_name = names.name(picture) if picture else ""

    @cached_property
    def safe(self) -> Screen:
        return self._scrubber.screen(self.screen, self._guard)

    @cached_property
    def signature(self) -> str:
        return self.screen.app + self._picture_name if self._picture_name else self.screen.signature

    def lack_of_change(self, before: "View") -> str:
        """For a planner, if the listing is as it was before its action."""
        if self.signature != before.signature or not _is_still(before, self):
            return ""
        if self.screen.focused != before.screen.focused:
            return ""
        is_same = self._below_clock() == before._below_clock()
        return "changed nothing on the screen" if is_same else ONLY_THE_PICTURE

    def _below_clock(self) -> Image | None:
        image = self.observation.image
        return image.crop((0, int(image.height * STATUS_BAR), image.width, image.height)) if image else None

    def safe_move(self, move: Move) -> Move:
        """With its target as it may be spoken of: no secret, and nothing from the status bar."""
        target = move.target
        is_private = target is not None and self._is_in_status_bar(target)
        return replace(move, target=self.safe.elements[target.index] if target and not is_private else None)

    def _is_in_status_bar(self, element: Element) -> bool:
        return element.package == SYSTEM_UI != self.screen.app

    def wording(self, move: Move) -> Wording:
        return self.safe_move(move).wording

    @cached_property
    def live_picture(self) -> Image | None:
        image = self.observation.image
        return blank(image, self.screen, self.safe) if image else None

    @property
    def picture(self) -> Image | None:
        """For the model and the record. With no tree there is no telling where a secret shows, so none."""
        return None if self._scrubber and not self.screen.usable else self.live_picture

    @property
    def planners_picture(self) -> Image | None:
        """Also without the status bar's words, which can be another app's notification."""
        picture = self.picture
        private = [e.bounds for e in self.screen.elements if self._is_in_status_bar(e) and e.label]
        return covered(picture, self.screen, private) if picture else None

    async def screenshot(self, ring: Bounds | None = None) -> str | None:
        picture = self.picture
        return await encoded(ringed(picture, self.screen, ring) if picture and ring else picture, self.screen)


class Observer:
    def __init__(self, driver: Driver, guard: Guard, scrubber: Scrubber, patience: Patience, locale: str) -> None:
        self._driver = driver
        self._guard = guard
        self._locale = locale
        self.scrubber = scrubber
        self.patience = patience
        self._picture_names = PictureNames()

    async def glance(self) -> View:
        return View(await self._driver.observe(), self.scrubber, self._guard, self._locale, self._picture_names)

    async def look(self) -> View:
        """One reading, waiting out a pulled cable and a few failed calls."""
        started, failures = time.monotonic(), 0
        while True:
            try:
                return await self.glance()
            except Unreachable:
                if time.monotonic() - started > self.patience.unplugged_s:
                    raise
            except NotDone:
                failures += 1
                if failures == FAILED_READS:
                    raise
            await asyncio.sleep(self.patience.retry_s)

    async def settled(self, earlier: View | None = None) -> View:
        """Read until two readings agree and have a tree. Some screens never do: then the last one."""
        view = earlier or await self.look()
        for _ in range(SETTLE_READS):
            if view is not earlier:
                await asyncio.sleep(self.patience.settle_s)
            before, view = view, await self.look()
            if view.signature == before.signature and view.screen.usable and _is_still(before, view):
                break
        return view


def _is_still(before: View, after: View) -> bool:
    return [e.bounds for e in before.screen.content] == [e.bounds for e in after.screen.content]
