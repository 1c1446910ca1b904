"""A row's labels, warnings and counts cover all its attempts."""

import csv
import io

import pytest

from devices.takeover import TapInput
from tasks import lifecycle
from tasks.batches import controls, export, finishing, record
from tasks.lifecycle import Answer
from tasks.models import Batch, Handoff, Session
from tasks.restoring import hold_everything
from tests.support.batches import ask, batch_of, only_row, retry_anyway, states, tick, warning_about, work
from tests.support.cast import log_in_as

SEND = {"kind": "send", "app": "sim.messages", "what": "Tap Send", "recipient": "Ann"}
SENT = "Carried out: Tap Send (Ann), in attempt 1."


@pytest.fixture
def batch(pool, phone):
    batch = batch_of(pool, "Ann")
    tick()
    return batch


@pytest.fixture
def approved(batch, phone, reviewer):
    """The phone has been allowed to send, and is about to."""
    lifecycle.answer_handoff(reviewer, ask(phone, guarded=SEND), Answer(approved=True))
    phone.start()
    return batch


def send(phone):
    phone.step(deed=SEND)


@pytest.fixture
def retried(approved, phone, reviewer):
    """The row was sent and done, and is queued again."""
    send(phone)
    phone.finish()
    tick()
    retry_anyway(reviewer, approved)
    return approved


def shown(batch):
    row = only_row(batch)
    return row.state, record.labels(row), record.tally_in_words(batch)


def exported(batch):
    return next(csv.DictReader(io.StringIO("".join(export.csv_chunks(batch)))))


def test_a_row_that_was_sent_before_the_cancel_needs_attention(approved, phone, reviewer):
    send(phone)
    controls.cancel(reviewer, approved.pk)
    tick()
    assert shown(approved) == ("needs_attention", ["Sent once"], "Sent: 1 row.")
    assert finishing.in_words(approved) == "Needs attention: 1. Sent: 1 row."


def test_the_step_in_flight_at_a_cancel_may_have_happened_until_the_phone_says_that_it_did(approved, phone, reviewer):
    task_id = str(phone.task.task_id)
    controls.cancel(reviewer, approved.pk)
    tick()
    assert shown(approved) == ("needs_attention", ["May have acted"], "")
    phone.send(type="report", kind="step", task_id=task_id, seq=2, summary="Tapped Send", deed=SEND)
    assert shown(approved) == ("needs_attention", ["Sent once"], "Sent: 1 row.")


def test_a_yes_that_never_reached_the_phone_sent_nothing(batch, phone, reviewer):
    lifecycle.answer_handoff(reviewer, ask(phone, guarded=SEND), Answer(approved=True))
    controls.cancel(reviewer, batch.pk)
    tick()
    assert shown(batch) == ("cancelled", [], "")


def test_a_no_does_not_hide_that_someone_worked_the_phone_at_that_step(batch, phone, reviewer):
    question = ask(phone, guarded=SEND)
    lifecycle.request_as_controller(reviewer, question)
    lifecycle.request_as_controller(reviewer, question, TapInput(x=0.5, y=0.5))
    lifecycle.answer_handoff(reviewer, question, Answer(approved=False))
    work(phone)
    assert shown(batch) == ("needs_attention", ["May have acted"], "")


def test_a_yes_to_another_kind_of_step_does_not_make_a_declined_row_done(batch, phone, reviewer):
    lifecycle.answer_handoff(reviewer, ask(phone, guarded=SEND), Answer(approved=False))
    lifecycle.answer_handoff(reviewer, ask(phone, guarded={"kind": "permission"}), Answer(approved=True))
    work(phone)
    assert states(batch) == ["declined"]


def test_a_row_whose_task_is_cancelled_at_its_question_is_cancelled(batch, phone, reviewer):
    lifecycle.cancel_task(reviewer, ask(phone, guarded=SEND))
    tick()
    assert states(batch) == ["cancelled"]


def test_the_question_of_a_retry_says_that_the_row_was_sent(retried, phone):
    tick()
    assert Handoff.objects.get(pk=ask(phone, guarded=SEND)).prompt.endswith(f"This row has run before. {SENT}")


def test_a_cancelled_row_says_whether_a_phone_had_started_it(batch, phone, reviewer):
    phone.start()
    controls.cancel(reviewer, batch.pk)
    tick()
    assert shown(batch) == ("cancelled", [], "")
    assert exported(batch)["error"].endswith("A phone had started it.")


@pytest.mark.parametrize("ending", ["declined", "dismissed", "cancelled"])
def test_a_retry_that_sends_nothing_still_says_that_the_row_was_sent(retried, phone, reviewer, ending):
    tick()
    question = ask(phone, guarded=SEND)
    if ending == "declined":
        lifecycle.answer_handoff(reviewer, question, Answer(approved=False))
        work(phone)
    elif ending == "dismissed":
        lifecycle.close_handoff(reviewer, question)
    else:
        controls.cancel(reviewer, retried.pk)
    tick()
    Session.objects.all().delete()
    assert shown(retried) == ("needs_attention", ["Sent once"], "Sent: 1 row.")
    assert exported(retried)["error"].count(SENT) == 1


@pytest.mark.parametrize("ending", ["cancel", "time"])
def test_a_row_is_done_still_if_its_retry_never_leaves_the_queue(retried, reviewer, clock, ending):
    controls.cancel(reviewer, retried.pk) if ending == "cancel" else clock(24 * 3600)
    tick()
    assert (shown(retried), exported(retried)["error"]) == (("done", ["Sent once"], "Sent: 1 row."), "")


def test_a_row_that_was_sent_twice_says_so(retried, phone, reviewer):
    tick()
    lifecycle.answer_handoff(reviewer, ask(phone, guarded=SEND), Answer(approved=True))
    phone.start()
    send(phone)
    phone.finish()
    tick()
    assert shown(retried) == ("done", ["Sent twice"], "Sent: 1 row, 1 more than once.")


def test_a_row_that_was_done_without_a_reported_step_says_so_too(batch, phone, reviewer):
    work(phone)
    retry_anyway(reviewer, batch)
    tick()
    work(phone, "agent_error")
    assert shown(batch) == ("needs_attention", ["Done before"], "")


def test_a_row_that_was_on_a_phone_when_the_backup_was_made_may_have_acted(batch, phone, reviewer):
    hold_everything()
    tick()
    assert shown(batch) == ("needs_attention", ["May have acted"], "")
    assert warning_about(reviewer, batch).started == [2]


@pytest.mark.parametrize("ending", ["cancelled", "out of time"])
def test_a_row_that_was_queued_in_the_backup_is_not_retried_without_a_warning(pool, reviewer, ending):
    batch = batch_of(pool, "Ann")
    hold_everything()
    if ending == "cancelled":
        controls.cancel(reviewer, batch.pk)
    else:
        Batch.objects.update(finish_by=batch.created_at)
        tick()
    line = exported(batch)
    assert (line["state"], line["may_have_acted"], line["error"]) == ("needs_attention", "true", record.RESTORED)
    assert warning_about(reviewer, batch).started == [2]


def test_a_batch_with_nothing_done_is_not_green(pool, phone, client, user):
    batch = batch_of(pool, "Ann", "Bo", wait_minutes=0)
    tick()
    ask(phone)
    ask(phone)
    assert states(batch) == ["unanswered", "unanswered"]
    log_in_as(client, user)
    page = client.get("/batches/").text
    assert ("2 not done" in page, "0 of 2" in page, "badge good" in page) == (True, True, False)
