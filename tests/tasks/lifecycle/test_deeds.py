"""A job is its chain: what it did, how it ended, and stopping it."""

import pytest

from devices.takeover import TapInput
from tasks import advice, lifecycle
from tasks.lifecycle import SYSTEM, Answer
from tasks.lifecycle.locking import changing_task
from tasks.models.deed import describe
from tests.support.cast import fresh, refused

PAY = {"kind": "pay", "app": "shop", "what": "Tap Pay", "sums": ["9.80"]}
SEND = {"kind": "send", "app": "chat", "what": "Tap Send", "recipient": "Ben"}
YES, NO = Answer(approved=True), Answer(approved=False)


def newest(task):
    return lifecycle.read_newest(SYSTEM, task.pk)


def deeds(task):
    return [describe(deed) for deed in newest(task).job.deeds]


@pytest.fixture
def approved(phone, reviewer):
    """The first task of a job whose payment is approved, and whose continuation is running."""
    task = phone.asking(reviewer, guarded=PAY)
    lifecycle.answer_handoff(reviewer, task.pk, YES)
    phone.start()
    return task


def test_a_deed_and_the_usage_stay_with_the_job(phone, reviewer, approved):
    phone.step(tokens=10)
    assert deeds(approved) == []
    phone.step(deed=PAY, tokens=20)
    phone.ask("message_user")
    lifecycle.answer_handoff(reviewer, newest(approved).pk, Answer("No receipt"))
    phone.start()
    phone.step(tokens=5)
    phone.finish("agent_error", data={"order": 7})
    last = newest(approved)
    assert (deeds(last), last.job.deeds[0]["approved_by"]) == (["Carried out: Tap Pay (9.80)"], "reviewer")
    assert (last.job.steps, last.job.tokens, last.data) == (3, 35, {"order": 7})
    assert "must not be repeated" in advice.next_action(last)
    assert "retry" not in advice.next_action(last)


def test_the_step_in_flight_at_a_cancel_is_possible_and_then_certain(phone, caller, approved):
    last = lifecycle.cancel_task(caller, approved.pk)
    assert (last.stop_reason, deeds(last)) == ("cancelled", ["May have been paid: Tap Pay (9.80)"])
    assert "A payment may have gone through" in advice.next_action(last)
    for _ in range(2):
        phone.send(type="report", task_id=str(last.pk), seq=2, kind="step", summary="Paid", deed=PAY)
    assert (deeds(last), last.events.filter(kind="late_step").count()) == (["Carried out: Tap Pay (9.80)"], 1)


@pytest.mark.parametrize(
    ("ending", "expected"),
    [
        (lambda phone: phone.finish("agent_error"), []),
        (lambda phone: phone.finish("agent_error", lost_track=True), ["May have been paid: Tap Pay (9.80)"]),
        (lambda phone: phone.step(deed=PAY, confirmed=False), ["May have been paid: Tap Pay (9.80)"]),
    ],
)
def test_a_yes_alone_is_no_deed_unless_the_phone_cannot_tell(phone, approved, ending, expected):
    ending(phone)
    assert deeds(approved) == expected


def test_where_a_phone_reports_no_deeds_its_first_step_after_a_yes_is_the_deed(phone, reviewer):
    phone.connect(reports_deeds=False)
    task = phone.asking(reviewer, guarded={"kind": "send", "app": "chat", "screen_text": "Ben"})
    lifecycle.answer_handoff(reviewer, task.pk, YES)
    phone.start()
    phone.step()
    phone.step()
    assert deeds(task) == ["Carried out: a step of kind send"]


def test_whoever_worked_the_phone_may_have_paid_whatever_is_answered(phone, reviewer, caller):
    task = phone.asking(caller, guarded=PAY)
    lifecycle.request_as_controller(reviewer, task.pk)
    assert deeds(task) == []
    for _ in range(2):
        lifecycle.request_as_controller(reviewer, task.pk, TapInput(x=0.5, y=0.9))
    lifecycle.answer_handoff(caller, task.pk, NO)
    phone.start()
    phone.finish()
    assert deeds(task) == ["May have been paid by reviewer, on the phone: Tap Pay (9.80)"]
    assert "A payment may have gone through" in advice.next_action(newest(task))


LOGIN = {"control_type": "need_login"}


@pytest.mark.parametrize(
    ("exchanges", "outcome"),
    [
        ([({"guarded": PAY}, NO)], "declined"),
        ([({"guarded": SEND}, NO), ({"guarded": SEND}, YES)], "done"),
        ([({"guarded": SEND}, NO), ({"guarded": SEND}, Answer("done"))], "done"),
        ([({"guarded": SEND}, YES), ({"guarded": SEND}, NO)], "declined"),
        ([({"guarded": PAY}, NO), ({"guarded": SEND}, YES)], "declined"),
        ([({"guarded": PAY}, NO), ({"guarded": PAY | {"kind": "order"}}, YES)], "done"),
        ([({"guarded": PAY}, NO), ({}, YES)], "declined"),
        ([({"guarded": PAY}, NO), (LOGIN, Answer("done"))], "declined"),
        ([({}, NO), ({"guarded": SEND}, YES)], "done"),
        ([({}, NO), (LOGIN, Answer("done"))], "declined"),
        ([(LOGIN, Answer("no"))], "declined"),
        ([(LOGIN, NO), (LOGIN, Answer("done"))], "done"),
        ([({"control_type": "message_user"}, NO)], "done"),
    ],
)
def test_a_job_is_declined_while_a_no_stands(phone, reviewer, exchanges, outcome):
    task = phone.running(reviewer)
    for question, answer in exchanges:
        phone.ask(**question)
        lifecycle.answer_handoff(reviewer, newest(task).pk, answer)
        phone.start()
        if answer is YES and "guarded" in question:
            phone.step(deed=question["guarded"])
    phone.finish()
    assert newest(task).job.outcome == outcome
    assert ("the task is done" in advice.next_action(newest(task))) is (outcome == "done")


@pytest.mark.parametrize(
    ("hello", "steps", "failure", "may_have_acted"),
    [
        ({}, 0, {}, False),
        ({}, 1, {}, True),
        ({}, 0, {"lost_track": True}, True),
        ({"reports_deeds": False}, 0, {}, True),
    ],
)
def test_there_is_no_warning_if_the_agent_says_that_it_took_no_step(
    phone, reviewer, hello, steps, failure, may_have_acted
):
    task = phone.connect(**hello).running(reviewer)
    for _ in range(steps):
        phone.step()
    phone.ask("message_user")
    lifecycle.answer_handoff(reviewer, task.pk, Answer("Large"))
    phone.start()
    phone.finish("agent_error", **failure)
    assert newest(task).job.may_have_acted is may_have_acted
    assert ("Check the phone" in advice.next_action(newest(task))) is may_have_acted


def test_a_cancel_closes_the_jobs_open_question(phone, caller, reviewer, approved):
    phone.ask(guarded=PAY)
    asking = lifecycle.cancel_task(caller, approved.pk, reason="Not needed")
    assert asking.handoff.close_reason == "cancelled"
    with refused("handoff_closed"):
        lifecycle.answer_handoff(reviewer, asking.pk, YES)
    assert phone.task is None


def test_a_cancel_leaves_other_jobs_alone(phone, caller):
    asking, side_task = phone.asking(caller), phone.running(caller)
    lifecycle.cancel_task(caller, asking.pk)
    assert fresh(side_task).status == "running"


def test_an_edit_in_place_is_saved(phone, caller):
    task = phone.running(caller)
    lifecycle.guide_task(caller, task.pk, "Small")
    with changing_task(caller, task.pk) as (_, locked):
        locked.guidance[0]["text"] = "Large"
    assert fresh(task).guidance[0]["text"] == "Large"


def test_a_number_is_stored_as_short_as_it_came(phone, caller):
    task = phone.running(caller)
    phone.ask(memo=[1e308])
    lifecycle.answer_handoff(SYSTEM, task.pk, YES)
    assert repr(phone.start().continues.memo) == "[1e+308]"
    phone.finish(data={"b": 1e308, "a": 1})
    assert repr(newest(task).data) == "{'b': 1e+308, 'a': 1}"
