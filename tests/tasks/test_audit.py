import csv
import io

import pytest

from devices.models import Pool
from tasks import lifecycle
from tasks.audit import export
from tasks.lifecycle import Actor, Answer
from tests.support.cast import Phone, log_in_as, make_user

PAY = {"kind": "pay", "app": "shop", "what": "Tap Pay", "sums": ["$9.80"]}


def lines_of(pool):
    return list(csv.DictReader(io.StringIO("".join(export.csv_chunks(pool)).removeprefix("\ufeff"))))


def test_a_job_is_one_line_with_who_asked_who_approved_and_what_was_done(pool, phone, caller):
    task = phone.asking(caller, guarded=PAY)
    rae = Actor.for_user(make_user("rae", pool, role="reviewer"))
    lifecycle.request_as_controller(rae, task.pk)
    lifecycle.answer_handoff(rae, task.pk, Answer(approved=True))
    phone.start()
    phone.step(deed=PAY)
    phone.finish(summary="Bought")

    [line] = lines_of(pool)
    assert [line[name] for name in ("asked_by", "approved_by", "sensitive_steps", "outcome", "result")] == [
        "reviewer", "rae", "Carried out: Tap Pay ($9.80)", "done", "Bought",
    ]  # fmt: skip
    assert [entry.partition(" ")[2] for entry in line["interventions"].splitlines()] == [
        "rae took over the phone",
        "rae approved: Pay 9.80 for the beans?",
    ]


def test_every_job_of_the_pool_and_no_other_is_there_as_text(monkeypatch, pool, phone, caller, clock):
    monkeypatch.setattr(export, "JOBS_A_CHUNK", 2)
    elsewhere = Phone(Pool.objects.create(name="depot")).connect()
    for prompt in ("=1+1", "@SUM(A1)", "plain"):
        for _ in range(3):
            elsewhere.given(lifecycle.SYSTEM, displace=True)
        phone.given(caller, prompt)
        clock(1)
    assert [line["prompt"] for line in lines_of(pool)] == ["'=1+1", "'@SUM(A1)", "plain"]


@pytest.mark.parametrize(("role", "status"), [("operator", 200), ("reviewer", 404)])
def test_only_a_pools_operators_get_it_and_as_a_stream(client, pool, role, status):
    log_in_as(client, user := make_user("ann", pool, role=role))
    user.pools.add(Pool.objects.create(name="depot"))
    response = client.get(f"/export/{pool.pk}/history.csv")
    assert (response.status_code, getattr(response, "is_async", False)) == (status, status == 200)
