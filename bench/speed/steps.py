"""Handoff cycles on two servers that take turns: this version beside an earlier one, or beside itself less a trick."""

import base64
import io
import random
from typing import NamedTuple

import uvloop
from PIL import Image

from bench import releases
from bench.processes import Site, Usage
from bench.services import both
from bench.speed import accounts, ours, without
from bench.speed.cycles import IN_FLIGHT
from bench.tables import heading, row, spread

SCREENSHOT_BYTES = 80_000


class Turn(NamedTuple):
    cycles_per_s: float
    cpu_ms: float  # the server's, for a cycle


class Subject:
    """One `handrail up`."""

    def __init__(self, site: Site) -> None:
        self._devices, self._keys = accounts.set_up(site, devices=IN_FLIGHT, keys=IN_FLIGHT)
        self._web = site.serve("up")

    def take_turn(self, seconds: float, screenshot: str | None) -> Turn:
        before = Usage.of(self._web)
        pace = uvloop.run(ours.pace([self._web.port], self._devices, self._keys, seconds, screenshot=screenshot))
        return Turn(pace.cycles_per_s, (Usage.of(self._web).cpu_s - before.cpu_s) * 1000 / pace.cycles)


def run(seconds: float, rounds: int, against: str) -> None:
    """With and without screenshots, at both sizes, beside the commit `against`."""
    program = [str(releases.install(against))]
    ratios = f"Cycles, × {against}", f"CPU, × {against}"
    print(heading("Database", "Screenshots", "Cycles a second", "Server's CPU a cycle, ms", *ratios))
    with Site({}) as now, Site({}, program) as earlier:
        _compare("SQLite", Subject(now), Subject(earlier), seconds, rounds)
    with (
        both() as services,
        Site(services.environment("now")) as now,
        Site(services.environment("earlier"), program) as earlier,
    ):
        _compare("PostgreSQL", Subject(now), Subject(earlier), seconds, rounds)


def run_without(trick: str, seconds: float, rounds: int) -> None:
    """What a trick buys: the server's CPU for a cycle on PostgreSQL without it, over that with it."""
    with (
        both() as services,
        Site(services.environment("whole")) as whole,
        Site(services.environment("lacking"), without.program(trick)) as lacking,
    ):
        turns = _take_turns(Subject(whole), Subject(lacking), seconds, rounds, screenshot=None)
    print(heading("Without", "CPU a cycle, × with it"))
    print(row(trick, spread([without_it.cpu_ms / with_it.cpu_ms for with_it, without_it in turns], 2)))


def _compare(database: str, now: Subject, earlier: Subject, seconds: float, rounds: int) -> None:
    for load, screenshot in {"none": None, f"{SCREENSHOT_BYTES // 1000} KB": _screenshot()}.items():
        turns = _take_turns(now, earlier, seconds, rounds, screenshot)
        figures = [
            spread([new.cycles_per_s for new, _ in turns], 1),
            spread([new.cpu_ms for new, _ in turns], 1),
            spread([new.cycles_per_s / old.cycles_per_s for new, old in turns], 2),
            spread([new.cpu_ms / old.cpu_ms for new, old in turns], 2),
        ]
        print(row(database, load, *figures), flush=True)


def _take_turns(
    one: Subject, other: Subject, seconds: float, rounds: int, screenshot: str | None
) -> list[tuple[Turn, Turn]]:
    """A pair for each round. Take a ratio within its pair, since the machine's speed drifts."""
    pairs = []
    for number in range(rounds):
        order = (other, one) if number % 2 else (one, other)  # so that neither always goes first
        turns = {subject: subject.take_turn(seconds, screenshot) for subject in order}
        pairs.append((turns[one], turns[other]))
    return pairs


def _screenshot() -> str:
    """A JPEG of a phone's size. The server stores it unread, so what follows its end stands in for detail."""
    file = io.BytesIO()
    Image.new("RGB", (720, 1600), "white").save(file, "JPEG")
    file.write(random.Random(0).randbytes(SCREENSHOT_BYTES - file.tell()))
    return base64.b64encode(file.getvalue()).decode()
