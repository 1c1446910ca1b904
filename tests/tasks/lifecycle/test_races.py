"""Rivals on real threads and connections. On PostgreSQL they truly overlap; SQLite must queue them."""

import contextlib
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection, transaction

from tasks import lifecycle
from tasks.lifecycle import Answer
from tasks.models import Continuation, Task
from tests.support.cast import Phone, fresh, refused
from tests.support.racing import race
from tests.support.server import eventually

pytestmark = pytest.mark.django_db(transaction=True)

ROUNDS = range(8)


def finishing(phone, task):
    return lambda: phone.send(type="report", task_id=str(task.pk), seq=2, kind="finished", terminal="ok")


def test_exactly_one_of_rival_answers_wins(phone, caller):
    for _ in ROUNDS:
        task = phone.asking(caller, "message_user")
        outcomes = race(
            *(lambda n=n, task=task: lifecycle.answer_handoff(caller, task.pk, Answer(f"{n}")) for n in range(6))
        )
        (winner,) = [n for n, outcome in enumerate(outcomes) if outcome != "handoff_already_answered"]
        assert Continuation.objects.get(pk=task.pk).text == f"{winner}"
        assert task.chain().count() == 2


def test_a_double_click_makes_one_continuation(phone, reviewer):
    for _ in ROUNDS:
        task = phone.asking(reviewer)
        outcomes = race(*[lambda task=task: lifecycle.answer_handoff(reviewer, task.pk, Answer(approved=True))] * 4)
        assert {outcome.continuation_id for outcome in outcomes} == {task.chain().last().pk}


def test_rival_starts_leave_one_live_task(phone, caller):
    for _ in ROUNDS:
        started = [fresh(task) for task in race(*[lambda: phone.given(caller)] * 6)]
        assert sorted(task.stop_reason or task.status for task in started) == ["displaced"] * 5 + ["pending"]


def test_rival_starts_with_one_key_make_one_task_and_refuse_other_phones(phone, pool, caller):
    phones = [phone, phone, Phone(pool).connect(), Phone(pool).connect()]
    for key in map(str, ROUNDS):
        started = race(*(lambda phone=phone, key=key: phone.given(caller, idempotency_key=key) for phone in phones))
        winner = Task.objects.get(job__idempotency_key=key)
        assert started == [winner if phone.id == winner.device_id else "invalid_argument" for phone in phones]
        assert winner.status == "pending"


def test_cancel_against_finish_gives_one_terminal(phone, caller):
    for _ in ROUNDS:
        task = phone.running(caller)
        told, _ = race(lambda task=task: lifecycle.cancel_task(caller, task.pk), finishing(phone, task))
        assert told.terminal == fresh(task).terminal == task.events.get(kind="completed").detail["terminal"]


@pytest.mark.services
def test_a_change_that_waited_for_the_lock_sees_the_live_task_as_the_holder_left_it(phone, caller):
    def start_unless_busy():
        with refused("device_busy"), contextlib.closing(connection):
            phone.given(caller, displace=False)

    def someone_waits():
        with connection.cursor() as cursor:
            cursor.execute("SELECT 1 FROM pg_locks WHERE NOT granted AND pg_backend_pid() = ANY(pg_blocking_pids(pid))")
            return cursor.fetchall()

    with ThreadPoolExecutor(1) as thread:
        with transaction.atomic():
            phone.given(caller)
            waiter = thread.submit(start_unless_busy)
            eventually(someone_waits)
        waiter.result()


def test_pause_against_finish_never_revives_the_task(phone, caller):
    for _ in ROUNDS:
        task = phone.running(caller)
        race(lambda task=task: lifecycle.pause_task(caller, task.pk), finishing(phone, task))
        task = fresh(task)
        assert (task.terminal, task.pause_requested) == ("ok", False)
        assert task.events.latest("pk").kind == "completed"


def test_an_answer_against_the_sessions_end_leaves_nothing_live(phone, caller):
    for _ in ROUNDS:
        task = phone.asking(caller)
        race(
            lambda task=task: lifecycle.answer_handoff(caller, task.pk, Answer(fields={"pin": "1"})),
            lambda task=task: lifecycle.end_session(caller, task.session_id),
        )
        assert not fresh(task).asked.is_open
        assert phone.task is None
        assert not Continuation.objects.filter(sealed__isnull=False).exists()
