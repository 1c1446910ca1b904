"""One fault run, from an empty database to its records."""

import asyncio
import contextlib
import json
import random
import secrets
import shutil
import sys
import time
from collections.abc import AsyncIterator, Coroutine, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bench.chaos import database, fates, leaks, payments, tellings
from bench.chaos.batches import Batches
from bench.chaos.callers import Caller
from bench.chaos.client import Client
from bench.chaos.cluster import Member
from bench.chaos.faults import FaultSchedule, kinds_of_fault
from bench.chaos.launch import SABOTAGE_VARIABLE
from bench.chaos.proxy import Proxy
from bench.chaos.records import BALANCES, Records, Row
from bench.loopback import LOOPBACK, free_port
from bench.processes import Site
from bench.services import Services, both
from devices.agent.drivers.simulated import bank

GRACE_S = 8
START_PATIENCE_S = 300
TASKS_A_ROW = 12


@dataclass(frozen=True)
class Plan:
    tasks: int = 10_000
    seed: int = 1
    embedded: bool = False
    callers: int = 40  # each with a phone of its own
    batch_phones: int = 8
    fated_rows: int = 2000
    fated_phones: int = 16
    paying_rows: int = 200
    paying_phones: int = 20
    slow_fates: bool = True
    rounds: int = 6  # of faults
    longest_fault_s: float = 12  # more than a lease, and than the grace period
    limit_s: float = 2400  # for the callers and the faults
    settle_patience_s: float = 660  # more than a phone may wait for its one-time code
    sabotage: Sequence[str] = ()


SHORT = Plan(
    tasks=150,
    callers=10,
    batch_phones=2,
    fated_rows=40,
    fated_phones=4,
    paying_rows=10,
    paying_phones=3,
    slow_fates=False,
    rounds=1,
    longest_fault_s=2.5,
    limit_s=300,
    settle_patience_s=150,
)


def carry_out(plan: Plan, keep_logs_in: Path | None = None) -> Records:
    with contextlib.ExitStack() as held:
        port, services = free_port(), None
        environment = {
            "HANDRAIL_BASE_URL": f"http://{LOOPBACK}:{port}",
            "HANDRAIL_OFFLINE_GRACE_S": str(GRACE_S),
            "HANDRAIL_CALLS_PER_S": "100000",  # all callers share one key
            "no_proxy": LOOPBACK,
            SABOTAGE_VARIABLE: ",".join(plan.sabotage),
        }
        if not plan.embedded:
            # The whole write-ahead log is kept, since it shows what a table held only for a moment.
            services = held.enter_context(both(track_commit_timestamp="on", wal_keep_size="4GB"))
            environment |= services.environment()
        run = Run(plan, held.enter_context(Site(environment)), port, services)
        hook = held.enter_context(tellings.webhook(run.heard))
        try:
            return asyncio.run(run.carry_out(hook))
        finally:
            if keep_logs_in:
                run.copy_logs(keep_logs_in)


class Run:
    def __init__(self, plan: Plan, site: Site, port: int, services: Services | None) -> None:
        self._plan, self._site, self._services = plan, site, services
        self._database = database.Database(site.environment.get("DATABASE_URL"), site.folder / "data")
        self._members: list[Member] = []
        self._proxy = Proxy(port, self._serving, plan.seed)
        self._row_count = plan.tasks // TASKS_A_ROW
        self._task_ids: set[str] = set()
        self._password = secrets.token_hex()
        self.heard: list[Row] = []

    async def carry_out(self, hook: str) -> Records:
        plan = self._plan
        key, own_phones, batch_phones, fated_phones, paying_phones = await self._register()
        await self._command("shell", "--command", tellings.ADD_TARGETS.format(url=hook))
        self._add_members(own_phones + batch_phones + paying_phones, fated_phones)
        client = Client(self._proxy, key)
        batches = Batches(self._site, self._database, client)
        kinds = kinds_of_fault(self._members, self._proxy, self._services)
        schedule = FaultSchedule(kinds, plan.seed, plan.rounds, plan.longest_fault_s)

        background = [self._show_progress(schedule), *(member.supervise() for member in self._members)]
        if self._services:
            background.append(leaks.overhear(self._services.redis, self._site.folder / "redis.transcript"))
        async with self._proxy.serving(), _running(background):
            async with asyncio.timeout(START_PATIENCE_S):
                await self._until_all_online(client)
            await client.log_in("caller", self._password)
            await batches.teach_a_message(batch_phones[0]["device_id"])
            async with _running([batches.attend()]):
                await self._start(batches)
                began_at = time.time()
                try:
                    await self._work(client, schedule, own_phones)
                    await self._until_settled()
                except TimeoutError:
                    print("The run is out of time. The checks will name whatever is unfinished.", file=sys.stderr)
            seconds = time.time() - began_at
            await self._until_all_online(client)
            await tellings.until_heard(self.heard, self._database.query(tellings.ANNOUNCED), plan.settle_patience_s)
            listed = await tellings.listed(client)
            history = await tellings.exported(client, self._database.query(tellings.POOLS))

        credentials = {"an answer": leaks.SECRET_MARK, "the key": key, "a device token": own_phones[0]["token"]}
        credentials |= {"a stored password": bank.PASSWORD, "a stored seed": bank.SEED}
        exported = await batches.exported(*fates.BATCHES, BALANCES)
        journals = leaks.contents_of(self._site.folder.glob("*.journal"))
        told_to_others: dict[str, Iterable[bytes]] = {
            "an export": [json.dumps(exported + history).encode()],
            "a webhook": [json.dumps(self.heard).encode()],
        }
        return Records(
            calls=client.calls,
            phones=[json.loads(line) for journal in journals for line in journal.splitlines()],
            faults=schedule.faults,
            crashes=[crash for member in self._members for crash in member.crashes],
            leaks=leaks.find(credentials, self._places(client) | told_to_others),
            tasks={task["id"]: task for task in self._database.query(database.TASKS)},
            events=self._database.events(),
            answers=self._database.query(database.ANSWERS),
            rows=self._database.query(database.ROWS),
            exported=[line for line in exported if "fate" in line],
            listed=listed,
            history=history,
            heard=self.heard,
            left_to_people=list(batches.left_to_people.values()),
            seconds=seconds,
        )

    def copy_logs(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        for name, log in self._logs().items():
            shutil.copy(log, folder / name)

    async def _command(self, *words: str, stdin: str = "") -> list[Any]:
        return await asyncio.to_thread(self._site.run, *words, stdin=stdin)

    async def _register(self) -> tuple[str, list[Row], list[Row], list[Row], list[Row]]:
        pools = "--pool", "callers", "--pool", "batch", "--pool", "fated", "--pool", payments.POOL
        await self._command("createuser", "caller", *pools, "--password-stdin", stdin=self._password)
        [issued], own_phones, batch_phones, fated_phones, paying_phones = await asyncio.gather(
            self._command("createkey", "caller"),
            self._command("createdevice", "caller", "--pool", "callers", "--count", str(self._plan.callers)),
            self._command("createdevice", "batch", "--pool", "batch", "--count", str(self._plan.batch_phones)),
            self._command("createdevice", "fated", "--pool", "fated", "--count", str(self._plan.fated_phones)),
            self._command("createdevice", "paying", "--pool", payments.POOL, "--count", str(self._plan.paying_phones)),
        )
        return issued["key"], own_phones, batch_phones, fated_phones, paying_phones

    def _add_members(self, devices: list[Row], fated: list[Row]) -> None:
        site = self._site
        if self._plan.embedded:
            self._members.append(Member(site, "up", 1))
        else:
            self._members += [Member(site, kind, number) for kind in ("web", "worker", "beat") for number in (1, 2)]
        for kind, number, some in [
            ("phones", 1, devices[::2]),
            ("phones", 2, devices[1::2]),
            ("fated_phones", 1, fated),
        ]:
            roster, journal = site.folder / f"{kind}-{number}.json", site.folder / f"{kind}-{number}.journal"
            roster.write_text(json.dumps(some))
            url = site.environment["HANDRAIL_BASE_URL"]
            self._members.append(Member(site, kind, number, url, str(roster), str(journal)))

    def _serving(self) -> dict[str, int]:
        """A frozen process stays among these, as it would until a balancer's health check noticed."""
        return {member.name: member.port for member in self._members if member.port and member.ready.is_set()}

    async def _until_all_online(self, client: Client) -> None:
        for member in self._members:
            await member.ready.wait()
        while listing := (await client.insist("list_devices")).result:
            if all(device["status"] == "online" for device in listing["devices"]):
                return
            await asyncio.sleep(0.2)

    async def _start(self, batches: Batches) -> None:
        plan, rows = self._plan, self._row_count
        await asyncio.gather(
            batches.send_messages(rows * 2 // 5),
            batches.replay_messages(rows // 5),
            batches.send_in_parts(rows // 5),
            batches.read_balances(rows - rows * 2 // 5 - rows // 5 * 2),
            batches.pay_members(plan.paying_rows),
            *(batches.meet_fates(name, plan.fated_rows // 2, plan.seed, plan.slow_fates) for name in fates.BATCHES),
        )

    async def _work(self, client: Client, schedule: FaultSchedule, devices: list[Row]) -> None:
        def progress() -> float:
            return len(self._task_ids) / (self._plan.tasks - self._row_count)  # a row makes at least one task

        async with asyncio.timeout(self._plan.limit_s), asyncio.TaskGroup() as group:
            inflicting = group.create_task(schedule.inflict(progress))
            for number, device in enumerate(devices):
                chance = random.Random(f"{self._plan.seed} caller {number}")
                caller = Caller(client, device["device_id"], chance, self._task_ids)
                group.create_task(caller.work(lambda: inflicting.done() and progress() >= 1))

    async def _show_progress(self, schedule: FaultSchedule) -> None:
        while True:
            await asyncio.sleep(30)
            print(f"{len(self._task_ids):,} tasks of the callers, {len(schedule.faults)} faults", file=sys.stderr)

    async def _until_settled(self) -> None:
        """Or until nothing has ended for a long while."""
        fewest = sys.maxsize
        async with asyncio.timeout(None) as patience:
            while left := (await asyncio.to_thread(self._database.query, database.UNFINISHED))[0]["count"]:
                if left < fewest:
                    fewest = left
                    patience.reschedule(asyncio.get_running_loop().time() + self._plan.settle_patience_s)
                await asyncio.sleep(0.3)

    def _logs(self) -> dict[str, Path]:
        logs = {path.name: path for pattern in ("*.log", "*.journal") for path in self._site.folder.glob(pattern)}
        return logs | {f"{type(each).__name__.lower()}.log": each.folder / "log" for each in self._services or ()}

    def _places(self, client: Client) -> dict[str, Iterable[bytes]]:
        folders = [self._site.folder / "data", *(service.folder for service in self._services or ())]
        replies = [[call.result, call.refusal, call.failure] for call in client.calls]
        return {
            "a log": leaks.contents_of(self._logs().values()),
            "a stored file": leaks.contents_of(path for folder in folders for path in folder.rglob("*")),
            "the table dump": self._database.dump(),
            "Redis": leaks.contents_of(self._site.folder.glob("redis.transcript")),
            "a tool's reply": [json.dumps(replies).encode()],
        }


@contextlib.asynccontextmanager
async def _running(jobs: Iterable[Coroutine[Any, Any, None]]) -> AsyncIterator[None]:
    async with asyncio.TaskGroup() as group:
        tasks = [group.create_task(job) for job in jobs]
        yield
        for task in tasks:
            task.cancel()
