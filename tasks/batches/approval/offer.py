"""Approving the rest of a running batch from one row's question."""

import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from devices.kinds import MONEY
from devices.routines import figures
from devices.routines.errors import Unsure
from devices.routines.texts import as_whole_words
from tasks.batches import plans
from tasks.batches.approval import sums, terms
from tasks.batches.approval.deciding import Case, as_name, recipient_of, text_of
from tasks.batches.creating import sheet_of
from tasks.batches.template import values_of
from tasks.lifecycle import Actor, BadInput, changing_device, unattended
from tasks.models import Attempt, Batch, BatchState, Task
from tasks.models.batch import MESSAGES

LAPSED = "Nothing was approved: the question has been answered, or the batch has been approved, paused or ended."


def case_on_offer(actor: Actor, task: Task) -> Case | None:
    """The task's question, if this actor could approve its like for the whole batch, and nobody has."""
    if not (task.is_asking and task.handoff.stopped and actor.operates(task.job.pool_id)):
        return None
    if (attempt := Attempt.of(task.job)) is None or (batch := attempt.batch).state != BatchState.RUNNING:
        return None
    case = Case(batch, attempt.row, task)
    is_approved = case.kind in batch.approve and terms.why_void(batch) is None
    is_possible = (case.commit or case.kind in MESSAGES) and case.kind in terms.kinds_for(batch)
    is_allowed = batch.pool.callers_approve != batch.pool.CallersApprove.NOTHING and not case.step.only_a_person
    return case if is_possible and is_allowed and not is_approved else None


def suggested_terms(case: Case) -> dict[str, Any]:
    """Those that the batch has, and for the rest what this row's screen shows, put in the names of its columns."""
    batch = case.batch
    # A template cannot name a column that has no heading, or has a brace in it.
    values = {key: cell for key, cell in values_of(batch, case.row).items() if key and set(key).isdisjoint("{}")}
    found: dict[str, Any] = {"approve_app": case.step.site or case.step.app}
    if recipient := recipient_of(case.step):
        found["approve_recipient"] = _as_template(recipient, values)
    if (text := text_of(case.step)) and (case.kind in MESSAGES or (case.commit and case.commit.text)):
        found["approve_message"] = _as_template(text, values)
    if case.kind in MONEY and case.commit and not batch.approves_money:
        found |= _suggested_sums(batch, case.commit.amount or "", values)
    given = {name: value for name in terms.FIELDS if (value := getattr(batch, name))}
    return found | given | {"approve": list(dict.fromkeys([*batch.approve, case.kind]))}


def _suggested_sums(batch: Batch, shown: str, values: Mapping[str, str]) -> dict[str, Any]:
    """The currency that shows and, if a column holds that sum, that column and its total over the unfinished rows."""
    currency = sums.currency_of(shown)
    found: dict[str, Any] = dict.fromkeys(terms.FOR_MONEY) | {"approve_currency": currency}
    worth = {figure.value for figure in figures.readings_of(shown).values()}
    alike = (key for key, cell in values.items() if any(f.value in worth for f in figures.readings_of(cell).values()))
    if (column := next(alike, None)) is not None:
        found["approve_amount"] = f"{{{column}}}"
        unfinished = batch.rows.filter(finished_at=None).only("cells", "batch").iterator()
        written = [values_of(batch, row)[column] for row in unfinished]
        mark = figures.mark_used_in(set(written))
        with suppress(Unsure):
            found["approve_total"] = sum(sums.in_sheet(text, currency, mark) for text in written)
    return found


def _as_template(text: str, values: Mapping[str, str]) -> str:
    """With each stretch that is one of the row's cells replaced by its column's name."""
    columns = {as_name(cell): key for key, cell in reversed(list(values.items())) if as_name(cell)}
    if as_name(text) in columns:
        return f"{{{columns[as_name(text)]}}}"
    cells = "|".join(as_whole_words(cell).pattern for cell in sorted(columns, key=len, reverse=True))
    return re.sub(f"({cells})|[{{}}]", lambda found: f"{{{columns[found[1]]}}}" if found[1] else found[0] * 2, text)


def accept(actor: Actor, task: Task, given: Batch) -> None:
    """Store the terms that `given` holds, and say yes to the question: both, or if they do not cover it, neither."""
    actor.require_operator(given.pool_id)
    given.author_id, given.withdrawn_by = actor.user_id, ""
    terms.renew(given)
    plans.check_plan(given)
    plans.check_rows(given, sheet := sheet_of(given))
    given.amount_mark = plans.amount_mark(given, sheet)
    changed = [
        *terms.FIELDS,
        "author",
        "withdrawn_by",
        "approval_id",
        "program_changed",
        "sheet_changed",
        "amount_mark",
    ]
    with changing_device(actor, task.device_id) as change:
        Batch.objects.select_for_update(no_key=True).get(pk=given.pk)
        last = unattended.open_job(change, task.job_id)
        if last is None or last.pk != task.pk or (case := case_on_offer(actor, last)) is None:
            raise BadInput(LAPSED)
        if case.batch.routine_version_id != given.routine_version_id:
            raise BadInput(LAPSED)
        given.save(update_fields=changed)
        if objection := Case(Batch.objects.get(pk=given.pk), case.row, last).objection:
            raise BadInput(f"Nothing was approved, since these terms do not cover this row: {objection}.")
        unattended.say_yes(change, last)
        given.reconsider_questions()
