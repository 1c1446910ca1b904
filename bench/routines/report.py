"""The results as a table, by job and in all."""

import json
from collections import Counter
from statistics import mean

from bench.routines.jobs import Job
from bench.routines.rows import Result
from bench.tables import heading, row

HEADINGS = [
    "Job", "Kind", "Rows", "Right", "Handed over", "Wrong effects", "Wrongly done or skipped", "Gestures a row",
    "Over driven", "Questions", "CPU a step", "Rehearsals",
]  # fmt: skip


def report(jobs: list[Job], results: list[Result], *, reveal: bool, written: bool) -> str:
    """Why a blind row went wrong is told only with `reveal`. Only `written` programs were rehearsed."""
    by_job = {job.name: [result for result in results if result.job == job.name] for job in jobs}
    ran = [job for job in jobs if by_job[job.name]]
    lines = [heading(*HEADINGS)]
    for job in ran:
        lines.append(row(job.name, job.kind, *_figures([job], by_job[job.name]), _rehearsals(job) if written else ""))
    lines.append(row("All", "", *_figures(ran, results), ""))

    whole = sum(all(result.verdict == "right" for result in by_job[job.name]) for job in ran)
    lines += ["", f"Jobs with every row right: {whole} of {len(ran)}."]
    if left_out := [job.name for job in jobs if job not in ran]:
        lines.append(f"Not run: {', '.join(left_out)}.")
    for job in ran:
        for result in by_job[job.name]:
            if result.verdict != "right" and (reveal or not job.blind):
                lines.append(f"{job.name} row {result.row}, {result.verdict}: {result.why}")
    return "\n".join(lines)


def questions_summary(results: list[Result]) -> str:
    needed = [question["needed"] for result in results for question in result.questions]
    return f"Questions: {sum(needed)} needed and {needed.count(False)} needless (model-labelled)."


def _figures(jobs: list[Job], results: list[Result]) -> list[str]:
    verdicts = Counter(result.verdict for result in results)
    done = [result for result in results if (result.verdict, result.ending) == ("right", "done")]
    steps = sum(result.steps for result in results)
    driven = {job.name: gestures for job in jobs if (gestures := _driven_gestures(job))}
    compared = [result for result in done if result.job in driven]
    over = sum(each.gestures for each in compared) / sum(driven[each.job] for each in compared) if compared else None
    return [
        str(len(results)),
        f"{verdicts['right']} ({verdicts['right'] / len(results):.0%})" if results else "",
        str(verdicts["handed over"]),
        str(verdicts["wrong effect"]),
        str(verdicts["wrongly done"] + verdicts["wrongly skipped"]),
        f"{mean(result.gestures for result in done):.1f}" if done else "",
        f"{over:.2f} ×" if over else "",
        str(sum(len(result.questions) for result in results)),
        f"{sum(result.cpu_s for result in results) / steps * 1000:.0f} ms" if steps else "",
    ]


def _driven_gestures(job: Job) -> float | None:
    """Weighted as the rows are: the first example starts signed out, like one row in five."""
    if not job.baseline.exists():
        return None
    signed_out, signed_in = json.loads(job.baseline.read_text())["gestures"]
    return float(signed_out + 4 * signed_in) / 5


def _rehearsals(job: Job) -> str:
    calls = job.folder / "calls.json"
    return str(json.loads(calls.read_text())["rehearsals"]) if calls.exists() else ""
