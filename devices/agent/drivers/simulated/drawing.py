"""A page as a picture. Many phones share a process, so pictures and shapes are cached: never draw on one."""

import textwrap
import unicodedata
from functools import cache, lru_cache

from PIL import Image, ImageDraw, ImageFont

from devices.agent.drivers.simulated.page import HEIGHT, MARGIN, STATUS_BAR, WIDTH, Widget
from devices.agent.screen import Bounds

INK, MUTED, LINE, PAPER, WHITE, RED = "#0f172a", "#64748b", "#d5dce6", "#f4f6fa", "#ffffff", "#b91c1c"
OVERSAMPLING = 3


@lru_cache(maxsize=16)
def picture(widgets: tuple[Widget, ...], colour: str, clock: str, battery: int) -> Image.Image:
    has_bar = any(widget.style == "bar" for widget in widgets)
    canvas = _Canvas(colour, background=PAPER if has_bar else colour)
    canvas.status_bar(clock, battery)
    for widget in widgets:
        canvas.widget(widget)
    canvas.rounded(Bounds(WIDTH // 2 - 70, HEIGHT - 20, WIDTH // 2 + 70, HEIGHT - 14), 3, "#94a3b8")
    return canvas.image


@cache
def _font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size)


@lru_cache(maxsize=64)
def _rounded_mask(width: int, height: int, radius: int) -> Image.Image:
    mask = Image.new("L", (width * OVERSAMPLING, height * OVERSAMPLING))
    ImageDraw.Draw(mask).rounded_rectangle((0, 0, mask.width - 1, mask.height - 1), radius * OVERSAMPLING, 255)
    return mask.reduce(OVERSAMPLING)


def _drawable(text: str) -> str:
    """Pillow's own font has little beyond ASCII. The element tree keeps the exact text."""
    letters = unicodedata.normalize("NFKD", " ".join(text[:400].split()).replace("€", "EUR"))
    return "".join(c for c in letters if not unicodedata.combining(c))


def _around(x: int, y: int, radius: int) -> Bounds:
    return Bounds(x - radius, y - radius, x + radius, y + radius)


class _Canvas:
    def __init__(self, colour: str, background: str) -> None:
        self.colour = colour
        self.image = Image.new("RGB", (WIDTH, HEIGHT), background)
        self.draw = ImageDraw.Draw(self.image)

    def rounded(self, box: Bounds, radius: int, fill: str) -> None:
        self.image.paste(fill, box, _rounded_mask(box.width, box.height, radius))

    def write(self, x: int, y: int, text: str, size: int, fill: str, anchor: str = "lm", room: int = 440) -> None:
        text, fitting = _drawable(text), room * 2 // size
        text = text if len(text) <= fitting else text[: fitting - 1] + "…"
        self.draw.text((x, y), text, fill, _font(size), anchor)

    def paragraph(self, box: Bounds, text: str, fill: str) -> None:
        lines = textwrap.wrap(_drawable(text), box.width // 11, max_lines=max(1, box.height // 32))
        for number, line in enumerate(lines):
            self.write(box.left, box.top + 16 + 32 * number, line, 22, fill, room=WIDTH)

    def status_bar(self, clock: str, battery: int) -> None:
        self.draw.rectangle((0, 0, WIDTH, STATUS_BAR), self.colour)
        self.write(MARGIN, 24, clock, 18, WHITE)
        self.write(WIDTH - MARGIN, 24, f"{battery}%", 18, WHITE, "rm")
        self.rounded(Bounds(WIDTH // 2 - 66, 10, WIDTH // 2 + 66, 38), 14, "#fde68a")
        self.write(WIDTH // 2, 24, "SIMULATED", 16, "#713f12", "mm")

    def widget(self, widget: Widget) -> None:
        box, text = widget.bounds, widget.text
        x, y = box.centre
        match widget.style:
            case "bar":
                self.draw.rectangle(box, self.colour)
                self.write(MARGIN, y, text, 32, WHITE)
            case "heading":
                self.write(box.left, y, text, 36, INK, room=box.width)
            case "text" | "error":
                self.paragraph(box, text, RED if widget.style == "error" else MUTED)
            case "pair":
                self.write(box.left, y, text, 24, MUTED, room=240)
                self.write(box.right, y, widget.detail, 24, INK, "rm", room=240)
                self.draw.line((box.left, box.bottom + 6, box.right, box.bottom + 6), LINE)
            case "row":
                self.rounded(box, 18, WHITE)
                self.rounded(_around(box.left + 48, y, 28), 28, self.colour)
                self.write(box.left + 48, y, text[:1], 26, WHITE, "mm")
                self.write(box.left + 96, y - 15, text, 26, INK, room=370)
                self.write(box.left + 96, y + 19, widget.detail, 20, MUTED, room=370)
            case "button":
                self.rounded(box, 36, self.colour)
                self.write(x, y, text, 26, WHITE, "mm")
            case "link":
                self.write(x, y, text, 24, self.colour, "mm")
            case "field":
                self._field(widget)
            case "bubble":
                self.rounded(box, 22, self.colour)
                self.paragraph(box.grown(-16), text, WHITE)
            case "icon":
                self.rounded(box, box.width // 2, self.colour)
                self.draw.polygon([(x - 13, y - 16), (x + 19, y), (x - 13, y + 16), (x - 6, y)], WHITE)
            case "app":
                self.rounded(_around(x, y - 18, 46), 26, widget.colour)
                self.write(x, y - 18, text[:1], 46, WHITE, "mm")
                self.write(x, box.bottom - 18, text, 20, WHITE, "mm")
            case "badge":
                self.rounded(_around(x, y, 64), 64, "#16a34a")
                self.draw.line([(x - 28, y + 2), (x - 8, y + 22), (x + 30, y - 20)], WHITE, 10, "curve")
            case "puzzle":
                self._puzzle(box, text)

    def _field(self, widget: Widget) -> None:
        box, y = widget.bounds, widget.bounds.centre[1]
        self.rounded(box, 16, self.colour if widget.focused else LINE)
        self.rounded(box.grown(-2), 14, WHITE)
        if widget.password and widget.text:
            for dot in range(min(len(widget.text), 20)):
                self.rounded(_around(box.left + 28 + 20 * dot, y, 6), 6, INK)
        else:
            fill = INK if widget.text else "#94a3b8"
            self.write(box.left + 22, y, widget.text or widget.detail, 24, fill, room=box.width - 44)

    def _puzzle(self, box: Bounds, letters: str) -> None:
        self.rounded(box, 18, "#e2e8f0")
        step = box.width // (len(letters) + 1)
        for place, letter in enumerate(letters, 1):
            x, lift = box.left + step * place, 18 * (-1) ** place
            self.write(x, box.centre[1] + lift, letter, 68, self.colour, "mm")
            self.draw.line((x - step + 16, box.centre[1] - 2 * lift, x + 40, box.centre[1] + lift), MUTED, 2)
