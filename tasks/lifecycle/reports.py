"""What a phone says of its task."""

from devices import protocol
from devices.ids import lookup_id
from devices.models import Device
from devices.values import json_bytes
from tasks.lifecycle import deeds, driving, endings, results, screenshots
from tasks.lifecycle.assignments import on_offer
from tasks.lifecycle.change import Change
from tasks.lifecycle.logins.answering import answer_if_stored
from tasks.lifecycle.logins.trials import note_login_news
from tasks.lifecycle.waking.wakeups import Weight
from tasks.models import EventKind, FinalScreen, Handoff, JobOutcome, SensitiveStep, Status, Step, Task, Terminal


def apply_report(change: Change, report: protocol.Report, stored: screenshots.Picture | None) -> None:
    task = change.task
    if task is None or task.pk != lookup_id(report.task_id):
        if isinstance(report, protocol.Stepped):
            _note_late_step(change, report)
        return
    if report.seq <= task.last_seq or not _fits_status(change, task, report):
        return
    task.last_seq = report.seq
    change.device.sealed_names = report.sealed_names or change.device.sealed_names
    match report:
        case protocol.Started():
            _start(change, task, report)
        case protocol.Stepped():
            _step(change, task, report, stored)
        case protocol.TurnOpened():
            driving.open_turn(change, task, report)
        case protocol.Paused():
            _pause(change, task)
        case protocol.Finished():
            _finish(change, task, report, stored)


def confirm_guidance(change: Change, frame: protocol.Received) -> None:
    task = change.task
    if task is None or task.pk != lookup_id(frame.task_id) or task.status == Status.PENDING:
        return
    waiting = [note for note in task.guidance if note["id"] > frame.guidance_id]
    if waiting != task.guidance:
        task.guidance = waiting
        change.record(EventKind.GUIDANCE_RECEIVED, task)


def _fits_status(change: Change, task: Task, report: protocol.Report) -> bool:
    if task.status != Status.PENDING:
        return not isinstance(report, protocol.Started)
    # A failure counts too: it is how a phone gives up on a `started` that drew an error.
    return isinstance(report, protocol.Started | protocol.Failed) and on_offer(change.device, task)


def _start(change: Change, task: Task, report: protocol.Started) -> None:
    task.status, task.runner = Status.RUNNING, report.runner
    task.started_at = task.running_since = change.now
    task.earlier = None
    endings.erase_secrets(change, task)
    change.weight = Weight.PROGRESS
    change.record(EventKind.STARTED, task)


def _step(change: Change, task: Task, report: protocol.Stepped, stored: screenshots.Picture | None) -> None:
    deeds.note_step(task, report)
    _count_usage(task, report)
    if task.step_count >= task.job.max_steps:
        endings.complete(change, Terminal.ITERATION_LIMIT, f"It used all of its {task.job.max_steps} steps.")
        change.record(EventKind.LATE_STEP, task, summary=report.summary)
        note_login_news(change, task, report)
        return
    task.step_count += 1
    task.job.steps += 1
    note_login_news(change, task, report)
    change.weight = Weight.PROGRESS
    if report.record is not None:
        screenshots.count(task, json_bytes(report.record))
    change.add(
        Step(
            task_id=task.pk,
            number=task.step_count,
            at=change.now,
            summary=report.summary,
            action=report.action,
            thought=report.thought,
            tokens=report.tokens,
            has_screenshot=screenshots.attach(task, task.step_count, stored),
            replayed=report.replayed,
            fell_back_at=report.fell_back_at,
            record=report.record,
        )
    )


def _count_usage(task: Task, report: protocol.Stepped | protocol.Finished) -> None:
    job = task.job
    task.tokens += report.tokens or 0
    job.tokens += report.tokens or 0
    job.model_calls += report.model_calls or 0
    if isinstance(report, protocol.Stepped) and report.replayed:
        job.replayed_steps += 1
    if job.routine_version_id and report.fell_back_at and report.fell_back_at not in job.fell_back_at:
        job.fell_back_at = [*job.fell_back_at, report.fell_back_at]


def _pause(change: Change, task: Task) -> None:
    if task.pause_requested and task.status == Status.RUNNING:
        endings.stop_clock(change, task)
        endings.close_turn(task)  # the phone opens a new one when it goes on
        task.status = Status.PAUSED
        change.record(EventKind.PAUSED, task)


def _finish(change: Change, task: Task, report: protocol.Finished, stored: screenshots.Picture | None) -> None:
    _count_usage(task, report)
    note_login_news(change, task, report)
    accounted_for = task.device.reports_deeds
    match report:
        case protocol.Succeeded():
            task.data = report.data
            outcome = _outcome_of(task, report)
            if outcome == JobOutcome.DONE:
                results.insist_on_a_check(task, report)
            endings.complete(change, Terminal.OK, report.summary, outcome=outcome, accounted_for=accounted_for)
        case protocol.Failed():
            task.data = report.data
            task.job.own_fault = report.own_fault
            message = report.message or "The agent gave no reason."
            accounted_for = accounted_for and not report.lost_track
            endings.complete(change, Terminal(report.terminal), message, accounted_for=accounted_for)
        case protocol.Asked():
            endings.complete(
                change, Terminal.NEEDS_USER_CONTROL, "The phone needs a person.", accounted_for=accounted_for
            )
            _open_handoff(change, task, report, stored)
    if report.record is not None:
        screenshots.count(task, json_bytes(report.record))
        change.add(FinalScreen(task_id=task.pk, record=report.record))


def _open_handoff(change: Change, task: Task, report: protocol.Asked, stored: screenshots.Picture | None) -> None:
    handoff = change.add(
        Handoff(
            task=task,
            device_id=task.device_id,
            control_type=report.control_type,
            prompt=deeds.with_earlier_attempts(task.job, report.prompt),
            fields=[{"name": asked.name, "label": asked.label or asked.name} for asked in report.fields or []],
            memo=report.memo,
            guarded=report.guarded and report.guarded.model_dump(),
            stopped=_stopped_step(task, report),
            has_screenshot=screenshots.attach(task, "handoff", stored),
            opened_at=change.now,
        )
    )
    deeds.note_question(task.job, handoff)
    task.job.summary = handoff.headline
    answer_if_stored(change, handoff, report.login)


def _outcome_of(task: Task, report: protocol.Succeeded) -> JobOutcome:
    if task.job.declines or report.declined:
        return JobOutcome.DECLINED
    if task.job.unused_approval and task.device.reports_deeds:
        return JobOutcome.NOT_CARRIED_OUT
    return JobOutcome.SKIPPED if report.skipped else JobOutcome.DONE


def _stopped_step(task: Task, report: protocol.Asked) -> SensitiveStep | None:
    if report.control_type != "needs_confirmation":
        return None
    if report.guarded:
        return deeds.as_step(report.guarded)
    if task.device.reports_deeds:
        return None  # the planner's own question
    # Where a guard is known to be at work, a step that is not named may be any step.
    if task.device.kind == Device.Kind.RELAY or Handoff.objects.filter(task__job=task.job_id).exclude(stopped=None):
        return deeds.unnamed_step(report.prompt)
    return None


def _note_late_step(change: Change, report: protocol.Stepped) -> None:
    """Record a step that was reported after its task had ended.

    The task's ending stays as it is, but the action did happen, and goes into the job's record.
    """
    pk = lookup_id(report.task_id)
    task = change.tracked(Task, pk)
    if task is None and (task := Task.objects.filter(pk=pk, device=change.device).defer("data").first()):
        change.track_task(task)
    if task is None or task.started_at is None or report.seq <= task.last_seq:
        return
    if (report.deed and task.job.approval) or not task.events.filter(kind=EventKind.LATE_STEP).exists():
        deeds.note_step(task, report)
        _count_usage(task, report)
        change.record(EventKind.LATE_STEP, task, summary=report.summary)
    note_login_news(change, task, report)
