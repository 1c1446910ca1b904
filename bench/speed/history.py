"""Whether stored history slows the hot paths: two servers, one with a long history, measured in turns."""

import asyncio
import contextlib
import statistics
import time
from collections import defaultdict
from collections.abc import AsyncIterator
from typing import Any

import httpx2
import psycopg

from bench.processes import Site
from bench.services import Postgres, Redis
from bench.speed import accounts, ours
from bench.speed.clients import Caller, Json, Phone

DEVICES = 50
SMALL = 4000  # tasks: enough to fill every page and chart
PAGES = (
    "/", "/overview/", "/tasks/", "/tasks/?state=done", "/tasks/?state=timeout", "/tasks/?state=needs_user_control",
    "/tasks/?phone={device}", "/tasks/?q=nowhere", "/tasks/{task_id}/", "/tasks/new/", "/batches/", "/routines/",
)  # fmt: skip
HISTORY_TABLES = ("session", "job", "task", "step", "event", "handoff", "continuation")

_TIME_SWEEPS = """
import json, timeit
from tasks.monitor import tick
print(json.dumps({"seconds": timeit.repeat(tick, number=1, repeat=50)}))
"""


class Subject:
    def __init__(self, site: Site, tasks: int) -> None:
        self.site, self.tasks = site, tasks
        self.seconds: defaultdict[str, list[float]] = defaultdict(list)
        self._devices, self._keys = accounts.set_up(site, devices=DEVICES, keys=1)
        self._port = site.serve("web").port

    async def fill(self) -> None:
        """Run one real cycle on each phone, and copy those rows back over 25 days. Then open some handoffs."""
        caller = await Caller.open(self._port, self._keys[0])
        phones = [await Phone(device).connect(self._port) for device in self._devices]
        for phone in phones:
            await ours.cycle(caller, phone)
            (task,) = (await caller("phone_task_list", limit=1))["tasks"]
            await caller("phone_session_end", session_id=task["session_id"])
        await asyncio.to_thread(multiply, self.site.environment["DATABASE_URL"], self.tasks // (2 * DEVICES) - 1)
        caller = await Caller.open(self._port, self._keys[0])
        for phone in phones:
            await caller("phone_run_task", device_id=phone.id, prompt="Log in")
            await phone.offered()
            await phone.report("started", runner="bench")
            await phone.report("finished", terminal="needs_user_control", control_type="need_login", prompt="Log in")
            await phone.socket.close()

    async def open(self) -> None:
        cookies, origin = accounts.log_in(self.site), f"http://127.0.0.1:{self._port}"
        self._browser = httpx2.AsyncClient(base_url=origin, cookies=cookies, trust_env=False, timeout=120)
        self._caller = await Caller.open(self._port, self._keys[0])
        self._phone = await Phone(self._devices[0]).connect(self._port)

    async def take_turn(self) -> None:
        async with self._timing("Start"):
            task = await self._caller("phone_run_task", device_id=self._phone.id, prompt="Go")
        await self._phone.offered()
        await self._phone.report("started", runner="bench")
        await self._phone.report("finished", terminal="ok")
        named = {"task_id": task["task_id"]}
        calls: dict[str, tuple[str, Json]] = {
            "Monitor": ("phone_task_monitor", named | {"include_steps": True}),
            "Cancel": ("phone_task_cancel", named),
            "List": ("phone_task_list", {}),
            "List of a phone": ("phone_task_list", {"device_id": self._phone.id}),
            "List of running tasks": ("phone_task_list", {"status": "running"}),
            "Devices": ("list_devices", {}),
            "End a session": ("phone_session_end", {"session_id": task["session_id"]}),
        }
        for name, (tool, arguments) in calls.items():
            async with self._timing(name):
                await self._caller(tool, **arguments)
        for page in PAGES:
            async with self._timing(f"`{page}`"):
                (await self._browser.get(page.format(device=self._phone.id, **named))).raise_for_status()

    def time_sweeps(self) -> None:
        self.seconds["Sweep"] += self.site.run("shell", "--command", _TIME_SWEEPS)[0]["seconds"]

    @contextlib.asynccontextmanager
    async def _timing(self, name: str) -> AsyncIterator[None]:
        began = time.perf_counter()
        yield
        self.seconds[name].append(time.perf_counter() - began)


def run(tasks: int, turns: int) -> None:
    with Postgres(max_wal_size="4GB") as postgres, Redis() as redis, contextlib.ExitStack() as sites:
        small, large = (
            Subject(
                sites.enter_context(Site({"DATABASE_URL": postgres.create_database(f"t{n}"), "REDIS_URL": redis.url})),
                n,
            )
            for n in (SMALL, tasks)
        )
        asyncio.run(_take_turns(turns, small, large))
        for subject in (small, large):
            subject.time_sweeps()
    print(f"| Median | {small.tasks:,} tasks, ms | {large.tasks:,} tasks, ms | Ratio |\n|---|---|---|---|")
    for name in small.seconds:
        few, many = (statistics.median(subject.seconds[name]) * 1000 for subject in (small, large))
        print(f"| {name} | {few:.1f} | {many:.1f} | {many / few:.2f} |")


async def _take_turns(turns: int, *subjects: Subject) -> None:
    await asyncio.gather(*(subject.fill() for subject in subjects))
    for subject in subjects:
        await subject.open()
    for _ in range(turns):
        for subject in subjects:
            await subject.take_turn()


def multiply(url: str, copies: int) -> None:
    with psycopg.connect(url, autocommit=True) as database:
        database.execute("SET session_replication_role = replica")  # the copies need no foreign-key checks
        for table in (f"tasks_{name}" for name in HISTORY_TABLES):
            if not (columns := _columns(database, table)):
                continue  # an earlier version has no such table
            values = ", ".join(_copied(name, kind, copies) for name, kind in columns)
            names = ", ".join(f'"{name}"' for name, _ in columns)
            source = f"generate_series(1, {copies}) n, {table}"
            database.execute(f"INSERT INTO {table} ({names}) SELECT {values} FROM {source}".encode())
        database.execute("VACUUM ANALYZE")
        database.execute("CHECKPOINT")


def _columns(database: psycopg.Connection[Any], table: str) -> list[tuple[str, str]]:
    query = "SELECT column_name, udt_name FROM information_schema.columns WHERE table_name = %s AND is_identity = 'NO'"
    return database.execute(query, [table]).fetchall()


def _copied(column: str, kind: str, copies: int) -> str:
    if kind == "uuid" and column != "device_id":
        return f"""(lpad(to_hex(n), 12, '0') || right(replace("{column}"::text, '-', ''), 20))::uuid"""
    if column == "record":
        return "NULL"  # as once it is past the screenshots' budget
    if column == "screenshot_bytes":
        return "0"
    if kind == "timestamptz":
        return f""""{column}" - interval '25 days' * ({copies} + 1 - n) / {copies}"""
    return f'"{column}"'
