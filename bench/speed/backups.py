"""How long the three things take that read or write all of history: a backup, its restore, and a pool's export."""

import asyncio
import time
from collections.abc import Callable
from functools import partial

import httpx2

from bench.processes import Site
from bench.services import both
from bench.speed import accounts, copies
from bench.tables import heading, row

SMALL = 2000  # jobs
_COUNT_JOBS = "print('{\"jobs\": %d}' % Job.objects.count())"


def run(jobs: int) -> None:
    print(heading("Jobs", "Backup, s", "Restore, s", "Export, s"))
    with both(max_wal_size="4GB") as services:
        for name, size in (("small", SMALL), ("large", jobs)):
            with Site(services.environment(name)) as source, Site(services.environment(f"{name}_restored")) as target:
                asyncio.run(copies.fill(source, size))
                target.run("migrate")
                file, export = str(source.folder / "backup.zip"), _export_of(source, size)
                works = partial(source.run, "backup", file), partial(target.run, "restore", file), export
                print(row(f"{size:,}", *(f"{_seconds(work):.1f}" for work in works)), flush=True)
                assert target.run("shell", "--command", _COUNT_JOBS) == [{"jobs": size}]


def _export_of(site: Site, jobs: int) -> Callable[[], None]:
    address, cookies = f"{site.serve('web').url}/export/1/history.csv", accounts.log_in(site)

    def export() -> None:
        with httpx2.stream("GET", address, cookies=cookies, trust_env=False, timeout=120) as reply:
            assert sum(1 for _ in reply.iter_lines()) == jobs + 1

    return export


def _seconds(work: Callable[[], object]) -> float:
    began = time.monotonic()
    work()
    return time.monotonic() - began
