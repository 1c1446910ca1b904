"""How long the migrations take on a long history that the last release stored, at both sizes."""

import asyncio
import resource
import time

from bench import releases
from bench.processes import Site
from bench.services import both
from bench.speed import copies
from bench.tables import heading, row

_COUNT_JOBS = "print('{\"jobs\": %d}' % Job.objects.filter(outcome='done').count())"


def run(tasks: int) -> None:
    print(heading("Database", f"Migrating {tasks:,} tasks, s", "CPU of `handrail migrate`, s"))
    _upgrade("SQLite", {}, tasks)
    with both(max_wal_size="4GB") as services:
        _upgrade("PostgreSQL", services.environment(), tasks)


def _upgrade(database: str, environment: dict[str, str], tasks: int) -> None:
    old, jobs = [str(releases.install(releases.RELEASED[-1]))], tasks // 2  # each job has two
    with Site(environment, old) as before, Site(before.environment) as after:
        asyncio.run(copies.fill(before, jobs))
        began, cpu_s = time.monotonic(), _cpu_of_children()
        after.run("migrate")
        print(row(database, f"{time.monotonic() - began:.0f}", f"{_cpu_of_children() - cpu_s:.0f}"), flush=True)
        [stored] = after.run("shell", "--command", _COUNT_JOBS)
        assert stored["jobs"] == jobs // copies.CYCLES * copies.CYCLES, stored


def _cpu_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
