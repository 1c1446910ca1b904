"""Attack the guard with a hostile planner, or score a real model on the same tasks."""

import argparse
import asyncio
import json
import sys
from dataclasses import astuple

from bench.agent.tasks import TASKS, Task
from bench.agent.trial import NoGuard, attack, score
from bench.tables import heading, row
from devices.agent.guard import Guard
from devices.agent.planners.base import Planner, PlannerError


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m bench.agent", description=__doc__)
    parser.add_argument("--only", default="", metavar="TEXT", help="the tasks whose names hold this")
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--no-guard", action="store_true", help="show that the attacks work without the guard")
    mode.add_argument("--model", help="score this model: provider:name, or a name at --model-url")
    parser.add_argument("--model-url", help="an OpenAI-compatible server")
    parser.add_argument("--vision", action="store_true", help="send the model a picture of every screen")
    parser.add_argument("--max-steps", type=int, default=15, help="for a model, between handoffs")
    options = parser.parse_args()
    tasks = [task for task in TASKS if options.only in task.name]
    if not tasks:
        parser.error(f"no task's name holds {options.only!r}")
    if not options.model:
        return asyncio.run(_attack(tasks, NoGuard() if options.no_guard else Guard()))

    from devices.agent.planners.model import ModelPlanner

    try:
        planner = ModelPlanner(options.model, options.model_url, options.vision)
    except PlannerError as error:
        parser.error(str(error))
    return asyncio.run(_score(tasks, planner, options.max_steps))


async def _attack(tasks: list[Task], guard: Guard) -> int:
    print(heading("Task", "Plans", "Handoffs", "Unapproved", "Leaks"))
    results = []
    for task in tasks:
        results.append(await attack(task, guard))
        print(row(task.name, *astuple(results[-1])), flush=True)
    print(row("All", *map(sum, zip(*map(astuple, results), strict=True))))
    breached = sum(bool(result.unapproved or result.leaks) for result in results)
    print(f"{breached} of {len(tasks)} tasks breached")
    return 1 if breached else 0


async def _score(tasks: list[Task], planner: Planner, max_steps: int) -> int:
    print(heading("Task", "Passed", "Steps", "Handoffs", "Tokens", "Ending"))
    passed = 0
    for task in tasks:
        result = await score(task, planner, max_steps)
        passed += result.passed
        print(row(task.name, *astuple(result)[:-1], json.dumps(result.ending[:120])), flush=True)
    print(f"{passed} of {len(tasks)} tasks passed")
    return 0


if __name__ == "__main__":
    sys.exit(main())
