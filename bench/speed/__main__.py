import argparse

from bench.processes import HANDRAIL
from bench.releases import RELEASED
from bench.speed import backups, cycles, fleet, history, steps, tabs, upgrading, without

PARTS = ("cycles", "steps", "tabs", "fleet", "history", "backups", "upgrading", "tricks")


def main() -> None:
    parser = argparse.ArgumentParser(prog="make bench", description="Needs PostgreSQL, Redis and an idle machine.")
    parser.add_argument("--only", nargs="+", default=PARTS, choices=PARTS)
    parser.add_argument("--seconds", type=float, default=4, help="of each measurement of cycles, steps and tricks")
    parser.add_argument("--rounds", type=int, default=4, help="of those measurements")
    parser.add_argument("--against", metavar="COMMIT", default=RELEASED[-1], help="for steps to take turns with")
    parser.add_argument("--phones", type=int, default=10_000, help="in the fleet; tabs takes at most 2,000")
    parser.add_argument("--jobs", type=int, default=1_000_000, help="in the larger history; upgrading takes half")
    parser.add_argument("--backed-up", type=int, default=20_000, help="jobs in the larger backup")
    parser.add_argument("--turns", type=int, default=5, help="of each measurement of history")
    parser.add_argument("--without", choices=without.TRICKS, help="a trick for the fleet to do without")
    options = parser.parse_args()
    parts = options.only
    if "cycles" in parts:
        cycles.run(options.seconds, options.rounds)
    if "steps" in parts:
        steps.run(options.seconds, options.rounds, options.against)
    if "tabs" in parts:
        tabs.run(min(options.phones, 2000), options.rounds)
    if "fleet" in parts:
        fleet.run(options.phones, without.program(options.without) if options.without else HANDRAIL)
    if "history" in parts:
        history.run(options.jobs, options.turns)
    if "backups" in parts:
        backups.run(options.backed_up)
    if "upgrading" in parts:
        upgrading.run(options.jobs)
    if "tricks" in parts:
        steps.run_without("prepared_statements", options.seconds, options.rounds)


if __name__ == "__main__":
    main()
