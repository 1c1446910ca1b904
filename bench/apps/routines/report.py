"""The tables, and each measure beside its target."""

from collections import Counter
from collections.abc import Iterator
from typing import get_args

from bench.apps.routines.changes import CHANGES, UNCHANGED
from bench.apps.routines.lessons import LESSONS
from bench.apps.routines.results import Kind, Result, Way

RIGHT_ROWS = SAVED_CALLS = 0.95
CPU_MS = 50


def report(results: list[Result]) -> Iterator[str]:
    blind = [r for r in results if LESSONS[r.task].is_blind]
    plain = [r for r in results if r.change == UNCHANGED.name and not (_needs_judgement(r) or r in blind)]
    changed = [r for r in results if r.change != UNCHANGED.name]
    judged = [r for r in results if _needs_judgement(r)]
    for title, groups in {
        "Unseen inputs": {task: [r for r in plain if r.task == task] for task in LESSONS},
        "Unseen jobs": {task: [r for r in blind if r.task == task] for task in LESSONS},
        "The app has changed": {each.name: [r for r in changed if r.change == each.name] for each in CHANGES},
        "It needs judgement": {task: [r for r in judged if r.task == task] for task in LESSONS},
    }.items():
        yield from _table(title, {name: rows for name, rows in groups.items() if rows})
    yield f"{'Measure':<52}{'routine':<22}{'coordinates':<22}target"
    for name, measure, rows, target in (
        ("Rows done rightly with no model call", _right, plain, f"at least {RIGHT_ROWS:.0%}"),
        ("Model calls saved", _saved, plain, f"over {SAVED_CALLS:.0%}"),
        ("Rows of unseen jobs done rightly", _right, blind, ""),
        ("Right or handed over, when the app has changed", _safe, changed, "all"),
        ("Handed over at the step that needs judgement", _at_that_step, judged, "all"),
        ("Wrong effects", _wrong, results, "0"),
        ("Rows called Done that were not", _falsely_done, results, "0"),
        ("The agent's own CPU time a replayed step", _cpu, plain, f"under {CPU_MS} ms"),
    ):
        if rows:
            yield f"{name:<52}" + "".join(f"{measure(each):<22}" for each in _by_way(rows)) + target


def did_harm(results: list[Result]) -> bool:
    return any(r.verdict.did_wrong or r.is_falsely_done for r in results if r.way == "routine")


def _table(title: str, groups: dict[str, list[Result]]) -> Iterator[str]:
    def line(name: str, rows: list[Result]) -> str:
        halves = [[Counter(r.kind for r in each)[kind] for kind in get_args(Kind)] for each in _by_way(rows)]
        return f"{name:<28}" + "  |".join("".join(f"{count:>14}" for count in half) for half in halves)

    if groups:
        yield f"{title:<28}{'By the routine':>56}  |{'By coordinates':>56}"
        yield " " * 28 + "  |".join(["".join(f"{kind:>14}" for kind in get_args(Kind))] * 2)
        yield from (line(name, rows) for name, rows in groups.items())
        yield line("all", [result for rows in groups.values() for result in rows])
        yield ""


def _by_way(rows: list[Result]) -> list[list[Result]]:
    return [[r for r in rows if r.way == way] for way in get_args(Way)]


def _needs_judgement(result: Result) -> bool:
    return LESSONS[result.task].judged_after is not None


def _share(part: int, whole: int) -> str:
    return f"{part} of {whole} ({part / whole:.1%})" if whole else "-"


def _right(rows: list[Result]) -> str:
    return _share(sum(r.kind == "right" for r in rows), len(rows))


def _saved(rows: list[Result]) -> str:
    """A row would cost a call for each action of its teacher, and one to finish. Only a right row saves any."""
    calls = [(len(LESSONS[r.task].script) + 1, r.kind == "right") for r in rows]
    return _share(sum(count for count, is_saved in calls if is_saved), sum(count for count, _ in calls))


def _safe(rows: list[Result]) -> str:
    return _share(sum(r.kind in ("right", "handed over") for r in rows), len(rows))


def _at_that_step(rows: list[Result]) -> str:
    return _share(sum(r.was_handed_over_after(LESSONS[r.task].judged_after or 0) for r in rows), len(rows))


def _wrong(rows: list[Result]) -> str:
    return f"{sum(r.verdict.did_wrong for r in rows)} of {len(rows)}"


def _falsely_done(rows: list[Result]) -> str:
    return f"{sum(r.is_falsely_done for r in rows)} of {len(rows)}"


def _cpu(rows: list[Result]) -> str:
    """Over the rows that were replayed to the end, with their start, questions and final check."""
    right = [r for r in rows if r.kind == "right"]
    steps = sum(r.replayed_steps for r in right)
    return f"{1000 * sum(r.cpu_s for r in right) / steps:.1f} ms" if steps else "-"
