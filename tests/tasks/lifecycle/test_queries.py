from collections import Counter
from datetime import timedelta
from operator import attrgetter

import pytest
from django.db import connection

from devices.models import ApiKey
from tasks import lifecycle
from tasks.lifecycle import Answer, connections
from tasks.lifecycle.sql import queries
from tasks.mcp.callers import key_holder
from tasks.models import Event, Handoff, Session, Task
from tasks.models.handoff import OPEN
from tests.support.cast import fresh
from tests.support.unlocked import without_lock


def test_plain_sql_reads_what_the_orm_does(phone, caller):
    asked, running = phone.asking(caller, memo={"cart": [1, "é"]}), phone.running(caller, inputs={"name": "Zoë"})
    for pk in (asked.pk, running.pk):
        ours, plain = queries.whole_task(pk), Task.objects.get(pk=pk)
        for path in ("job", "job.pool", "device", "asked"):
            assert values(attrgetter(path)(ours)) == values(attrgetter(path)(plain))
        assert values(ours) == values(plain)
    assert queries.whole_task(asked.pk).handoff.memo == {"cart": [1, "é"]}
    assert Task.objects.get(created_at=running.created_at, job__approval__isnull=True) == running
    assert queries.whole_task(phone.id) is None


def values(row):
    return row and {name: (type(value), value) for name, value in vars(row).items() if name != "_state"}


def test_a_report_from_rows_that_are_out_of_date_is_applied_to_the_present_ones(phone, caller):
    task = phone.running(caller)
    lifecycle.guide_task(caller, task.pk, "The small one")
    step = {"type": "report", "task_id": str(task.pk), "kind": "step", "summary": "Tapped", "tokens": 5}
    assert phone.connection.last_seen.task.guidance == []
    assert phone.send(**step, seq=2).assignment.task.guidance[0].text == "The small one"
    lifecycle.cancel_task(caller, task.pk)
    assert phone.send(**step, seq=3).assignment.task is None
    task = fresh(task)
    assert (task.terminal, task.step_count, task.steps.count(), task.job.tokens) == ("stopped_by_user", 1, 1, 10)


@pytest.mark.django_db(transaction=True)
def test_the_handoff_cycle_keeps_to_its_queries(phone, user, caller):
    key, counts = ApiKey.issue(user)[1], Counter()

    def count(name, work, *args):
        def tally(execute, sql, *details):
            counts[name] += not sql.startswith("BEGIN")
            return execute(sql, *details)

        with connection.execute_wrapper(tally):
            return work(*args)

    def report(name, task_id, seq, kind, **fields):
        count(name, lambda: phone.send(type="report", task_id=str(task_id), seq=seq, kind=kind, **fields))

    count("check the key", key_holder, key)
    task = count("start", without_lock, phone.given, caller)
    count("offer", connections.refresh, phone.connection)
    report("pick up", task.pk, 1, "started", runner="runner-1")
    report("step", task.pk, 2, "step", summary="Tapped")
    report("ask", task.pk, 3, "finished", terminal="needs_user_control", control_type="captcha", prompt="Solve it")
    count("monitor", lambda: lifecycle.mark_shown(caller, lifecycle.read_task(caller, task.pk)))
    successor = count("answer", without_lock, lifecycle.send_message, caller, task.pk, Answer("done")).continuation_id
    count("offer the continuation", connections.refresh, phone.connection)
    report("pick up the continuation", successor, 1, "started", runner="runner-1")
    report("finish", successor, 2, "finished", terminal="ok")

    on_postgres_and_sqlite = {
        "check the key": (1, 1),
        "start": (2, 6),
        "offer": (1, 1),
        "pick up": (1, 3),
        "step": (1, 4),
        "ask": (1, 5),
        "monitor": (2, 2),
        "answer": (2, 7),
        "offer the continuation": (1, 1),
        "pick up the continuation": (1, 4),
        "finish": (1, 4),
    }
    ceilings = Counter({name: both[connection.vendor == "sqlite"] for name, both in on_postgres_and_sqlite.items()})
    assert (+counts).keys() == ceilings.keys()
    assert counts - ceilings == {}


def test_a_change_with_many_writes_to_one_table_keeps_their_order(phone, caller, reviewer):
    sessions = [phone.asking(caller).session_id for _ in range(5)]
    live = phone.running(caller)
    lifecycle.retire_device(reviewer, phone.id)

    assert not Session.objects.filter(ended_at=None).exists()
    assert not Handoff.objects.filter(OPEN).exists()
    last_events = list(Event.objects.order_by("pk").values_list("session", "kind"))[-14:]
    assert [kind for session, kind in last_events if session == live.session_id] == ["completed", "session_ended"]
    for pk in sessions:
        assert [kind for session, kind in last_events if session == pk] == ["handoff_closed", "session_ended"]
    assert [kind for _, kind in last_events[-2:]] == ["retired", "disconnected"]


def test_a_time_is_in_utc(phone, caller):
    assert lifecycle.read_task(caller, phone.given(caller).pk).created_at.utcoffset() == timedelta(0)
