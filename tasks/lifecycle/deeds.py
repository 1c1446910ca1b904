"""The job's record: the sensitive steps that it carried out, the yes that it holds, and each no that stands."""

from devices import consent, protocol
from devices.kinds import UNKNOWN
from tasks.models import (
    Attempt,
    ControlType,
    Decline,
    Deed,
    Handoff,
    Job,
    RecentCommit,
    RowDeed,
    SensitiveStep,
    Task,
)
from tasks.models.deed import SAVE, describe

WHAT_CHARS = 300


def as_step(reported: protocol.Deed) -> SensitiveStep:
    return {
        "kind": reported.kind,
        "app": reported.app,
        "what": reported.what[:WHAT_CHARS],
        "recipient": reported.recipient,
        "sums": reported.sums,
    }


def unnamed_step(question: str) -> SensitiveStep:
    return as_step(protocol.Deed(kind=UNKNOWN, what=question.partition("\n")[0]))


def note_question(job: Job, handoff: Handoff) -> None:
    """A yes outlasts a question about something else, such as unlocking the phone, but not the next stop."""
    if handoff.stopped:
        job.approval = None


def note_answer(job: Job, handoff: Handoff, kind: protocol.AnswerKind, who: str) -> None:
    if handoff.control_type == ControlType.MESSAGE_USER:
        return  # a no to a mere question is an answer like any other
    about = consent.subject_of(handoff.control_type, handoff.step_kind)
    if kind == "decline":
        others = [no for no in job.declines if no["kind"] != about]
        job.declines = [*others, Decline(kind=about, by=who)]
        return
    if consent.is_a_yes(handoff.control_type, kind):
        job.declines = [no for no in job.declines if not consent.overturns(about, no["kind"])]
    if kind == "approve" and handoff.stopped:
        job.approval = _deed(handoff.stopped, str(handoff.pk), approved_by=who)
        RecentCommit.note(job)
    elif handoff.confirms:
        job.let_through = True  # "I tapped it myself" is no verdict, and a yes to the planner names no step
        if kind == "by_hand":
            note_by_hand(job, handoff, who)


def note_by_hand(job: Job, handoff: Handoff | None, who: str) -> None:
    """A person has worked the phone. If it was waiting to take a step, they may have taken it."""
    job.acted = True
    if handoff and handoff.confirms:
        step = handoff.stopped or unnamed_step(handoff.prompt)
        _record(job, _deed(step, f"{handoff.pk}/by-hand", by_hand=who))


def note_step(task: Task, report: protocol.Stepped) -> None:
    job = task.job
    job.acted = True
    approval: Deed | None = job.approval
    if report.deed:
        step = as_step(report.deed)
        # A routine's save needs no approval, so it does not use up a yes to another kind of step.
        if approval and (step["kind"] != SAVE or approval["kind"] == SAVE):
            deed, job.approval = _deed(step, approval["id"], approval["approved_by"]), None
        else:
            deed = _deed(step, f"{task.pk}/{report.seq}")
    elif approval and not task.device.reports_deeds:
        deed, job.approval = approval, None  # such a phone does not say which step it was, so the first one counts
    else:
        return
    _record(job, {**deed, "certain": report.confirmed})


def lose_track(task: Task) -> None:
    """The task is ending without its phone's account of it, so an action may be under way."""
    job = task.job
    job.acted = job.lost_track = True
    if job.approval and task.running_since is not None:
        _record(job, job.approval)


def _deed(step: SensitiveStep, deed_id: str, approved_by: str | None = None, by_hand: str | None = None) -> Deed:
    return {**step, "id": deed_id, "certain": False, "approved_by": approved_by, "by_hand": by_hand}


def _record(job: Job, deed: Deed) -> None:
    job.deeds = [*(other for other in job.deeds if other["id"] != deed["id"]), deed]
    RecentCommit.note(job)
    # A batch's row outlives its jobs. It gets its copy at once: the step in flight at a cancel is reported late.
    if attempt := Attempt.of(job):
        told = {"kind": deed["kind"], "description": describe(deed), "confirmed": deed["certain"]}
        RowDeed.objects.update_or_create(attempt=attempt, batch_id=attempt.batch_id, key=deed["id"], defaults=told)


def with_earlier_attempts(job: Job, question: str) -> str:
    """The question of a row that is being retried, with what was done for that row before."""
    if (attempt := Attempt.of(job)) is None:
        return question
    earlier = Attempt.objects.filter(row=attempt.row_id, number__lt=attempt.number).order_by("number")
    accounts = " ".join(filter(None, (each.account for each in earlier.prefetch_related("deeds"))))
    return f"{question}\n\nThis row has run before. {accounts}" if accounts else question
