"""Runs tasks on real processes under seeded faults, then checks every guarantee. Exits with 1 if one is broken."""

import argparse
import json
import signal
import sys
from dataclasses import asdict, replace
from pathlib import Path

from bench.chaos import checks, report, sabotage
from bench.chaos.run import SHORT, Plan, carry_out


def main() -> int:
    parser = argparse.ArgumentParser("python -m bench.chaos", description=__doc__)
    parser.add_argument("--short", action="store_true", help="one round of brief faults, as in the tests")
    parser.add_argument("--embedded", action="store_true", help="one `handrail up` on SQLite")
    parser.add_argument("--tasks", type=int, help=f"at least this many (default: {Plan.tasks})")
    parser.add_argument("--seed", type=int, default=Plan.seed)
    parser.add_argument(
        "--sabotage", nargs="+", choices=sabotage.NAMES, default=[], help="break a guarantee on purpose"
    )
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="keep the logs and records there")
    options = parser.parse_args()
    plan = SHORT if options.short else Plan()
    plan = replace(
        plan, tasks=options.tasks or plan.tasks, seed=options.seed, embedded=options.embedded, sabotage=options.sabotage
    )

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    print(plan, flush=True)
    records = carry_out(plan, options.keep)
    if options.keep:
        (options.keep / "records.json").write_text(json.dumps(asdict(records)))
    breaches = checks.breaches(records)
    print(*report.figures(records), "", *report.verdicts(breaches), sep="\n")
    return bool(breaches)


sys.exit(main())
