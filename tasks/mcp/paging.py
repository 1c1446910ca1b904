"""How much of a long list goes in one reply."""

import json
from collections.abc import Sequence
from typing import TypeVar

from tasks.lifecycle import BadInput

T = TypeVar("T")

MAX_PAGE = 100
MAX_LISTED_DATA_CHARS = 10_000
PAGE_BYTES = 36_000  # hosts cut a reply of more than about 10,000 tokens, and its cursor with it


def as_many_as_fit(items: Sequence[T]) -> list[T]:
    """The first of them, and always at least one, so that paging never stands still."""
    size = 0
    for count, item in enumerate(items):
        size += len(json.dumps(item, ensure_ascii=False).encode())
        if count and size > PAGE_BYTES:
            return list(items[:count])
    return list(items)


def bad_cursor() -> BadInput:
    return BadInput("cursor is not a next_cursor. Leave it out to start again.")
