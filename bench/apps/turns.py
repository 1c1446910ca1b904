"""What driving costs a caller, in calls and reply tokens, beside an earlier version. Exits with 1 on a miss.

Each version replays its own recordings of the same tasks, one action a call. That is a script, and no model.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import tiktoken

from bench.releases import ROOT
from bench.tables import heading, row

EARLIER = "2d71f92"
TARGET_CALLS, TARGET_TOKENS = 0.75, 0.6

# Runs in either version's tree: `make apps`, with the text of every reply written down.
LISTENING = """
import json, sys
from bench.apps import __main__, stage

relay, log = stage.Stage.relay, open(sys.argv.pop(1), "w", buffering=1)

async def listening(self, message, trial):
    reply = await relay(self, message, trial)
    print(json.dumps([str(trial.task), reply["result"]["content"][0]["text"]]), file=log)
    return reply

stage.Stage.relay = listening
__main__.main()
"""


class Replay(NamedTuple):
    replies: dict[str, list[str]]  # by task
    passed: set[str]


def _replay(python: Path, tree: Path, out: Path, tasks: list[str]) -> Replay:
    log = out.with_suffix(".jsonl")
    subprocess.run([python, "-c", LISTENING, log, "--out", out, "--phones", "1", *tasks], cwd=tree, check=True)
    replies = defaultdict(list)
    for task, text in map(json.loads, log.read_bytes().splitlines()):
        replies[task].append(text)
    results = map(json.loads, (out / "results.jsonl").read_bytes().splitlines())
    return Replay(replies, {"{name}-{seed}-{language}".format(**each) for each in results if each["passed"]})


def _earlier_python(tree: Path) -> Path:
    """Checks the earlier version out into `tree`, with the dependencies that it pinned."""
    uv, venv = Path(sys.executable).with_name("uv"), tree / ".venv"
    tree.mkdir(exist_ok=True)
    archive = subprocess.check_output(["git", "archive", EARLIER], cwd=ROOT)
    subprocess.run(["tar", "-x", "-C", tree], input=archive, check=True)
    subprocess.run([uv, "venv", "--quiet", "--clear", "--python", sys.executable, venv], check=True)
    packages = ["--constraint", "requirements.txt", "--editable", ".[apps]", "playwright"]
    subprocess.run([uv, "pip", "install", "--quiet", "--python", venv, *packages], cwd=tree, check=True)
    return venv / "bin/python"


def without_needless_monitors(replies: list[str]) -> list[str]:
    """The earlier replay asked again for each turn that it had just been given. A careful caller did not."""
    turns = [(task["task_id"], task["turn"]) for task in map(json.loads, replies)]
    return [text for at, text in enumerate(replies) if not (at and turns[at][1] and turns[at] == turns[at - 1])]


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m bench.apps.turns", description=__doc__)
    parser.add_argument("tasks", nargs="*", help="by default, all that are recorded")
    options = parser.parse_args()
    try:
        encoding = tiktoken.get_encoding("o200k_base")
    except OSError:
        parser.error("o200k_base cannot be fetched. Set TIKTOKEN_CACHE_DIR to a copy's folder.")
    with tempfile.TemporaryDirectory() as scratch:
        tree = Path(scratch, "tree")
        now = _replay(Path(sys.executable), ROOT, Path(scratch, "now"), options.tasks)
        earlier = _replay(_earlier_python(tree), tree, Path(scratch, "earlier"), options.tasks)

    both = now.passed & earlier.passed
    print(
        f"\nPassed: {len(earlier.passed)} at {EARLIER}, {len(now.passed)} now. Counted: the {len(both)} that both pass."
    )
    if not both:
        return 1

    def cost(replies: list[list[str]]) -> tuple[int, int]:
        return sum(map(len, replies)), sum(len(encoding.encode(text)) for texts in replies for text in texts)

    calls, tokens = cost([now.replies[task] for task in both])
    replayed = cost([earlier.replies[task] for task in both])
    careful = cost([without_needless_monitors(earlier.replies[task]) for task in both])
    print(heading("", "Calls", "Tokens", "Now, as a share"))
    print(row("Now", calls, f"{tokens:,}", ""))
    for name, (their_calls, their_tokens) in {"as it replayed": replayed, "with no needless monitor": careful}.items():
        shares = f"{calls / their_calls:.2f} and {tokens / their_tokens:.2f}"
        print(row(f"{EARLIER}, {name}", their_calls, f"{their_tokens:,}", shares))
    print(f"Target, against the last: {TARGET_CALLS} and {TARGET_TOKENS}, with no fewer passes. No model ran.")
    is_cheaper = calls <= TARGET_CALLS * careful[0] and tokens <= TARGET_TOKENS * careful[1]
    return int(not (is_cheaper and len(now.passed) >= len(earlier.passed)))


if __name__ == "__main__":
    sys.exit(main())
