"""Who may answer a question."""

import pytest

from devices.models import Pool
from tasks import lifecycle
from tasks.lifecycle import Actor, Answer
from tasks.models import ActorKind
from tests.support.cast import fresh, make_user, refused

YES, NO = Answer(approved=True), Answer(approved=False)


@pytest.fixture
def colleague(pool):
    return Actor.for_user(make_user("colleague", pool), ActorKind.KEY)


def asks_again(phone, caller, answered, **question):
    successor = answered.continuation_id
    phone.start()
    phone.step()
    phone.ask(**question)
    lifecycle.mark_shown(caller, task := lifecycle.read_task(caller, successor))
    return task


@pytest.mark.parametrize("kind", ["pay", "transfer", "order", "blind"])
@pytest.mark.parametrize("yes", [YES, Answer("go ahead"), Answer("Sure", approved=True, fields={"a": "b"})])
def test_by_default_money_needs_a_person(phone, caller, reviewer, kind, yes):
    task = phone.asking(caller, guarded={"kind": kind})
    with refused("reviewer_required") as refusal:
        lifecycle.send_message(caller, task.pk, yes)
    assert task.handoff.url in refusal.value.message
    assert "callers-approve setting is no-money" in refusal.value.message
    assert lifecycle.answer_handoff(reviewer, task.pk, YES).continuation_id


@pytest.mark.parametrize(
    ("setting", "kind", "answer", "allowed"),
    [
        ("no-money", "pay", NO, True),
        ("no-money", "send", YES, True),
        ("everything", "pay", YES, True),
        ("nothing", "send", YES, False),
        ("nothing", "pay", NO, False),
    ],
)
def test_the_pool_says_what_callers_approve(phone, caller, setting, kind, answer, allowed):
    Pool.objects.update(callers_approve=setting)
    task = phone.asking(caller, guarded={"kind": kind})
    if allowed:
        assert lifecycle.send_message(caller, task.pk, answer).continuation_id
    else:
        with refused("reviewer_required"):
            lifecycle.send_message(caller, task.pk, answer)


def test_a_driver_approves_nothing_that_the_guard_stopped(phone, caller):
    task = phone.connect(can_be_driven=True).running(caller, driven=True)
    phone.ask(guarded={"kind": "send"})
    lifecycle.mark_shown(caller, fresh(task))
    with refused("reviewer_required"):
        lifecycle.send_message(caller, task.pk, YES)
    Pool.objects.update(callers_approve="everything")
    assert lifecycle.send_message(caller, task.pk, YES).continuation_id


@pytest.mark.parametrize("control_type", ["needs_confirmation", "need_login_details", "message_user"])
@pytest.mark.parametrize("message", [Answer("go ahead"), YES, Answer("Oat milk", fields={"a": "b"})])
def test_only_someone_who_has_seen_the_question_answers_it(phone, caller, colleague, control_type, message):
    task = phone.asking(colleague, control_type, "Which one?")
    with refused("question_not_seen") as refusal:
        lifecycle.send_message(caller, task.pk, message)
    assert (refusal.value.extra["prompt"], fresh(task).asked.state) == ("Which one?", "open")
    assert fresh(task).asked.was_seen_by(colleague.user_id)
    assert lifecycle.send_message(caller, task.pk, message).continuation_id


def test_fields_need_no_showing(phone, caller, colleague):
    task = phone.asking(colleague, "need_login_details")
    assert lifecycle.send_message(caller, task.pk, Answer(fields={"pin": "4821"})).continuation_id


def test_an_unnamed_stop_may_be_money_where_a_phone_reports_no_deeds(phone, caller):
    first = phone.connect(reports_deeds=False).asking(caller, guarded={"kind": "send"})
    task = asks_again(phone, caller, lifecycle.send_message(caller, first.pk, NO))
    with refused("reviewer_required"):
        lifecycle.send_message(caller, task.pk, YES)


def test_the_planners_own_question_is_no_stop(phone, caller):
    first = phone.asking(caller, guarded={"kind": "send"})
    assert asks_again(phone, caller, lifecycle.send_message(caller, first.pk, YES)).handoff.stopped is None


def test_a_relayed_confirmation_that_names_no_step_may_be_money(phone, caller):
    task = phone.connect(kind="relay", reports_deeds=False).asking(caller)
    with refused("reviewer_required"):
        lifecycle.send_message(caller, task.pk, YES)
