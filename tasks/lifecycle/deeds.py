"""The job's record: the sensitive steps that it carried out, the yes that it holds, and each no that stands."""

from devices import consent, protocol
from devices.consent import UNKNOWN
from tasks.lifecycle import usage
from tasks.lifecycle.row_deeds import copy_to_row
from tasks.models import ControlType, Deed, Handoff, SensitiveStep, StandingNo, Task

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


def inherit(successor: Task, task: Task) -> None:
    successor.deeds, successor.noes, successor.acted = task.deeds, task.noes, task.acted
    # A yes outlasts a question about something else, such as unlocking the phone, but not the next stop.
    successor.approval = None if task.handoff.stopped else task.approval
    usage.inherit(successor, task)


def note_answer(successor: Task, handoff: Handoff, kind: protocol.AnswerKind, who: str) -> None:
    if handoff.control_type == ControlType.MESSAGE_USER:
        return  # a no to a mere question is an answer like any other
    about = consent.subject_of(handoff.control_type, handoff.step_kind)
    if kind == "decline":
        others = [no for no in successor.noes if no["kind"] != about]
        successor.noes = [*others, StandingNo(kind=about, by=who)]
    elif consent.is_a_yes(handoff.control_type, kind):
        successor.noes = [no for no in successor.noes if not consent.overturns(about, no["kind"])]
    if kind == "approve" and handoff.stopped:
        successor.approval = _deed(handoff.stopped, str(handoff.pk), approved_by=who)
    elif kind == "by_hand" and handoff.confirms:
        note_by_hand(successor, handoff, who)


def note_by_hand(task: Task, handoff: Handoff | None, who: str) -> None:
    """A person has worked the phone. If it was waiting to take a step, they may have taken it."""
    task.acted = True
    if handoff and handoff.confirms:
        step = handoff.stopped or unnamed_step(handoff.prompt)
        _record(task, _deed(step, f"{handoff.pk}/by-hand", by_hand=who))


def note_step(task: Task, report: protocol.Stepped) -> None:
    task.acted = True
    usage.count(task, report)
    approval: Deed | None = task.approval
    if report.deed:
        step = as_step(report.deed)
        deed = (
            _deed(step, approval["id"], approval["approved_by"]) if approval else _deed(step, f"{task.pk}/{report.seq}")
        )
    elif approval and not task.device.reports_deeds:
        deed = approval  # such a phone does not say which step it was, so the first one counts
    else:
        return
    task.approval = None
    _record(task, {**deed, "certain": report.confirmed})


def lose_track(task: Task) -> None:
    """The task is ending without its phone's account of it, so an action may be under way."""
    task.acted = True
    if task.approval and task.running_since is not None:
        _record(task, task.approval)


def _deed(step: SensitiveStep, deed_id: str, approved_by: str | None = None, by_hand: str | None = None) -> Deed:
    return {**step, "id": deed_id, "certain": False, "approved_by": approved_by, "by_hand": by_hand}


def _record(task: Task, deed: Deed) -> None:
    task.deeds = [*(other for other in task.deeds if other["id"] != deed["id"]), deed]
    copy_to_row(task, deed)
