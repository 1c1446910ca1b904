"""`handrail task`: runs one prompt on a phone, from a terminal."""

import argparse
import asyncio
import json
import logging
import os
import signal
import sys
from contextlib import redirect_stdout, suppress
from dataclasses import dataclass
from typing import get_args

from devices.agent.commands.task_follower import OnQuestion, TaskFollower
from devices.agent.commands.terminal import show
from devices.agent.mcp_client.client import Upstream
from devices.agent.mcp_client.remote_job import RemoteJob
from devices.agent.mcp_client.replies import NoReply, Refusal, UpstreamError
from devices.agent.mcp_client.views import TaskView

KEY_VARIABLE = "HANDRAIL_KEY"
CANCEL_LIMIT_S = 10

NOT_STARTED = 1
UNKNOWN_OUTCOME = 11
DECLINED = 12
NOT_CARRIED_OUT = 13
INTERRUPTED = 130
EXIT_CODES = {
    "ok": 0,
    "needs_user_control": 3,
    "timeout": 4,
    "queue_wait_exceeded": 5,
    "stopped_by_user": 6,
    "agent_error": 7,
    "device_offline": 8,
    "session_expired": 9,
    "iteration_limit": 10,
}
CHECK_THE_PHONE = "Check the phone before any retry: it may have acted."


@dataclass(frozen=True)
class Ending:
    exit_code: int
    view: TaskView | None = None
    trouble: UpstreamError | None = None  # why there is no view


def main(argv: list[str]) -> int:
    parser = _parser()
    options = parser.parse_args(argv)
    at_terminal = bool(sys.stdin and sys.stdin.isatty() and sys.stderr.isatty())
    if options.on_question == "ask" and not at_terminal:
        parser.error("--on-question ask needs a terminal")
    if not options.prompt.strip():
        parser.error("the prompt is blank")
    if not (key := os.environ.get(KEY_VARIABLE, "").strip()):
        parser.error(f"set {KEY_VARIABLE}; `handrail createkey USER` prints a key")
    try:
        remote_job = RemoteJob(Upstream(options.server, key))
    except ValueError as error:
        parser.error(str(error))
    follower = TaskFollower(remote_job, options.on_question or ("ask" if at_terminal else "wait"))

    logging.basicConfig(format="%(message)s")
    try:
        with redirect_stdout(sys.stderr):  # stdout gets the result alone
            ending = asyncio.run(_run(remote_job, follower, options))
            _explain(ending)
    except (KeyboardInterrupt, asyncio.CancelledError):
        print("The cancel was not confirmed, so the task may still be running.", file=sys.stderr)
        return INTERRUPTED
    if options.json:
        print(json.dumps(_as_json(ending, remote_job, follower)))
    elif ending.view and (result := ending.view.result):
        data = "" if result.data is None else json.dumps(result.data, ensure_ascii=False)
        show("\n".join(filter(None, [result.summary, data])))
    return ending.exit_code


def _parser() -> argparse.ArgumentParser:
    codes = ", ".join(f"{code} {terminal}" for terminal, code in EXIT_CODES.items())
    parser = argparse.ArgumentParser(
        "handrail task",
        description="Runs a task on a phone, through Handrail or any server with the same MCP tools. "
        "Ctrl-C cancels it.",
        epilog=f"The key is read from {KEY_VARIABLE}. Exit codes: {codes}, {UNKNOWN_OUTCOME} outcome unknown, "
        f"{DECLINED} declined by a person, {NOT_CARRIED_OUT} approved but not carried out, "
        f"{NOT_STARTED} not started, 2 bad usage, {INTERRUPTED} interrupted.",
        allow_abbrev=False,
    )
    parser.add_argument("prompt", help="the job, in plain words")
    parser.add_argument(
        "--server",
        metavar="URL",
        default=os.environ.get("HANDRAIL_BASE_URL") or "http://127.0.0.1:8000",
        help="the server, or its MCP endpoint (default: HANDRAIL_BASE_URL, or http://127.0.0.1:8000)",
    )
    parser.add_argument("--device", metavar="ID", help="which phone (default: your default one)")
    parser.add_argument("--timeout", metavar="SECONDS", type=int, help="the running time allowed")
    parser.add_argument("--max-steps", metavar="N", type=int, help="the steps allowed")
    parser.add_argument("--displace", action="store_true", help="stop the phone's live task, if it has one")
    parser.add_argument(
        "--on-question",
        choices=get_args(OnQuestion),
        help="ask here, wait for a reviewer, or exit and leave it open (default: ask at a terminal, else wait)",
    )
    parser.add_argument("--json", action="store_true", help="print the outcome as one JSON object")
    return parser


async def _run(remote_job: RemoteJob, follower: TaskFollower, options: argparse.Namespace) -> Ending:
    if remote_job.upstream.is_exposed:
        show(f"{remote_job.upstream.url} is plain HTTP: the key and your answers travel unencrypted.")
    async with remote_job.upstream:
        working = asyncio.create_task(_work(remote_job, follower, options))
        with suppress(NotImplementedError):  # Windows has Ctrl-C only
            asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, working.cancel)
        try:
            return _ending_of(await working)
        except (asyncio.CancelledError, EOFError):  # Ctrl-C or `stop` at a question is an EOFError
            return await _cancel(remote_job, follower)
        except UpstreamError as error:
            if remote_job.task_id is None and not isinstance(error, NoReply):
                return Ending(NOT_STARTED, trouble=error)
            with suppress(UpstreamError, TimeoutError):
                async with asyncio.timeout(CANCEL_LIMIT_S):
                    await remote_job.stop("The terminal lost track of the task.")
            return Ending(UNKNOWN_OUTCOME, trouble=error)


async def _work(remote_job: RemoteJob, follower: TaskFollower, options: argparse.Namespace) -> TaskView:
    await remote_job.upstream.connect()
    limits = {"per_call_timeout_s": options.timeout, "max_steps": options.max_steps}
    for name, value in limits.items():
        if value is not None and not remote_job.upstream.takes("phone_run_task", name):
            raise Refusal("invalid_argument", f"This server cannot keep to that limit: it takes no {name}.")
    await remote_job.start(options.prompt, options.device, displace=options.displace, **limits)
    show(f"Started task {remote_job.task_id}")
    return await follower.follow()


async def _cancel(remote_job: RemoteJob, follower: TaskFollower) -> Ending:
    show("Cancelling.")
    try:
        async with asyncio.timeout(CANCEL_LIMIT_S):
            await remote_job.stop("Interrupted at the terminal.")
            view = await follower.last_look() if remote_job.task_id else None
    except (UpstreamError, TimeoutError):
        return Ending(UNKNOWN_OUTCOME, trouble=NoReply("The cancel was not confirmed."))
    # A task that finished first must not look cancelled, or someone will run it again.
    return _ending_of(view) if view and view.terminal == "ok" else Ending(INTERRUPTED, view)


def _ending_of(view: TaskView) -> Ending:
    if view.outcome == "not_carried_out":
        return Ending(NOT_CARRIED_OUT, view)
    if view.outcome == "declined":
        return Ending(DECLINED, view)
    return Ending(EXIT_CODES.get(view.terminal or "", UNKNOWN_OUTCOME), view)


def _explain(ending: Ending) -> None:
    view = ending.view
    if isinstance(ending.trouble, Refusal) and ending.trouble.code == "device_busy":
        show("Another task is live on the phone. Wait for it, or stop it with --displace.")
    elif ending.exit_code == UNKNOWN_OUTCOME and ending.trouble:
        show(f"{ending.trouble} The task may still be running. {CHECK_THE_PHONE}")
    elif ending.trouble:
        show(str(ending.trouble))
    elif view and view.terminal != "ok":
        show("The task ended with its question unanswered." if view.asks else f"The task ended as {view.ending}")
        if view.error is None or view.error.may_have_acted:
            show(CHECK_THE_PHONE)
        if view.error and view.error.data is not None:
            show(f"It had found: {json.dumps(view.error.data, ensure_ascii=False)}")
    elif view and view.outcome == "declined":
        show("A person declined a step, so the job was not completed.")
    elif view and view.outcome == "not_carried_out":
        show(f"The step that was approved was not carried out. {CHECK_THE_PHONE}")
    for deed in view.deeds if view else ():
        show(str(deed))


def _as_json(ending: Ending, remote_job: RemoteJob, follower: TaskFollower) -> dict[str, object]:
    outcome = (ending.view or TaskView()).model_dump(include={"terminal", "result", "error", "handoff", "deeds"})
    if ending.trouble:
        outcome["error"] = {"code": ending.trouble.code, "message": str(ending.trouble)}
    steps = [step.model_dump(exclude={"step_number"}) for step in follower.steps]
    return {"task_id": remote_job.task_id, "session_id": remote_job.session_id, **outcome, "steps": steps}
