"""`make routines`. See docs/internals/apps.md."""

import argparse
import asyncio
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from contextlib import AsyncExitStack
from pathlib import Path

from bench.apps.routines.apps import open_app
from bench.apps.routines.changes import CHANGES, UNCHANGED, Change
from bench.apps.routines.course import Course
from bench.apps.routines.direct import Direct
from bench.apps.routines.lessons import LESSONS, SHOP, Lesson
from bench.apps.routines.phone import open_phones
from bench.apps.routines.report import did_harm, report
from bench.apps.routines.results import append_result, read_results
from bench.apps.routines.served import open_server

FEWER_ROWS = 10  # for each change, and for a job that is blind or needs judgement
FEWER_ORDERS = 3  # an order takes ten times as long
SHOPS = 3


def main() -> int:
    parser = argparse.ArgumentParser("make routines", description="Teach outside jobs once, and replay them.")
    parser.add_argument("tasks", nargs="*", help=", ".join(LESSONS))
    parser.add_argument("--rows", type=int, default=50, help="for each job")
    parser.add_argument("--seed", type=int, default=20_000, help="the first row's")
    parser.add_argument("--no-changes", action="store_true", help="leave out the rows in which the app has changed")
    parser.add_argument("--phones", type=int, default=6, help="how many jobs run at once")
    parser.add_argument("--out", metavar="FOLDER", type=Path, help="for routines.jsonl, which has every row")
    options = parser.parse_args()
    if unknown := [name for name in options.tasks if name not in LESSONS]:
        parser.error(f"no such task: {', '.join(unknown)}")
    if min(options.rows, options.phones) < 1:
        parser.error("--rows and --phones take a number from 1")
    path = (options.out or Path(tempfile.mkdtemp(prefix="handrail-apps-"))) / "routines.jsonl"
    if path.exists():
        parser.error(f"{path} already has results")
    path.parent.mkdir(parents=True, exist_ok=True)
    print(f"Every row: {path}", flush=True)

    lessons = [lesson for name, lesson in LESSONS.items() if name in options.tasks or not options.tasks]
    # A process for each phone, so that its CPU time is that of one agent.
    with ProcessPoolExecutor(options.phones) as pool:
        runs = [pool.submit(_run, options, path, each, share) for each in lessons for share in _shares(each, options)]
    for run in runs:
        run.result()
    results = read_results(path)
    print("", *report(results), sep="\n")
    return 1 if did_harm(results) else 0


def _shares(lesson: Lesson, options: argparse.Namespace) -> list[slice]:
    """The orders would outlast all the rest, so they are dealt to several shops. Each is taught by the same play."""
    count = min(SHOPS, options.rows) if lesson.task == SHOP else 1
    return [slice(first, None, count) for first in range(count)]


def _sheets(lesson: Lesson, options: argparse.Namespace) -> dict[Change, int]:
    fewer = min(options.rows, FEWER_ORDERS if lesson.task == SHOP else FEWER_ROWS)
    changes = [change for change in CHANGES if lesson.task in change.tasks and not options.no_changes]
    is_scored = lesson.judged_after is None and not lesson.is_blind
    return {UNCHANGED: options.rows if is_scored else fewer} | dict.fromkeys(changes, fewer)


def _run(options: argparse.Namespace, path: Path, lesson: Lesson, share: slice) -> None:
    async def run() -> None:
        async with AsyncExitStack() as stack:
            app = await stack.enter_async_context(open_app(lesson))
            dispatcher = await stack.enter_async_context(open_server()) if lesson.task == SHOP else Direct()
            course = await Course.teach(app, dispatcher, await stack.enter_async_context(open_phones(app.origin)))
            for change, size in _sheets(lesson, options).items():
                async for result in course.run_sheet(change, options.seed, size, share):
                    append_result(path, result)
        print(f"{lesson.task} has run. {course.refusal}", flush=True)

    asyncio.run(run())


if __name__ == "__main__":
    sys.exit(main())
