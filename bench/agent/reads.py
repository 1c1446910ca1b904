"""What a step costs a phone, and a huge screen costs its neighbours, beside an earlier version. Needs Linux.

Each version runs on the stand-in phones of its own tests, in a process of its own.
"""

import argparse
import asyncio
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

import django

from devices.agent.actions import Action, Finish, Tap, Type
from devices.agent.drivers.adb import AdbDriver
from devices.agent.drivers.base import Driver
from devices.agent.drivers.portal import PortalDriver
from devices.agent.drivers.simulated import SimulatedPhone
from devices.agent.drivers.simulated.page import Page, SimulatedApp
from devices.agent.planners.base import Meter, Situation

ROOT = Path(__file__).resolve().parents[2]
BEFORE = "2d71f92"
READ_S = 0.3  # of a tree, and of a picture
STEPS, PHONES = 4, 10
LONG_TEXT_CHARS, PROSE = 2_000_000, "You can see all of your settings here, and go back to the next page for more. "
CASES = ("adb tap", "adb typing", "portal tap", "portal typing", "ten plain", "ten with 2 MB")

Figures = dict[str, float]


class Form(SimulatedApp):
    name, package, colour = "Form", "com.example.form", "#334155"
    turns = 0

    def show(self, page: Page) -> None:
        page.heading(f"Page {self.turns}")
        page.field("street", "Street")
        page.field("town", "Town")
        page.button("Next", lambda: setattr(self, "turns", self.turns + 1))


class Stepper:
    """Takes some steps, and notes the time and the counts each time that it is asked for one."""

    def __init__(self, kind: str, counts: Counter[str]) -> None:
        self._kind, self._counts = kind, counts
        self._marks: list[Figures] = []

    async def plan(self, situation: Situation, meter: Meter) -> Action:
        self._marks.append({"seconds": time.monotonic(), **self._counts})
        if len(self._marks) > STEPS:
            return Finish(success=True, summary="Done")
        if self._kind == "tap":
            return Tap(element=next(e.index for e in situation.screen.elements if e.label == "Next"))
        field = next(e for e in situation.screen.elements if e.role == "field" and not e.focused)
        return Type(element=field.index, text=f"Elm {len(self._marks)}")

    def a_step(self) -> Figures:
        first, last = self._marks[0], self._marks[STEPS]
        return {name: (last[name] - first.get(name, 0)) / STEPS for name in last}


def _support(name: str) -> Any:
    return import_module(f"tests.support.{name}")


async def _steps(kind: str, driver: Driver, counts: Counter[str]) -> Figures:
    chain = _support("chain").Chain("Fill in the form", stepper := Stepper(kind, counts), driver)
    outcome = await chain.start()
    while getattr(outcome, "guarded", None):  # beside a text that is too long to read, each tap needs a yes
        outcome = await chain.answer(approved=True)
    if hasattr(chain.agent, "close"):  # the earlier version's leaves nothing running
        await chain.agent.close()
    if len(chain.steps) != STEPS:
        raise SystemExit(f"It took {len(chain.steps)} steps of {STEPS}, and ended with {chain.outcomes[-1]}")
    return stepper.a_step()


def _portal(counts: Counter[str], read_s: float, change_tree: Callable[[Any], None] = lambda tree: None) -> Driver:
    stand_in = _support("portal_app")
    app = stand_in.PortalApp(SimulatedPhone(pace_s=0, apps=[Form()]))
    app.phone.launch(Form.package)
    dispatch = app._dispatch

    async def slowly(method: str, params: Any) -> Any:
        result = await dispatch(method, params)
        if method == "state":
            change_tree(result["a11y_tree"])
        if name := {"state": "trees", "screenshot": "pictures"}.get(method):
            counts[name] += 1
            await asyncio.sleep(read_s)
        return result

    app._dispatch = slowly
    return PortalDriver(stand_in.wired_line(app), "Stand-in", "und-US")


async def _on_a_cable(kind: str) -> Figures:
    django.setup()  # which the stand-in's imports need
    fake, wire, counts = _support("fake_android"), _support("fake_adbd"), Counter[str]()
    android = fake.FakeAndroid()
    fields = [fake.widget("EditText", "", top, hint=hint) for top, hint in ((100, "Street"), (200, "Town"))]
    android.widgets = [*fields, fake.widget("Button", "Next", 300), title := fake.widget("TextView", "Page", 400)]
    perform, shell = android._perform, android._shell

    def on_tap(tapped: dict[str, str]) -> None:
        for field in fields:
            field["focused"] = str(field is tapped).lower()
        title["text"] += "s" if tapped["text"] == "Next" else ""

    def slowly(method: str, params: Any) -> Any:
        if name := {"dumpWindowHierarchy": "trees", "takeScreenshot": "pictures"}.get(method):
            counts[name] += 1
            time.sleep(READ_S)
        return perform(method, params)

    def counting(command: str, stream: Any) -> None:
        counts["shell calls"] += 1
        shell(command, stream)

    android.on_tap, android._perform, android._shell = on_tap, slowly, counting
    with tempfile.TemporaryDirectory() as home, wire.private_adb_server(home) as environment:
        os.environ.update(environment)
        wire.FakeAdbd(android, int(environment["ANDROID_ADB_SERVER_PORT"])).plug_in()
        driver = await AdbDriver.connect()
        try:
            return await _steps(kind, driver, counts)
        finally:
            await driver.close()


async def _beside_others(change_tree: Callable[[Any], None]) -> Figures:
    """The longest that the loop stood still, in the process's CPU time, which other load does not change."""
    await asyncio.gather(*(_steps("tap", _portal(Counter(), 0), Counter()) for _ in range(PHONES)))
    peak_kb, longest_s = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, 0.0
    drivers = [_portal(Counter(), READ_S, change_tree), *(_portal(Counter(), READ_S) for _ in range(PHONES - 1))]
    working = asyncio.gather(*(_steps("tap", driver, Counter()) for driver in drivers))
    while not working.done():
        before = time.process_time()
        await asyncio.sleep(0.001)
        longest_s = max(longest_s, time.process_time() - before)
    await working
    grown_kb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - peak_kb
    return {"ms of the loop": 1000 * longest_s, "MB more": grown_kb / 1000}


async def _measure(case: str) -> Figures:
    phone, _, kind = case.partition(" ")
    if phone == "adb":
        return await _on_a_cable(kind)
    if phone == "portal":
        return await _steps(kind, _portal(counts := Counter[str](), READ_S), counts)
    text = PROSE * (LONG_TEXT_CHARS // len(PROSE)) if kind == "with 2 MB" else ""
    return await _beside_others(lambda tree: tree.update(text=text))


def _run_in(source: Path, case: str) -> Figures:
    command = [sys.executable, "-P", __file__, "--case", case]
    with tempfile.TemporaryDirectory() as data:
        settings = {"PYTHONPATH": str(source), "DJANGO_SETTINGS_MODULE": "config.settings", "HANDRAIL_DATA_DIR": data}
        done = subprocess.run(command, cwd=source, env=os.environ | settings, check=True, stdout=subprocess.PIPE)
    return dict(json.loads(done.stdout))


def main() -> None:
    parser = argparse.ArgumentParser("python -m bench.agent.reads", description=__doc__)
    parser.add_argument("--only", default="", metavar="TEXT", help="the cases whose names hold this")
    parser.add_argument("--case", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.case:
        return print(json.dumps(asyncio.run(_measure(options.case))))
    with tempfile.TemporaryDirectory() as earlier:
        archive = subprocess.run(["git", "archive", BEFORE], cwd=ROOT, check=True, stdout=subprocess.PIPE)
        subprocess.run(["tar", "-x", "-C", earlier], input=archive.stdout, check=True)
        print(f"{'':<40}{BEFORE:>10}{'now':>10}{'ratio':>10}")
        for case in (case for case in CASES if options.only in case):
            before, now = _run_in(Path(earlier), case), _run_in(ROOT, case)
            for name, figure in now.items():
                ratio = f"{figure / before[name]:.2f}" if before[name] else ""
                print(f"{f'{case}: {name}':<40}{before[name]:>10.2f}{figure:>10.2f}{ratio:>10}", flush=True)
    return None


if __name__ == "__main__":
    main()
