"""A job has one outcome and one pool, and every page, tool, export and webhook tells the same of it."""

from uuid import uuid4

import pytest

from devices.models import Pool
from tasks import lifecycle
from tasks.batches import controls
from tasks.console import wording
from tasks.lifecycle import SYSTEM, Actor, Answer
from tasks.mcp.views import task_view
from tasks.models import Handoff
from tasks.notifications import ended_jobs
from tasks.notifications.models import Delivery, Target
from tests.support.batches import batch_of, tick
from tests.support.cast import fresh, log_in_as, make_user, refused
from tests.tasks.test_audit import lines_of

PAY = {"kind": "pay", "app": "shop", "what": "Tap Pay", "sums": ["9.80"]}


def answered(approved, then):
    def ending(phone, reviewer, task):
        lifecycle.answer_handoff(reviewer, task.pk, Answer(approved=approved))
        phone.start()
        then(phone)

    return ending


def pay(phone):
    phone.step(deed=PAY)
    phone.finish()


ENDINGS = {
    "done": answered(True, pay),
    "not_carried_out": answered(True, lambda phone: phone.finish(summary="Receipt 1207")),
    "agent_error": answered(True, lambda phone: phone.finish("agent_error")),
    "declined": answered(False, lambda phone: phone.finish("agent_error")),
    "cancelled": lambda phone, reviewer, task: lifecycle.cancel_task(reviewer, task.pk),
    "dismissed": lambda phone, reviewer, task: lifecycle.close_handoff(reviewer, task.pk),
}


@pytest.fixture
def at_the_payment(phone, caller):
    task = phone.running(caller)
    phone.step()
    phone.ask(guarded=PAY)
    return task


@pytest.mark.parametrize("outcome", ENDINGS)
def test_all_tell_one_outcome(client, user, pool, phone, reviewer, outcome):
    target = Target.objects.create(pool=pool, name="hook", on_job_ended=True, sealed_url=b"")
    task = phone.asking(reviewer, guarded=PAY)
    ENDINGS[outcome](phone, reviewer, task)
    ended_jobs.announce(target)
    [line], told, job = lines_of(pool), Delivery.objects.get().data, fresh(task).job

    assert task_view(fresh(task))["job_outcome"] == line["outcome"] == told["outcome"] == outcome
    assert line["result"] == told["summary"] == job.summary
    assert line["approved_by"] == ", ".join(told["approved_by"])
    log_in_as(client, user)
    for page in (f"/tasks/{task.pk}/", f"/tasks/?state={outcome}", "/overview/"):
        assert f">{job.get_outcome_display()}<" in client.get(page).text, page


def test_a_job_cancelled_at_its_payment_says_that_nothing_was_paid(reviewer, at_the_payment):
    last = lifecycle.cancel_task(reviewer, at_the_payment.pk)
    assert (last.job.summary, last.job.may_have_acted) == ("reviewer cancelled the job.", False)
    assert "Nothing was paid" in wording.next_move(last)


def test_it_does_not_say_so_once_a_person_has_had_the_phone(reviewer, at_the_payment):
    lifecycle.request_as_controller(reviewer, at_the_payment.pk)
    assert "may have acted" in wording.next_move(lifecycle.cancel_task(reviewer, at_the_payment.pk))


def test_a_yes_to_a_login_approves_no_step_and_a_note_is_exported(pool, phone, caller, reviewer):
    login = phone.asking(caller, "need_login")
    payment = lifecycle.send_message(caller, login.pk, Answer(approved=True)).continuation_id
    phone.start()
    phone.ask(guarded=PAY)
    lifecycle.answer_handoff(reviewer, payment, Answer("Too dear", approved=False))
    [line] = lines_of(pool)
    assert line["approved_by"] == ""
    assert line["interventions"].endswith("reviewer declined: Pay 9.80 for the beans? They wrote: Too dear")


def test_the_export_names_who_started_a_batch_and_who_cancelled_it(pool, phone, reviewer):
    batch = batch_of(pool, "Ann", author=make_user("sam", pool))
    tick()
    phone.start()
    controls.cancel(reviewer, batch.pk)
    tick()
    [line] = lines_of(pool)
    assert (line["asked_by"], line["outcome"]) == ("sam (batch Greetings)", "cancelled")
    assert line["interventions"].endswith("Z reviewer cancelled it")


def test_a_job_that_waits_its_turn_for_a_login_is_counted_and_listed_as_that(client, user, at_the_payment):
    Handoff.objects.update(held_for=uuid4())
    log_in_as(client, user)
    overview = client.get("/overview/").context
    assert (overview["waiting"], [bar.label for bar in overview["charts"].outcomes]) == (0, ["Waiting its turn"])
    listed = [len(client.get("/tasks/", {"state": state}).context["jobs"]) for state in ("held", "needs_user_control")]
    assert listed == [1, 0]


def test_a_save_is_a_deed_that_has_no_approver_and_spends_no_yes(phone, reviewer, at_the_payment):
    lifecycle.answer_handoff(reviewer, at_the_payment.pk, Answer(approved=True))
    phone.start()
    phone.step(deed={"kind": "save", "what": "Tap Save"})
    pay(phone)
    job = fresh(at_the_payment).job
    assert [(deed["kind"], deed["approved_by"]) for deed in job.deeds] == [("save", None), ("pay", "reviewer")]


def test_a_skipped_job_ends_ok_and_need_not_fit_its_schema(phone, caller):
    task = phone.running(caller, output_schema={"type": "object"})
    phone.finish(summary="No such payee", skipped=True)
    assert task_view(fresh(task))["result"] == {"outcome": "skipped", "summary": "No such payee", "data": None}


def test_history_stays_with_the_pool_in_which_it_happened(client, pool, phone, caller, at_the_payment):
    depot = Pool.objects.create(name="depot")
    newcomer = make_user("newcomer", depot, is_staff=True)
    with refused("device_busy"):
        lifecycle.edit_device(SYSTEM, phone.id, "Pixel", depot)
    lifecycle.cancel_task(caller, at_the_payment.pk)
    lifecycle.edit_device(SYSTEM, phone.id, "Pixel", depot)

    assert lifecycle.read_task(caller, at_the_payment.pk).session.ended_at is not None
    assert (len(lines_of(pool)), lines_of(depot)) == (1, [])
    for read in (lifecycle.read_task, lifecycle.cancel_task):
        with refused("task_not_found"):
            read(Actor.for_user(newcomer), at_the_payment.pk)
    log_in_as(client, newcomer)
    for page in ("/tasks/", "/overview/", "/admin/tasks/task/", "/admin/tasks/event/"):
        assert "coffee beans" not in client.get(page).text, page
    assert client.get(f"/tasks/{at_the_payment.pk}/").status_code == 404
