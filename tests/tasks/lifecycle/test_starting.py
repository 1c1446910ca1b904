from uuid import uuid4

import pytest
from django.db import IntegrityError, transaction

from devices.models import Pool
from tasks import advice, lifecycle
from tasks.lifecycle import Actor, JobSpec
from tasks.models import Session, Task
from tests.support.cast import Phone, fresh, make_user, refused


def test_a_task_runs_to_its_result_and_leaves_a_history(phone, caller):
    task = phone.given(caller)
    assert (task.status, advice.waiting_for(task)) == ("pending", "pickup")
    phone.start()
    phone.step("Opened the shop", tokens=120)
    phone.finish(summary="Bought", data={"total": 9.8}, tokens=30)

    task = fresh(task)
    assert (task.terminal, task.message, task.data, task.tokens) == ("ok", "Bought", {"total": 9.8}, 150)
    assert [(step.number, step.summary) for step in task.steps.all()] == [(1, "Opened the shop")]
    assert list(task.events.order_by("pk").values_list("kind", "actor_kind")) == [
        ("created", "key"),
        ("started", "phone"),
        ("completed", "phone"),
    ]


@pytest.mark.parametrize(("state", "may_have_acted"), [("given", False), ("running", True), ("paused", True)])
def test_a_new_task_displaces_the_live_one(phone, caller, reviewer, state, may_have_acted):
    old = getattr(phone, state)(reviewer)
    new = phone.given(caller)
    old = fresh(old)
    assert (old.terminal, old.stop_reason, old.job.may_have_acted) == ("stopped_by_user", "displaced", may_have_acted)
    assert ("Check the phone" in advice.next_action(old)) is may_have_acted
    assert phone.task.task_id == str(new.pk)


def test_a_refused_start_displaces_nothing_and_opens_no_session(phone, caller):
    live = phone.running(caller)
    with refused("device_busy"):
        phone.given(caller, displace=False)
    assert fresh(live).status == "running"
    assert Session.objects.count() == 1


def test_a_repeated_key_returns_the_first_task_even_after_its_session(phone, caller):
    first = phone.given(caller, idempotency_key="order-1")
    lifecycle.end_session(caller, first.session_id)
    live = phone.running(caller)
    again = lifecycle.start_task(
        caller, JobSpec(first.job.prompt), session_id=first.session_id, idempotency_key="order-1"
    )
    assert again.pk == first.pk
    assert fresh(live).status == "running"


def test_keys_of_different_users_do_not_meet(phone, caller, stranger):
    theirs = Phone(Pool.objects.get(name="elsewhere")).connect().given(stranger, idempotency_key="order-1")
    assert phone.given(caller, idempotency_key="order-1").pk != theirs.pk


def test_a_session_keeps_to_its_device(phone, pool, caller):
    session = lifecycle.start_session(caller, phone.id)
    with refused("invalid_argument"):
        lifecycle.start_task(caller, JobSpec("Go"), session_id=session.pk, device_id=Phone(pool).id)


def test_a_phone_that_never_connected_is_offline_at_once(pool, caller):
    task = Phone(pool).given(caller)
    assert (fresh(task).terminal, task.job.may_have_acted) == ("device_offline", False)


def test_a_pending_task_says_what_it_waits_for(phone, caller):
    task = phone.given(caller)
    phone.send(type="lane", busy=True)
    assert advice.waiting_for(fresh(task)) == "device_busy"
    lifecycle.pause_device(caller, phone.id)
    assert advice.waiting_for(fresh(task)) == "device_paused"
    phone.disconnect()
    assert advice.waiting_for(fresh(task)) == "device_offline"


def test_what_is_out_of_reach_does_not_exist(phone, caller, stranger):
    task = phone.asking(caller)
    for attempt in (
        lifecycle.read_task,
        lifecycle.pause_task,
        lifecycle.resume_task,
        lifecycle.cancel_task,
        lifecycle.close_handoff,
        lifecycle.claim_handoff,
        lifecycle.request_as_controller,
        lambda actor, pk: lifecycle.answer_handoff(actor, pk, lifecycle.Answer("yes")),
    ):
        with refused("task_not_found"):
            attempt(stranger, task.pk)
    for attempt in (lifecycle.start_session, lifecycle.pause_device, lifecycle.rotate_token, lifecycle.request_state):
        with refused("device_not_found"):
            attempt(stranger, phone.id)
    with refused("session_not_found_or_inactive"):
        lifecycle.end_session(stranger, task.session_id)


@pytest.mark.parametrize(
    "damage",
    [
        {"status": "running", "terminal": None, "deadline": "2100-01-01T00:00Z"},  # a second live task
        {"terminal": None},
        {"status": "running"},
    ],
)
def test_the_database_holds_the_invariants(phone, caller, damage):
    displaced = phone.given(caller)
    phone.given(caller)
    with pytest.raises(IntegrityError), transaction.atomic():
        Task.objects.filter(pk=displaced.pk).update(**damage)


@pytest.mark.parametrize("whose", ["a colleague's", "a batch's"])
def test_another_users_task_is_displaced_only_on_purpose(phone, pool, caller, whose):
    if whose == "a batch's":
        theirs = phone.running(caller, batch_id=uuid4())
    else:
        theirs = phone.running(Actor.for_user(make_user("colleague", pool)))
    for displace in (None, False, uuid4()):
        with refused("device_busy"):
            phone.given(caller, displace=displace)
    assert phone.given(caller, displace=True).job.displaced_id == theirs.pk


def test_a_key_names_one_prompt_on_one_phone(phone, pool, caller):
    first, other = phone.given(caller, "Pay the rent", idempotency_key="k"), Phone(pool).connect()
    elsewhere = lifecycle.start_session(caller, other.id)
    with refused("invalid_argument"):
        phone.given(caller, "Pay the gas bill", idempotency_key="k")
    with refused("invalid_argument"):
        other.given(caller, "Pay the rent", idempotency_key="k")
    with refused("invalid_argument"):
        lifecycle.start_task(caller, JobSpec("Pay the rent"), session_id=elsewhere.pk, idempotency_key="k")
    assert (fresh(first).status, other.task) == ("pending", None)
