"""What goes wrong, and when. Each round has every kind of fault once, at moments drawn from the seed."""

import asyncio
import random
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable
from functools import partial
from typing import NamedTuple, get_args

from bench.chaos.cluster import Member, freeze
from bench.chaos.proxy import Proxy, Trouble
from bench.chaos.records import Fault
from bench.services import Service, Services

DATABASE = "postgres"
MOST_AT_ONCE = 3


class Injection(NamedTuple):
    target: str
    run: Callable[[float], Awaitable[None]]  # given seconds; returns once the target is back


def kinds_of_fault(members: list[Member], proxy: Proxy, services: Services | None) -> dict[str, list[Injection]]:
    kinds: defaultdict[str, list[Injection]] = defaultdict(list)
    for member in members:
        if member.kind == "fated_phones":  # their rows' fates say when they fail
            continue
        kinds[f"kill -9 {member.kind}"].append(Injection(member.name, member.kill))
        kinds[f"freeze {member.kind}"].append(Injection(member.name, member.freeze))
    for trouble in get_args(Trouble):
        kinds[f"{trouble} sockets"].append(Injection(f"proxy ({trouble})", partial(proxy.spoil, trouble)))
    if services:
        postgres, redis = services
        everyone = [member for member in members if member.kind in ("worker", "beat")]
        kinds["kill -9 every worker and beat"].append(Injection("every worker and beat", partial(_kill_all, everyone)))
        kinds["restart PostgreSQL"].append(Injection(DATABASE, partial(_restart, postgres, postgres.stop)))
        kinds["crash PostgreSQL"].append(Injection(DATABASE, partial(_restart, postgres, postgres.kill)))
        kinds["wipe Redis"].append(Injection("redis", lambda seconds: asyncio.to_thread(redis.wipe)))
        kinds["kill -9 Redis"].append(Injection("redis", partial(_restart, redis, redis.kill)))
        kinds["freeze Redis"].append(Injection("redis", partial(_freeze, redis)))
    return kinds


async def _kill_all(members: list[Member], seconds: float) -> None:
    await asyncio.gather(*(member.kill(seconds) for member in members))


async def _restart(service: Service, stop: Callable[[], None], seconds: float) -> None:
    await asyncio.to_thread(stop)
    await asyncio.sleep(seconds / 4)  # nothing at all moves without the database
    await asyncio.to_thread(service.start)


async def _freeze(service: Service, seconds: float) -> None:
    assert service.process
    await freeze(service.process, seconds)


class FaultSchedule:
    """Its moments are points in the run's progress, so a slow machine gets the same faults as a fast one."""

    def __init__(self, kinds: dict[str, list[Injection]], seed: int, rounds: int, longest_s: float) -> None:
        chance = random.Random(f"{seed} faults")
        order = [kind for _ in range(rounds) for kind in chance.sample(sorted(kinds), len(kinds))]
        self._schedule = [
            (moment, kind, chance.choice(kinds[kind]), chance.uniform(0.1, 1) * longest_s)
            for moment, kind in zip(sorted(chance.random() for _ in order), order, strict=True)
        ]
        self._room = asyncio.Semaphore(MOST_AT_ONCE)
        self._turns: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self.faults: list[Fault] = []

    async def inflict(self, progress: Callable[[], float]) -> None:
        """`progress` goes from 0 to 1. Returns once everything is back."""
        async with asyncio.TaskGroup() as under_way:
            for moment, kind, injection, seconds in self._schedule:
                while progress() < moment:  # noqa: ASYNC110
                    await asyncio.sleep(0.05)
                under_way.create_task(self._inject(kind, injection, seconds))

    async def _inject(self, kind: str, injection: Injection, seconds: float) -> None:
        async with self._turns[injection.target], self._room:
            began_at = time.time()
            await injection.run(seconds)
            self.faults.append(Fault(kind, injection.target, began_at, time.time()))
