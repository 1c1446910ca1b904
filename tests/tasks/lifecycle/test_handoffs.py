import logging

import pytest
from django.apps import apps
from django.conf import settings as live_settings

from tasks import advice, lifecycle
from tasks.lifecycle import Answer
from tasks.models import CloseReason, Continuation, Task
from tests.support.cast import fresh, refused

SECRET = "hunter-Zx81-secret"


def everything_stored():
    return repr([list(model.objects.values()) for model in apps.get_app_config("tasks").get_models()])


def test_a_continuation_has_the_same_job_and_fresh_budgets(phone, caller, clock):
    task = phone.running(caller, per_call_timeout_s=10, max_steps=1, fresh_start=True)
    phone.step()
    clock(9)
    phone.ask("message_user", memo={"cart": 1})
    lifecycle.mark_shown(caller, fresh(task))
    successor = lifecycle.answer_handoff(caller, task.pk, Answer("The dark roast")).continuation_id
    offered = phone.start()
    assert (offered.prompt, offered.max_steps, offered.fresh_start) == (task.job.prompt, 1, False)
    assert (offered.continues.memo, offered.continues.answer.text) == ({"cart": 1}, "The dark roast")
    clock(9)
    phone.step()
    successor = lifecycle.read_task(caller, successor)
    assert (successor.status, successor.session_id, successor.parent_id) == ("running", task.session_id, task.pk)
    assert phone.task.continues is None
    assert list(task.chain()) == [task, successor]


def test_the_same_answer_returns_the_same_continuation_whatever_became_of_it(phone, caller):
    task = phone.asking(caller, "need_login_details")
    first = lifecycle.answer_handoff(caller, task.pk, Answer("here", fields={"a": "1", "b": "2"})).continuation_id
    lifecycle.end_session(caller, task.session_id)
    again = lifecycle.answer_handoff(caller, task.pk, Answer(" here\n", fields={"b": "2", "a": "1"}))
    assert again.continuation_id == first
    assert Task.objects.count() == 2


@pytest.mark.parametrize("other", [Answer("no"), Answer("yes", approved=True), Answer("yes", fields={"a": "1"})])
def test_another_answer_is_told_who_won(phone, caller, reviewer, other):
    task = phone.asking(caller)
    winner = lifecycle.answer_handoff(reviewer, task.pk, Answer("yes")).continuation_id
    with refused("handoff_already_answered") as refusal:
        lifecycle.answer_handoff(caller, task.pk, other)
    assert refusal.value.extra == {"continuation_task_id": str(winner)}
    assert refusal.value.message.startswith("reviewer ")


def test_a_repeat_is_recognised_after_the_secret_key_is_rotated(phone, caller, settings):
    task = phone.asking(caller, "captcha")
    first = lifecycle.answer_handoff(caller, task.pk, Answer(SECRET)).continuation_id
    settings.SECRET_KEY_FALLBACKS, settings.SECRET_KEY = [live_settings.SECRET_KEY], "a new key"
    assert lifecycle.answer_handoff(caller, task.pk, Answer(SECRET)).continuation_id == first
    assert phone.task.continues.answer.text == SECRET


def test_an_answer_that_cannot_be_acted_on_leaves_the_question_open(phone, caller, clock):
    task = phone.asking(caller)
    side_task = phone.running(caller)
    with refused("device_busy"):
        lifecycle.answer_handoff(caller, task.pk, Answer("yes"))
    assert fresh(side_task).status == "running"
    phone.finish()
    phone.disconnect()
    clock(30)
    with refused("device_offline"):
        lifecycle.answer_handoff(caller, task.pk, Answer("yes"))
    phone.connect()
    assert lifecycle.answer_handoff(caller, task.pk, Answer("no")).asked.state == "answered"


@pytest.mark.parametrize(
    ("reason", "code"),
    [
        (CloseReason.DISMISSED, "handoff_closed"),
        (CloseReason.SESSION_ENDED, "session_not_found_or_inactive"),
        (CloseReason.SESSION_EXPIRED, "session_not_found_or_inactive"),
    ],
)
def test_a_closed_question_is_no_refusal_and_takes_no_answer(phone, caller, clock, reason, code):
    task = phone.asking(caller)
    {
        CloseReason.DISMISSED: lambda: lifecycle.close_handoff(caller, task.pk),
        CloseReason.SESSION_ENDED: lambda: lifecycle.end_session(caller, task.session_id),
        CloseReason.SESSION_EXPIRED: lambda: clock(24 * 3600),
    }[reason]()
    with refused(code):
        lifecycle.answer_handoff(caller, task.pk, Answer(approved=True))
    task = fresh(task)
    assert (task.asked.state, task.asked.close_reason) == ("closed", reason)
    assert not Continuation.objects.exists()
    assert "no answer" in advice.next_action(task)


@pytest.mark.parametrize(
    ("text", "approved"),
    [
        ("Yes.", True),
        (" GO  ahead! ", True),
        ("yes, please", True),
        ("はい。", True),
        ("Yes, send it", True),
        ("Yes please, go ahead and pay", True),
        ("No, thank you", False),
        ("No, don't send it", False),
        ("No", False),
        ("don’t", False),
        ("ok?", None),
        ("yes no", None),
        ("not ok", None),
        ("yes, but the small bag", None),
        ("yesterday", None),
        ("Yes, send it to Ben", None),
        ("yes, don't pay", None),
        ("No, send it", None),
        ("Yes, pay later", None),
    ],
)
def test_only_a_plain_yes_approves(phone, caller, text, approved):
    task = phone.asking(caller)
    lifecycle.send_message(caller, task.pk, Answer(text))
    assert phone.task.continues.answer.approved is approved


def test_a_yes_to_another_step_is_no_yes(phone, caller):
    task = phone.asking(caller, guarded={"kind": "send"})
    lifecycle.send_message(caller, task.pk, Answer("Yes, delete it"))
    assert phone.task.continues.answer.approved is None


@pytest.mark.parametrize(
    ("control_type", "text", "kind"),
    [
        ("captcha", "Ready", "text"),
        ("captcha", "skip", "text"),
        ("need_login_details", " pass word ", "text"),
        ("need_login_details", "Done", "by_hand"),
        ("captcha", "no", "decline"),
        ("need_login", "I have logged in", "by_hand"),
    ],
)
def test_a_secret_goes_to_the_phone_as_typed(phone, caller, control_type, text, kind):
    lifecycle.send_message(caller, phone.asking(caller, control_type).pk, Answer(text))
    answer = phone.task.continues.answer
    assert (answer.text, answer.kind) == (text if kind == "text" else None, kind)


@pytest.mark.parametrize("obstacle", ["paused", "in local use", "offline"])
def test_an_answer_waits_for_its_phone(phone, caller, clock, obstacle):
    task = phone.asking(caller)
    {
        "paused": lambda: lifecycle.pause_device(caller, phone.id),
        "in local use": lambda: phone.send(type="lane", busy=True),
        "offline": phone.disconnect,
    }[obstacle]()
    successor = lifecycle.answer_handoff(caller, task.pk, Answer(approved=True)).continuation_id
    clock(3600)
    lifecycle.resume_device(caller, phone.id)
    assert phone.connect().task.continues.answer.approved is True
    clock(59)
    assert lifecycle.read_task(caller, successor).status == "pending"
    clock(1)
    assert lifecycle.read_task(caller, successor).terminal == "queue_wait_exceeded"


@pytest.mark.parametrize(
    ("control_type", "answer"),
    [
        ("need_login", Answer(SECRET)),
        ("need_login_details", Answer(SECRET)),
        ("captcha", Answer(SECRET)),
        ("message_user", Answer(fields={"pin": SECRET})),
    ],
)
@pytest.mark.parametrize("then", ["start", "cancel", "wait"])
def test_secrets_reach_the_phone_alone_and_are_then_erased(phone, caller, clock, caplog, control_type, answer, then):
    caplog.set_level(logging.DEBUG)
    task = phone.asking(caller, control_type)
    successor = lifecycle.answer_handoff(caller, task.pk, answer).continuation_id
    assert SECRET in phone.task.model_dump_json()
    assert SECRET not in everything_stored() + caplog.text + repr(answer) + repr(phone.task)
    assert SECRET.encode() not in bytes(Continuation.objects.get().sealed)

    {"start": phone.start, "cancel": lambda: lifecycle.cancel_task(caller, successor), "wait": lambda: clock(60)}[
        then
    ]()
    assert lifecycle.read_task(caller, successor).status != "pending"
    assert Continuation.objects.get().sealed is None
