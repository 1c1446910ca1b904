"""A task's output_schema, its pool's notes, and what it cost."""

import pytest
from django.db import connection

from devices import shapes
from devices.models import Pool
from tasks import lifecycle
from tasks.lifecycle import Answer
from tasks.models import PoolNote, Task
from tests.support.cast import fresh, refused

BALANCE = {"type": "object", "properties": {"balance": {"type": "number"}}, "required": ["balance"]}


def answered(caller, task, **answer):
    lifecycle.mark_shown(caller, fresh(task))
    return Task(pk=lifecycle.send_message(caller, task.pk, Answer(**answer)).continuation_id)


def test_a_result_that_fits_is_done(phone, caller):
    task = phone.given(caller, output_schema=BALANCE)
    assert phone.start().output_schema == BALANCE
    phone.finish(summary="Read it", data={"balance": 4.5}, tokens=9)
    task = fresh(task)
    assert (task.terminal, task.message, task.data, task.tokens) == ("ok", "Read it", {"balance": 4.5}, 9)


@pytest.mark.parametrize("data", [{"balance": "4.50"}, {}, None])
def test_a_continuations_misfit_is_an_error_that_keeps_the_data(phone, caller, data):
    first = phone.running(caller, output_schema=BALANCE)
    phone.ask("captcha", "Solve it")
    second = answered(caller, first, text="done")
    assert phone.start().output_schema == BALANCE
    phone.finish(summary="It is 4.50", data=data, tokens=9, model_calls=2)
    task = fresh(second)
    assert (task.terminal, task.job.outcome, task.data) == ("agent_error", "agent_error", data)
    assert (task.tokens, task.job.model_calls) == (9, 2)
    assert "does not fit the output_schema" in task.message
    assert "It is 4.50" in task.message


def test_a_job_that_a_person_declined_needs_no_result(phone, caller):
    first = phone.running(caller, output_schema=BALANCE)
    phone.ask()
    second = answered(caller, first, approved=False)
    phone.start()
    phone.finish()
    assert (fresh(second).terminal, fresh(second).job.outcome) == ("ok", "declined")


@pytest.mark.django_db(transaction=True)
def test_no_lock_is_held_while_a_result_is_checked(phone, caller, monkeypatch):
    task = phone.running(caller, output_schema=BALANCE)

    def cancelled_meanwhile(schema, data):
        assert not connection.in_atomic_block
        lifecycle.cancel_task(caller, task.pk)

    monkeypatch.setattr(shapes, "misfit", cancelled_meanwhile)
    phone.finish(data={"balance": 1})
    assert fresh(task).terminal == "stopped_by_user"


@pytest.mark.parametrize(
    "schema", [{"type": "money"}, {"$ref": "other.json"}, {"$ref": "#"}, {"description": "x" * 20_000}]
)
def test_a_bad_schema_is_refused_and_displaces_nothing(phone, caller, schema):
    live = phone.running(caller)
    with refused("invalid_argument"):
        phone.given(caller, output_schema=schema)
    assert fresh(live).live


def test_each_offer_has_its_own_pools_notes(phone, pool, caller):
    PoolNote.objects.create(pool=Pool.objects.create(name="elsewhere"), text="Theirs")
    task = phone.given(caller)
    assert phone.start().notes == []
    phone.ask("captcha", "Solve it")
    PoolNote.objects.create(pool=pool, app="sim.coffee", text="Oat milk")
    PoolNote.objects.create(pool=pool, text="Be brief")
    answered(caller, task, text="done")
    on_reconnecting = phone.send(type="hello", protocol=1).assignment.task
    for offer in (on_reconnecting, phone.start()):
        assert [(note.app, note.text) for note in offer.notes] == [("", "Be brief"), ("sim.coffee", "Oat milk")]
    assert phone.task.notes == []


def test_usage_covers_the_whole_chain(phone, caller):
    first = phone.running(caller)
    phone.step(replayed=True, model_calls=0)
    phone.step(tokens=30, model_calls=2)
    phone.ask("captcha", "Solve it", tokens=5, model_calls=1)
    second = answered(caller, first, text="done")
    phone.start()
    phone.step(replayed=True, model_calls=0)
    phone.finish()
    assert fresh(second).job.usage == {"steps": 3, "tokens": 35, "model_calls": 3, "replayed_steps": 2}
