"""Pictures of a screen: drawing on them, encoding them and telling them apart. Drivers may share theirs, so
each is drawn on a copy."""

import asyncio
import base64
import hashlib
import io
from collections.abc import Mapping
from functools import cache

from PIL import Image, ImageChops, ImageDraw, ImageFont

from devices.agent.screen.elements import Bounds, Screen
from devices.protocol import MAX_SCREENSHOT_BYTES

COVER, COVER_INK, RING, MARK = "#cbd5e1", "#475569", "#e11d48", "#1d4ed8"
QUALITIES = (80, 50, 20, 5)

CARET_WIDTH = 0.01  # at most, of the picture's shorter side
CARET_HEIGHT = 0.1
NOISE = 48  # of 255: what JPEG spreads around a sharp line


def decoded(screenshot: str) -> Image.Image:
    image = Image.open(io.BytesIO(base64.b64decode(screenshot)))
    image.load()
    return at_size(image, image.size)


def at_size(image: Image.Image, size: tuple[int, int]) -> Image.Image:
    """Give the image in RGB at that size. Pillow would copy one that is so already."""
    if image.size != size:
        image = image.resize(size, Image.Resampling.BILINEAR, reducing_gap=1)
    return image if image.mode == "RGB" else image.convert("RGB")


@cache
def font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(max(1, size))


def covered(image: Image.Image, screen: Screen, boxes: list[Bounds], word: str = "") -> Image.Image:
    if not boxes:
        return image
    image = image.convert("RGB")
    draw = ImageDraw.Draw(image)
    for box in (_on(image, screen, box) for box in boxes):
        draw.rectangle(box, fill=COVER)
        if word:
            draw.text(box.centre, word, COVER_INK, font(max(8, image.width // 28)), "mm")
    return image


def ringed(image: Image.Image, screen: Screen, box: Bounds) -> Image.Image:
    """With a ring just outside the box, so that it hides none of the label."""
    image = image.convert("RGB")
    (left, top, right, bottom), line = _on(image, screen, box), max(2, image.width // 120)
    around = max(0, left - line), max(0, top - line), min(image.width, right + line), min(image.height, bottom + line)
    if around[0] < around[2] and around[1] < around[3]:
        ImageDraw.Draw(image).rounded_rectangle(around, 2 * line, outline=RING, width=line)
    return image


def marked(image: Image.Image, screen: Screen, boxes: Mapping[str, Bounds]) -> Image.Image:
    """With a frame round each box, and its name beside the frame, where it hides none of the boxes."""
    image = image.convert("RGB")
    draw, line, size = ImageDraw.Draw(image), max(1, image.width // 200), max(10, image.width // 32)
    frames = {}
    for name, box in boxes.items():
        left, top, right, bottom = _on(image, screen, box).grown(line)
        frames[name] = Bounds(
            max(left, 0), top, min(right, image.width - 1), bottom
        )  # a full-width box keeps its sides
    for frame in frames.values():
        draw.rectangle(frame.grown(line), outline="white", width=2 * line)  # so that it shows on a blue bar too
    taken = list(frames.values())
    for name, frame in frames.items():
        draw.rectangle(frame, outline=MARK, width=line)
        width, height = round(draw.textlength(name, font(size))) + 4 * line, size + 2 * line
        taken.append(tag := _free_place_beside(frame, width, height, taken, image))
        draw.rectangle(tag, fill=MARK, outline="white")
        draw.text(tag.centre, name, fill="white", font=font(size), anchor="mm")
    return image


def _free_place_beside(frame: Bounds, width: int, height: int, taken: list[Bounds], image: Image.Image) -> Bounds:
    """To its right, below, above or to its left. With no room there, in its own corner."""
    left = max(0, min(frame.right, image.width) - width)
    corners = (
        (frame.right, frame.top),
        (left, frame.bottom),
        (left, frame.top - height),
        (frame.left - width, frame.top),
    )
    for x, y in corners:
        place = Bounds(x, y, x + width, y + height)
        is_on_the_picture = x >= 0 and y >= 0 and place.right <= image.width and place.bottom <= image.height
        if is_on_the_picture and not any(map(place.overlaps, taken)):
            return place
    return Bounds(left, frame.top, left + width, frame.top + height)


def _on(image: Image.Image, screen: Screen, box: Bounds) -> Bounds:
    across, down = image.width / screen.width, image.height / screen.height
    return Bounds(int(box.left * across), int(box.top * down), int(box.right * across), int(box.bottom * down))


async def encoded(picture: Image.Image | None, screen: Screen) -> str | None:
    return base64.b64encode(await asyncio.to_thread(jpeg, picture, screen)).decode() if picture else None


def jpeg(picture: Image.Image, screen: Screen) -> bytes:
    """At exactly the size that the briefing states, whatever it takes to fit the limit."""
    small = at_size(picture, screen.picture_size)
    for quality in QUALITIES:
        small.save(buffer := io.BytesIO(), "JPEG", quality=quality)
        if buffer.tell() <= MAX_SCREENSHOT_BYTES:
            break
    return buffer.getvalue()


class PictureNames:
    """Tells screens with no tree apart by their pixels, though a text cursor blinks.

    Two pictures share a name only if they are the same, or came one after the other and differ by a cursor.
    """

    def __init__(self) -> None:
        self._last: tuple[str, Image.Image] | None = None
        self._blinking: set[str] = set()

    def name(self, picture: Image.Image) -> str:
        digest = hashlib.sha256(picture.tobytes()).hexdigest()
        if self._last and digest not in self._blinking and _differ_by_a_caret(self._last[1], picture):
            self._blinking = {self._last[0], digest}
        self._last = digest, picture
        return min(self._blinking) if digest in self._blinking else digest


def _differ_by_a_caret(one: Image.Image, other: Image.Image) -> bool:
    if (one.size, one.mode) != (other.size, other.mode):
        return False
    difference = ImageChops.difference(one, other).convert("L")
    clear, faint = difference.point(lambda level: 255 if level > NOISE else 0).getbbox(), difference.getbbox()
    if not (clear and faint):
        return False
    width, height, side = clear[2] - clear[0], clear[3] - clear[1], min(one.size)
    is_alone = all(abs(a - b) <= 32 for a, b in zip(clear, faint, strict=True))  # two of JPEG's blocks
    return is_alone and width <= CARET_WIDTH * side and 4 * width <= height <= CARET_HEIGHT * side
