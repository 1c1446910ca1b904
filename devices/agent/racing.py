"""Work that something else may cut short."""

import asyncio
from collections.abc import Awaitable
from typing import TypeVar

T = TypeVar("T")


async def unless(interruption: Awaitable[object], work: Awaitable[T]) -> T | None:
    """The result of `work`, or None if `interruption` came first and cancelled it."""
    job, rival = asyncio.ensure_future(work), asyncio.ensure_future(interruption)
    try:
        await asyncio.wait([job, rival], return_when=asyncio.FIRST_COMPLETED)
    finally:
        job.cancel()
        rival.cancel()
        await asyncio.wait([job, rival])
    if not job.cancelled():
        return job.result()
    rival.result()  # raises what it raised
    return None
