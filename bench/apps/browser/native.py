"""What the browser draws itself, and a headless one does not: the address bar, and a script's dialogs."""

import textwrap

from PIL import ImageDraw, ImageFont
from PIL.Image import Image
from playwright.async_api import Dialog

from bench.apps.browser.display import CHROME
from devices.agent.screen import Bounds, Element, Point

FONT = ImageFont.load_default(44)
LINE_CHARS = 38
OK, CANCEL = Bounds(760, 1360, 980, 1480), Bounds(500, 1360, 720, 1480)


def toolbar(url: str, bounds: Bounds) -> Element:
    address = Element("field", Bounds(40, 40, bounds.right - 40, 146), CHROME, ("Search or type URL",), "url_bar")
    address.value = url.removeprefix("http://")
    return Element("text", bounds, CHROME, children=[address])


class ScriptDialog:
    """An alert, a confirm or a prompt. Its page is frozen until it closes."""

    def __init__(self, dialog: Dialog) -> None:
        self._dialog = dialog
        self.text = dialog.default_value

    @property
    def takes_text(self) -> bool:
        return self._dialog.type == "prompt"

    def node(self) -> Element:
        parts = [Element("text", Bounds(100, 840, 980, 1180), CHROME, (self._dialog.message or "Leave this page?",))]
        if self.takes_text:
            parts.append(Element("field", Bounds(100, 1200, 980, 1320), CHROME, value=self.text, focused=True))
        if self._dialog.type != "alert":
            parts.append(Element("button", CANCEL, CHROME, ("Cancel",), "negative_button"))
        parts.append(Element("button", OK, CHROME, ("OK",), "positive_button"))
        return Element("text", Bounds(60, 800, 1020, 1520), CHROME, children=parts)

    def answer_at(self, point: Point) -> bool | None:
        buttons = [part.bounds for part in self.node().children if part.role == "button"]
        return next((button == OK for button in buttons if button.holds(point)), None)

    async def close(self, accepted: bool) -> None:
        await (self._dialog.accept(self.text) if accepted else self._dialog.dismiss())


def draw(window: Element, picture: Image) -> None:
    pen = ImageDraw.Draw(picture)
    pen.rectangle(window.bounds, "white")
    for part in window.children:
        if part.role != "text":
            pen.rounded_rectangle(part.bounds, 30, "#e8eaed")
        words = part.value if part.role == "field" else part.names[0]
        lines = textwrap.wrap(words, LINE_CHARS, max_lines=part.bounds.height // 56, placeholder="…")
        pen.text((part.bounds.left + 30, part.bounds.top + 28), "\n".join(lines), "black", FONT)
