"""How importing and dispatching grow from 10,000 rows to 100,000, and what 1,000 waiting rows cost the workers.

    python -m bench.batches.scale [--embedded]

It starts its own PostgreSQL and Redis, unless embedded, and prints JSON.
"""

import argparse
import json

from bench.batches.site import throw_away_site


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--embedded", action="store_true")
    parser.add_argument("--rows", type=int, default=100_000, help="the larger size; the smaller is a tenth")
    parser.add_argument("--waiting", type=int, default=1000)
    options = parser.parse_args()
    with throw_away_site(options.embedded):
        from bench.batches import measures

        print(json.dumps(measures.growth(options.rows) | measures.waiting(options.waiting), indent=2))


if __name__ == "__main__":
    main()
