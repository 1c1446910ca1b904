"""Pools and jobs that the first release stored."""

from datetime import timedelta

import pytest
from django.utils import timezone

from devices.ids import new_id
from devices.models import Pool
from tasks.models import Handoff, Job
from tasks.models.deed import describe
from tests.support.migrating import upgrade

pytestmark = pytest.mark.slow

PAY = {"guarded": {"kind": "pay", "app": "shop", "screen_text": "9.80"}}
SEND = {"guarded": {"kind": "send", "app": "chat", "screen_text": "Ben"}}
SEND_AGAIN = {"memo": {"pending": {"held": {"kind": "send", "what": "Tap Send"}}}}


def test_what_was_stored_gets_its_setting_outcome_and_deeds(released):
    now = timezone.now()
    released("devices.Pool", name="strict", reviewer_required=True)
    phone = released("devices.Device", name="Pixel", pool=released("devices.Pool", name="usual"), token_hash="x")
    session = released("tasks.Session", device=phone, created_at=now, expires_at=now)
    limits = {"per_call_timeout_s": 1, "queue_wait_timeout_s": 1, "max_steps": 9, "expires_at": now}

    def job(*exchanges, ending):
        """Each task takes one step. The last one ends as `ending`, or with that question. Returns its id."""
        chain_id, parent, asked = new_id(), None, None
        for number, (question, approved) in enumerate([*exchanges, (ending, None)]):
            task = released(
                "tasks.Task", id=new_id() if parent else chain_id, chain_id=chain_id, parent=parent, session=session,
                device=phone, created_at=now + timedelta(seconds=number), started_at=now, status="completed",
                terminal=question if isinstance(question, str) else "needs_user_control", step_count=1, tokens=5,
                data={"n": 1}, **limits,
            )  # fmt: skip
            if asked:
                type(asked).objects.filter(pk=asked.pk).update(state="answered", ended_at=now, continued_by=task)
            if isinstance(question, dict):
                about = {"control_type": "needs_confirmation", "prompt": "Go on?", "opened_at": now} | question
                asked = released("tasks.Handoff", task=task, device=phone, **about)
            if approved is not None:
                released("tasks.Continuation", handoff=asked, at=now, actor_name="ann", approved=approved)
            parent = task
        return task.pk

    ids = [
        job(ending="ok"),
        job((PAY, False), ending="ok"),
        job((SEND, False), (SEND_AGAIN, True), ending="ok"),
        job((PAY, True), ending={}),
    ]
    upgrade()
    assert dict(Pool.objects.values_list("name", "callers_approve")) == {"strict": "nothing", "usual": "no-money"}
    plain, declined, corrected, asking = (Job.objects.get(newest_task_id=pk) for pk in ids)
    assert (plain.outcome, plain.tasks.get().data, plain.may_have_acted) == ("done", {"n": 1}, True)
    assert (declined.outcome, declined.declined_by, declined.deeds) == ("declined", "ann", [])
    assert (corrected.outcome, list(map(describe, corrected.deeds))) == ("done", ["Carried out: Tap Send"])
    assert (corrected.steps, corrected.tokens) == (3, 15)
    assert ([deed["kind"] for deed in asking.deeds], Handoff.objects.get(pk=ids[-1]).stopped["kind"]) == (
        ["pay"],
        "unknown",
    )
    assert (asking.outcome, asking.summary, asking.pool.name) == (None, "Go on?", "usual")
