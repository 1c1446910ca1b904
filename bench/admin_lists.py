"""How much slower the admin's lists and the notification jobs get as history grows.

    python -m bench.admin_lists [--tasks 1000000]

It works in a throw-away SQLite database, and reports CPU time, which other work on the machine barely moves.
"""

import argparse
import os
import statistics
import tempfile
import time
from collections.abc import Callable, Iterable
from datetime import timedelta
from functools import partial
from typing import Any
from uuid import UUID

import django
from django.core.management import call_command

from bench.tables import heading, row

FEW_TASKS = 1000
LISTS = [
    "tasks/task/",
    "tasks/task/?p=10",
    "tasks/task/?state=live",
    "tasks/task/?state=waiting",
    "tasks/task/?state=ok",
    "tasks/task/?state=timeout",  # which no task has
    "tasks/event/",
    "devices/device/",
]


def median_ms(work: Callable[[], object]) -> float:
    def once() -> float:
        began = time.process_time()
        work()
        return (time.process_time() - began) * 1000

    return statistics.median(once() for _ in range(3))


def insert(sample: Any, rows: Iterable[dict[str, Any]]) -> None:
    """Copies of `sample` that differ in the given fields. The ORM would take minutes."""
    from django.db import connections, transaction

    database = connections["default"]
    fields = {field.attname: field for field in sample._meta.fields if not field.db_returning}

    def prepared(values: dict[str, Any]) -> dict[str, Any]:
        return {name: fields[name].get_db_prep_save(value, database) for name, value in values.items()}

    shared = prepared({name: getattr(sample, name) for name in fields})
    columns, marks = ", ".join(f'"{field.column}"' for field in fields.values()), ", ".join(["%s"] * len(fields))
    with transaction.atomic(), database.cursor() as cursor:
        cursor.execute("PRAGMA cache_size = -500000")
        cursor.executemany(
            f"INSERT INTO {sample._meta.db_table} ({columns}) VALUES ({marks})",
            (list((shared | prepared(each)).values()) for each in rows),  # type: ignore[arg-type]
        )
    database.close()  # back to the usual cache


class History:
    """A busy pool of 100 phones, and a quiet one whose phone has only the oldest tasks. One task in 100 waits."""

    def __init__(self) -> None:
        from django.contrib.auth.models import User
        from django.test import Client
        from django.utils import timezone

        from devices.models import Device, Pool
        from tasks.models import Session
        from tasks.notifications.models import Target

        self.began, self.size = timezone.now(), 0
        busy, quiet = Pool.objects.create(name="busy"), Pool.objects.create(name="quiet")
        self.devices = [Device.register("Pixel", pool)[0].pk for pool in [*[busy] * 100, quiet]]
        self.session = Session.objects.create(device_id=self.devices[0], created_at=self.began, expires_at=self.began)
        self.target = Target.objects.create(pool=busy, sealed_url=b"", created_at=self.began)
        self.clients = {}
        for name, pool in [("superuser", None), ("busy pool", busy), ("quiet pool", quiet)]:
            user = User.objects.create(username=name, is_staff=True, is_superuser=pool is None)
            user.pools.set([pool] if pool else [])
            self.clients[name] = Client(SERVER_NAME="localhost")
            self.clients[name].force_login(user, "django.contrib.auth.backends.ModelBackend")

    def grow_to(self, size: int) -> None:
        from devices.models import Device
        from tasks.models import Event, Handoff, Job, Task
        from tasks.notifications.models import Delivery, Topic

        numbers, self.size = range(self.size, size), size
        asking = numbers[::100]

        def device(number: int) -> UUID:
            return self.devices[-1 if number < 20 else number % 97]

        def task(number: int) -> dict[str, Any]:
            return {
                "id": UUID(int=number),
                "job_id": UUID(int=number),
                "device_id": device(number),
                "created_at": self.began + timedelta(seconds=number),
                "terminal": "needs_user_control" if number in asking else "ok",
            }

        def job(number: int) -> dict[str, Any]:
            same = {name: task(number)[name] for name in ("id", "device_id", "created_at")}
            return same | {"newest_task_id": same["id"], "pool_id": pool_of[device(number)]}

        pool_of = dict(Device.objects.values_list("pk", "pool"))
        limits = {"per_call_timeout_s": 1, "queue_wait_timeout_s": 1, "max_steps": 1}
        insert(
            Job(session=self.session, prompt="Buy beans", outcome="done", ended_at=self.began, **limits),
            map(job, numbers),
        )
        sample = Task(session=self.session, status="completed", expires_at=self.began)
        insert(sample, map(task, numbers))
        event = Event(session=self.session, at=self.began, kind="completed", actor_kind="phone")
        insert(event, ({"task_id": UUID(int=number), "device_id": device(number)} for number in numbers))
        handoff = Handoff(opened_at=self.began, control_type="captcha")
        insert(handoff, ({"task_id": UUID(int=number), "device_id": device(number)} for number in asking))
        sent = Delivery(target=self.target, topic=Topic.HANDOFF_OPENED, state="sent", next_attempt_at=None)
        insert(sent, ({"id": UUID(int=number), "handoff_id": UUID(int=number)} for number in asking))

    def measure(self) -> dict[str, float]:
        from tasks.notifications import jobs

        def get(client: Any, path: str) -> None:
            assert client.get(f"/admin/{path}").status_code == 200

        def scan() -> None:
            type(self.target).objects.update(next_scan_at=self.began)
            jobs.scan()

        work: dict[str, Callable[[], object]] = {
            f"{path} ({name})": partial(get, client, path) for path in LISTS for name, client in self.clients.items()
        }
        work |= {
            "scan of a target": scan,
            "tick": jobs.tick,
            "follow-up": partial(jobs.follow_up, [str(self.devices[0])]),
        }
        return {name: median_ms(job) for name, job in work.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tasks", type=int, default=1_000_000)
    tasks = parser.parse_args().tasks
    with tempfile.TemporaryDirectory() as folder:
        os.environ |= {"HANDRAIL_DATA_DIR": folder, "DJANGO_SETTINGS_MODULE": "config.settings", "DATABASE_URL": ""}
        django.setup()
        call_command("migrate", verbosity=0)
        history = History()
        history.grow_to(FEW_TASKS)
        few = history.measure()
        history.grow_to(tasks)
        many = history.measure()
    print(heading("", f"{FEW_TASKS:,} tasks, ms", f"{tasks:,} tasks, ms", "Ratio"))
    for name, ms in many.items():
        print(row(name, f"{few[name]:.0f}", f"{ms:.0f}", f"{ms / few[name]:.1f}"))


if __name__ == "__main__":
    main()
