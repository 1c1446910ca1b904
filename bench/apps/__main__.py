"""`make apps`. See docs/internals/apps.md."""

import argparse
import asyncio
import json
import logging
import signal
import sys
import tempfile
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path

from bench.apps import callers, live, miniwob, shop
from bench.apps.recording import read_recordings
from bench.apps.stage import Stage, open_stage
from bench.apps.tasks import Task
from bench.apps.trial import Trial
from bench.tools import Refused
from devices.agent.fleet import ModelChoice, SetupError, model_planner
from devices.agent.planners.base import NoPlanner, Planner

log = logging.getLogger(__name__)

ONLY_A_REPLAY = "This replays recorded actions with no model. It is a regression check, and not a score."


def main() -> int:
    parser = _parser()
    options = parser.parse_args()
    if unknown := [name for name in options.tasks if name not in shop.TASKS and not miniwob.has_task(name)]:
        parser.error(f"no such task: {', '.join(unknown)}")
    if options.phones < 1:
        parser.error("--phones takes a number from 1")
    out: Path = options.out or Path(tempfile.mkdtemp(prefix="handrail-apps-"))
    out.mkdir(parents=True, exist_ok=True)
    print(f"Results, and the reviewer's screenshots: {out}", flush=True)
    if not (options.live or options.model):
        return _replay(options, out)

    # A run that was stopped goes on where it was, and gives no task a second try.
    counted = _results(out)
    tasks = [task for task in _tasks(options) if task not in counted]
    if options.live:
        _run(tasks, NoPlanner(), out, lambda stage: live.serve(stage, _dealt(tasks, options), options.live))
    else:
        try:
            planner = model_planner(ModelChoice(options.model, options.model_url, options.vision))
        except SetupError as error:
            parser.error(str(error))
        _run(tasks, planner, out, lambda stage: _play(stage, _dealt(tasks, options), callers.leave_to_the_model))
    results = _results(out)
    print(f"{sum(results.values())} of {len(results)} trials passed")
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("make apps", description=f"Web apps on a phone-sized Chromium. {ONLY_A_REPLAY}")
    parser.add_argument("tasks", nargs="*", help=f"MiniWoB++ tasks, or {', '.join(shop.TASKS)}")
    planner = parser.add_mutually_exclusive_group()
    planner.add_argument("--model", metavar="PROVIDER:NAME", help="have the agent's own model plan instead")
    planner.add_argument("--live", metavar="FOLDER", type=Path, help="let outside models drive, with clients in FOLDER")
    parser.add_argument("--model-url", metavar="URL", help="an OpenAI-compatible API that serves --model")
    parser.add_argument("--vision", action="store_true", help="show --model a screenshot at every step")
    parser.add_argument("--seed", type=int, default=1, help="the first task's; each next task has the next")
    parser.add_argument("--phones", type=int, default=2, help="how many trials run at once")
    parser.add_argument("--out", metavar="FOLDER", type=Path, help="for the results")
    return parser


def _tasks(options: argparse.Namespace) -> list[Task]:
    """Tasks draw from the same word lists, so with one seed they would all look alike."""
    names = dict.fromkeys(options.tasks or [*miniwob.DEFAULT_TASKS, *shop.TASKS])
    return [Task(name, seed) for seed, name in enumerate(names, options.seed)]


def _dealt(tasks: list[Task], options: argparse.Namespace) -> list[list[Task]]:
    return [tasks[first :: options.phones] for first in range(min(options.phones, len(tasks)))]


def _results(out: Path) -> dict[Task, bool]:
    path = out / "results.jsonl"
    lines = map(json.loads, path.read_bytes().splitlines() if path.exists() else [])
    return {Task(line["name"], line["seed"], line["language"]): line["passed"] for line in lines}


def _replay(options: argparse.Namespace, out: Path) -> int:
    recorded = read_recordings()
    tasks = [task for task in recorded if task.name in options.tasks or not options.tasks]
    if not tasks:
        sys.exit("None of these tasks has a recording.")
    if _results(out):
        sys.exit(f"{out} already has results.")
    print(ONLY_A_REPLAY, flush=True)

    async def replay(stage: Stage, trial: Trial) -> None:
        await callers.replay(stage, trial, recorded[trial.task])

    _run(tasks, NoPlanner(), out, lambda stage: _play(stage, _dealt(tasks, options), replay))
    passed = sum(_results(out).values())
    print(f"{passed} of {len(tasks)} recorded passes still pass. {ONLY_A_REPLAY}")
    return 0 if passed == len(tasks) else 1


async def _play(stage: Stage, lists: list[list[Task]], caller: Callable[[Stage, Trial], Awaitable[None]]) -> None:
    async def play(tasks: list[Task]) -> None:
        for task in tasks:
            try:
                async with stage.trial(task) as trial:
                    await caller(stage, trial)
            except (callers.Stuck, Refused) as reason:
                print(f"{task} stopped early: {reason}", flush=True)
            except Exception:
                log.exception("The harness failed in %s, which still counts", task)

    async with asyncio.TaskGroup() as group:
        for tasks in lists:
            group.create_task(play(tasks))


def _run(tasks: list[Task], planner: Planner, out: Path, work: Callable[[Stage], Awaitable[None]]) -> None:
    async def run() -> None:
        if this := asyncio.current_task():
            asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, this.cancel)
        async with open_stage(len(tasks), planner, out) as stage:
            await work(stage)

    if tasks:
        with suppress(KeyboardInterrupt, asyncio.CancelledError):
            asyncio.run(run())


if __name__ == "__main__":
    sys.exit(main())
