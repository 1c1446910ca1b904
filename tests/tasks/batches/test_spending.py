import pytest
from django.db.models import Q

from tasks import lifecycle
from tasks.batches import controls
from tasks.lifecycle import BadInput
from tasks.models import Batch
from tasks.notifications.models import Delivery
from tests.support.batches import batch_of, retry_anyway, states, tick
from tests.support.targets import make_target


def spend(phone, tokens):
    phone.start()
    phone.step(tokens=tokens, model_calls=1)
    phone.finish()
    tick()


def test_a_batch_counts_each_continuation_once(pool, phone, reviewer):
    batch = batch_of(pool, "Ann", "Bo")
    tick()
    asking = phone.start().task_id
    phone.step(tokens=100, model_calls=2)
    phone.ask()
    tick()
    lifecycle.answer_handoff(reviewer, asking, lifecycle.Answer(approved=True))
    phone.start()
    phone.step(replayed=True)
    phone.finish()
    tick()
    spend(phone, 30)
    batch.refresh_from_db()
    assert Batch.total(batch) == {"model_calls": 3, "tokens": 130, "replayed_steps": 1}
    assert [row.latest.tokens for row in batch.rows.order_by("number")] == [100, 30]


def test_it_pauses_at_its_cap_until_a_person_allows_as_much_again(pool, phone, reviewer):
    make_target(pool, "http://127.0.0.1:1/")
    batch = batch_of(pool, *"ABCDE", max_tokens=100)
    tick()
    spend(phone, 99)
    spend(phone, 1)
    batch.refresh_from_db()
    assert (batch.state, states(batch)[2], Delivery.objects.get().topic) == ("paused", "queued", "batch.paused")
    assert "it has used 100 tokens" in batch.note

    with pytest.raises(BadInput, match="reached its cap"):
        controls.resume(reviewer, batch.pk)
    for _ in range(2):
        controls.resume(reviewer, batch.pk, renew_cap=True)
    tick()
    spend(phone, 99)
    spend(phone, 1)
    assert (Batch.objects.get().state, states(batch)) == ("paused", ["done"] * 4 + ["queued"])


def test_the_last_row_may_pass_the_cap_but_a_retry_may_not(pool, phone, reviewer):
    batch = batch_of(pool, "Ann", max_tokens=100)
    tick()
    spend(phone, 500)
    assert Batch.objects.get().state == "finished"
    retry_anyway(reviewer, batch, Q(number=2))
    tick()
    assert (Batch.objects.get().state, phone.task) == ("paused", None)
