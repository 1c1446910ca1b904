import threading
from datetime import timedelta
from uuid import uuid4

import pytest
from django.db import connection, transaction
from django.utils import timezone

from devices.models import Pool
from tasks import lifecycle
from tasks.lifecycle import sweeps, tidying
from tasks.models import Handoff, Job
from tasks.notifications import jobs, messages, sending
from tasks.notifications.models import Delivery, Topic
from tests.support.cast import Phone
from tests.support.endpoints import Endpoint
from tests.support.server import eventually
from tests.support.targets import make_target

MINUTE, DAY = 60, 86_400


@pytest.fixture
def target(clock, pool, endpoint):
    return make_target(pool, endpoint.url)


def topics(endpoint):
    return [request.json["type"] for request in endpoint.received]


def say_batch_ended(pool):
    messages.notify_pool(pool.pk, Topic.BATCH_ENDED, title="Done", body="3 rows", url="http://x/", data={"rows": 3})


def test_a_handoff_is_announced_once_to_each_target_of_its_pool(target, endpoint, pool, phone, caller, clock):
    make_target(pool, f"{endpoint.url}/second")
    make_target(Pool.objects.create(name="other"), f"{endpoint.url}/other")
    phone.asking(caller)
    jobs.follow_up([str(phone.id)])
    assert sorted(request.path for request in endpoint.received) == ["/", "/second"]
    jobs.follow_up([str(phone.id)])
    clock(MINUTE)
    jobs.tick()
    assert len(endpoint.received) == 2


def test_the_tick_finds_a_handoff_that_committed_after_a_newer_one(target, endpoint, phone, caller, clock):
    began = timezone.now()
    clock(30 * MINUTE)
    phone.asking(caller)
    jobs.tick()
    late = phone.asking(caller)
    Handoff.objects.filter(pk=late.pk).update(opened_at=began)
    clock(10)
    jobs.tick()
    assert endpoint.received[1].json["data"]["task_id"] == str(late.pk)


def test_a_backlog_is_worked_off_tick_by_tick(target, endpoint, phone, caller, monkeypatch):
    monkeypatch.setattr(jobs, "ROWS_AT_ONCE", 2)
    for _ in range(3):
        phone.asking(caller)
    jobs.tick()
    jobs.tick()
    assert len(endpoint.received) == 3


def test_a_new_target_is_not_flooded_with_older_handoffs(clock, endpoint, pool, phone, caller):
    phone.asking(caller)
    clock(1)
    make_target(pool, endpoint.url)
    jobs.tick()
    assert not Delivery.objects.exists()


def test_with_no_targets_the_jobs_make_a_few_reads(phone, caller, django_assert_max_num_queries):
    phone.asking(caller)
    with django_assert_max_num_queries(4) as queries:
        jobs.tick()
        jobs.follow_up([str(phone.id)])
    assert all(query["sql"].startswith("SELECT") for query in queries)


def test_there_is_one_reminder(target, endpoint, phone, caller, clock):
    phone.asking(caller)
    for seconds, sent in [(0, 1), (10 * MINUTE - 1, 1), (1, 2), (20 * MINUTE, 2)]:
        clock(seconds)
        jobs.tick()
        assert topics(endpoint) == ["handoff.opened", "handoff.reminder"][:sent]


def test_the_reminder_can_be_switched_off(endpoint, pool, phone, caller):
    make_target(pool, endpoint.url, remind_after_minutes=None)
    phone.asking(caller)
    jobs.tick()
    assert Delivery.objects.get().topic == Topic.HANDOFF_OPENED


@pytest.mark.parametrize("first_status", [200, 500], ids=["reminder", "late notice"])
@pytest.mark.parametrize("ending", ["answered", "dismissed", "expired"])
def test_nothing_is_sent_for_a_handoff_that_is_over(target, endpoint, phone, reviewer, clock, first_status, ending):
    endpoint.status = first_status
    task = phone.asking(reviewer)
    jobs.tick()
    if ending == "answered":
        lifecycle.answer_handoff(reviewer, task.pk, lifecycle.Answer(approved=True))
    elif ending == "dismissed":
        lifecycle.close_handoff(reviewer, task.pk)
    clock((task.expires_at - timezone.now()).total_seconds() if ending == "expired" else 11 * MINUTE)
    jobs.tick()
    assert len(endpoint.received) == 1
    assert not Delivery.objects.filter(state="waiting").exists()


def test_a_batch_has_time_to_answer_its_own_handoff(target, endpoint, phone, reviewer, clock):
    unanswered, answered = phone.asking(reviewer), phone.asking(reviewer)
    Job.objects.update(batch_id=uuid4())
    jobs.tick()
    lifecycle.answer_handoff(reviewer, answered.pk, lifecycle.Answer(approved=True))
    clock(10)
    jobs.tick()
    assert [request.json["data"]["task_id"] for request in endpoint.received] == [str(unanswered.pk)]


def test_a_failure_is_retried_under_the_same_id_and_loses_nothing(target, endpoint, pool, clock):
    endpoint.status = 503
    say_batch_ended(pool)
    for seconds, attempts in [(0, 1), (9, 1), (1, 2), (19, 2)]:
        clock(seconds)
        jobs.tick()
        assert len(endpoint.received) == attempts
    endpoint.status = 204
    clock(1)
    jobs.tick()
    delivery = Delivery.objects.get()
    assert (delivery.state, delivery.attempts, delivery.error) == ("sent", 3, "")
    assert {request.headers["webhook-id"] for request in endpoint.received} == {str(delivery.pk)}


def test_it_gives_up_after_most_of_a_day_and_can_be_retried(target, endpoint, pool, clock):
    endpoint.status = 500
    say_batch_ended(pool)
    while (delivery := Delivery.objects.get()).state == "waiting":
        clock((delivery.next_attempt_at - timezone.now()).total_seconds())
        jobs.tick()
    assert (delivery.state, delivery.error) == ("gave_up", "The endpoint answered 500.")
    assert timedelta(hours=21) < timezone.now() - delivery.created_at < timedelta(hours=22)
    endpoint.status = 200
    sending.retry(Delivery.objects.all())
    clock(5)
    jobs.tick()
    assert Delivery.objects.get().state == "sent"


def test_a_message_is_rolled_back_with_its_transaction(target, pool):
    with transaction.atomic():
        say_batch_ended(pool)
        assert Delivery.objects.count() == 1
        transaction.set_rollback(True)
    assert not Delivery.objects.exists()


def test_what_a_killed_worker_held_is_sent_once_its_claim_lapses(target, endpoint, pool, clock, monkeypatch):
    def die(delivery):
        raise SystemExit

    say_batch_ended(pool)
    with monkeypatch.context() as patch:
        patch.setattr(sending, "send", die)
        with pytest.raises(SystemExit):
            jobs.tick()
    jobs.tick()
    assert topics(endpoint) == []
    clock(MINUTE)
    jobs.tick()
    assert topics(endpoint) == ["batch.ended"]


@pytest.mark.django_db(transaction=True)
def test_a_slow_endpoint_holds_one_worker_and_delays_no_other_target(endpoint, pool):
    with Endpoint() as slow:
        slow.answering.clear()
        stuck = make_target(pool, slow.url)
        make_target(pool, endpoint.url)
        say_batch_ended(pool)
        say_batch_ended(pool)
        rivals = [threading.Thread(target=lambda: (jobs.notify(stuck.pk), connection.close())) for _ in range(4)]
        for rival in rivals:
            rival.start()
        eventually(lambda: slow.received and sum(rival.is_alive() for rival in rivals) == 1)
        jobs.tick()
        assert (len(slow.received), len(endpoint.received)) == (1, 2)
        slow.answering.set()
        for rival in rivals:
            rival.join()
        jobs.tick()
        assert len({request.headers["webhook-id"] for request in slow.received}) == len(slow.received) == 2


def test_old_deliveries_go_with_retention(target, pool, caller, clock, settings):
    Phone(pool).connect().asking(caller)
    say_batch_ended(pool)
    jobs.tick()
    clock((settings.RETENTION_DAYS - 1) * DAY)
    sweeps.expire_sessions()
    jobs.tick()
    assert Delivery.objects.count() == 3
    clock((settings.RETENTION_DAYS + 1) * DAY)
    tidying.delete_old_sessions()
    jobs.tick()
    assert not Delivery.objects.exists()
