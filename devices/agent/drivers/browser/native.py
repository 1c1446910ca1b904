"""What a phone's browser draws itself, and a headless one does not: its address bar, notices, dialogs and lists."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from html import escape
from typing import NamedTuple

from PIL import Image, ImageDraw
from playwright.async_api import Dialog

from devices.agent.screen import Bounds, Element, Point
from devices.agent.screen.elements import Direction
from devices.agent.screen.pictures import font

CHROME = "com.android.chrome"  # so that logins and routines serve on this phone and on an Android alike
# A secret is typed only into the app's own fields, so another site's frame counts as another app.
OTHER_SITE = f"{CHROME}.frame"
DENSITY = 3  # the display's pixels to one of CSS
TOOLBAR_HEIGHT = 186
MARGIN = 40
ROW_HEIGHT = 132


def page_area(display: Point) -> Bounds:
    return Bounds(0, TOOLBAR_HEIGHT, *display)


@dataclass
class Box:
    """A field of the browser's own."""

    text: str = ""


def address_bar(url: str, typed: Box | None, display: Point) -> Element:
    bounds = Bounds(MARGIN, MARGIN, display[0] - MARGIN, TOOLBAR_HEIGHT - MARGIN)
    value = typed.text if typed else url
    return Element("field", bounds, CHROME, ("Address",), ("url_bar",), value, focused=typed is not None)


def notice(lines: list[str], area: Bounds) -> Element:
    """In place of a page."""
    boxes = (Bounds(MARGIN, top, area.right - MARGIN, top + 240) for top in range(area.top + MARGIN, area.bottom, 240))
    texts = (Element("text", box.cut_to(area), CHROME, (line,)) for line, box in zip(lines, boxes, strict=False))
    return Element("text", area, CHROME, children=tuple(texts))


def progress(area: Bounds) -> Element:
    return Element("progress", area, CHROME, ("Loading",))


class PopUp(ABC):
    """While one shows, it takes every touch, and the page is not read."""

    box: Box | None = None

    @abstractmethod
    def element(self) -> Element: ...

    @abstractmethod
    async def tap(self, point: Point) -> None: ...

    @abstractmethod
    async def close(self, accepted: bool) -> None: ...

    def scroll(self, distance: int) -> None:  # noqa: B027
        """Most have nothing to scroll."""


class ScriptDialog(PopUp):
    """An alert, a confirm or a prompt. Its page is frozen until it closes."""

    def __init__(self, dialog: Dialog, area: Bounds, on_close: Callable[[], None]) -> None:
        self._dialog, self._on_close = dialog, on_close
        self.box = Box(dialog.default_value) if dialog.type == "prompt" else None
        middle = area.centre[1]
        self._bounds = Bounds(MARGIN, middle - 400, area.right - MARGIN, middle + 400).cut_to(area)

    def element(self) -> Element:
        left, top, right, bottom = self._bounds.grown(-MARGIN)
        message = self._dialog.message or ("Leave this page?" if self._dialog.type == "beforeunload" else "")
        parts = [Element("text", Bounds(left, top, right, bottom - 300), CHROME, (message,))]
        if self.box:
            bounds = Bounds(left, bottom - 280, right, bottom - 160)
            # Any frame may have asked.
            parts.append(Element("field", bounds, OTHER_SITE, value=self.box.text, focused=True))
        for name, end in [("OK", right)] if self._dialog.type == "alert" else [("Cancel", right - 280), ("OK", right)]:
            bounds = Bounds(end - 240, bottom - 120, end, bottom)
            parts.append(Element("button", bounds, CHROME, (name,), is_push_button=True))
        return Element("text", self._bounds, CHROME, is_pop_up=True, children=tuple(parts))

    async def tap(self, point: Point) -> None:
        for part in self.element().children:
            if part.role == "button" and part.bounds.holds(point):
                await self.close(part.names == ("OK",))

    async def close(self, accepted: bool) -> None:
        self._on_close()
        await (self._dialog.accept(self.box.text if self.box else None) if accepted else self._dialog.dismiss())


class Option(NamedTuple):
    label: str
    selected: bool
    enabled: bool
    is_group: bool


class OptionList(PopUp):
    """The options of a drop-down. `choose` is given one's number, or None if the list is closed without."""

    def __init__(self, options: list[Option], area: Bounds, choose: Callable[[int | None], Awaitable[None]]) -> None:
        self.options, self._choose = options, choose
        room = area.grown(-2 * MARGIN)
        self._bounds = room._replace(bottom=min(room.bottom, room.top + max(1, len(options)) * ROW_HEIGHT))
        self._furthest = max(0, len(options) * ROW_HEIGHT - self._bounds.height)
        self._scrolled = 0
        selected = next((number for number, option in enumerate(options) if option.selected), 0)
        self.scroll(selected * ROW_HEIGHT - self._bounds.height // 2)

    def element(self) -> Element:
        more: dict[Direction, bool] = {"up": self._scrolled > 0, "down": self._scrolled < self._furthest}
        return Element(
            "list", self._bounds, CHROME, whole=self._bounds, is_pop_up=True, children=tuple(self._rows()),
            scrolls=("vertical",), more=tuple(direction for direction, has_more in more.items() if has_more),
        )  # fmt: skip

    def _rows(self) -> Iterator[Element]:
        for number, option in enumerate(self.options):
            top = self._bounds.top + number * ROW_HEIGHT - self._scrolled
            whole = self._bounds._replace(top=top, bottom=top + ROW_HEIGHT)
            row = Element("text", whole.cut_to(self._bounds), CHROME, (option.label,), whole=whole)
            if option.is_group:
                yield replace(row, is_heading=True)
            else:
                yield replace(row, role="button", selected=option.selected, enabled=option.enabled)

    async def tap(self, point: Point) -> None:
        number = (point[1] - self._bounds.top + self._scrolled) // ROW_HEIGHT
        if not (self._bounds.holds(point) and self.options):
            await self._choose(None)
        elif self.options[number].enabled:
            await self._choose(number)

    async def close(self, accepted: bool) -> None:
        await self._choose(None)

    def scroll(self, distance: int) -> None:
        self._scrolled = max(0, min(self._scrolled + distance, self._furthest))


def as_html(root: Element) -> str:
    """For Chromium to draw in the page's place, since it has fonts for every script."""

    def div(element: Element, style: str) -> str:
        left, top, right, bottom = (side / DENSITY for side in element.bounds)
        place = f"left:{left}px;top:{top - TOOLBAR_HEIGHT / DENSITY}px;width:{right - left}px;height:{bottom - top}px"
        return f'<div dir=auto style="{place};{style}">{escape(element.value or element.label)}</div>'

    def style(part: Element) -> str:
        if part.role == "text":
            return "font-weight:bold" if part.is_heading else ""
        fill = "#d2e3fc" if part.selected else "#f1f3f4"
        return f"background:{fill};border-bottom:1px solid white;color:{'black' if part.enabled else 'grey'}"

    return (
        '<meta name=viewport content="width=device-width,initial-scale=1"><style>body{background:grey}'
        "div{position:fixed;box-sizing:border-box;padding:10px;overflow:hidden;font:15px sans-serif}</style>"
        + div(root, "background:white")
        + "".join(div(part, style(part)) for part in root.children if part.shows)
    )


@lru_cache(maxsize=4)  # most steps stay at one address, and drawing letters is slow
@lru_cache(maxsize=8)
def top_of_a_picture(bar: Element, size: tuple[int, int], scale: float) -> Image.Image:
    """What lies above the page: the address bar, on white."""
    picture = Image.new("RGB", size, "white")
    pen, box = ImageDraw.Draw(picture), Bounds(*(round(side * scale) for side in bar.bounds))
    pen.rounded_rectangle(box, box.height // 2, "#e8eaed")
    pen.text((box.left + box.height // 2, box.centre[1]), bar.value[:100], "black", font(box.height * 2 // 5), "lm")
    pen.rectangle((box.right + 1, box.top, picture.width, box.bottom), "white")
    return picture
