"""A phone whose only app is its browser."""

import asyncio
import io
import re
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import replace
from datetime import datetime
from typing import Any, Self

from PIL import Image
from playwright.async_api import BrowserContext, Error, Page

from devices.agent.drivers.base import App, Driver, Key, NotDone, Observation, PhoneState, Picture
from devices.agent.drivers.browser import native
from devices.agent.drivers.browser.addresses import Barred
from devices.agent.drivers.browser.chromium import DRAWN_AT, BrowserOptions, keep_session_cookies, open_chromium
from devices.agent.drivers.browser.documents import Reading
from devices.agent.drivers.browser.native import CHROME, Box
from devices.agent.drivers.browser.tab import PICTURE_QUALITY, Tab
from devices.agent.screen import Bounds, Element, Screen
from devices.agent.screen.pictures import at_size
from devices.agent.screen.tree import UnreadableTree, build_screen
from devices.sites import Site

MAX_TABS = 8


class BrowserPhone(Driver):
    """It starts its browser when it is first needed, and again after a crash."""

    kind = "browser"
    tells_loading = True
    model = "Browser"
    settle_s = 0.05  # it tells when a page is loading

    def __init__(self, options: BrowserOptions) -> None:
        self._options = options
        self._rule = options.rule()
        self._area = native.page_area(options.display)
        self._running = AsyncExitStack()
        self._starting = asyncio.Lock()
        self._context: BrowserContext | None = None
        self._easel: Page | None = None  # a page of our own, on which `native` is drawn
        self._tabs: list[Tab] = []  # the last one shows
        self._is_home = False  # the start page shows over them
        self._typed_address: Box | None = None
        self._shown: tuple[Element, Element] | None = None  # the address bar and the page, as last read
        self._screen = Screen()  # what was made of them

    async def __aenter__(self) -> Self:
        await self.check_connection()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    @property
    def page(self) -> Page:
        """The page of the last tab, for tests and benchmarks."""
        return self._tabs[-1].page

    @property
    def _tab(self) -> Tab | None:
        return self._tabs[-1] if self._tabs and not self._is_home else None

    async def check_connection(self) -> None:
        await self.browser()

    async def browser(self) -> BrowserContext:
        async with self._starting:
            if self._context is None:
                await self._running.aclose()
                context = await self._running.enter_async_context(open_chromium(self._options))
                context.on("close", self._forget_browser)
                self._context, self._easel = context, next(iter(context.pages), None)
            return self._context

    def _forget_browser(self, _: BrowserContext) -> None:
        self._context, self._tabs = None, []

    async def rest(self) -> None:
        if self._context:
            await keep_session_cookies(self._context, self._options.profile)

    async def close(self) -> None:
        await self._running.aclose()

    async def _add_tab(self, page: Page) -> None:
        tab = Tab(page, self._area)
        page.on("popup", self._add_tab)
        page.on("close", lambda _: self._tabs.remove(tab) if tab in self._tabs else None)
        page.on("crash", lambda _: tab.close())
        self._tabs.append(tab)
        if len(self._tabs) > MAX_TABS:
            await self._tabs.pop(0).close()

    @asynccontextmanager
    async def _using_browser(self) -> AsyncIterator[None]:
        await self.browser()
        try:
            yield
        except TimeoutError:
            if tab := self._tab:  # or it would fail every later job too
                await tab.close()
            raise NotDone("The page stopped answering, so it was closed.") from None
        except Error as error:
            raise NotDone("The page could not be read.") from error

    async def observe(self) -> Observation:
        async with self._using_browser():
            tab, reading = await self._read_last_tab()
        shown = self._address_bar(tab), reading.element
        if shown != self._shown:
            self._shown, self._screen = shown, self._screen_of(*shown)
        if self._screen.loading != reading.loading:
            self._screen = replace(self._screen, loading=reading.loading)
        return Observation(self._screen)

    async def _read_last_tab(self) -> tuple[Tab | None, Reading]:
        """Read the tab that shows, and again if it has opened another or closed meanwhile."""
        while True:
            tab = self._tab
            try:
                reading = await self._read(tab)
            except Error:
                if tab is self._tab:
                    raise
            if tab is self._tab:
                return tab, reading

    async def _read(self, tab: Tab | None) -> Reading:
        if tab is None:
            sites = [f"Private sites that it may open: {', '.join(map(str, self._rule.allowed))}"]
            lines = ["No page is open. Open a link, or type an address.", *(sites if self._rule.allowed else [])]
            return Reading(native.notice(lines, self._area))
        reading = await tab.read()
        if tab.failed_url and not (reading.loading or tab.pop_up):
            why = await self._refusal(tab.failed_url) or "The site gave no page, or its certificate is not trusted."
            return Reading(native.notice(["This page could not be opened.", why], self._area))
        return reading

    def _address_bar(self, tab: Tab | None) -> Element:
        return native.address_bar(tab.url if tab else "", self._typed_address, self._options.display)

    def _screen_of(self, bar: Element, content: Element) -> Screen:
        width, height = self._options.display
        window = Element("text", Bounds(0, 0, width, height), CHROME, children=(bar, content))
        try:
            screen = build_screen([window], (width, height))
        except UnreadableTree:
            screen = Screen(app=CHROME, width=width, height=height)
        return replace(screen, locale=self._options.locale)

    async def screenshot(self, size: tuple[int, int]) -> Picture:
        await self.browser()
        tab, (width, height) = self._tab, self._options.display
        scale = min(size[0] / width, DRAWN_AT)  # blowing it up would only cost time
        size = round(width * scale), round(height * scale)
        try:
            shows_its_page = tab and not (tab.pop_up or tab.failed_url or tab.is_leaving)
            drawn = (await tab.picture() if tab and shows_its_page else None) or await self._draw(tab)
        except (Error, TimeoutError):
            return None, "timeout"
        picture, top = Image.new("RGB", size), round(self._area.top * scale)
        picture.paste(at_size(drawn, (size[0], size[1] - top)), (0, top))
        picture.paste(native.top_of_a_picture(self._address_bar(tab), (size[0], top), scale))
        return picture, None

    async def _draw(self, tab: Tab | None) -> Image.Image:
        context = await self.browser()
        shown = native.progress(self._area) if tab and tab.is_leaving and not tab.pop_up else None
        if self._easel is None or self._easel.is_closed():
            self._easel = await context.new_page()
        await self._easel.set_content(native.as_html(shown or (await self._read(tab)).element))
        return Image.open(io.BytesIO(await self._easel.screenshot(type="jpeg", quality=PICTURE_QUALITY)))

    async def size(self) -> tuple[int, int]:
        return self._options.display

    async def state(self) -> PhoneState:
        now = datetime.now().astimezone()
        apps = [App(CHROME, "Chrome browser")]
        time = now.isoformat(timespec="seconds")
        return PhoneState(None, "ethernet", self._options.locale, CHROME, apps, time, now.tzname() or "")

    async def _pop_up(self) -> native.PopUp | None:
        async with self._using_browser():
            if self._tab:
                await self._tab.catch_up()
        return self._tab.pop_up if self._tab else None

    async def _on_page(self, action: Callable[[Tab], Coroutine[Any, Any, object]]) -> None:
        if await self._pop_up():
            raise NotDone("A dialog covers the page.")
        if self._tab is None:
            raise NotDone("No page is open.")
        if self._tab.is_leaving:
            raise NotDone("The next page is still on its way.")
        await self._tab.act(action(self._tab))

    async def tap(self, x: int, y: int) -> None:
        self._typed_address = None
        if not self._area.holds((x, y)):
            self._typed_address = Box(self._tab.url if self._tab else "")
        elif pop_up := await self._pop_up():
            async with self._using_browser():
                await pop_up.tap((x, y))
        elif self._tab:
            await self._on_page(lambda tab: tab.tap((x, y)))

    async def long_press(self, x: int, y: int) -> None:
        await self._on_page(lambda tab: tab.long_press((x, y)))

    async def swipe(self, x: int, y: int, to_x: int, to_y: int) -> None:
        if pop_up := await self._pop_up():
            pop_up.scroll(y - to_y)
        elif self._tab:
            await self._on_page(lambda tab: tab.swipe((x, y), (to_x, to_y)))

    async def drag(self, x: int, y: int, to_x: int, to_y: int) -> None:
        await self._on_page(lambda tab: tab.drag((x, y), (to_x, to_y)))

    @property
    def _own_box(self) -> Box | None:
        """The browser's own field, if one has the focus."""
        return self._typed_address or (self._tab.pop_up.box if self._tab and self._tab.pop_up else None)

    async def set_text(self, text: str) -> None:
        if box := self._own_box:
            box.text = text
        else:
            await self._on_page(lambda tab: tab.set_text(text))

    async def append_text(self, text: str, erase: int) -> None:
        if box := self._own_box:
            box.text = box.text[: -erase or None] + text
        else:
            await self._on_page(lambda tab: tab.append_text(text, erase))

    async def send_keys(self, text: str) -> None:
        if box := self._own_box:
            box.text += text
        else:
            await self._on_page(lambda tab: tab.page.keyboard.type(text))

    async def press(self, key: Key) -> None:
        if key not in ("home", "back", "enter"):
            raise NotDone("This phone has only its browser.")
        typed, self._typed_address = self._typed_address, None
        if key == "home":
            self._is_home = True
        elif typed:
            if key == "enter":
                await self.open_link(self._completed(typed.text.strip()))
        elif pop_up := await self._pop_up():
            async with self._using_browser():
                await pop_up.close(key == "enter")
        elif key == "enter":
            await self._on_page(lambda tab: tab.page.keyboard.press("Enter"))
        else:
            await self._go_back()

    def _completed(self, address: str) -> str:
        """The address with a scheme. A private site seldom has a certificate."""
        if "://" in address:
            return address
        is_private = any(re.match(rf"{re.escape(str(site))}([:/]|$)", address) for site in self._rule.allowed)
        return f"{'http' if is_private else 'https'}://{address}"

    async def _go_back(self) -> None:
        async with self._using_browser():
            if self._tab is None:
                self._is_home = False
            elif not await self._tab.go_back() and len(self._tabs) > 1:
                await self._tabs.pop().close()

    async def open_link(self, url: str) -> None:
        if why := await self._refusal(url):
            raise NotDone(why)
        async with self._using_browser():
            if self._tabs and isinstance(self._tabs[-1].pop_up, native.ScriptDialog):
                await self._tabs[-1].pop_up.close(False)
            if not self._tabs:
                await self._add_tab(await (await self.browser()).new_page())
        self._is_home, self._typed_address = False, None
        await self._tabs[-1].act(self._tabs[-1].open(url))

    async def _refusal(self, url: str) -> str:
        """Why the proxy will not connect there, if so."""
        try:
            await self._rule.addresses_of(Site.of(url))
        except ValueError:
            return "This phone opens only web addresses, which begin with http:// or https://."
        except Barred as why:
            return str(why)
        return ""

    async def open_app(self, package: str) -> None:
        if package != CHROME:
            raise NotDone("This phone has only its browser.")
        self._is_home = False

    async def close_app(self, package: str) -> None:
        await self.open_app(package)
        await self.fresh_start()

    async def fresh_start(self) -> None:
        """Close every tab, with its history and half-filled forms. Cookies stay, and with them the logins."""
        tabs, self._tabs, self._typed_address = self._tabs, [], None
        await asyncio.gather(*(tab.close() for tab in tabs))

    async def keep_awake(self, on: bool) -> None:
        """It never sleeps."""
