"""Starting on any free phone of a pool, and who may start."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from devices.models import Pool
from tasks import lifecycle
from tasks.lifecycle import Actor, JobSpec, Refusal
from tasks.models import Task
from tests.support.cast import Phone, fresh, make_user, refused

JOB = JobSpec("Buy coffee beans")


def test_only_a_free_phone_is_taken(pool, caller, phone):
    working, asking, paused, offline = (Phone(pool).connect() for _ in range(4))
    own = working.running(caller)
    asking.asking(caller)
    lifecycle.pause_device(caller, paused.id)
    offline.disconnect()
    Phone(pool).connect(busy=True)
    Phone(Pool.objects.create(name="elsewhere")).connect()

    assert lifecycle.start_task(caller, JOB, pool=pool).device_id == phone.id
    with refused("device_busy"):
        lifecycle.start_task(caller, JOB, pool=pool)
    assert fresh(own).live


def test_a_phone_that_cannot_do_the_job_is_passed_over(pool, caller, phone):
    driven = JobSpec("Buy coffee beans", driven=True)
    with pytest.raises(Refusal, match="another service plans"):
        lifecycle.start_task(caller, driven, pool=pool)
    able = Phone(pool).connect(can_be_driven=True)
    assert lifecycle.start_task(caller, driven, pool=pool).device_id == able.id


def test_a_repeat_returns_the_first_task_but_not_for_another_pool(pool, user, caller, phone):
    first = lifecycle.start_task(caller, JOB, pool=pool, idempotency_key="key")
    assert lifecycle.start_task(caller, JOB, pool=pool, idempotency_key="key") == first
    with refused("invalid_argument"):
        lifecycle.start_task(
            Actor(caller.kind, "", user.pk), JOB, pool=Pool.objects.create(name="b"), idempotency_key="key"
        )


def test_another_teams_pool_is_like_none(pool, stranger):
    for name in (pool.name, "no such pool"):
        with refused("device_not_found"):
            lifecycle.find_pool(stranger, name)


@pytest.mark.django_db(transaction=True)
def test_callers_who_come_together_get_a_phone_each(pool, caller):
    phones = {Phone(pool).connect().id for _ in range(3)}

    def start(_):
        try:
            return lifecycle.start_task(caller, JOB, pool=pool).device_id
        except Refusal as refusal:
            return refusal.code
        finally:
            connection.close()

    with ThreadPoolExecutor(4) as threads:
        assert set(threads.map(start, range(4))) == phones | {"device_busy"}
    assert Task.objects.count() == 3


def test_a_reviewer_starts_nothing_and_changes_no_phone(pool, caller, phone):
    task = phone.running(caller)
    reviewer = Actor.for_user(make_user("rae", pool, role="reviewer"))
    for attempt in (
        lambda: phone.given(reviewer, displace=True),
        lambda: lifecycle.start_task(reviewer, JOB, session_id=task.session_id, displace=True),
        lambda: lifecycle.start_task(reviewer, JOB, pool=pool),
        lambda: lifecycle.start_session(reviewer, phone.id),
        lambda: lifecycle.end_session(reviewer, task.session_id),
        lambda: lifecycle.pause_device(reviewer, phone.id),
        lambda: lifecycle.resume_device(reviewer, phone.id),
        lambda: lifecycle.edit_device(reviewer, phone.id, "Mine", pool),
        lambda: lifecycle.rotate_token(reviewer, phone.id),
        lambda: lifecycle.retire_device(reviewer, phone.id),
        lambda: lifecycle.request_screen(reviewer, phone.id),
    ):
        with refused("operator_required"):
            attempt()
    assert lifecycle.cancel_task(reviewer, task.pk).stop_reason == "cancelled"


def test_a_driver_who_becomes_a_reviewer_acts_no_more(pool, user, caller, phone):
    task = phone.connect(can_be_driven=True).running(caller, driven=True)
    phone.report("turn", number=1, briefing="A screen")
    user.memberships.update(role="reviewer")
    with refused("operator_required"):
        lifecycle.act_on_turn(Actor.for_user(user), task.pk, 1, {"name": "wait"})
