"""Serves jobs to a model that has only the tools and three example rows, and keeps the programs that it saves."""

import json
import shutil
import signal
import sys
from pathlib import Path

from bench.loopback import Quiet, listening
from bench.routines.jobs import Job, address
from bench.routines.stage import Stage
from bench.tools import Json, refusal_in

CLIENT = Path(__file__).parents[1] / "apps" / "client.py"
BRIEF = """\
Write a routine for each job below, and save it with `routine_save` under the job's name. It will then run with no
model, on rows that you have not seen. Rows start signed out, or wherever the last one ended. Where a row names a record
that does not exist, the routine must skip it and change nothing. Other records have names that are nearly the same.

Begin with `routine_manual`. Use only the tools: read no file of the project or of the apps. You may explore with
`phone_run_task(drive: true)` and change records as you do. Rehearse with `routine_try`, at most five times a job. Each
app has a stored login, which answers a request for `username` and `password`. You may approve confirmations yourself.

The MCP endpoint is {endpoint}, with the key {key}. From a shell:

    {command} tools [NAME]      # prints the tools
    {command} call NAME JSON    # calls one; with - for JSON, it reads standard input
    {command} next              # puts every app's records back, and signs out
"""


def serve(stage: Stage, jobs: list[Job], out: Path) -> None:
    """Print the brief, and relay calls until the process is stopped."""
    calls = Calls(stage, jobs)

    class Relay(Quiet):
        def do_POST(self) -> None:
            message = json.loads(self.body())
            if self.path.endswith("/next"):
                for job in jobs:
                    stage.reset(job)
                reply: Json = {"records": "put back"}
            elif "id" in message:
                reply = stage.call.request(message)
                calls.note(message, reply)
            else:
                return self.reply(202, [], b"")
            self.reply(200, [("Content-Type", "application/json")], json.dumps(reply).encode())

    with listening(Relay) as port:
        shutil.copy(CLIENT, out / "phone.py")
        (out / "address.json").write_text(json.dumps({"port": port, "path": "/v1"}))
        command = f"{sys.executable} {out / 'phone.py'}"
        heading = BRIEF.format(endpoint=f"http://127.0.0.1:{port}/v1/mcp", key=stage.call.key, command=command)
        brief = stage.localised("\n".join([heading, *map(describe, jobs)]))
        (out / "brief.md").write_text(brief)
        # Whoever starts this may be the one from whom the blind jobs are kept.
        print(f"The brief is in {out / 'brief.md'}" if any(job.blind for job in jobs) else brief, flush=True)
        signal.pause()


def describe(job: Job) -> str:
    lines = [f"## {job.name}", "", job.prompt, ""]
    lines += [f"- {address(app)} is {app.about}. The account is {app.username}." for app in job.apps]
    lines.append(f"- Inputs: {', '.join(f'`{name}` ({kind})' for name, kind in job.columns.items())}")
    if job.results:
        lines.append(f"- Results: {', '.join(f'`{name}` ({kind})' for name, kind in job.results.items())}")
    lines += [f"- Example: {json.dumps(job.written(row), ensure_ascii=False)}" for row in job.examples]
    return "\n".join(lines) + "\n"


class Calls:
    """Counts each job's rehearsals and runs, and keeps them with its program."""

    def __init__(self, stage: Stage, jobs: list[Job]) -> None:
        self._stage = stage
        self._jobs = {job.name: job for job in jobs}
        self._counts = {job.name: {"rehearsals": 0, "runs": 0} for job in jobs}

    def note(self, message: Json, reply: Json) -> None:
        params = message.get("params") or {}
        tool, arguments = params.get("name"), params.get("arguments") or {}
        kept = not refusal_in(reply) and not arguments.get("dry_run")
        if tool == "routine_try" and arguments.get("source"):  # without one, it only waits for a rehearsal
            job = self._rehearsed(arguments)
            self._counts[job.name]["rehearsals"] += 1
        elif tool == "phone_run_task" and arguments.get("routine") in self._jobs:
            job = self._jobs[arguments["routine"]]
            self._counts[job.name]["runs"] += 1
        elif tool == "routine_save" and arguments.get("name") in self._jobs and kept:
            job = self._jobs[arguments["name"]]
            job.folder.mkdir(parents=True, exist_ok=True)
            job.program.write_text(self._stage.to_keep(self._stage.call("routine_get", name=job.name)["source"]))
        else:
            return
        if job.program.exists():
            (job.folder / "calls.json").write_text(json.dumps(self._counts[job.name]) + "\n")

    def _rehearsed(self, arguments: Json) -> Job:
        """A rehearsal has no name, so it counts for the job whose columns, values and words it shares most."""
        inputs = arguments.get("inputs") or {}
        words = set(self._stage.to_keep(str(arguments.get("source"))).split())

        def likeness(job: Job) -> tuple[bool, bool, int]:
            is_example = inputs in map(job.written, job.examples)
            return set(inputs) == set(job.columns), is_example, len(words & set(job.prompt.split()))

        return max(self._jobs.values(), key=likeness)
