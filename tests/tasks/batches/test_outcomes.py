"""The monitor loop's table, row by row."""

import pytest

from tasks import lifecycle
from tasks.batches import reporting
from tasks.lifecycle import Answer, sweeps
from tasks.models import Handoff, Session
from tests.support.batches import ask, batch_of, live_task, only_row, states, tick, work
from tests.support.cast import Phone, fresh

pytestmark = pytest.mark.usefixtures("clock")


@pytest.fixture
def later(clock):
    def later(seconds):
        clock(seconds)
        for sweep in sweeps.SWEEPS:
            sweep()
        tick()

    return later


@pytest.fixture
def one_row(pool, phone):
    def one_row(**options):
        batch = batch_of(pool, "Ann", **{"finish_hours": 100} | options)
        tick()
        return batch

    return one_row


def test_a_result_outlives_its_session(one_row, phone):
    batch = one_row()
    work(phone, summary="Greeted", data={"n": 1})
    Session.objects.all().delete()
    row = only_row(batch)
    assert (row.state, row.latest.message, row.latest.data, row.may_have_acted) == ("done", "Greeted", {"n": 1}, False)


def test_continuations_are_followed_even_if_no_turn_saw_the_question(one_row, phone, reviewer):
    batch = one_row()
    lifecycle.answer_handoff(reviewer, ask(phone, "need_login"), Answer("done"))
    second = phone.start().task_id
    phone.ask(guarded={"kind": "send"})
    lifecycle.answer_handoff(reviewer, second, Answer(approved=True))
    phone.start()
    phone.step(deed={"kind": "send"})
    phone.finish()
    tick()
    row = only_row(batch)
    assert (row.state, row.approved_by, row.latest.number) == ("done", ["reviewer"], 1)


def test_a_paused_task_is_left_paused(one_row, phone, reviewer, later):
    batch = one_row()
    phone.start()
    task = lifecycle.pause_task(reviewer, live_task(phone).pk)
    phone.report("paused")
    later(5 * 3600)
    assert (fresh(task).status, states(batch)) == ("paused", ["active"])


def test_an_unanswered_question_is_closed_in_time_and_frees_the_phone(pool, phone, later):
    batch = batch_of(pool, "Ann", "Bo")
    tick()
    task_id = ask(phone)
    later(3599)
    assert states(batch) == ["active", "queued"]
    later(1)
    assert (states(batch), Handoff.objects.get(pk=task_id).close_reason) == (["unanswered", "active"], "unanswered")


def test_a_question_is_not_closed_under_a_reviewers_hands(one_row, phone, reviewer, later):
    batch = one_row(wait_minutes=1)
    task_id = ask(phone)
    later(55)
    lifecycle.request_as_controller(reviewer, task_id)
    later(10)
    assert states(batch) == ["active"]
    later(30)
    assert states(batch) == ["unanswered"]


def test_a_dismissed_question_is_no_refusal(one_row, phone, reviewer):
    batch = one_row()
    lifecycle.close_handoff(reviewer, ask(phone))
    tick()
    assert states(batch) == ["unanswered"]


@pytest.mark.parametrize("terminal", ["ok", "agent_error"])
def test_a_declined_row_is_never_retried(one_row, phone, reviewer, terminal):
    batch = one_row(safe_to_repeat=True)
    lifecycle.answer_handoff(reviewer, ask(phone), Answer("no"))
    work(phone, terminal)
    assert (only_row(batch).state, only_row(batch).error) == ("declined", "Declined by reviewer.")


def test_a_no_that_a_later_yes_overturns_ends_done(one_row, phone, reviewer):
    batch = one_row()
    lifecycle.answer_handoff(reviewer, ask(phone), Answer("The small one", approved=False))
    lifecycle.answer_handoff(reviewer, ask(phone), Answer(approved=True))
    work(phone)
    assert states(batch) == ["done"]


FAILURES = {
    "displaced": lambda phone, actor, later: lifecycle.cancel_task(actor, phone.given(actor, displace=True).pk),
    "offline": lambda phone, actor, later: (phone.disconnect(), later(61), phone.connect()),
    "out of time": lambda phone, actor, later: later(300),
    "agent error": lambda phone, actor, later: phone.finish("agent_error"),
}


@pytest.mark.parametrize("failure", FAILURES)
def test_a_row_that_never_started_is_queued_again(one_row, phone, reviewer, later, failure):
    batch = one_row()
    FAILURES[failure](phone, reviewer, later)
    tick()
    assert (states(batch), only_row(batch).may_have_acted) == (["queued"], False)
    later(2)
    work(phone)
    assert (states(batch), batch.attempts.count()) == (["done"], 2)


def test_it_backs_off_longer_each_time_and_takes_any_free_phone(one_row, pool, phone, later):
    one_row()
    phone.finish("agent_error")
    tick()
    later(2)
    phone.finish("agent_error")
    phone.disconnect()
    other = Phone(pool, "Other").connect()
    tick()
    later(3)
    assert other.task is None
    later(1)
    assert other.task.prompt == "Greet Ann"


@pytest.mark.parametrize("failure", FAILURES)
@pytest.mark.parametrize(("safe", "state"), [(False, "needs_attention"), (True, "queued")])
def test_a_row_that_had_started_is_repeated_only_if_safe(one_row, phone, reviewer, later, failure, safe, state):
    batch = one_row(safe_to_repeat=safe)
    phone.start()
    phone.step()
    FAILURES[failure](phone, reviewer, later)
    tick()
    assert (states(batch), only_row(batch).may_have_acted) == ([state], True)


def test_a_session_that_expires_under_a_paused_task_needs_attention(one_row, phone, reviewer, later):
    batch = one_row()
    lifecycle.pause_task(reviewer, phone.start().task_id)
    phone.report("paused")
    later(26 * 3600)
    assert (states(batch), only_row(batch).latest.terminal) == (["needs_attention"], "session_expired")


def test_each_timeout_doubles_the_time_in_a_new_session_until_the_retries_are_used(one_row, phone, later):
    batch, tasks = one_row(safe_to_repeat=True, max_retries=3), []
    for _ in range(4):
        tasks.append(live_task(phone))
        phone.start()
        later(900)
        later(20)
    assert [task.job.per_call_timeout_s for task in tasks] == [300, 600, 900, 900]
    assert (len({task.session_id for task in tasks}), states(batch)) == (4, ["needs_attention"])


def test_a_continuation_that_never_starts_counts_as_started(one_row, phone, reviewer, later):
    batch = one_row()
    lifecycle.answer_handoff(reviewer, ask(phone, "message_user"), Answer("Large"))
    later(60)
    assert (states(batch), only_row(batch).latest.terminal) == (["needs_attention"], "queue_wait_exceeded")


@pytest.mark.parametrize(
    ("control_type", "answer", "takes_over", "state"),
    [
        ("needs_confirmation", Answer(approved=True), False, "needs_attention"),
        ("needs_confirmation", Answer("I tapped it myself"), False, "needs_attention"),
        ("need_login", Answer("done"), True, "needs_attention"),
        ("need_login", Answer("done"), False, "queued"),
    ],
)
def test_nothing_is_repeated_after_an_approval_or_a_takeover_anywhere_in_the_chain(
    one_row, phone, reviewer, control_type, answer, takes_over, state
):
    batch = one_row(safe_to_repeat=True)
    task_id = ask(phone, control_type)
    if takes_over:
        lifecycle.request_as_controller(reviewer, task_id)
    lifecycle.answer_handoff(reviewer, task_id, answer)
    lifecycle.answer_handoff(reviewer, ask(phone, "message_user"), Answer("Large"))
    work(phone, "agent_error")
    assert states(batch) == [state]


def test_running_out_of_steps_is_never_repeated(one_row, phone):
    batch = one_row(safe_to_repeat=True)
    work(phone, "iteration_limit")
    assert (states(batch), "Split the job" in only_row(batch).error) == (["needs_attention"], True)


@pytest.mark.parametrize("stage", ["pending", "running", "asking"])
def test_a_row_whose_session_is_ended_is_cancelled(one_row, phone, reviewer, stage):
    batch = one_row(safe_to_repeat=True)
    session_id = live_task(phone).session_id
    {"pending": lambda: None, "running": phone.start, "asking": lambda: ask(phone)}[stage]()
    lifecycle.end_session(reviewer, session_id)
    tick()
    assert states(batch) == ["cancelled"]


def test_a_row_whose_task_is_cancelled_is_cancelled(one_row, phone, reviewer):
    batch = one_row(safe_to_repeat=True)
    lifecycle.cancel_task(reviewer, phone.start().task_id)
    tick()
    assert states(batch) == ["cancelled"]


def test_a_callers_task_in_the_rows_session_is_left_running(one_row, phone, caller):
    batch = one_row()
    theirs = phone.running(caller, session_id=live_task(phone).session_id, displace=True)
    tick()
    assert (fresh(theirs).status, states(batch)) == ("running", ["queued"])


def test_a_row_whose_tasks_were_deleted_unread_needs_attention(one_row, phone):
    batch = one_row(safe_to_repeat=True)
    Session.objects.all().delete()
    tick()
    assert (states(batch), only_row(batch).may_have_acted) == (["needs_attention"], True)


def test_skipped_rows_and_a_rows_own_faults_neither_bench_a_phone_nor_come_again(pool, phone):
    batch = batch_of(pool, *"ABCDEFG", safe_to_repeat=True)
    tick()
    for _ in range(4):
        work(phone, "agent_error", message="No such column", own_fault=True)
    work(phone, summary="No payee is named E", skipped=True)
    batch.refresh_from_db()
    assert (batch.state, states(batch)[:6]) == ("running", [*["needs_attention"] * 4, "skipped", "active"])
    view = reporting.row_view(batch, batch.rows.get(state="skipped"))
    assert (view["result"]["summary"], view["error"], view["may_have_acted"]) == ("No payee is named E", None, False)


def test_a_row_whose_approved_step_was_not_carried_out_needs_attention(one_row, phone, reviewer):
    batch = one_row()
    lifecycle.answer_handoff(reviewer, ask(phone, guarded={"kind": "pay"}), Answer(approved=True))
    work(phone, summary="Receipt 1207")
    assert states(batch) == ["needs_attention"]
    assert "not carried out" in only_row(batch).error
