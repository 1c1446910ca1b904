"""Random callers and reviewers, and a phone that keeps its own record, against the rules about whole jobs."""

import contextlib
from collections import Counter
from datetime import timedelta

import pytest
import time_machine
from django.db import transaction
from django.utils import timezone
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test

from devices import consent
from devices.models import Pool
from tasks import lifecycle
from tasks.lifecycle import SYSTEM, Actor, Answer, Refusal, deeds, permission, steering
from tasks.lifecycle.locking import task_within
from tasks.models import ActorKind, Task
from tests.support.cast import Phone, make_user

pytestmark = pytest.mark.slow

KINDS = st.sampled_from(["pay", "send"])
ENDINGS = ["pay", "send", "ok", "ok", "crash"]
seen = set()


class Jobs(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.cleanup = contextlib.ExitStack()
        self.cleanup.enter_context(transaction.atomic())
        self.clock = self.cleanup.enter_context(time_machine.travel(timezone.now(), tick=False))
        pool = Pool.objects.create(name="shop")
        user = make_user("reviewer", pool)
        self.reviewer, self.caller = Actor.for_user(user), Actor.for_user(user, ActorKind.KEY)
        self.phone = Phone(pool).connect()
        self.jobs, self.cancelled = [], set()
        # What the phone itself knows, by job.
        self.carried_out, self.declines, self.unreported = Counter(), {}, None

    def teardown(self):
        transaction.set_rollback(True)
        self.cleanup.close()

    def newest(self, job=None):
        return lifecycle.read_newest(SYSTEM, job or self.jobs[-1])

    @initialize(chance=st.randoms(use_true_random=True))
    def work_through_questions(self, chance):
        """Mostly in the usual order, so that runs get deep."""
        for _ in range(6):
            if not self.jobs or not (self.newest().asked and self.newest().asked.is_open):
                self.start(chance.choice(["pay", "send"]))
            self.answer(chance.random() < 0.7, chance.random() < 0.6, 1, chance.random() < 0.5)
            if chance.random() < 0.25:
                self.cancel(1)
                self.outcomes_agree_with_the_phone()
            self.go_on(chance.choice(ENDINGS))
            self.outcomes_agree_with_the_phone()

    @rule(kind=KINDS)
    def start(self, kind):
        self.report_step()
        self.jobs.append(self.phone.running(self.caller).pk)
        self.declines[self.jobs[-1]] = set()
        self.phone.ask(guarded={"kind": kind}, memo=kind)

    @rule(by_person=st.booleans(), yes=st.booleans(), back=st.sampled_from([1, 1, 2]), promptly=st.booleans())
    def answer(self, by_person, yes, back, promptly):
        task, actor = self.newest(self.jobs[-back:][0]), self.reviewer if by_person else self.caller
        lifecycle.mark_shown(actor, task)
        with contextlib.suppress(Refusal):
            lifecycle.answer_handoff(actor, task.pk, Answer(approved=yes))
            assert by_person or not yes or task.handoff.memo != "pay", "a caller approved money"
        if promptly:
            self.pick_up()

    @rule()
    def pick_up(self):
        """The phone takes an approved step at once, and reports it later."""
        self.report_step()
        if not (self.phone.task and self.phone.task.status == "pending"):
            return
        offered = self.phone.start()
        job, kind = Task.objects.get(pk=offered.task_id).job_id, offered.continues.memo
        if offered.continues.answer.approved:
            assert job not in self.cancelled, "it acted after its cancel"
            self.carried_out[job] += 1
            self.declines[job].discard(kind)
            self.unreported = {"task_id": offered.task_id, "deed": {"kind": kind}}
        else:
            self.declines[job].add(kind)

    def report_step(self):
        if self.unreported:
            self.phone.send(type="report", kind="step", seq=2, summary="Tapped", **self.unreported)
        self.unreported = None

    @rule(then=st.sampled_from(ENDINGS))
    def go_on(self, then):
        self.pick_up()
        if then == "crash":
            self.unreported = None
        self.report_step()
        if self.phone.task and then in ("pay", "send"):
            self.phone.ask(guarded={"kind": then}, memo=then)
        elif self.phone.task:
            self.phone.finish("ok" if then == "ok" else "agent_error", lost_track=then == "crash")

    @rule(back=st.sampled_from([1, 1, 2]))
    def cancel(self, back):
        job = self.jobs[-back:][0]
        lifecycle.cancel_task(self.caller, job)
        self.cancelled.add(job)

    @rule()
    def wait(self):
        self.clock.shift(timedelta(seconds=301))

    @invariant()
    def outcomes_agree_with_the_phone(self):
        for job in self.jobs[-2:]:
            last = self.newest(job)
            seen.update({last.job.outcome, *(deed["certain"] for deed in last.job.deeds)})
            if not last.live:
                certain = sum(deed["certain"] for deed in last.job.deeds)
                assert certain <= self.carried_out[job] <= len(last.job.deeds), "its deeds are not the phone's"
                assert last.job.may_have_acted or not self.carried_out[job]
            if last.terminal == "ok":
                assert last.job.outcome == ("declined" if self.declines[job] else "done"), (
                    "its outcome is not the phone's"
                )


def run(examples=25):
    options = settings(
        max_examples=examples, stateful_step_count=10, phases=[Phase.generate], report_multiple_bugs=False
    )
    run_state_machine_as_test(Jobs, settings=options)


@pytest.mark.django_db
def test_the_rules_hold_under_any_order_of_events():
    run()
    assert {"done", "declined", True, False} <= seen


def only_the_first_task(change, pk):
    return task_within(change, Task.objects.get(pk=pk).job_id)


@pytest.mark.django_db
@pytest.mark.parametrize(
    ("module", "name", "broken", "breach"),
    [
        (steering, "task_within", only_the_first_task, "it acted after its cancel"),
        (permission, "MAY_MOVE_MONEY", (), "a caller approved money"),
        (deeds, "lose_track", lambda task: None, "its deeds are not the phone's"),
        (consent, "overturns", lambda yes, no: True, "its outcome is not the phone's"),
    ],
)
@pytest.mark.slow
def test_a_broken_server_is_noticed(monkeypatch, module, name, broken, breach):
    monkeypatch.setattr(module, name, broken)
    with pytest.raises(AssertionError, match=breach):
        run(examples=500)  # it ends at the first breach, and any edit of the machine changes its seed
