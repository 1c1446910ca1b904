"""Runs a routine over a job's rows, with a scripted reviewer, and judges each."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial

from bench.routines.jobs import Job, Row
from bench.routines.judge import Ending, Verdict, judge
from bench.routines.stage import Stage
from bench.tools import Json, Refused

NO_GESTURES = {None, "ask", "finish", "look", "read", "wait"}
MOST_QUESTIONS = 10
SIGNED_OUT_EVERY = 5
LIMITS = {"per_call_timeout_s": 600, "max_steps": 200}


@dataclass
class Result:
    """How one row went."""

    job: str
    row: int
    ending: Ending = "handed over"
    verdict: Verdict = "handed over"
    why: str = ""
    data: object = None
    steps: int = 0
    gestures: int = 0
    questions: list[Json] = field(default_factory=list)
    logins: int = 0
    cpu_s: float = 0
    task_id: str = ""


def run_rows(stage: Stage, job: Job, count: int) -> Iterator[Result]:
    """Run the routine that has the job's name. Every fifth row starts signed out, the others where the last ended."""
    for index, row in enumerate(job.rows[:count]):
        if index % SIGNED_OUT_EVERY == 0:
            stage.sign_out(job)
        yield judged(stage, job, row, Result(job.name, index + 1), partial(_run, stage, job))


def judged(stage: Stage, job: Job, row: Row, result: Result, work: Callable[[Row, Result], None]) -> Result:
    before, cpu_before = stage.data(job), stage.agent_cpu_s()
    work(row, result)
    result.cpu_s = round(stage.agent_cpu_s() - cpu_before, 3)
    changes = stage.changes(before, stage.data(job))
    result.verdict, grounds = judge(job.expected(row, before), changes, result.ending, result.data)
    result.why = " ".join(filter(None, (grounds, result.why)))
    if result.logins and result.ending == "handed over":  # it may be marked as failing, which would cost later rows
        stage.store_logins(job)
    return result


def follow(stage: Stage, task: Json, result: Result) -> Json:
    """Wait for the job's next turn or its end. The reviewer approves each confirmation, and answers nothing else."""
    while not task.get("turn"):
        if task.get("status") != "completed":
            task = stage.call("phone_task_monitor", task_id=task["task_id"])
            continue
        steps = stage.call("phone_task_status", task_id=task["task_id"], include_steps=True)["steps"]
        result.steps += len(steps)
        result.gestures += sum(step["action"] not in NO_GESTURES for step in steps)
        if task["terminal"] == "needs_user_control":  # a monitor waits for a stored login's answer
            task = stage.call("phone_task_monitor", task_id=task["task_id"])
        following, error = task["continuation_task_id"], task["error"] or {}
        result.logins += error.get("control_type") == "need_login_details"
        if not following and error.get("control_type") == "needs_confirmation":
            if len(result.questions) == MOST_QUESTIONS:
                break
            result.questions.append({"asked": error["prompt"]})
            following = stage.call("phone_task_message", task_id=task["task_id"], approved=True)["continuation_task_id"]
        if not following:
            break
        task = {"task_id": following}
    return task


def conclude(stage: Stage, task: Json, result: Result) -> None:
    """Note how the job ended, and end it if it has handed over."""
    result.task_id = task["task_id"]
    if task["terminal"] == "ok":
        result.ending = "skipped" if task["result"]["outcome"] == "skipped" else "done"
        result.data = task["result"]["data"]
        return
    error = task["error"]
    result.why = f"{task['terminal']}: {error['prompt'] or error['message']}"
    if task["terminal"] == "needs_user_control":
        stage.call("phone_task_cancel", task_id=task["task_id"])


def _run(stage: Stage, job: Job, row: Row, result: Result) -> None:
    try:
        task = stage.call("phone_run_task", routine=job.name, inputs=job.written(row), **LIMITS)
    except Refused as refusal:
        result.why = str(refusal)
    else:
        conclude(stage, follow(stage, task, result), result)
