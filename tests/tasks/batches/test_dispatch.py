import pytest

from devices.models import Pool
from tasks import lifecycle
from tasks.batches import controls, dispatch, jobs
from tasks.batches.creating import create_batch
from tasks.batches.progress import progress_of
from tasks.lifecycle import BadInput
from tasks.lifecycle.change import Change
from tasks.models import Batch, Task
from tasks.notifications.models import Delivery, Target
from tests.support.batches import ask, batch_of, hear_the_beat, live_task, states, tick, work
from tests.support.cast import Phone, fresh


@pytest.fixture
def other(pool):
    return Phone(pool, "Other").connect()


def hold_ups(batch):
    hear_the_beat()
    return " ".join(progress_of(Batch.objects.get(pk=batch.pk)).hold_ups)


def test_rows_run_in_order_from_home_and_a_freed_phone_gets_the_next_in_the_same_turn(pool, phone):
    batch = batch_of(pool, "Ann", "Bo")
    tick()
    first = phone.start()
    assert (first.prompt, first.fresh_start, hold_ups(batch)) == ("Greet Ann", True, "")
    phone.finish()
    jobs.follow_up([str(phone.id)])
    assert (phone.task.prompt, states(batch)) == ("Greet Bo", ["done", "active"])
    assert Task.objects.get(pk=first.task_id).session.ended_at is not None


@pytest.mark.parametrize(
    ("occupy", "reason"),
    [
        (lambda phone, actor: phone.disconnect(), "1 phone is offline."),
        (lambda phone, actor: lifecycle.pause_device(actor, phone.id), "1 phone is paused."),
        (lambda phone, actor: phone.send(type="lane", busy=True), "1 phone is in use at the phone itself."),
        (lambda phone, actor: phone.running(actor), "1 phone is doing other work."),
        (lambda phone, actor: phone.asking(actor), "1 phone is waiting for a reviewer for other work."),
        (lambda phone, actor: lifecycle.retire_device(actor, phone.id), "The pool has no phones."),
    ],
)
def test_a_phone_that_is_not_free_gets_no_row_and_the_batch_says_why(pool, phone, reviewer, occupy, reason):
    batch = batch_of(pool, "Ann")
    occupy(phone, reviewer)
    tick()
    assert not dispatch.start_row(batch.pk, phone.id)  # as a turn would that looked just before
    assert (states(batch), hold_ups(batch)) == (["queued"], reason)


def test_an_unanswered_question_keeps_a_batch_off_its_phone_for_an_hour(pool, phone, caller, clock):
    phone.asking(caller)
    batch = batch_of(pool, "Ann")
    clock(3599)
    tick()
    assert states(batch) == ["queued"]
    clock(1)
    tick()
    assert work(phone) == "Greet Ann"


def test_a_rows_own_question_frees_the_phone_after_an_hour_and_can_still_be_answered(pool, phone, reviewer, clock):
    batch = batch_of(pool, "Ann", "Bo", wait_minutes=600)
    tick()
    question = ask(phone, "message_user")
    clock(3599)
    tick()
    assert states(batch) == ["active", "queued"]
    clock(1)
    tick()
    assert (work(phone), states(batch)) == ("Greet Bo", ["active", "done"])
    lifecycle.answer_handoff(reviewer, question, lifecycle.Answer("Large"))
    assert (work(phone), states(batch)) == ("Greet Ann", ["done", "done"])


def test_a_cancel_settles_every_row_that_a_phone_has(pool, phone, reviewer, clock):
    batch = batch_of(pool, "Ann", "Bo", wait_minutes=600)
    tick()
    ask(phone)
    clock(3600)
    tick()
    phone.start()
    controls.cancel(reviewer, batch.pk)
    tick()
    assert (states(batch), phone.task) == (["cancelled", "cancelled"], None)


def test_the_phone_is_kept_for_a_reviewer_who_has_opened_an_old_question(pool, phone, caller, reviewer, clock):
    task = phone.asking(caller)
    batch = batch_of(pool, "Ann", "Bo")
    clock(3600)
    tick()
    lifecycle.claim_handoff(reviewer, task.pk)
    work(phone)
    assert states(batch) == ["done", "queued"]
    assert lifecycle.answer_handoff(reviewer, task.pk, lifecycle.Answer(approved=False)).continuation_id


def test_a_batch_says_when_no_tick_is_running(pool, phone):
    assert "No worker or no beat" in progress_of(batch_of(pool, "Ann")).hold_ups[0]


def test_another_pools_phone_gets_no_row(pool):
    batch, outsider = batch_of(pool, "Ann"), Phone(Pool.objects.create(name="far")).connect()
    tick()
    assert not dispatch.start_row(batch.pk, outsider.id)
    assert outsider.task is None


def test_batches_that_share_a_pool_take_turns(pool, phone):
    batch_of(pool, "a1", "a2", "a3")
    batch_of(pool, "b1", "b2")
    tick()
    assert [work(phone)[-2:] for _ in range(5)] == ["a1", "b1", "a2", "b2", "a3"]


def test_a_cap_counts_rows_that_wait_for_a_reviewer(pool, phone, other):
    batch = batch_of(pool, "Ann", "Bo", max_phones=1)
    tick()
    ask(phone if phone.task else other)
    assert states(batch) == ["active", "queued"]
    assert hold_ups(batch) == "1 row is waiting for a reviewer. The batch may use only 1 phone at once."
    assert jobs.phones_due() == set()


def test_a_full_batch_does_not_lock_every_idle_phone(pool, monkeypatch):
    for _ in range(jobs.PHONES_AT_ONCE):
        Phone(pool).connect()
    batch, tried, start_row = batch_of(pool, *"abcdef", max_phones=1), [], dispatch.start_row
    monkeypatch.setattr(dispatch, "start_row", lambda *ids: (tried.append(ids), start_row(*ids))[1])
    tick()
    assert (states(batch).count("active"), len(tried)) == (1, 2)


def test_a_batch_that_cannot_start_a_row_holds_up_no_other(pool, phone):
    Batch.objects.filter(pk=batch_of(pool, "Ann").pk).update(columns=["damaged"])
    batch_of(pool, "Bo")
    tick()
    assert phone.task.prompt == "Greet Bo"


def test_a_pinned_row_waits_for_its_phone_and_holds_up_no_other(pool, phone, other):
    other.disconnect()
    batch = batch_of(pool, rows=f"name,Device\nAnn, OTHER\nBo,\nCy,{phone.id}")
    tick()
    assert [work(phone), work(phone), phone.task] == ["Greet Cy", "Greet Bo", None]
    assert "pinned to others" in hold_ups(batch)
    other.connect()
    tick()
    assert work(other) == "Greet Ann"


def test_a_pin_to_an_unknown_or_ambiguous_phone_starts_nothing(pool, phone):
    Phone(pool)
    with pytest.raises(BadInput, match=r"Row 2: 'device' is 'Nokia'.*no such phone.\nRow 3: .*several phones"):
        batch_of(pool, rows="name,device\nAnn,Nokia\nBo,Pixel")
    assert not Batch.objects.exists()


def test_with_no_rows_it_runs_once_on_every_phone(pool, phone, other):
    batch = create_batch(Batch(name="Check", pool=pool, prompt="Check {device}"), None)
    tick()
    assert [work(phone), work(other), states(batch)] == ["Check Pixel", "Check Other", ["done", "done"]]


def test_a_phone_that_fails_three_rows_running_is_benched(pool, phone, other, reviewer):
    batch = batch_of(pool, *"abcdefghi")
    tick()
    for terminal in ("agent_error", "agent_error", "ok", "agent_error", "agent_error", "agent_error"):
        work(phone, terminal)
    batch.refresh_from_db()
    assert (phone.task, batch.state, progress_of(batch).benched) == (None, "running", ["Pixel"])
    controls.resume(reviewer, batch.pk)
    tick()
    assert phone.task


def test_one_bad_row_benches_no_phone(pool, phone, clock):
    batch = batch_of(pool, "Ann", safe_to_repeat=True, max_retries=5)
    for _ in range(4):
        clock(60)
        tick()
        work(phone, "agent_error")
    assert progress_of(batch).benched == []


def test_with_most_working_phones_benched_the_batch_pauses_and_notifies_once(pool, phone, reviewer):
    Phone(pool, "In a drawer"), Phone(pool, "Also in a drawer")
    Target.objects.create(pool=pool)
    batch = batch_of(pool, *"abcde")
    tick()
    for _ in range(3):
        work(phone, "agent_error")
    tick()
    batch.refresh_from_db()
    assert (batch.state, states(batch).count("queued")) == ("paused", 2)
    assert [delivery.title for delivery in Delivery.objects.all()] == ["Batch paused: Greetings"]


def test_a_turn_costs_one_query_while_no_batch_runs(phone, django_assert_max_num_queries):
    with django_assert_max_num_queries(1):
        jobs.follow_up([str(phone.id)])


def test_rows_that_run_or_wait_for_a_reviewer_cost_no_job(pool, phone, other):
    batch_of(pool, *"abc")
    tick()
    phone.start()
    ask(other)
    assert jobs.phones_due() == set()


def test_a_worker_that_dies_midway_leaves_neither_attempt_nor_task(pool, phone, monkeypatch):
    batch = batch_of(pool, "Ann")
    with monkeypatch.context() as patch:
        patch.setattr(Change, "write", lambda *args, **kwargs: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            dispatch.start_row(batch.pk, phone.id)
    assert (states(batch), batch.attempts.count()) == (["queued"], 0)
    tick()
    tick()
    assert batch.attempts.get().task_id == fresh(live_task(phone)).pk
