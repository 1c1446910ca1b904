"""Handoff cycles on Handrail, DBOS and bare PostgreSQL, taking turns on one PostgreSQL server."""

import statistics
from collections import defaultdict
from functools import partial

import uvloop

from bench.processes import Site
from bench.services import both
from bench.speed import accounts, on_dbos, on_postgres, ours
from bench.speed.clients import OLDER_PROTOCOL, PROTOCOL
from bench.speed.measures import Pace
from bench.tables import heading, row, spread

IN_FLIGHT = 32


def run(seconds: float, rounds: int) -> None:
    busy: defaultdict[str, list[Pace]] = defaultdict(list)
    alone: defaultdict[str, list[Pace]] = defaultdict(list)
    with both() as services:
        peers = {"bare PostgreSQL": on_postgres.pace, "DBOS": on_dbos.pace}
        peers_url = services.postgres.create_database("peers")
        with Site(services.environment()) as site:
            devices, keys = accounts.set_up(site, devices=IN_FLIGHT, keys=IN_FLIGHT)
            for _ in range(rounds):
                for name, pace in peers.items():
                    busy[name].append(uvloop.run(pace(peers_url, IN_FLIGHT, seconds)))
                    alone[name].append(uvloop.run(pace(peers_url, 1, seconds / 3)))
                for name, start, protocol in (
                    ("Handrail, one `up`", _one_process, PROTOCOL),
                    (f"Handrail, one `up`, MCP {OLDER_PROTOCOL}", _one_process, OLDER_PROTOCOL),
                    ("Handrail, two `web`", _two_webs, PROTOCOL),
                ):
                    on_handrail = partial(ours.pace, start(site), keys=keys, protocol=protocol)
                    busy[name].append(uvloop.run(on_handrail(devices, seconds=seconds)))
                    # With two processes, the lone caller and its phone are on different ones.
                    alone[name].append(uvloop.run(on_handrail(devices[:1], seconds=seconds / 3, apart=True)))
                    site.stop()
    _print(busy, alone)


def _one_process(site: Site) -> list[int]:
    return [site.serve("up").port]


def _two_webs(site: Site) -> list[int]:
    site.spawn("worker")
    site.spawn("beat")
    return [site.serve("web").port, site.serve("web").port]


def _print(busy: dict[str, list[Pace]], alone: dict[str, list[Pace]]) -> None:
    rates = {name: [pace.cycles_per_s for pace in paces] for name, paces in busy.items()}
    resumes = {name: [pace.resume_ms for pace in paces] for name, paces in alone.items()}
    print(heading("", f"Cycles a second, {IN_FLIGHT} in flight", "× DBOS", "Answer to resume, p50 ms", "× DBOS"))
    for name in busy:
        cells = [name]
        for figures in (rates, resumes):
            ratio = statistics.median(figures[name]) / statistics.median(figures["DBOS"])
            cells += [spread(figures[name], 1), f"{ratio:.2f}"]
        print(row(*cells))
