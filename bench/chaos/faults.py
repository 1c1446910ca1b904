"""What goes wrong, and when. Each round has every kind of fault once, in an order and at moments drawn from the seed."""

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
from bench.services import Postgres, Redis, Service

DATABASE = "postgres"


class Blow(NamedTuple):
    target: str
    strike: Callable[[float], Awaitable[None]]  # given seconds; returns once the target is back


def kinds_of_fault(
    members: list[Member], proxy: Proxy, services: tuple[Postgres, Redis] | None
) -> dict[str, list[Blow]]:
    kinds: defaultdict[str, list[Blow]] = defaultdict(list)
    for member in members:
        kinds[f"kill -9 {member.kind}"].append(Blow(member.name, member.kill))
        kinds[f"freeze {member.kind}"].append(Blow(member.name, member.freeze))
    for trouble in get_args(Trouble):
        kinds[f"{trouble} sockets"].append(Blow(f"proxy ({trouble})", partial(proxy.spoil, trouble)))
    if services:
        postgres, redis = services
        kinds["restart PostgreSQL"].append(Blow(DATABASE, partial(_restart, postgres, postgres.stop)))
        kinds["crash PostgreSQL"].append(Blow(DATABASE, partial(_restart, postgres, postgres.kill)))
        kinds["wipe Redis"].append(Blow("redis", lambda seconds: asyncio.to_thread(redis.wipe)))
        kinds["kill -9 Redis"].append(Blow("redis", partial(_restart, redis, redis.kill)))
        kinds["freeze Redis"].append(Blow("redis", partial(_freeze, redis)))
    return kinds


async def _restart(service: Service, stop: Callable[[], None], seconds: float) -> None:
    await asyncio.to_thread(stop)
    await asyncio.sleep(seconds / 4)  # nothing at all moves without the database
    await asyncio.to_thread(service.start)


async def _freeze(service: Service, seconds: float) -> None:
    assert service.process
    await freeze(service.process, seconds)


class Storm:
    """Faults overlap, except that a target suffers one at a time."""

    def __init__(self, kinds: dict[str, list[Blow]], seed: int, gap_s: float, longest_s: float) -> None:
        self._kinds, self._gap_s, self._longest_s = kinds, gap_s, longest_s
        self._chance = random.Random(f"{seed} faults")
        self._turns: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self.faults: list[Fault] = []

    async def rage(self, enough: Callable[[], bool]) -> None:
        """For one whole round, and then until it is enough. Returns once everything is back."""
        async with asyncio.TaskGroup() as under_way:
            due = self._round()
            while due or (self._kinds and not enough()):
                due = due or self._round()
                await asyncio.sleep(self._chance.uniform(0, 2 * self._gap_s))
                kind = due.pop()
                blow, seconds = self._chance.choice(self._kinds[kind]), self._chance.uniform(0.1, 1) * self._longest_s
                under_way.create_task(self._strike(kind, blow, seconds))
                if enough() and {fault.kind for fault in self.faults} == set(self._kinds):
                    break

    def _round(self) -> list[str]:
        return self._chance.sample(sorted(self._kinds), len(self._kinds))

    async def _strike(self, kind: str, blow: Blow, seconds: float) -> None:
        async with self._turns[blow.target]:
            began_at = time.time()
            await blow.strike(seconds)
            self.faults.append(Fault(kind, blow.target, began_at, time.time()))
