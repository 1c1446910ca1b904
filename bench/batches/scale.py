"""How importing and dispatching grow from 10,000 rows to 100,000, and what 1,000 waiting rows cost the workers.

    python -m bench.batches.scale [--embedded]

It starts its own PostgreSQL and Redis, unless embedded, and prints JSON.
"""

import argparse
import json
import logging
import os
import signal
import traceback

from bench.batches.site import throw_away_site


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--embedded", action="store_true")
    parser.add_argument("--rows", type=int, default=100_000, help="the larger size; the smaller is a tenth")
    parser.add_argument("--waiting", type=int, default=1000)
    options = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with throw_away_site(options.embedded):
        from bench.batches import measures

        logging.disable(logging.INFO)
        print(json.dumps(measures.growth(options.rows)), flush=True)
        print(json.dumps(measures.waiting(options.waiting)), flush=True)
        logging.disable()  # the workers are about to lose their broker


if __name__ == "__main__":
    status = 1
    try:
        main()
        status = 0
    except (Exception, KeyboardInterrupt):
        traceback.print_exc()
    os._exit(status)  # an ordinary exit would wait for Celery's threads, which outlive their broker
