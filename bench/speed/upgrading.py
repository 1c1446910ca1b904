"""How long the migrations take on a long history that the last release stored, at both sizes."""

import asyncio
import contextlib
import resource
import time

from bench import releases
from bench.processes import Site
from bench.services import Postgres, Redis
from bench.speed import accounts, copies, ours
from bench.speed.clients import Caller, Json, Phone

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
    times = tasks // (2 * CYCLES) - 1
    if url := site.environment.get("DATABASE_URL"):
        copies.in_postgres(url, times)
    else:
        copies.in_sqlite(site.folder / "data" / "handrail.sqlite3", times)


async def _take_cycles(port: int, device: Json, key: str) -> None:
    caller, phone = await Caller.open(port, key), await Phone(device).connect(port)
    for _ in range(CYCLES):
        await ours.cycle(caller, phone)
    caller.close()
    await phone.socket.close()


def _cpu_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
