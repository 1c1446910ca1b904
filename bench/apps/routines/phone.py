"""The Chromium phone, made cheap enough for thousands of steps. It keeps count of its own CPU time."""

import time
from collections.abc import AsyncIterator, Coroutine
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import urlsplit

from PIL.Image import Image
from playwright.async_api import Browser, Error

from bench.apps.browser import BrowserPhone, open_chromium
from bench.apps.browser.display import DENSITY, USUAL, Display
from devices.agent.drivers.base import DriverError
from devices.agent.screen import Element

T = TypeVar("T")


class QuickPhone(BrowserPhone):
    """A page is read again only if it was touched or has changed. Every screen comes with the first one's picture:
    a replay does not look at it, and the agent pays as much to encode it."""

    drawn_at = 1 / DENSITY
    cpu_s = 0.0  # of this process, spent in playing the phone
    _first_picture: Image | None = None
    _last_read: tuple[str, Element] | None = None

    async def come_to_rest(self) -> str:
        """Returns a mark, which stays the same for as long as the page does."""
        await self._loaded.wait()
        try:
            return str(await self.page.evaluate("stillness()"))
        except Error as error:
            if "context was destroyed" not in error.message:
                raise
            return await self.come_to_rest()  # the page was left meanwhile

    async def _window(self) -> Element:
        mark = await self.come_to_rest()
        if not (self._last_read and self._last_read[0] == mark):
            self._last_read = mark, await super()._window()
        return self._last_read[1]

    async def _picture(self) -> Image:
        self._first_picture = self._first_picture or await super()._picture()
        return self._first_picture

    async def _act(self, action: Coroutine[Any, Any, object]) -> None:
        self._last_read = None
        await super()._act(action)

    async def _unless_frozen(self, work: Coroutine[Any, Any, T], failure: type[DriverError]) -> T | None:
        began = time.process_time()
        try:
            return await super()._unless_frozen(work, failure)
        finally:
            self.cpu_s += time.process_time() - began


@dataclass(frozen=True)
class Phones:
    """A Chromium that reaches one site. So its phones need no filter on their requests, which would stop the cache."""

    browser: Browser
    origin: str

    @asynccontextmanager
    async def start(self, display: Display = USUAL) -> AsyncIterator[QuickPhone]:
        async with QuickPhone.start(self.browser, self.origin, display=display) as phone:
            await phone.page.context.unroute_all()
            await phone.page.add_init_script(path=Path(__file__).with_name("stillness.js"))
            await phone.page.emulate_media(reduced_motion="reduce")
            yield phone


@asynccontextmanager
async def open_phones(origin: str) -> AsyncIterator[Phones]:
    async with open_chromium(f"MAP {urlsplit(origin).netloc} 127.0.0.1, MAP * ~NOTFOUND") as browser:
        yield Phones(browser, origin)
