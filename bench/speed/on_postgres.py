"""The floor: the cycle's ten durable commits as bare SQL, with NOTIFY as the wake-up, and nothing else."""

import asyncio
import multiprocessing
import time
from collections import defaultdict
from functools import partial
from multiprocessing.synchronize import Event
from typing import Any
from uuid import uuid4

from psycopg import AsyncConnection

from bench.speed.measures import Pace, measure

Session = AsyncConnection[Any]

TABLES = """
CREATE TABLE IF NOT EXISTS job (id text PRIMARY KEY, state text NOT NULL, note text);
CREATE TABLE IF NOT EXISTS job_step (job text, number int, PRIMARY KEY (job, number));
"""
PUT_AND_WAKE = """
WITH put AS (
    INSERT INTO job VALUES (%(job)s, %(state)s, %(note)s)
    ON CONFLICT (id) DO UPDATE SET state = excluded.state, note = excluded.note
) SELECT pg_notify(%(peer)s, %(job)s)
"""


class Side:
    """The callers' or the phones' process. A job's id starts with the number of its lane."""

    def __init__(self, name: str, peer: str) -> None:
        self._name, self._peer = name, peer
        self._woken: defaultdict[int, asyncio.Queue[str]] = defaultdict(asyncio.Queue)

    async def open(self, url: str, lanes: int) -> None:
        self._listener, *self.sessions = [await Session.connect(url, autocommit=True) for _ in range(lanes + 1)]
        await self._listener.execute(f"LISTEN {self._name}".encode())
        self._listening = asyncio.create_task(self._listen())

    async def close(self) -> None:
        self._listening.cancel()
        await asyncio.wait([self._listening])
        for session in (self._listener, *self.sessions):
            await session.close()

    async def _listen(self) -> None:
        async for notice in self._listener.notifies():
            self._woken[int(notice.payload.partition("/")[0])].put_nowait(notice.payload)

    async def tell(self, lane: int, job: str, state: str, note: str = "") -> None:
        await self.sessions[lane].execute(PUT_AND_WAKE, {"job": job, "state": state, "note": note, "peer": self._peer})

    async def next_job(self, lane: int) -> str:
        return await self._woken[lane].get()

    async def next_note(self, lane: int) -> str:
        rows = await self.sessions[lane].execute("SELECT note FROM job WHERE id = %s", [await self.next_job(lane)])
        return str((await rows.fetchall())[0][0])


async def _work(phones: Side, lane: int) -> None:
    async def take_steps(job: str, *numbers: int) -> None:
        for number in numbers:
            await phones.sessions[lane].execute("INSERT INTO job_step VALUES (%s, %s)", [job, number])

    while True:
        job = await phones.next_job(lane)
        await phones.sessions[lane].execute("UPDATE job SET state = 'running' WHERE id = %s", [job])
        await take_steps(job, 1, 2, 3)
        await phones.tell(lane, job, "asking", "Pay?")
        assert await phones.next_note(lane) == "yes"
        resumed_at = time.monotonic()
        await take_steps(job, 4, 5)
        await phones.tell(lane, job, "done", str(resumed_at))


def _serve_phones(url: str, lanes: int, listening: Event) -> None:
    async def serve() -> None:
        phones = Side("phones", peer="callers")
        await phones.open(url, lanes)
        listening.set()
        await asyncio.gather(*(_work(phones, lane) for lane in range(lanes)))

    asyncio.run(serve())


async def _cycle(callers: Side, lane: int) -> float:
    job = f"{lane}/{uuid4().hex}"
    await callers.tell(lane, job, "pending")
    assert await callers.next_note(lane) == "Pay?"
    answered_at = time.monotonic()
    await callers.tell(lane, job, "answered", "yes")
    return float(await callers.next_note(lane)) - answered_at


async def pace(url: str, in_flight: int, seconds: float) -> Pace:
    callers = Side("callers", peer="phones")
    await callers.open(url, in_flight)
    await callers.sessions[0].execute(TABLES)
    context = multiprocessing.get_context("spawn")
    listening = context.Event()
    phones = context.Process(target=_serve_phones, args=(url, in_flight, listening), daemon=True)
    phones.start()
    try:
        if not listening.wait(120):
            raise RuntimeError("The phones' process did not start.")
        return await measure([partial(_cycle, callers, lane) for lane in range(in_flight)], seconds)
    finally:
        phones.kill()
        await callers.close()
