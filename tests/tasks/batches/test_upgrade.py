"""Batches and schedules that the first release stored."""

from datetime import timedelta
from importlib import import_module

import pytest
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.utils import timezone

from devices.ids import new_id
from tasks.batches import record, replaying
from tasks.batches.approval import terms
from tasks.models import Batch, Schedule
from tests.support.migrating import upgrade

carrying_over = import_module("tasks.migrations.0004_carry_over_batches")


@pytest.mark.parametrize(
    ("prompt", "shown", "recipient"),
    [
        ('Send "Order {order} is ready" to {name}', "{name}", "{name}"),
        ('Send "Talk to {agent}" to {name} on WhatsApp.', "{order}", "{name}"),
        ('Send "Hi" to {first} {last}', "{first}", "{first} {last}"),
        ('Schick "Hallo" an {name}', "{name}", "{name}"),
        ('Text {name} "Hi"', "{name}", "{name}"),
        ('Send "{text}" to "Family"', "Family", "Family"),
        ('Send "{text}" to Ann Lee', "Ann", ""),
        ('Schick "Hallo" an {first} {last}', "{last}", ""),
        ('Send "Hi {name}" to my sister', "{name}", ""),
        ('Send "Hi" to {name}\'s mother', "{name}", ""),
        ('In Messages, send "{text}" to my sister', "Messages", ""),
    ],
)
def test_the_recipient_is_kept_only_where_the_prompt_tells_it(prompt, shown, recipient):
    assert carrying_over.recipient_in(prompt, shown) == recipient


@pytest.mark.slow
def test_what_was_stored_keeps_its_approvals_deeds_and_times(released, django_user_model):
    now, pool = timezone.now(), released("devices.Pool", name="shop")
    phone = released("devices.Device", name="Pixel", pool=pool, token_hash="x")
    author = django_user_model.objects.create(username="ann", is_superuser=True)
    plan = {"pool": pool, "author_id": author.pk, "approve": "send", "approve_app": "app", "approve_text": "{name}"}
    batch = released("tasks.Batch", prompt='Send "Hi" to {name}', created_at=now, served_at=now, **plan)
    row = released("tasks.Row", batch=batch, number=2, cells=[], state="cancelled", finished_at=now, never_repeat=True)
    ids = {"session_id": new_id(), "chain_id": new_id(), "task_id": new_id()}
    before = {"created_at": now, "started_at": now, "ended_at": now - timedelta(seconds=1)}
    released("tasks.Attempt", row=row, batch=batch, device=phone, number=1, terminal="ok", **ids, **before)
    for name, days in (("past", -1), ("future", 1)):
        once_at = (now + timedelta(days=days)).isoformat(timespec="minutes")
        released("tasks.Schedule", name=name, prompt="Greet {name}", once_at=once_at, paused=True, **plan)

    upgrade()
    batch, past, future = Batch.objects.get(), Schedule.objects.get(name="past"), Schedule.objects.get(name="future")
    assert (batch.approve_recipient, terms.approved_message(batch)) == ("{name}", "Hi")
    assert terms.why_void(batch) is None
    assert [(each.approve, each.allow_repeats) for each in (batch, future)] == [(["send"], True)] * 2
    assert "needs the exact text" in terms.why_void(past)
    assert record.labels(batch.rows.get()) == ["May have acted"]
    assert (past.runs.get().outcome, future.runs.count(), future.next_run_at > now) == ("missed", 0, True)


@pytest.mark.slow
def test_a_stored_row_that_was_sent_and_then_shown_as_cancelled_says_that_it_was_sent(released):
    now, pool = timezone.now(), released("devices.Pool", name="shop")
    phone = released("devices.Device", name="Pixel", pool=pool, token_hash="x")
    batch = released("tasks.Batch", pool=pool, created_at=now, served_at=now)
    session, chain_id = released("tasks.Session", device=phone, created_at=now, expires_at=now), new_id()
    task = {"session": session, "device": phone, "chain_id": chain_id, "status": "completed", "max_steps": 9}
    task |= {"per_call_timeout_s": 1, "queue_wait_timeout_s": 1, "started_at": now, "expires_at": now}
    asked = released("tasks.Task", id=chain_id, terminal="needs_user_control", created_at=now, **task)
    later = now + timedelta(seconds=1)
    sent = released("tasks.Task", parent=asked, terminal="stopped_by_user", step_count=1, created_at=later, **task)
    question = {"control_type": "needs_confirmation", "prompt": "Tap Send", "guarded": {"kind": "send", "app": "app"}}
    answered = {"state": "answered", "opened_at": now, "ended_at": now, "continued_by": sent}
    handoff = released("tasks.Handoff", task=asked, device=phone, **question, **answered)
    released("tasks.Continuation", handoff=handoff, at=now, approved=True)
    row = released("tasks.Row", batch=batch, number=2, cells=[], state="cancelled", finished_at=now, never_repeat=True)
    attempt = {"session_id": session.pk, "chain_id": chain_id, "task_id": sent.pk, "number": 1, "data": {"n": 1}}
    released(
        "tasks.Attempt", row=row, batch=batch, device=phone, created_at=now, started_at=now, ended_at=now, **attempt
    )

    upgrade()
    row = Batch.objects.get().rows.get()
    assert (record.labels(row), record.account(row)) == (["Sent once"], "Carried out: Tap Send, in attempt 1.")
    assert row.attempts.get().data == {"n": 1}


@pytest.mark.slow
def test_a_schedule_that_lagged_behind_its_routine_keeps_its_approval_and_its_text(released, django_user_model):
    executor, now = MigrationExecutor(connection), timezone.now()
    old = executor.migrate([*executor.loader.graph.leaf_nodes("devices"), ("tasks", "0028_drop_definitions")]).apps
    pool, author = (
        old.get_model("devices.Pool").objects.create(name="shop"),
        django_user_model.objects.create(username="ann", is_superuser=True),
    )
    routine = old.get_model("tasks.Routine").objects.create(pool=pool, name="Tell")
    first, _ = (
        routine.versions.create(number=number, created_at=now, source=f"'''Post “{text}”'''\ndef run(): pass\n")
        for number, text in ((1, "Open"), (2, "Closed"))
    )
    stored = {"pool": pool, "author_id": author.pk, "routine_version": first, "prompt": "Post “Open”"}
    old.get_model("tasks.Schedule").objects.create(
        approve="post", approve_app="app", approve_recipient="News", **stored
    )
    old.get_model("tasks.Schedule").objects.create(name="unapproved", **stored)

    upgrade()
    replaying.move_to_latest(schedule := Schedule.objects.get(name=""))
    assert (schedule.approve, schedule.approve_message, terms.why_void(schedule)) == (["post"], "Open", None)
    assert Schedule.objects.get(name="unapproved").approve == []
