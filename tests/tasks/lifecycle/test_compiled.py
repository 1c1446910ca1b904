from collections import Counter

import pytest
from django.db import connection
from django.forms import model_to_dict

from devices.models import ApiKey, Device
from tasks import lifecycle
from tasks.lifecycle import Answer, connections
from tasks.lifecycle.compiled import AN_ID, Compiled
from tasks.mcp.keys import key_holder
from tasks.models import Task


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
    count("monitor", lifecycle.read_task, caller, task.pk)
    successor = count("answer", lifecycle.send_message, caller, task.pk, Answer("done")).continuation_id
    count("offer the continuation", connections.refresh, phone.connection)
    report("pick up the continuation", successor, 1, "started", runner="runner-1")
    report("finish", successor, 2, "finished", terminal="ok")

    assert counts == {
        "check the key": 1,
        "start": 6,
        "offer": 1,
        "pick up": 5,
        "step": 5,
        "ask": 6,
        "monitor": 1,
        "answer": 9,
        "offer the continuation": 2,
        "pick up the continuation": 6,
        "finish": 6,
    }
