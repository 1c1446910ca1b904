"""Text for the field that has the focus."""

import re

from playwright.async_api import CDPSession, Page

from bench.apps.browser.snapshot import DomNode, read_page
from bench.apps.browser.tree import has_focus, is_field, walk
from devices.agent.drivers.base import NotDone


class Keyboard:
    def __init__(self, page: Page, cdp: CDPSession) -> None:
        self._keys, self._cdp = page.keyboard, cdp

    async def replace(self, text: str) -> None:
        if segments := len((await self._field()).accessible.segments):
            return await self._fill_segments(segments, text)
        await self._keys.press("ControlOrMeta+A")
        await (self._keys.insert_text(text) if text else self._keys.press("Backspace"))

    async def append(self, text: str, erase: int) -> None:
        await self._field()
        await self._press("ControlOrMeta+End", *["Backspace"] * erase)
        await self._keys.insert_text(text)

    async def _field(self) -> DomNode:
        field = next((box for box in walk(await read_page(self._cdp)) if is_field(box) and has_focus(box)), None)
        if field is None:
            raise NotDone("No field has the focus.")
        if field.accessible.states.get("readonly"):
            raise NotDone("The field is read-only.")
        return field

    async def _fill_segments(self, segments: int, text: str) -> None:
        """A date or a time takes its parts in the order shown. A full part moves the caret on, a short one does not."""
        for index, part in enumerate(re.findall(r"\d+|[^\W\d]+", text)[:segments]):
            await self._press(*["ArrowLeft"] * (segments - 1), *["ArrowRight"] * index, "Backspace")
            await self._keys.type(part)

    async def _press(self, *keys: str) -> None:
        for key in keys:
            await self._keys.press(key)
