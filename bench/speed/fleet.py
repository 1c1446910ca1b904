"""Thousands of connected phones on one web process, each with a running task and a parked monitor. Needs Linux."""

import asyncio
import resource
import time
from collections.abc import Awaitable, Callable, Iterable
from typing import TypeVar

import psycopg
from websockets.exceptions import WebSocketException

from bench.processes import Site, Usage, Web
from bench.services import both
from bench.speed import accounts
from bench.speed.clients import Caller, Phone
from bench.tools import Json

PHONES_A_KEY = 50
IDLE_S = 50  # two keep-alives, and five pings
MONITOR_S = 120
RUN_LIMIT_S = 900
SPARE_FILES = 100

Item = TypeVar("Item")


class Pair:
    def __init__(self, port: int, device: Json, key: str) -> None:
        self._port, self._key, self.phone = port, key, Phone(device)

    async def start(self) -> None:
        caller = await Caller.open(self._port, self._key)
        await self.phone.connect(self._port)
        task = await caller("phone_run_task", device_id=self.phone.id, prompt="Wait", per_call_timeout_s=RUN_LIMIT_S)
        caller.close()  # the server would close it, idle, before the last pair has started
        self.task_id = task["task_id"]
        await self.phone.offered()
        await self.phone.report("started", runner="bench")

    async def monitor(self) -> str:
        caller = await Caller.open(self._port, self._key)
        while (task := await caller("phone_task_monitor", task_id=self.task_id))["monitor_timed_out"]:
            pass
        return str(task["terminal"])

    async def reconnect(self) -> bool:
        """Whether its task is still running."""
        self.phone.socket.transport.abort()
        while True:
            try:
                await self.phone.connect(self._port)
                break
            except (OSError, WebSocketException):
                await asyncio.sleep(1)
        return self.phone.task is not None and self.phone.task["status"] == "running"


def run(count: int, program: list[str]) -> None:
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    count = min(count, (most - SPARE_FILES) // 2)  # each has two sockets
    with both() as services, Site(services.environment(), program) as site:
        devices, keys = accounts.set_up(site, devices=count, keys=count // PHONES_A_KEY + 1)
        site.spawn("worker")
        site.spawn("beat")
        web = site.serve("web")
        pairs = [Pair(web.port, device, keys[n // PHONES_A_KEY]) for n, device in enumerate(devices)]
        with psycopg.connect(site.environment["DATABASE_URL"], autocommit=True) as database:

            def count_rows(source: bytes) -> int:
                return int(database.execute(b"SELECT count(*) FROM " + source).fetchall()[0][0])

            asyncio.run(asyncio.wait_for(_measure(web, pairs, count_rows), RUN_LIMIT_S))


async def _measure(web: Web, pairs: list[Pair], count_rows: Callable[[bytes], int]) -> None:
    empty = Usage.of(web)
    await _a_few_at_a_time(Pair.start, pairs)
    monitors, parked_at = [], time.monotonic()
    for pair in pairs:
        monitors.append(asyncio.create_task(pair.monitor()))
        await asyncio.sleep(0.002)
    await asyncio.sleep(15)  # every wait has become a stream by now

    before = Usage.of(web)
    await asyncio.sleep(IDLE_S)
    after = Usage.of(web)
    assert not any(monitor.done() for monitor in monitors), "some monitors were not parked"
    sessions = count_rows(b"pg_stat_activity WHERE datname = current_database()")
    print(f"{len(pairs):,} phones, each with a parked monitor:")
    print(f"  memory a pair: {(after.memory_kb - empty.memory_kb) / len(pairs):.0f} KB")
    print(f"  idle: {(after.cpu_s - before.cpu_s) / (after.at - before.at):.1%} of a core")
    if after.at - parked_at > MONITOR_S:
        print("  That includes monitors that were renewed, since parking them all took too long.")
    print(f"  threads: {after.threads}; database connections of web, worker and beat together: {sessions - 1}")

    began = time.monotonic()
    still_running = sum(await asyncio.gather(*(pair.reconnect() for pair in pairs)))
    print(f"All reconnect at once: {time.monotonic() - began:.1f} s, with {still_running:,} tasks still running")
    await asyncio.sleep(35)  # past the grace period, in which a wrong "offline" would end a task
    if still_running != len(pairs):
        raise SystemExit("Tasks were lost while the fleet reconnected.")
    offline = count_rows(b"devices_device WHERE process_id IS NULL")
    await _a_few_at_a_time(lambda pair: pair.phone.report("finished", terminal="ok"), pairs)
    finished = (await asyncio.gather(*monitors)).count("ok")
    print(f"  wrongly offline: {offline}; monitors that then saw `ok`: {finished:,}")
    if offline or finished != len(pairs):
        raise SystemExit("The fleet did not survive reconnecting.")


async def _a_few_at_a_time(work: Callable[[Item], Awaitable[None]], items: Iterable[Item]) -> None:
    remaining = iter(items)

    async def lane() -> None:
        for item in remaining:
            await work(item)

    await asyncio.gather(*(lane() for _ in range(16)))
