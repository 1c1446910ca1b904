"""What a step costs: the tokens that every request repeats, and the agent's own CPU time. Exits with 1 on a miss."""

import argparse
import asyncio
import json
import statistics
import sys
import time
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from http.server import BaseHTTPRequestHandler, HTTPServer
from itertools import pairwise
from pathlib import Path

import tiktoken

from bench.agent.dumps import SIZE, Dump, generated, multiplied
from bench.tables import heading, row
from devices.agent.actions import Action, Finish, Move, Tap
from devices.agent.context import Context, Equipment
from devices.agent.drivers.base import Observation, Picture
from devices.agent.drivers.simulated import SimulatedPhone
from devices.agent.guard import Guard
from devices.agent.guard.written import Written
from devices.agent.loop import Loop
from devices.agent.observer import HASTY
from devices.agent.planners.base import Meter, PlannerError, Situation
from devices.agent.planners.briefing import briefing
from devices.agent.planners.model import ModelPlanner
from devices.agent.reports import Done, StepReport
from devices.agent.run import Run
from devices.agent.screen import Point, Screen
from devices.agent.screen.pictures import decoded
from devices.agent.screen.tree import UnreadableTree
from devices.agent.screen.uiautomator import read_dump
from devices.agent.secrets.seal import Seal
from devices.agent.secrets.vault import Vault
from devices.protocol import AssignedTask

RELEASED_TOKENS = 1_837  # af19986's request, counted in the same way
TARGET_MS = 50
TIMES = 10
ROUNDS = 3


async def fixed_text() -> list[str]:
    """The instructions, and the tools as compact JSON, from a request on the wire."""
    request = {}

    class Listener(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            request.update(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response_only(400)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Listener) as server, suppress(PlannerError):
        planner = ModelPlanner("stand-in", f"http://127.0.0.1:{server.server_port}")
        await asyncio.gather(asyncio.to_thread(server.handle_request), planner.check())
    return [request["messages"][0]["content"], json.dumps(request["tools"], separators=(",", ":"))]


class _Slideshow(SimulatedPhone):
    """Shows the next dump after each tap, and reads it as the adb driver does."""

    def __init__(self, dumps: list[Dump], moving: bool) -> None:
        super().__init__(pace_s=0)
        self._dumps, self._shown = dumps, 0
        self._read_dump = read_dump if moving else lru_cache(maxsize=1)(read_dump)

    async def observe(self) -> Observation:
        return Observation(self._read_dump(self._dump.xml, SIZE))

    async def screenshot(self, size: Point) -> Picture:
        return decoded(self._dump.screenshot), None

    @property
    def _dump(self) -> Dump:
        return self._dumps[self._shown % len(self._dumps)]

    async def tap(self, x: int, y: int) -> None:
        self._shown += 1


class LenientGuard(Guard):
    """Does all its work, and then stops nothing, so that every screen has a whole step."""

    def judge(self, move: Move, screen: Screen, written: Written = ()) -> None:
        super().judge(move, screen, written)


class _Tapper:
    """Taps each screen's last control, and notes the CPU time of the process, its threads included."""

    def __init__(self, taps: int) -> None:
        self._taps = taps
        self.times: list[float] = []

    async def plan(self, situation: Situation, meter: Meter) -> Action:
        self.times.append(time.process_time())
        briefing(situation)
        if len(self.times) > self._taps:
            return Finish(success=True, summary="Done")
        controls = [element for element in situation.screen.listed if element.is_control]
        return Tap(element=controls[-1].index) if controls else Tap(x=100, y=100)


async def step_times(dumps: list[Dump], guard: Guard, moving: bool = False) -> list[float]:
    """In ms, from one plan to the next, through the real loop."""
    planner, vault, steps = _Tapper(len(dumps)), Vault(), list[StepReport]()
    vault.hide("password", "a secret of the benchmark", lasting=True)
    equipment = Equipment(_Slideshow(dumps, moving), planner, guard, vault, Seal(""), HASTY)
    task = AssignedTask(task_id="", status="running", prompt="Tap", max_steps=len(dumps))
    outcome = await Loop(Context(Run(task, steps.append), equipment)).carry_out()
    if not isinstance(outcome, Done) or len(steps) != len(dumps):
        raise RuntimeError(f"{len(steps)} of {len(dumps)} screens had a step: {outcome}")
    return [1000 * (after - before) for before, after in pairwise(planner.times)]


@dataclass
class Case:
    name: str
    dumps: list[Dump]
    moving: bool = False
    times: list[float] = field(default_factory=list)

    @property
    def p95(self) -> float:
        return statistics.quantiles(self.times, n=20, method="inclusive")[-1]

    @property
    def elements(self) -> float:
        return statistics.mean(len(read_dump(dump.xml, SIZE).elements) for dump in self.dumps)


async def _cpu(plain: list[Dump], crowded: list[Dump]) -> bool:
    guard = LenientGuard()
    await step_times([Dump.of(xml) for xml in generated(2)], guard)  # loads the vocabulary
    whole, whole_crowded = Case("A whole step", plain), Case(f"With {TIMES} times the elements", crowded)
    cases = [whole, Case("With no two readings alike", plain, moving=True), whole_crowded]
    for case in cases * ROUNDS:
        case.times += await step_times(case.dumps, guard, case.moving)
    print(heading(f"CPU a step, {len(plain)} screens", "Elements", "p50 ms", "p95 ms"))
    for case in cases:
        print(row(case.name, f"{case.elements:.0f}", f"{statistics.median(case.times):.1f}", f"{case.p95:.1f}"))
    ratio = whole_crowded.p95 / whole.p95
    print(f"p95 is {whole.p95:.1f} ms (target: under {TARGET_MS})")
    print(f"At {TIMES} times the elements it is {ratio:.1f} times that (target: at most {TIMES})")
    return whole.p95 < TARGET_MS and ratio <= TIMES


def _tokens() -> bool:
    try:
        encoding = tiktoken.get_encoding("o200k_base")
    except OSError:
        print("Fixed tokens: not counted. o200k_base cannot be fetched. Set TIKTOKEN_CACHE_DIR to a copy's folder.")
        return False
    instructions, tools = (len(encoding.encode(text)) for text in asyncio.run(fixed_text()))
    print(
        f"Fixed tokens a step: {instructions + tools:,}, of which {tools:,} are the tool "
        f"(target: under {RELEASED_TOKENS:,})"
    )
    return instructions + tools < RELEASED_TOKENS


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m bench.agent.costs", description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, help="of uiautomator dumps (*.xml); by default, generated ones")
    options = parser.parse_args()
    met = _tokens()
    if options.folder:
        screens = {path.name: path.read_bytes() for path in sorted(options.folder.glob("*.xml"))}
    else:
        screens = {f"screen {number}": xml.encode() for number, xml in enumerate(generated(20))}
    if not screens:
        parser.error(f"{options.folder} holds no .xml file")
    plain, crowded = [], []
    for name, xml in screens.items():
        try:
            plain.append(Dump.of(xml))
            crowded.append(Dump.of(multiplied(xml, TIMES)))
        except UnreadableTree as error:
            parser.error(f"{name} cannot be timed at both sizes: {error}")
    return int(not (asyncio.run(_cpu(plain, crowded)) and met))


if __name__ == "__main__":
    sys.exit(main())
