from types import SimpleNamespace

import httpx2
import pytest
from prometheus_client.parser import text_string_to_metric_families

from config.serving import monitoring, workers
from devices.models import Pool
from tasks.background import tick
from tasks.models import Installation
from tests.support.server import eventually


def figures(text):
    samples = [sample for family in text_string_to_metric_families(text) for sample in family.samples]
    return {(sample.name, *sorted(sample.labels.values())): sample.value for sample in samples}


def test_metrics_need_a_key_and_show_only_its_pools(server, team):
    phone = team.phone()
    task_id = team.call.start(phone.id)
    phone.start(task_id)
    phone.ask()
    with server.team() as others:
        text = team.call.get("/metrics").text
        assert others.name not in text
    found = figures(text)
    assert found["handrail_devices", "online", team.name] == 1
    assert found["handrail_open_handoffs", "needs_confirmation", team.name] == 1
    assert found["handrail_open_handoffs", "captcha", team.name] == 0
    assert found["handrail_recent_tasks", "needs_user_control", team.name] == 1
    assert found["handrail_longest_wait_seconds", team.name] > 0
    for headers in ({}, {"Authorization": "Bearer"}, {"Authorization": "Bearer hrk_wrong"}):
        assert httpx2.get(f"{server.url}/metrics", headers=headers, trust_env=False).status_code == 401
    eventually(lambda: f"completed device={phone.id} task={task_id}" in server.log.read_text())


def test_the_metrics_key_reads_every_pool(settings, pool):
    settings.METRICS_KEY = "for-prometheus"
    Pool.objects.create(name='a "quoted"\nname')
    found = figures(monitoring._respond("for-prometheus").body.decode())
    assert found["handrail_devices", "online", "shop"] == 0
    assert found["handrail_devices", 'a "quoted"\nname', "online"] == 0


def test_health_answers_under_any_host_name(server):
    def check():
        return httpx2.get(f"{server.url}/healthz/beat", headers={"Host": "web:8000"}, trust_env=False)

    assert eventually(lambda: check().status_code == 200)
    assert check().json() == {"status": "ok", "database": "ok", "beat": "ok"}


def test_beat_counts_as_silent_after_twenty_seconds(db, clock):
    Installation.objects.get_or_create(pk=Installation.ID)
    assert not Installation.is_ticking()
    tick()
    clock(19)
    assert Installation.is_ticking()
    clock(2)
    assert not Installation.is_ticking()


def test_a_tick_from_before_the_clock_stepped_back_does_not_count_and_the_next_one_does(db, clock):
    Installation.objects.get_or_create(pk=Installation.ID)
    tick()
    clock(-120)
    assert not Installation.is_ticking()
    tick()
    assert Installation.is_ticking()


def test_beat_goes_on_when_the_clock_steps_back(clock, monkeypatch):
    sent = []

    def send_task(name, **options):
        sent.append(name)
        clock(-120)
        if len(sent) == 3:
            raise SystemExit

    monkeypatch.setattr(workers, "make_app", lambda: SimpleNamespace(send_task=send_task))
    monkeypatch.setattr(workers, "TICK_EVERY_S", 0)
    with pytest.raises(SystemExit):
        workers._beat()
    assert sent == [tick.name] * 3
