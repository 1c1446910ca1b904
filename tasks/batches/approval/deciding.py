"""Holding a row's question against its batch's approval. Call all of it with the device and then the batch locked."""

import hashlib
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal
from functools import cached_property
from typing import Any, cast

from devices.kinds import MAY_MOVE_MONEY, MONEY, UNKNOWN, is_same_kind
from devices.protocol import AnswerKind, Guarded
from devices.routines import figures
from devices.routines.errors import Unsure
from devices.sites import may_be_a_browser, site_of
from tasks.batches import record
from tasks.batches.approval import ledger, sums, terms
from tasks.batches.template import fill
from tasks.lifecycle import Actor, Change, quoted
from tasks.models import (
    ActorKind,
    Attempt,
    Batch,
    BatchState,
    ControlType,
    Handoff,
    HandoffState,
    RecentCommit,
    Routine,
    Row,
    Task,
)
from tasks.models.batch import MESSAGES

# Android puts these around names and phone numbers, to keep their direction.
_DIRECTION_MARKS = dict.fromkeys([0x200E, 0x200F, *range(0x202A, 0x202F), *range(0x2066, 0x206A)])
# Beside a commit's own kind, what the guard may call it without finding it graver.
_NO_GRAVER = {"post": ("send",), "uninstall": ("delete",)} | dict.fromkeys(MONEY, (*MONEY, "blind"))


def approver(batch: Batch) -> Actor:
    return Actor(ActorKind.BATCH, f"{batch.author} (in advance)", batch.author_id)


class Case:
    """One confirmation that a row asks for."""

    def __init__(self, batch: Batch, row: Row, task: Task) -> None:
        self.batch, self.row, self.task = batch, row, task
        self.step = _step_of(task.handoff.guarded)
        self.commit = self.step.commit if task.job.routine_version_id else None
        self.kind = self.commit.kind if self.commit else self.step.kind

    @cached_property
    def objection(self) -> str | None:
        """Why the approval does not cover it."""
        rules = (self._the_batch, self._the_row, self._the_step, self._the_words, self._the_sum, self._repeats)
        return next((reason for rule in rules for reason in rule()), None)

    @cached_property
    def needs_first_yes(self) -> bool:
        """Only a person can tell that what a program points at is what the app will act on. Once is enough."""
        is_checked_first = self.kind in MONEY or (self.batch.sheet_changed and self.kind not in MESSAGES)
        return is_checked_first and not ledger.has_first_yes(self.batch, self.place)

    @property
    def why_asked(self) -> str:
        """What its reviewer is told. It is empty if the approval answers for them."""
        if self.objection:
            return f"The approval in advance does not cover this: {self.objection}."
        if not self.needs_first_yes:
            return ""
        bound = ""
        if self.kind in MONEY:
            bound = f", up to {sums.written(ledger.left(self.batch), self.batch.approve_currency)} with this one"
        return (
            f"This is the first of its kind. A yes also starts the rest, which {self.batch.author} has approved in "
            f"advance{bound}. Check that what is marked on the picture is what the app will act on."
        )

    @property
    def place(self) -> str:
        """Equal for commits whose facts are read from the same spots, with the same currency sign."""
        assert self.commit
        signs = {figure.currency for figure in figures.readings_of(self.commit.amount or "").values()}
        parts = [self.kind, self.commit.line, self.commit.place, sorted(signs)]
        return hashlib.sha256(repr(parts).encode()).hexdigest()

    @property
    def cost(self) -> Decimal:
        """What a yes takes from the total. Where the screen's sum cannot be read, the row's whole allowance."""
        with suppress(Unsure):
            return self._shown_sum()
        return self._allowance()

    def _the_batch(self) -> Iterator[str]:
        if reason := terms.why_void(self.batch):
            yield reason
        if self.batch.state != BatchState.RUNNING:  # whoever pauses a batch wants nothing more done
            yield f"the batch is {self.batch.state}"

    def _the_row(self) -> Iterator[str]:
        job = self.task.job
        if self.row.approval_spent or any(map(self._would_repeat, self._answered_steps())):
            yield "such a step of this row has been answered before"
        if record.acted_before(self.row):
            yield "an earlier attempt at this row may have acted"
        if job.declines:
            yield "a person has declined a step of this row"
        if self.task.taken_over:
            yield "a person has worked the phone, so its screen may have changed"
        if job.routine_version_id and (job.model_calls or job.let_through or (self.commit and self.commit.is_helped)):
            yield "a model or a person has done a part of this row"

    def _the_step(self) -> Iterator[str]:
        step, batch = self.step, self.batch
        if self.kind not in batch.approve:
            yield f"this is not a {' or '.join(batch.approve)} that the phone's guard stopped"
        if self.commit is None and self.kind not in MESSAGES:
            yield "this step is not one of the routine's commits"
        if step.kind not in (self.kind, "submit", *_NO_GRAVER.get(self.kind, ())):
            yield f"the routine calls this {quoted(self.kind)}, and the guard calls it {quoted(step.kind)}"
        approved = batch.approve_app.strip()
        if step.site:
            if step.site != site_of(approved):
                yield f"the site is {quoted(step.site)}, not {quoted(approved)}"
        elif may_be_a_browser(step.app):
            yield "the phone could not tell which site this is"
        elif step.app.casefold() != approved.casefold():
            yield f"the app is {quoted(step.app)}, not {quoted(approved)}"
        if step.only_a_person:
            yield f"the phone leaves it to a person: {step.only_a_person.rstrip('.')}"

    def _the_words(self) -> Iterator[str]:
        batch = self.batch
        if batch.approve_recipient:
            wanted, shown = fill(batch.approve_recipient, batch, self.row), recipient_of(self.step)
            if shown is None:
                yield "the phone could not tell the recipient from the screen"
            elif as_name(shown) != as_name(wanted):
                yield f"the recipient is {quoted(shown)}, not {quoted(wanted)}"
        # Where messages are approved beside other steps, the text is the messages'.
        if (template := terms.approved_message(batch)) and (self.kind in MESSAGES or not batch.approves_messages):
            wanted, shown = fill(template, batch, self.row), text_of(self.step)
            if shown is None:
                yield "the phone could not tell what is typed"
            elif _as_message(shown) != _as_message(wanted):
                yield f"the typed text is {quoted(shown)}, not {quoted(wanted)}"

    def _the_sum(self) -> Iterator[str]:
        if self.kind not in MONEY:
            return
        try:
            shown = self._shown_sum()
        except Unsure as why:
            yield f"the amount, {quoted(self._shown_amount)}, {why}"
            return
        allowed, left, currency = self._allowance(), ledger.left(self.batch), self.batch.approve_currency
        is_sum = f"the amount is {sums.written(shown, currency)}"
        if self.batch.approve_amount and shown != allowed:
            yield f"{is_sum}, not {sums.written(allowed, currency)}"
        if shown > allowed:
            yield f"{is_sum}, and a row may pay at most {sums.written(allowed, currency)}"
        if shown > left:
            yield f"{is_sum}, and only {sums.written(left, currency)} of the total is left"

    def _repeats(self) -> Iterator[str]:
        job = self.task.job
        if self.batch.allow_repeats or job.routine_version_id is None:
            return
        # Or two batches of one sheet could each find that the other has not yet paid.
        Routine.objects.select_for_update(no_key=True).only("pk").get(versions=job.routine_version_id)
        others = RecentCommit.like(job).exclude(job_id=job.pk)
        if (others.filter(device_id=job.device_id) if self.batch.on_every_phone else others).exists():
            yield "the same inputs have led to a commit in the last seven days"

    @property
    def _shown_amount(self) -> str:
        return (self.commit and self.commit.amount) or ""

    def _shown_sum(self) -> Decimal:
        return sums.on_screen(self._shown_amount, self.batch.approve_currency).value

    def _allowance(self) -> Decimal:
        batch = self.batch
        if batch.approve_at_most is not None:
            return batch.approve_at_most
        mark = cast(figures.Mark | None, batch.amount_mark or None)
        return sums.in_sheet(fill(batch.approve_amount, batch, self.row), batch.approve_currency, mark)

    def _answered_steps(self) -> list[Guarded]:
        if self.task.parent_id is None:
            return []
        answered = Handoff.objects.filter(
            task__job=self.task.job_id, state=HandoffState.ANSWERED, control_type=ControlType.NEEDS_CONFIRMATION
        )
        return [_step_of(guarded) for guarded in answered.values_list("guarded", flat=True)]

    def _would_repeat(self, earlier: Guarded) -> bool:
        """A row pays once and sends once. A loop may take any other step once for each record that it names."""
        kinds = {earlier.kind, earlier.commit.kind} if earlier.commit else {earlier.kind}
        if UNKNOWN in kinds or (self.kind in MONEY and kinds.intersection(MAY_MOVE_MONEY)):
            return True
        is_alike = any(is_same_kind(kind, self.kind) for kind in kinds)
        if self.kind in MESSAGES:
            return self.kind in kinds
        return is_alike and (recipient_of(earlier), text_of(earlier)) == (recipient_of(self.step), text_of(self.step))


def note_answer(change: Change, task: Task, kind: AnswerKind, **signal: object) -> None:
    """Count a yes to a row's step, whoever gives it, in the transaction that gives it."""
    if task.job.batch_id is None or kind not in ("approve", "by_hand") or not task.handoff.stopped:
        return
    batch = Batch.objects.select_for_update(no_key=True).filter(pk=task.job.batch_id).first()
    attempt = Attempt.of(task.job)
    if batch is None or attempt is None or not batch.approve:
        return
    case = Case(batch, attempt.row, task)
    is_a_persons = change.actor.kind != ActorKind.BATCH
    if is_a_persons and kind == "approve" and not case.objection and case.needs_first_yes:
        ledger.note_first_yes(batch, case.place, change.now)
        batch.reconsider_questions()
    if batch.approves_money and {case.kind, case.step.kind}.intersection(MONEY):
        ledger.spend(batch, task.pk, case.cost)


def recipient_of(step: Guarded) -> str | None:
    """The commit's own is whole, where the step's may be cut short."""
    return (step.commit and step.commit.recipient) or step.recipient


def text_of(step: Guarded) -> str | None:
    return (step.commit and step.commit.text) or step.draft


def as_name(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).translate(_DIRECTION_MARKS).split())


def _as_message(text: str) -> str:
    return unicodedata.normalize("NFC", text).replace("\r\n", "\n").strip()


def _step_of(guarded: dict[str, Any] | None) -> Guarded:
    return Guarded.model_validate(guarded or {"kind": UNKNOWN})
