"""A process of a fault run: `handrail COMMAND` or some phones. It is sabotaged on request, and ends with the run."""

import os
import sys
import threading

SABOTAGE_VARIABLE = "CHAOS_SABOTAGE"


def _end_with_the_run() -> None:
    os.read(0, 1)  # the run holds the other end of this pipe
    os._exit(1)


def main() -> None:
    threading.Thread(target=_end_with_the_run, daemon=True).start()
    command, *arguments = sys.argv[1:]
    if names := os.environ.get(SABOTAGE_VARIABLE):
        from bench.chaos import sabotage

        sabotage.apply(names.split(","), to_agent=command == "phones")
    if command == "phones":
        from bench.chaos import phones

        phones.main(*arguments)
    else:
        from config import cli

        cli.main()


if __name__ == "__main__":
    main()
