"""What a run did, in figures, and which guarantees held."""

from collections import Counter
from collections.abc import Iterable, Iterator

from bench.chaos import checks, fates, payments
from bench.chaos.records import Records

SHOWN_BREACHES = 10


def figures(records: Records) -> Iterator[str]:
    tasks, calls = records.tasks.values(), records.calls
    yield f"Ran for {records.seconds:.0f} s."
    yield _tally("Tasks", (task["stop_reason"] or task["terminal"] or task["status"] for task in tasks))
    yield _tally("Batch rows", (f"{row['state']} ({row['batch']})" for row in records.rows))
    cut_off = fates.cut_off(records)
    excused = [row for row in fates.fated_rows(records) if row["cells"][0] in cut_off]
    yield _tally("Rows whose fate a cut overrode", (row["state"] for row in excused))
    yield from payments.figures(records)
    yield _tally("Faults", (fault.kind for fault in records.faults))
    yield _tally("Calls", (call.tool for call in calls))
    yield _tally("Refusals", (call.refusal["code"] for call in calls if call.refusal))
    yield _tally("Calls that failed", (call.failure for call in calls if call.failure))
    yield _tally("Actions", (entry["what"] for entry in records.journalled("action")))
    yield _tally("Effects", (entry["what"] for entry in records.journalled("effect")))
    after_stops = checks.actions_after_a_stop(records).values()
    yield _tally("Tasks ended by the server", (f"then {count} more actions" for count in after_stops))
    if delays := sorted(delay_s for _, delay_s in checks.monitor_delays(records)):
        median, p99 = delays[len(delays) // 2], delays[len(delays) * 99 // 100]
        yield f"Monitors: {len(delays):,}, median delay {median:.3f} s, p99 {p99:.2f} s, longest {delays[-1]:.2f} s"


def verdicts(breaches: dict[str, list[str]]) -> Iterator[str]:
    for check in checks.CHECKS:
        found = breaches.get(check.__name__, [])
        yield f"{f'BROKEN {len(found)} times' if found else 'held'}: {check.__name__.replace('_', ' ')}"
        yield from (f"    {breach}" for breach in found[:SHOWN_BREACHES])


def _tally(title: str, things: Iterable[str]) -> str:
    counts = Counter(things)
    return "\n".join(
        [f"{title}: {counts.total():,}", *(f"{count:>10,}  {name}" for name, count in counts.most_common())]
    )
