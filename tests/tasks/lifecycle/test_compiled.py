from collections import Counter
from datetime import timedelta

import pytest
from django.db import connection
from django.forms import model_to_dict

from devices.models import ApiKey, Device
from tasks import lifecycle
from tasks.lifecycle import Answer, connections
from tasks.lifecycle.sql.compiled import AN_ID, Compiled
from tasks.mcp.keys import key_holder
from tasks.models import Event, Handoff, Session, Task
from tasks.models.handoff import OPEN


def test_a_compiled_query_returns_what_the_queryset_does(phone, caller):
    asked, running = phone.asking(caller, memo={"cart": [1, "é"]}), phone.running(caller)
    tasks = Task.objects.select_related("device", "handoff")
    compiled = Compiled(tasks.filter(pk=AN_ID))
    for pk in (asked.pk, running.pk):
        ours, plain = compiled.first(pk), tasks.get(pk=pk)
        assert model_to_dict(ours) == model_to_dict(plain)
        assert (ours.device.created_at, ours.device.paused) == (plain.device.created_at, False)
    assert compiled.first(asked.pk).handoff.memo == {"cart": [1, "é"]}
    assert compiled(phone.id) == compiled(None) == []
    assert Compiled(Device.objects.filter(pk=AN_ID).values_list("name", "busy"))(phone.id) == [("Pixel", False)]


@pytest.mark.django_db(transaction=True)
def test_the_handoff_cycle_keeps_to_its_queries(phone, user, caller):
    key, counts = ApiKey.issue(user)[1], Counter()

    def count(name, work, *args, **kwargs):
        def tally(execute, sql, *details):
            counts[name] += not sql.startswith("BEGIN")
            return execute(sql, *details)

        with connection.execute_wrapper(tally):
            return work(*args, **kwargs)

    def report(name, task_id, seq, kind, **fields):
        count(name, phone.send, type="report", task_id=str(task_id), seq=seq, kind=kind, **fields)

    count("check the key", key_holder, key)
    task = count("start", phone.given, caller)
    count("offer", connections.refresh, phone.connection)
    report("pick up", task.pk, 1, "started", runner="runner-1")
    report("step", task.pk, 2, "step", summary="Tapped")
    report("ask", task.pk, 3, "finished", terminal="needs_user_control", control_type="captcha", prompt="Solve it")
    count("monitor", lambda: lifecycle.mark_shown(caller, lifecycle.read_task(caller, task.pk)))
    successor = count("answer", lifecycle.send_message, caller, task.pk, Answer("done")).continuation_id
    count("offer the continuation", connections.refresh, phone.connection)
    report("pick up the continuation", successor, 1, "started", runner="runner-1")
    report("finish", successor, 2, "finished", terminal="ok")

    on_postgres_and_sqlite = {
        "check the key": (1, 1),
        "start": (2, 6),
        "offer": (1, 1),
        "pick up": (2, 4),
        "step": (2, 5),
        "ask": (2, 6),
        "monitor": (2, 2),
        "answer": (4, 9),
        "offer the continuation": (2, 2),
        "pick up the continuation": (2, 5),
        "finish": (3, 6),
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


def test_a_compiled_time_is_in_utc(phone, caller):
    assert lifecycle.read_task(caller, phone.given(caller).pk).created_at.utcoffset() == timedelta(0)
