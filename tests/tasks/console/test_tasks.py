from uuid import uuid4

import pytest

from devices.takeover import TapInput
from tasks import lifecycle, routines
from tasks.console import timeline, wording
from tasks.models import Handoff, Job, JobOutcome, Task, Terminal
from tests.support.cast import fresh, make_user
from tests.support.routines import taught


def start(console, phone, **changes):
    return console.post(
        "/tasks/new/", {"prompt": "Buy tea", "device": phone.id, "seconds": 60, "_once": uuid4()} | changes
    )


def test_a_double_click_starts_one_task(console, phone):
    once = uuid4()
    first, second = (start(console, phone, _once=once, prompt="Buy\r\ntea") for _ in range(2))
    task = Task.objects.get()
    assert first["Location"] == second["Location"] == f"/tasks/{task.pk}/"
    assert (task.job.prompt, task.job.per_call_timeout_s) == ("Buy\ntea", 60)


def test_only_the_task_that_was_warned_of_is_displaced(console, phone, caller):
    warned_of = phone.running(caller, "Pay the rent")
    assert "Pay the rent" in start(console, phone).text
    newer = phone.running(caller, "Pay the gas")
    assert "Pay the gas" in start(console, phone, displace=warned_of.pk).text
    assert fresh(newer).live
    start(console, phone, displace=newer.pk)
    assert fresh(newer).stop_reason == "displaced"


def test_only_the_question_that_was_warned_of_is_passed_over(console, phone, caller):
    warned_of = phone.asking(caller, prompt="Pay the rent?")
    assert "Pay the rent?" in start(console, phone).text
    newer = phone.asking(caller, prompt="Pay the gas?")
    assert "Pay the gas?" in start(console, phone, despite=warned_of.pk).text
    start(console, phone, despite=newer.pk)
    assert phone.task.prompt == "Buy tea"


@pytest.mark.parametrize("bad", [{"prompt": " "}, {"prompt": "a\0"}, {"prompt": "a" * 20_001}, {"seconds": 901}])
def test_a_bad_task_is_not_started(console, phone, bad):
    assert "errorlist" in start(console, phone, **bad).text
    assert not Task.objects.exists()


def test_steering_that_comes_too_late_answers_nothing(console, phone, caller):
    task = phone.asking(caller)
    assert "nothing was changed" in console.post(f"/tasks/{task.pk}/steer/", {"text": "go ahead"}).text
    assert fresh(task).asked.is_open


def test_the_timeline_runs_across_continuations(console, phone, caller, reviewer):
    first = phone.running(caller)
    phone.step("Opened the shop", tokens=1200)
    phone.ask()
    lifecycle.answer_handoff(reviewer, first.pk, lifecycle.Answer("The small bag", approved=True))
    phone.start()
    phone.step("Paid", tokens=300, replayed=True)
    phone.finish(summary="Ordered")
    reply = console.get(f"/tasks/{first.pk}/")
    assert [(entry.title, entry.text, entry.aside) for entry in reply.context["timeline"].entries] == [
        ("reviewer gave the job", "Buy coffee beans", ""),
        ("Opened the shop", "", ""),
        ("Asked for a person: Confirmation", "Pay 9.80 for the beans?", ""),
        ("reviewer approved", "The small bag", ""),
        ("Paid", "", ""),
        ("Done", "Ordered", ""),
    ]
    assert "<dt>Tokens</dt><dd>1,500</dd>" in reply.text
    assert [entry.title for entry in reply.context["timeline"].entries if entry.replayed] == ["Paid"]


def test_a_long_timeline_shows_its_end_until_asked_for_the_whole(console, phone, caller, monkeypatch):
    monkeypatch.setattr(timeline, "SHOWN", 2)
    task = phone.running(caller)
    for number in range(4):
        phone.step(f"Step {number}")
    end = console.get(f"/tasks/{task.pk}/")
    assert [entry.title for entry in end.context["timeline"].entries] == ["Step 2", "Step 3"]
    assert "?whole=1" in end.text
    assert "Step 0" in console.get(f"/tasks/{task.pk}/?whole=1").text


def test_each_failure_has_a_next_move_of_its_own(console, phone, caller):
    task, moves = phone.running(caller), set()
    phone.step()
    phone.finish("agent_error")
    for outcome in set(JobOutcome.values) & set(Terminal.values):
        Job.objects.update(outcome=outcome)
        move = wording.next_move(fresh(task))
        assert move in console.get(f"/tasks/{task.pk}/").text
        assert "may have acted" in move
        moves.add(move)
    assert len(moves) == 6


PAY = {"kind": "pay", "what": "Tap <b>Pay</b>", "sums": ["9.80"]}


def test_a_form_that_is_gone_back_to_and_changed_starts_another_task(console, phone):
    once = uuid4()
    start(console, phone, _once=once)
    phone.finish("agent_error")
    start(console, phone, _once=once, prompt="Buy milk")
    assert phone.task.prompt == "Buy milk"


@pytest.mark.parametrize(("prompt", "inputs"), [("Count the bolts in stock", {"part": "bolts"}), ("Buy tea", None)])
def test_starting_again_keeps_the_routine_unless_the_goal_is_changed(console, phone, reviewer, prompt, inputs):
    job = routines.job_for(taught(phone.connect(can_replay=True), reviewer), {"part": "bolts"})
    failed = lifecycle.start_task(reviewer, job, device_id=phone.id)
    phone.finish("agent_error")
    console.post(f"/tasks/new/?again={failed.pk}", {"prompt": prompt, "device": phone.id, "seconds": 60})
    assert (phone.task.prompt, phone.task.inputs or None, bool(phone.task.routine)) == (prompt, inputs, bool(inputs))


def test_a_rehearsal_that_is_started_again_is_still_one(console, phone, reviewer):
    source = taught(phone.connect(can_replay=True), reviewer).source
    failed = lifecycle.start_task(reviewer, routines.rehearsal_for(source, {"part": "bolts"}), device_id=phone.id)
    phone.finish("agent_error")
    console.post(f"/tasks/new/?again={failed.pk}", {"prompt": failed.job.prompt, "device": phone.id, "seconds": 60})
    assert (phone.task.task_id != str(failed.pk), dict(phone.task.routine)["rehearse"]) == (True, True)


def test_cancel_closes_an_open_question(console, phone, caller):
    task = phone.asking(caller)
    for _ in range(2):
        assert "nothing was changed" not in console.post(f"/tasks/{task.pk}/cancel/").text
    assert "reviewer cancelled the job" in console.get(f"/tasks/{task.pk}/").text


def test_a_declined_job_is_never_shown_as_done(console, phone, reviewer):
    task = phone.asking(reviewer, guarded=PAY)
    lifecycle.answer_handoff(reviewer, task.pk, lifecycle.Answer(approved=False))
    phone.start()
    phone.finish(summary="Stopped")
    for page in (f"/tasks/{task.pk}/", "/tasks/", "/tasks/?state=declined"):
        assert ('warn">Declined<' in (text := console.get(page).text), 'good">Done<' in text) == (True, False)
    assert not console.get("/tasks/?state=ok").context["jobs"]
    assert [bar.label for bar in console.get("/overview/").context["charts"].outcomes] == ["Declined"]


def test_a_colleague_sees_who_is_working_the_phone_and_that_they_may_have_paid(console, pool, phone, reviewer):
    task, other = phone.asking(reviewer, guarded=PAY), lifecycle.Actor.for_user(make_user("other", pool))
    lifecycle.request_as_controller(other, task.pk, TapInput(x=0.5, y=0.9))
    assert "other is working the phone" in console.get(f"/handoffs/{task.pk}/").text
    lifecycle.answer_handoff(reviewer, task.pk, lifecycle.Answer(approved=False))
    phone.start()
    phone.finish(summary="Not done")
    for page in (f"/tasks/{task.pk}/", f"/tasks/new/?again={task.pk}"):
        text = console.get(page).text
        assert "May have been paid by other, on the phone: Tap &lt;b&gt;Pay&lt;/b&gt; (9.80)" in text
        assert "Nothing more is needed" not in text


def test_a_phone_needs_a_person_while_any_of_its_questions_is_open(console, phone, caller):
    phone.asking(caller)
    phone.running(caller)
    phone.finish()
    assert [tile.state.label for tile in console.get("/overview/").context["tiles"]] == ["Needs a person"]


def test_a_driven_task_says_that_it_waits_for_its_caller(console, phone, caller):
    task = phone.connect(can_be_driven=True).running(caller, driven=True)
    assert "Waiting for a step" not in console.get(f"/tasks/{task.pk}/").text
    phone.report("turn", number=1, briefing="Home")
    assert "Waiting for a step" in console.get(f"/tasks/{task.pk}/").text


def test_a_large_result_does_not_make_a_large_page(console, phone, caller):
    task = phone.running(caller)
    phone.finish(data=[[[[0] * 100_000]]])
    assert len(console.get(f"/tasks/{task.pk}/").content) < 100_000


def test_a_question_that_waits_for_a_stored_login_calls_nobody_but_keeps_its_phone(console, phone, caller):
    task = phone.asking(caller, prompt="Log in to the bank?")
    Handoff.objects.update(held_for=uuid4())
    for listing in ("/", "/tasks/?state=needs_user_control"):
        assert "Log in to the bank?" not in console.get(listing).text
    for page in ("/overview/", "/tasks/", f"/tasks/{task.pk}/"):
        assert "Waiting its turn" in console.get(page).text
    assert "Nothing was started" in start(console, phone).text
