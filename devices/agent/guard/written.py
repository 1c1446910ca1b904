"""What a job has typed, as marks that can cross a question without giving the text away."""

import zlib
from collections.abc import Collection

from devices.agent.guard.plain_text import plain

MARKED_LETTERS = 24  # an app may cut a text short, or add to it

Written = Collection[int]


def mark_of(text: str) -> int:
    return zlib.crc32(plain(text).replace(" ", "")[:MARKED_LETTERS].encode(errors="replace"))


def was_written(text: str, written: Written) -> bool:
    return mark_of(text) in written
