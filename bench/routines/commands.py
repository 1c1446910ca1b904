"""Runs several of Handrail's commands in one process, since starting one costs more than all of their work."""

import io
import json
import subprocess
import sys
from typing import Any

from bench.processes import Site
from config.cli import main

Command = tuple[list[str], str]  # its words, and its standard input


def run_together(site: Site, commands: list[Command]) -> dict[str, Any]:
    """Returns the JSON objects that they printed, merged into one."""
    program = [sys.executable, "-m", __name__]
    done = subprocess.run(program, env=site.environment, input=json.dumps(commands), text=True, capture_output=True)
    if done.returncode:
        raise RuntimeError(f"Setting up Handrail failed:\n{done.stderr}")
    printed = [json.loads(line) for line in done.stdout.splitlines() if line.startswith("{")]
    return {name: value for each in printed for name, value in each.items()}


if __name__ == "__main__":
    for words, given in json.load(sys.stdin):
        sys.argv[1:], sys.stdin = words, io.TextIOWrapper(io.BytesIO(given.encode()))
        main()
