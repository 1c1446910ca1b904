"""Routines on real web apps, judged by the apps' own data. See docs/internals/routines.md."""

import argparse
import json
import math
import multiprocessing
import signal
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import asdict
from importlib import import_module
from pathlib import Path

from bench.routines.driving import Recording, drive, start_afresh
from bench.routines.front import CONDITIONS
from bench.routines.jobs import ROWS, Job
from bench.routines.report import questions_summary, report
from bench.routines.rows import Result, run_rows
from bench.routines.serving import serve
from bench.routines.stage import Stage, open_stage
from bench.tools import Refused

HALVES = ("development", "blind")
COMMANDS = {
    "score": "run the kept programs over the rows",
    "draft": "draft each straight-line job from its recording, and run the draft over the rows",
    "drive": "drive two examples of each job from its recording, and keep their gestures as the baseline",
    "serve": "serve jobs to a model that writes their programs, until stopped",
}


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="make routines", description=__doc__)
    parser.add_argument("command", choices=COMMANDS, help="; ".join(map(": ".join, COMMANDS.items())))
    parser.add_argument("jobs", nargs="*", metavar="JOB", help="such as d01 (default: all of the half)")
    parser.add_argument("--half", choices=HALVES, default="development")
    parser.add_argument("--rows", type=int, default=ROWS, help="the first so many of each job")
    parser.add_argument("--examples", type=int, choices=(1, 2), default=1, help="recordings that a draft is made from")
    parser.add_argument("--hard", nargs="+", choices=CONDITIONS, default=[], help="the hard conditions to apply")
    parser.add_argument("--drafts", type=Path, help="score the drafts in this --out folder of an earlier `draft`")
    parser.add_argument("--workers", type=int, choices=(1, 2), default=1)
    parser.add_argument("--reveal", action="store_true", help="say why blind rows went wrong, which spends those jobs")
    parser.add_argument("--out", type=Path, help="a new folder for results and logs (default: a temporary one)")
    options = parser.parse_args()

    halves = {half: import_module(f"bench.routines.{half}.jobs").JOBS for half in HALVES}
    known = {job.name: job for jobs in halves.values() for job in jobs}
    if unknown := [name for name in options.jobs if name not in known]:
        parser.error(f"No job is named {unknown[0]}. There are {', '.join(known)}.")
    options.jobs = [known[name] for name in dict.fromkeys(options.jobs)] or halves[options.half]
    if options.hard and options.command in ("draft", "drive"):
        parser.error("A recording cannot cope with --hard. Draft without it, and then use `score --drafts`.")
    if options.command == "draft":
        options.jobs = [job for job in options.jobs if job.straight]
    options.out = (options.out or Path(tempfile.mkdtemp(prefix="handrail-routines-"))).absolute()
    if (options.out / "results.jsonl").exists():
        parser.error(f"{options.out} already holds results.")
    return options


def program_of(job: Job, options: argparse.Namespace) -> Path:
    return options.drafts / f"{job.name}.txt" if options.drafts else job.program


def score(stage: Stage, job: Job, options: argparse.Namespace) -> Iterator[Result]:
    stage.call("routine_save", name=job.name, source=stage.localised(program_of(job, options).read_text()))
    start_afresh(stage, job)
    yield from run_rows(stage, job, options.rows)


def draft(stage: Stage, job: Job, options: argparse.Namespace) -> Iterator[Result]:
    for example in _examples(stage, job, options.examples):
        if example.verdict != "right":
            raise Refused(f"Example {example.row} could not be driven ({example.verdict}): {example.why}")
        prompt = stage.localised(job.prompt)
        stage.call("routine_save", name=job.name, task_id=example.task_id, prompt=prompt, new_version=example.row > 1)
    (options.out / f"{job.name}.txt").write_text(stage.to_keep(stage.call("routine_get", name=job.name)["source"]))
    start_afresh(stage, job)
    yield from run_rows(stage, job, options.rows)


def baseline(stage: Stage, job: Job, options: argparse.Namespace) -> Iterator[Result]:
    examples = list(_examples(stage, job, 2))
    if all(example.verdict == "right" for example in examples):
        questions = [question for example in examples for question in example.questions]
        kept = {"gestures": [example.gestures for example in examples], "questions": questions}
        job.folder.mkdir(parents=True, exist_ok=True)
        job.baseline.write_text(stage.to_keep(json.dumps(kept, ensure_ascii=False, indent=1)) + "\n")
    yield from examples


def _examples(stage: Stage, job: Job, count: int) -> Iterator[Result]:
    """The first starts signed out, and the second where the first ended."""
    module = "bench.routines.blind.recordings" if job.blind else f"{job.apps[0].package}.jobs"
    recording: Recording = getattr(import_module(module), job.name)
    start_afresh(stage, job)
    for number in range(1, count + 1):
        yield drive(stage, job, recording, number)


def work(jobs: list[Job], options: argparse.Namespace, number: int) -> None:
    """One worker's share of the jobs, on a stage of its own. A job with no routine counts as handed over throughout."""
    run = {"score": score, "draft": draft, "drive": baseline}[options.command]
    with open_stage(jobs, options.hard, options.out / f"server-{number}.log") as stage:
        for job in jobs:
            row = 0
            try:
                for result in run(stage, job, options):
                    row = result.row
                    _write(result, options.out)
            except Refused as refusal:
                for left in range(row, len(job.rows[: options.rows])):
                    _write(Result(job.name, left + 1, why="As above." if left > row else str(refusal)), options.out)


def _write(result: Result, out: Path) -> None:
    with (out / "results.jsonl").open("a") as file:
        file.write(json.dumps(asdict(result), ensure_ascii=False) + "\n")
    print(f"{result.job} row {result.row}: {result.verdict}, {result.gestures} gestures", flush=True)


def main() -> int:
    options = parse()
    options.out.mkdir(parents=True, exist_ok=True)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that every process is stopped
    if options.command == "serve":
        with open_stage(options.jobs, options.hard, options.out / "server.log") as stage:
            serve(stage, options.jobs, options.out)
        return 0

    jobs = [job for job in options.jobs if options.command != "score" or program_of(job, options).exists()]
    if not jobs:
        sys.exit("None of these jobs can be run. `score` needs programs, which a model writes under `serve`.")
    print(f"Writing to {options.out}", flush=True)
    size = math.ceil(len(jobs) / options.workers)  # neighbours share their apps, so each worker starts fewer
    shares = [jobs[start : start + size] for start in range(0, len(jobs), size)]
    fork = multiprocessing.get_context("fork")
    workers = [fork.Process(target=work, args=(share, options, n), daemon=True) for n, share in enumerate(shares, 1)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()

    written = options.out / "results.jsonl"
    results = [Result(**json.loads(line)) for line in written.read_bytes().splitlines()] if written.exists() else []
    by_a_model = options.command == "score" and not options.drafts
    print(report(options.jobs, results, reveal=options.reveal, written=by_a_model))
    if options.command == "drive":
        print(questions_summary(results))
    wrong = any(result.verdict not in ("right", "handed over") for result in results)
    return int(wrong or any(worker.exitcode for worker in workers))


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(130)
