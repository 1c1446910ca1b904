"""One tab: reading its page, and touching it at points of the display."""

import asyncio
import io
import time
from collections.abc import Callable, Coroutine
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar
from urllib.parse import urldefrag

from PIL import Image
from playwright.async_api import Dialog, Error, Page
from pybase64 import b64decode

from devices.agent.drivers.base import MaybeDone, NotDone
from devices.agent.drivers.browser.documents import Document, Json, Reading, attach
from devices.agent.drivers.browser.native import OptionList, PopUp, ScriptDialog, progress
from devices.agent.drivers.browser.traffic import Traffic
from devices.agent.racing import unless
from devices.agent.screen import Bounds, Point

T = TypeVar("T")

PATIENCE_S = 30
NEXT_PAGE_S = 1  # how long a reading waits for a page that is on its way, before it says so
NEW_TAB_S = 5
LONG_PRESS_S = 1.2
MOVES = 8
PICTURE_QUALITY = 90  # as a JPEG, since a PNG takes several times as long to read
# What a phone's keyboard sends round its text. Some pages listen to nothing else.
SOFT_KEY = {"key": "Unidentified", "windowsVirtualKeyCode": 229}


class Tab:
    """Its methods raise Playwright's `Error`, `TimeoutError` or `NotDone`."""

    def __init__(self, page: Page, area: Bounds) -> None:
        self.page, self._area = page, area
        self.pop_up: PopUp | None = None
        self.failed_url = ""  # of a page that could not be opened
        self._traffic = Traffic(page)
        self._frozen = asyncio.Event()  # by a script's dialog
        self._arrived = asyncio.Event()  # no other page is on its way
        self._arrived.set()
        self._new_tab_due = 0.0  # until then, a tab that the page has asked for is awaited
        self._touched = False  # since the last reading
        self._must_leave = False  # the last action opened a link, which a page cannot hold up on a phone either
        self._attached = asyncio.create_task(self._attach())
        page.on("dialog", self._show_dialog)
        page.on("popup", lambda _: self._await_new_tab(0))

    async def _attach(self) -> None:
        self._session = await attach(self.page)
        # A headless browser's pointer rests at 0,0. Over the page, it would take the hovering away from what is tapped.
        window = (await self._session.send("Browser.getWindowForTarget"))["windowId"]
        await self._session.send("Browser.setWindowBounds", {"windowId": window, "bounds": {"left": 50, "top": 50}})
        frame = (await self._session.send("Page.getFrameTree"))["frameTree"]["frame"]
        self._frame_id, self.failed_url = frame["id"], frame.get("unreachableUrl", "")
        self._document = Document(self.page, self._session, self._frame_id)
        listeners: dict[str, Callable[[Json], None]] = {
            "Page.frameStartedNavigating": self._leaving,
            "Page.frameNavigated": self._navigated,
            "Page.frameStoppedLoading": self._stopped,
        }
        for event, listener in listeners.items():
            self._session.on(event, partial(self._if_the_pages_own, listener))
        self._session.on("Page.windowOpen", lambda _: self._await_new_tab(NEW_TAB_S))

    def _await_new_tab(self, seconds: float) -> None:
        self._new_tab_due = time.monotonic() + seconds

    def _if_the_pages_own(self, listener: Callable[[Json], None], event: Json) -> None:
        if event.get("frameId", event.get("frame", {}).get("id")) == self._frame_id:
            listener(event)

    def _leaving(self, event: Json) -> None:
        if "ameDocument" not in event["navigationType"]:  # sameDocument or historySameDocument
            self._arrived.clear()

    def _navigated(self, event: Json) -> None:
        self.failed_url = event["frame"].get("unreachableUrl", "")
        self._document.forget()
        self._traffic.start_afresh()
        self._arrived.set()

    def _stopped(self, _: Json) -> None:
        self._arrived.set()

    async def _show_dialog(self, dialog: Dialog) -> None:
        if dialog.type == "beforeunload" and self._must_leave:
            with suppress(Error):  # the tab has closed
                await dialog.accept()
            return
        self.pop_up = ScriptDialog(dialog, self._area, self._thaw)
        self._frozen.set()

    def _thaw(self) -> None:
        self.pop_up, self._touched = None, True
        self._frozen.clear()
        self._traffic.start_afresh()

    @property
    def url(self) -> str:
        return self.failed_url or self.page.url

    @property
    def is_leaving(self) -> bool:
        """Whether the next page is on its way. Until it has come, Chromium holds back all that is asked."""
        return not self._arrived.is_set()

    async def read(self) -> Reading:
        reading = None if self._frozen.is_set() else await self._unless_frozen(self._read_page())
        if self.pop_up:
            return Reading(self.pop_up.element())
        return reading or Reading(progress(self._area), loading=True)

    async def _read_page(self) -> Reading | None:
        """None while the next page is on its way."""
        await asyncio.shield(self._attached)
        reading = asyncio.create_task(self._read_document())
        try:
            while not (await asyncio.wait([reading], timeout=NEXT_PAGE_S))[0]:
                if self.is_leaving:
                    return None
            return reading.result()
        finally:
            reading.cancel()

    async def _read_document(self) -> Reading:
        for last_try in (False, False, True):  # the page may be replaced while it is read
            try:
                await self._arrived.wait()
                if self._touched:
                    await self._document.call("nextPaint")
                    self._touched = False
                await self._traffic.wait_a_while()
                # An answer that comes during the reading may not be in it.
                was_loading = self._is_loading()
                reading = await self._document.read({"bounds": self._area})
                break
            except Error:
                if last_try:
                    raise
        if not self._frozen.is_set():
            self._offer_options(reading)
        return Reading(reading.element, was_loading or reading.loading or self._is_loading())

    def _is_loading(self) -> bool:
        return self.is_leaving or time.monotonic() < self._new_tab_due or self._traffic.is_waiting()

    def _offer_options(self, reading: Reading) -> None:
        if not reading.drop_down:
            self.pop_up = None
            return
        document, options = reading.drop_down

        async def choose(number: int | None) -> None:
            self.pop_up = None
            await self.act(document.call("choose", number, options[number].label if number is not None else None))

        if not (isinstance(self.pop_up, OptionList) and self.pop_up.options == options):
            self.pop_up = OptionList(options, self._area, choose)

    async def picture(self) -> Image.Image | None:
        """None if a dialog has frozen the page."""
        await asyncio.shield(self._attached)
        wanted = {"format": "jpeg", "quality": PICTURE_QUALITY}
        shot = await self._unless_frozen(self._session.send("Page.captureScreenshot", wanted))
        return Image.open(io.BytesIO(b64decode(shot["data"]))) if shot else None

    async def act(self, action: Coroutine[Any, Any, object]) -> None:
        self._traffic.start_afresh()
        self._must_leave = False
        try:
            await self._unless_frozen(action)
        except (Error, TimeoutError) as error:
            raise MaybeDone("The browser did not say whether that was done.") from error
        finally:
            self._touched = True

    async def _unless_frozen(self, work: Coroutine[Any, Any, T]) -> T | None:
        """The result of `work`, or None if a dialog opens. Its page then answers nothing, not even the touch."""
        async with asyncio.timeout(PATIENCE_S):
            return await unless(self._frozen.wait(), work)

    async def open(self, url: str) -> None:
        """Load a page afresh, as a link from another app would, even if only its fragment is new."""
        await asyncio.shield(self._attached)
        self._must_leave = True
        if "#" in url and urldefrag(url).url == urldefrag(self.page.url).url:  # it would only jump within the page
            await self.page.goto("about:blank")
        with suppress(TimeoutError):  # it is on its way
            async with asyncio.timeout(NEXT_PAGE_S):
                await self._session.send("Page.navigate", {"url": url})

    async def go_back(self) -> bool:
        """False if this is the tab's first page."""
        await asyncio.shield(self._attached)
        if self.is_leaving:
            await self._session.send("Page.stopLoading")
            return True
        history = await self._session.send("Page.getNavigationHistory")
        earlier = [entry for entry in history["entries"][: history["currentIndex"]] if entry["url"] != "about:blank"]
        if earlier:
            await self.act(self._session.send("Page.navigateToHistoryEntry", {"entryId": earlier[-1]["id"]}))
        return bool(earlier)

    async def tap(self, at: Point) -> None:
        [point] = await self._in_page(at)
        # Sent together, or a busy machine would make a long press of it.
        await asyncio.gather(self._touch("touchStart", point), self._touch("touchEnd"))

    async def long_press(self, at: Point) -> None:
        [point] = await self._in_page(at)
        await self._touch("touchStart", point)
        await asyncio.sleep(LONG_PRESS_S)
        await self._touch("touchEnd")

    async def swipe(self, start: Point, end: Point) -> None:
        """Scroll by exactly its length. Where nothing scrolls that way, the page gets the finger itself."""
        if await self._document.call("scroll", start, [start[0] - end[0], start[1] - end[1]]):
            return
        (x, y), (to_x, to_y) = await self._in_page(start, end)
        path = [(x + (to_x - x) * move / MOVES, y + (to_y - y) * move / MOVES) for move in range(MOVES + 1)]
        began = time.time() - 1  # by its timestamps the finger rests before it lifts, so nothing is flung
        await asyncio.gather(
            *(
                self._touch("touchMove" if move else "touchStart", point, timestamp=began + move * 0.03)
                for move, point in enumerate(path)
            )
        )
        await self._touch("touchEnd", timestamp=began + 1)

    async def drag(self, start: Point, end: Point) -> None:
        """Drag with a held mouse button, which picks things up and selects text as a held finger does."""
        source, target = await self._in_page(start, end)
        mouse = self.page.mouse
        await mouse.move(*source)
        await mouse.down()
        await mouse.move(*target, steps=MOVES)
        await mouse.up()

    async def _in_page(self, *points: Point) -> list[tuple[float, float]]:
        view = (await self._session.send("Page.getLayoutMetrics"))["cssVisualViewport"]
        zoom = self._area.width / view["clientWidth"]
        return [((x - self._area.left) / zoom, (y - self._area.top) / zoom) for x, y in points]

    async def _touch(self, kind: str, point: tuple[float, float] | None = None, **more: object) -> None:
        points = [{"x": point[0], "y": point[1]}] if point else []
        await self._session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points, **more})

    async def set_text(self, text: str) -> None:
        if example := (await self._field()).get("example"):
            if not await self._document.call("setValue", text):
                raise NotDone(f"This field takes its value in the form {example}.")
            return
        await self.page.keyboard.press("ControlOrMeta+A")
        await (self._insert(text) if text else self.page.keyboard.press("Backspace"))

    async def append_text(self, text: str, erase: int) -> None:
        if (await self._field()).get("example"):
            raise NotDone("This field can only be replaced whole.")
        for key in ("ControlOrMeta+A", "ArrowRight", *["Backspace"] * erase):
            await self.page.keyboard.press(key)
        await self._insert(text)

    async def _field(self) -> Json:
        field: Json | None = await self._document.call("field")
        if field is None:
            raise NotDone("No field has the focus.")
        if field["readOnly"]:
            raise NotDone("The field is read-only.")
        return field

    async def _insert(self, text: str) -> None:
        await self._session.send("Input.dispatchKeyEvent", {"type": "rawKeyDown", **SOFT_KEY})
        await self._session.send("Input.insertText", {"text": text})
        await self._session.send("Input.dispatchKeyEvent", {"type": "keyUp", **SOFT_KEY})

    async def catch_up(self) -> None:
        """Before an action: the last one may have opened a list or another page that no reading has shown yet."""
        if self._touched or not self._attached.done():
            await self.read()

    async def close(self) -> None:
        self._attached.cancel()
        with suppress(Error):
            await self.page.close()
