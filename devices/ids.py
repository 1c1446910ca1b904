"""The ids of rows."""

import secrets
import time
from uuid import UUID


def new_id() -> UUID:
    """A version 7 UUID. It starts with the time, so new rows land together at the end of an index."""
    milliseconds = time.time_ns() // 1_000_000
    return UUID(int=milliseconds << 80 | 7 << 76 | secrets.randbits(12) << 64 | 2 << 62 | secrets.randbits(62))


def parse_id(text: str | UUID) -> UUID | None:
    try:
        return text if isinstance(text, UUID) else UUID(text)
    except ValueError:
        return None


def lookup_id(text: str | UUID) -> UUID:
    """The id by which to find a row. A malformed one becomes one that no row has, so it is simply not found."""
    return parse_id(text) or UUID(int=0)
