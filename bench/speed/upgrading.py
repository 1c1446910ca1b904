"""How long the migrations take on a long history that the last release stored, at both sizes."""

import asyncio
import contextlib
import resource
import time

from bench import releases
from bench.processes import Site
from bench.services import Postgres, Redis
from bench.speed import copies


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
            asyncio.run(copies.fill(before, tasks // 2))  # each job has two
            after = running.enter_context(Site(before.environment))
            began, cpu_s = time.monotonic(), _cpu_of_children()
            after.run("migrate")
            print(f"| {name} | {time.monotonic() - began:.0f} | {_cpu_of_children() - cpu_s:.0f} |", flush=True)
            [stored] = after.run(
                "shell", "--command", "print('{\"jobs\": %d}' % Job.objects.filter(outcome='done').count())"
            )
            assert stored["jobs"] == tasks // 2 // copies.CYCLES * copies.CYCLES, stored


def _cpu_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
