"""A phone whose only app is its browser, with one tab."""

import asyncio
import base64
import io
import json
import re
from collections.abc import AsyncIterator, Coroutine
from contextlib import asynccontextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Self, TypeVar

from PIL import Image
from playwright.async_api import Browser, CDPSession, Dialog, Error, Page

from bench.apps.browser import native
from bench.apps.browser.display import CHROME, DENSITY, USUAL, Display
from bench.apps.browser.finger import Finger
from bench.apps.browser.keyboard import Keyboard
from bench.apps.browser.snapshot import read_page
from bench.apps.browser.tree import is_open_list, page_node, walk
from devices.agent.drivers.base import App, Driver, DriverError, Key, MaybeDone, NotDone, Observation, PhoneState
from devices.agent.screen import Bounds, Element
from devices.agent.screen.tree import build_screen

T = TypeVar("T")

PATIENCE_S = 60
ADD_STYLES = f"""{{
    const sheet = new CSSStyleSheet();
    sheet.replaceSync({json.dumps(Path(__file__).with_name("phone.css").read_text())});
    document.adoptedStyleSheets.push(sheet);
}}"""


class BrowserPhone(Driver):
    kind = "adb"  # to the agent and the server it is a real phone: screens take time to settle
    model = "Chromium"
    drawn_at = 0.5  # of the display's resolution: a planner's picture has no more, and drawing is most of the cost

    def __init__(self, page: Page, cdp: CDPSession, origin: str, locale: str, display: Display) -> None:
        self.page, self.display = page, display
        self._cdp, self._origin, self._locale = cdp, origin, locale
        self._finger, self._keyboard = Finger(page, cdp), Keyboard(page, cdp)
        self._dialog: native.ScriptDialog | None = None
        self._frozen = asyncio.Event()
        self._loaded = asyncio.Event()
        page.on("dialog", self._show_dialog)
        cdp.on("Page.frameStartedLoading", lambda _: self._loaded.clear())
        cdp.on("Page.frameStoppedLoading", lambda _: self._loaded.set())

    @classmethod
    @asynccontextmanager
    async def start(
        cls, browser: Browser, origin: str, locale: str = "en-US", display: Display = USUAL
    ) -> AsyncIterator[Self]:
        """A new phone, which can reach nothing but `origin`."""
        context = await browser.new_context(
            viewport={"width": display.page.width // DENSITY, "height": display.page.height // DENSITY},
            device_scale_factor=DENSITY * cls.drawn_at,
            is_mobile=True,
            has_touch=True,
            locale=locale,
            timezone_id="UTC",
            service_workers="block",
            accept_downloads=False,
        )
        async with context:
            context.set_default_timeout(PATIENCE_S * 1000)
            await context.route(re.compile(f"^(?!{re.escape(origin)}/)"), lambda route: route.abort())
            await context.add_init_script(ADD_STYLES)
            page = await context.new_page()
            cdp = await context.new_cdp_session(page)
            await cdp.send("Page.enable")
            yield cls(page, cdp, origin, locale, display)

    async def begin_at(self, path: str) -> None:
        await self.page.goto(self._origin + path)
        await self._cdp.send("Page.resetNavigationHistory")

    async def observe(self) -> Observation:
        if not self._dialog and (seen := await self._unless_frozen(self._observe_page(), NotDone)):
            return seen
        assert self._dialog
        return Observation(build_screen([self._dialog.node()], self.display))

    async def screenshot(self, size: tuple[int, int]) -> tuple[Image.Image, None]:
        if not self._dialog and (picture := await self._unless_frozen(self._picture(), NotDone)):
            return picture, None
        assert self._dialog
        picture = Image.new("RGB", self.display, "grey")
        native.draw(self._dialog.node(), picture)
        return picture, None

    async def size(self) -> tuple[int, int]:
        return self.display

    async def state(self) -> PhoneState:
        now = datetime.now(UTC).isoformat(timespec="seconds")
        return PhoneState(100, "wifi", self._locale, CHROME, [App(CHROME, "Chrome")], now, "UTC")

    async def tap(self, x: int, y: int) -> None:
        if self._dialog:
            if (answer := self._dialog.answer_at((x, y))) is not None:
                await self._close_dialog(answer)
        elif self.display.toolbar.holds((x, y)):
            raise NotDone("This browser's address bar cannot be edited.")
        else:
            await self._act(self._finger.tap((x, y)))

    async def long_press(self, x: int, y: int) -> None:
        await self._act(self._finger.long_press((x, y)))

    async def swipe(self, x: int, y: int, to_x: int, to_y: int) -> None:
        await self._act(self._finger.swipe((x, y), (to_x, to_y)))

    async def drag(self, x: int, y: int, to_x: int, to_y: int) -> None:
        await self._act(self._finger.drag((x, y), (to_x, to_y)))

    async def set_text(self, text: str) -> None:
        if self._dialog and self._dialog.takes_text:
            self._dialog.text = text
        else:
            await self._act(self._keyboard.replace(text))

    async def append_text(self, text: str, erase: int) -> None:
        if self._dialog and self._dialog.takes_text:
            self._dialog.text = self._dialog.text[: -erase or None] + text
        else:
            await self._act(self._keyboard.append(text, erase))

    async def send_keys(self, text: str) -> None:
        await self._act(self.page.keyboard.type(text))

    async def press(self, key: Key) -> None:
        if key not in ("back", "enter"):
            raise NotDone("This phone shows only its browser.")
        if self._dialog:
            await self._close_dialog(key == "enter")
        else:
            await self._act(self._go_back() if key == "back" else self.page.keyboard.press("Enter"))

    async def open_app(self, package: str) -> None:
        if package != CHROME:
            raise NotDone(f"{package} is not installed.")

    async def close_app(self, package: str) -> None:
        raise NotDone("This phone shows only its browser, which cannot be closed.")

    async def open_link(self, url: str) -> None:
        if not f"{url}/".startswith(f"{self._origin}/"):
            raise NotDone(f"This phone reaches only {self._origin}.")
        await self._act(self._cdp.send("Page.navigate", {"url": url}))

    async def fresh_start(self) -> None:
        """The browser is the home screen, and keeps its page."""

    async def keep_awake(self, on: bool) -> None:
        """It never sleeps."""

    async def _observe_page(self) -> Observation:
        await self._loaded.wait()
        return Observation(build_screen([await self._window()], self.display))

    async def _window(self) -> Element:
        page = page_node(await read_page(self._cdp), self.display.page)
        toolbar = native.toolbar(self.page.url, self.display.toolbar)
        return Element("text", Bounds(0, 0, *self.display), CHROME, children=[toolbar, page])

    async def _picture(self) -> Image.Image:
        shot = await self._cdp.send("Page.captureScreenshot", {"optimizeForSpeed": True})
        drawn = Image.open(io.BytesIO(base64.b64decode(shot["data"])))
        picture, page = Image.new("RGB", self.display), self.display.page
        picture.paste(drawn.resize((page.width, page.height), Image.Resampling.NEAREST), page[:2])
        native.draw(native.toolbar(self.page.url, self.display.toolbar), picture)
        return picture

    async def _go_back(self) -> None:
        if any(map(is_open_list, walk(await read_page(self._cdp)))):
            return await self.page.keyboard.press("Escape")
        history = await self._cdp.send("Page.getNavigationHistory")
        if index := history["currentIndex"]:
            await self._cdp.send("Page.navigateToHistoryEntry", {"entryId": history["entries"][index - 1]["id"]})

    async def _act(self, action: Coroutine[Any, Any, object]) -> None:
        if self._dialog:
            action.close()
            raise NotDone("A dialog covers the page.")
        await self._unless_frozen(action, MaybeDone)

    async def _unless_frozen(self, work: Coroutine[Any, Any, T], failure: type[DriverError]) -> T | None:
        """A page that opens a dialog answers nothing more, not even the touch that opened it."""
        working, freezing = asyncio.create_task(work), asyncio.create_task(self._frozen.wait())
        try:
            done, _ = await asyncio.wait([working, freezing], timeout=PATIENCE_S, return_when=asyncio.FIRST_COMPLETED)
            if not done:
                raise failure("The browser did not answer.")
            return working.result() if working in done else None
        except Error as error:
            raise failure("The browser failed.") from error
        finally:
            working.cancel()
            freezing.cancel()

    def _show_dialog(self, dialog: Dialog) -> None:
        self._dialog = native.ScriptDialog(dialog)
        self._frozen.set()

    async def _close_dialog(self, accepted: bool) -> None:
        dialog, self._dialog = self._dialog, None
        self._frozen.clear()
        if dialog:
            await dialog.close(accepted)
