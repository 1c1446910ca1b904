import pytest
from django.db.models import Q

from tasks.batches import controls, retention, retrying
from tasks.batches.creating import create_batch
from tasks.batches.progress import progress_of
from tasks.lifecycle import BadInput
from tasks.models import Attempt, Batch, Handoff, Row
from tasks.notifications.models import Delivery, Target
from tests.support.batches import ask, batch_of, hear_the_beat, live_task, retry_anyway, states, tick, work
from tests.support.cast import Phone, fresh

DAY = 24 * 3600


def state_of(batch):
    batch.refresh_from_db()
    return batch.state


def test_a_draft_runs_nothing_until_it_is_started_by_whoever_then_answers_for_it(pool, phone, reviewer, user):
    batch = create_batch(Batch(name="Check", pool=pool, prompt="Check"), None, draft=True)
    tick()
    assert phone.task is None
    controls.start(reviewer, batch.pk)
    tick()
    assert (phone.task.prompt, state_of(batch), batch.author) == ("Check", "running", user)


def test_a_pause_lets_the_running_row_finish_and_starts_no_other(pool, phone, reviewer):
    batch = batch_of(pool, "Ann", "Bo")
    tick()
    controls.pause(reviewer, batch.pk)
    work(phone)
    assert states(batch) == ["done", "queued"]
    controls.resume(reviewer, batch.pk)
    tick()
    assert states(batch) == ["done", "active"]


def test_a_cancel_stops_tasks_closes_questions_and_keeps_results_that_came_first(pool, reviewer):
    running, asking, quick = (Phone(pool, name).connect() for name in "abc")
    batch = batch_of(pool, rows="name,device\nAnn,a\nBo,b\nCy,c\nDee,a")
    tick()
    running.start()
    task, question = live_task(running), ask(asking)
    quick.start()
    quick.finish()
    controls.cancel(reviewer, batch.pk)
    tick()
    assert states(batch) == ["cancelled", "cancelled", "done", "cancelled"]
    assert (fresh(task).stop_reason, Handoff.objects.get(pk=question).state) == ("cancelled", "closed")
    assert (state_of(batch), batch.finished_at is not None) == ("cancelled", True)


def test_the_pool_is_told_once_when_a_batch_ends(pool, phone):
    Target.objects.create(pool=pool)
    batch = batch_of(pool, "Ann", "Bo")
    tick()
    work(phone)
    work(phone, "agent_error")
    tick()
    told = Delivery.objects.get()
    assert (told.title, told.body) == ("Batch finished: Greetings", "Done: 1, Needs attention: 1.")
    assert told.url.endswith(f"/batches/{batch.pk}/")


def test_past_its_finish_by_time_no_row_starts_and_none_that_ran_is_called_not_run(pool, phone, clock):
    batch = batch_of(pool, "Ann", "Bo", "Cy", safe_to_repeat=True, finish_hours=1, wait_minutes=120)
    tick()
    work(phone, "agent_error")
    ask(phone)
    clock(3600)
    tick()
    assert (states(batch), state_of(batch)) == (["needs_attention", "active", "not_run"], "running")
    clock(3600)
    tick()
    assert state_of(batch) == "finished"


def test_a_retry_by_hand_warns_if_a_row_may_have_acted(pool, phone, reviewer, clock):
    batch = batch_of(pool, "Ann", "Bo")
    tick()
    phone.start()
    controls.cancel(reviewer, batch.pk)
    tick()
    clock(2 * DAY)
    with pytest.raises(retrying.MayHaveActed, match="1 of these"):
        retrying.retry(reviewer, batch.pk, Q(state="cancelled"))
    assert retrying.retry(reviewer, batch.pk, Q(number=3)) == 1
    assert retry_anyway(reviewer, batch) == 1  # the other is queued already
    tick()
    assert [work(phone), work(phone), state_of(batch)] == ["Greet Ann", "Greet Bo", "finished"]


def test_time_left_follows_the_pace_so_far(pool, phone, clock):
    batch = batch_of(pool, *"abcde")
    tick()
    for _ in range(2):
        clock(10)
        work(phone)
    hear_the_beat()
    assert progress_of(batch).seconds_left == 30


def test_old_batches_and_drafts_are_deleted_bit_by_bit(pool, phone, reviewer, clock, monkeypatch):
    monkeypatch.setattr(retention, "DELETED_AT_ONCE", 2)
    old = batch_of(pool, *"abc")
    tick()
    for _ in range(3):
        work(phone)
    create_batch(Batch(name="Draft", pool=pool, prompt="Check"), None, draft=True)
    clock(29 * DAY)
    tick()
    assert list(Batch.objects.all()) == [old]
    clock(DAY)
    tick()
    with pytest.raises(BadInput, match="being deleted"):
        retrying.retry(reviewer, old.pk, Q())
    tick()
    assert [model.objects.count() for model in (Batch, Row, Attempt)] == [0, 0, 0]


def test_a_stranger_controls_nothing(pool, stranger):
    batch = batch_of(pool, "Ann")
    with pytest.raises(Batch.DoesNotExist):
        controls.cancel(stranger, batch.pk)
