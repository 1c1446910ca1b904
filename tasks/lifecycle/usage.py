"""What a job has cost, and where its routine needed help."""

from devices import protocol
from tasks.models import Task


def count(task: Task, report: protocol.Stepped | protocol.Finished) -> None:
    task.tokens += report.tokens or 0
    task.chain_model_calls += report.model_calls or 0
    task.chain_replayed_steps += isinstance(report, protocol.Stepped) and report.replayed
    if task.routine_version_id and report.fell_back_at and report.fell_back_at not in task.fell_back_at:
        task.fell_back_at = [*task.fell_back_at, report.fell_back_at]


def inherit(successor: Task, task: Task) -> None:
    successor.earlier_steps, successor.earlier_tokens = task.chain_steps, task.chain_tokens
    successor.chain_model_calls, successor.chain_replayed_steps = task.chain_model_calls, task.chain_replayed_steps
    successor.fell_back_at = task.fell_back_at
