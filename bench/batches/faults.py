"""Run batches while their processes are killed, then check every row against the phones' own logs.

    python -m bench.batches.faults [--rows 2000] [--phones 50] [--embedded] [--quick]

It starts its own PostgreSQL and Redis, prints a summary as JSON, and exits with 1 if a rule was broken.
"""

import argparse
import asyncio
import json
import logging
import signal
import sys

from bench.batches.site import throw_away_site


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--rows", type=int, default=2000)
    parser.add_argument("--phones", type=int, default=50)
    parser.add_argument("--faults", type=int, default=12, help="spread evenly over the rows")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--embedded", action="store_true", help="one process on SQLite, which each fault kills")
    parser.add_argument("--quick", action="store_true", help="no rows that wait out a deadline")
    options = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)

    with throw_away_site(options.embedded) as (site, broker):
        from bench.batches.trial import Trial

        logging.disable(logging.WARNING)  # the faults bring plenty
        summary = asyncio.run(Trial(site, broker, options).run())
        summary["tracebacks_in_server_log"] = site.log.read_text().count("Traceback")
        if summary["violations"]:
            print(site.log.read_text()[-5000:], file=sys.stderr)
    print(json.dumps(summary, indent=2))
    return 1 if summary["violations"] else 0


if __name__ == "__main__":
    sys.exit(main())
