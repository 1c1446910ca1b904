"""How long the migrations take on a long history that the last release stored, at both sizes."""

import asyncio
import contextlib
import resource
import sqlite3
import time

from bench import releases
from bench.processes import Site
from bench.services import Postgres, Redis
from bench.speed import accounts, ours
from bench.speed.clients import Caller, Json, Phone
from bench.speed.history import HISTORY_TABLES, multiply

CYCLES = 50  # each has two tasks


def run(tasks: int) -> None:
    old = [str(releases.install(releases.RELEASED[-1]))]
    print(f"| Database | Migrating {tasks:,} tasks, s | CPU of `handrail migrate`, s |\n|---|---|---|")
    for name in ("SQLite", "PostgreSQL"):
        with contextlib.ExitStack() as running:
            environment = {}
            if name == "PostgreSQL":
                postgres, redis = running.enter_context(Postgres(max_wal_size="4GB")), running.enter_context(Redis())
                environment = {"DATABASE_URL": postgres.create_database("handrail"), "REDIS_URL": redis.url}
            before = running.enter_context(Site(environment, old))
            _fill(before, tasks)
            after = running.enter_context(Site(before.environment))
            began, cpu_s = time.monotonic(), _cpu_of_children()
            after.run("migrate")
            print(f"| {name} | {time.monotonic() - began:.0f} | {_cpu_of_children() - cpu_s:.0f} |", flush=True)
            [stored] = after.run(
                "shell", "--command", "print('{\"jobs\": %d}' % Job.objects.filter(outcome='done').count())"
            )
            assert stored["jobs"] == tasks // (2 * CYCLES) * CYCLES, stored


def _fill(site: Site, tasks: int) -> None:
    [device], [key] = accounts.set_up(site, devices=1, keys=1)
    asyncio.run(_take_cycles(site.serve("up").port, device, key))
    site.stop()
    copies = tasks // (2 * CYCLES) - 1
    if url := site.environment.get("DATABASE_URL"):
        multiply(url, copies)
    else:
        _multiply_in_sqlite(site, copies)


async def _take_cycles(port: int, device: Json, key: str) -> None:
    caller, phone = await Caller.open(port, key), await Phone(device).connect(port)
    for _ in range(CYCLES):
        await ours.cycle(caller, phone)
    caller.close()
    await phone.socket.close()


def _multiply_in_sqlite(site: Site, copies: int) -> None:
    """Without the steps, which no migration reads."""
    numbers = f"WITH RECURSIVE copy(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM copy WHERE n < {copies})"
    with contextlib.closing(sqlite3.connect(site.folder / "data" / "handrail.sqlite3")) as database, database:
        database.execute("PRAGMA cache_size = -500000")
        for table in (f"tasks_{name}" for name in HISTORY_TABLES if name != "step"):
            described = database.execute(f"PRAGMA table_info({table})").fetchall()
            columns = {name: kind for _, name, kind, *_, is_key in described if not (is_key and kind == "INTEGER")}
            values = [
                f"printf('%012x', n) || substr({name}, 13)"
                if kind == "char(32)" and name != "device_id"
                else f'"{name}"'
                for name, kind in columns.items()
            ]
            if columns:
                names = ", ".join(f'"{name}"' for name in columns)
                database.execute(
                    f"{numbers} INSERT INTO {table} ({names}) SELECT {', '.join(values)} FROM copy CROSS JOIN {table}"
                )


def _cpu_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
