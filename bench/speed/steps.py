"""Handoff cycles with and without screenshots, at both sizes, taking turns with an earlier version."""

import base64
import contextlib
import io
import random
import statistics
from collections import defaultdict

import uvloop
from PIL import Image

from bench import releases
from bench.processes import HANDRAIL, Site
from bench.services import Postgres, Redis
from bench.speed import accounts, ours
from bench.speed.cycles import IN_FLIGHT
from bench.speed.fleet import Usage

SCREENSHOT_BYTES = 80_000


class Subject:
    """One `handrail up`, and what was measured of it under each load."""

    def __init__(self, site: Site) -> None:
        self._devices, self._keys = accounts.set_up(site, devices=IN_FLIGHT, keys=IN_FLIGHT)
        self._web = site.serve("up")
        self.rates: defaultdict[str, list[float]] = defaultdict(list)
        self.cpu_ms: defaultdict[str, list[float]] = defaultdict(list)

    def take_turn(self, load: str, screenshot: str | None, seconds: float) -> None:
        before = Usage.of(self._web)
        pace = uvloop.run(ours.pace([self._web.port], self._devices, self._keys, seconds, screenshot=screenshot))
        self.rates[load].append(pace.cycles_per_s)
        self.cpu_ms[load].append((Usage.of(self._web).cpu_s - before.cpu_s) * 1000 / pace.cycles)


def run(seconds: float, rounds: int, against: str) -> None:
    programs = [HANDRAIL, [str(releases.install(against))]]
    loads = {"none": None, f"{SCREENSHOT_BYTES // 1000} KB": _screenshot()}
    columns = ["Database", "Screenshots", "Cycles a second", "Server's CPU a cycle, ms"]
    columns += [f"Cycles, × {against}", f"CPU, × {against}"]
    print(f"| {' | '.join(columns)} |\n{'|---' * len(columns)}|")
    for database in ("SQLite", "PostgreSQL"):
        with contextlib.ExitStack() as running:
            environments = services(running, len(programs)) if database == "PostgreSQL" else [{}] * len(programs)
            subjects = [
                Subject(running.enter_context(Site(environment, program)))
                for environment, program in zip(environments, programs, strict=True)
            ]
            for load, screenshot in loads.items():
                for number in range(rounds):
                    for subject in subjects[:: -1 if number % 2 else 1]:  # so that neither always goes first
                        subject.take_turn(load, screenshot, seconds)
                print(f"| {' | '.join([database, load, *_figures(load, *subjects)])} |", flush=True)


def services(running: contextlib.ExitStack, count: int) -> list[dict[str, str]]:
    postgres, redis = running.enter_context(Postgres()), running.enter_context(Redis())
    return [{"DATABASE_URL": postgres.create_database(f"handrail{n}"), "REDIS_URL": redis.url} for n in range(count)]


def _figures(load: str, now: Subject, earlier: Subject) -> list[str]:
    """A ratio is taken within each round, since the machine's speed drifts."""
    figures = [spread(now.rates[load], 1), spread(now.cpu_ms[load], 1)]
    for mine, theirs in ((now.rates, earlier.rates), (now.cpu_ms, earlier.cpu_ms)):
        figures.append(spread([a / b for a, b in zip(mine[load], theirs[load], strict=True)], 2))
    return figures


def spread(values: list[float], digits: int) -> str:
    return f"{statistics.median(values):.{digits}f} ({min(values):.{digits}f} to {max(values):.{digits}f})"


def _screenshot() -> str:
    """A JPEG of a phone's size. The server stores it unread, so what follows its end stands in for detail."""
    file = io.BytesIO()
    Image.new("RGB", (720, 1600), "white").save(file, "JPEG")
    file.write(random.Random(0).randbytes(SCREENSHOT_BYTES - file.tell()))
    return base64.b64encode(file.getvalue()).decode()
