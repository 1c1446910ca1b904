"""The server's side of the phone protocol. Rule 1 needs a socket, and is in the gateway's tests."""

import pytest

from devices import credentials, protocol
from devices.models import Device
from tasks import lifecycle
from tasks.lifecycle import connections
from tasks.lifecycle.connections import ConnectionOver
from tests.support.cast import Phone, fresh, refused


def closed_with(code):
    return pytest.raises(ConnectionOver, check=lambda over: over.close_code == code)


def report(phone, task, seq, kind, **fields):
    return phone.send(type="report", task_id=str(task.pk), seq=seq, kind=kind, **fields).assignment.task


@pytest.mark.parametrize("hold", ["busy", "paused"])
def test_rule_2_a_task_that_is_not_on_offer_cannot_start(phone, caller, hold):
    task = phone.given(caller)
    phone.send(type="lane", busy=True) if hold == "busy" else lifecycle.pause_device(caller, phone.id)
    assert report(phone, task, 1, "started", runner="early") is None
    assert (fresh(task).status, fresh(task).last_seq) == ("pending", 0)
    phone.send(type="lane", busy=False)
    lifecycle.resume_device(caller, phone.id)
    assert report(phone, task, 1, "started", runner="later").runner == "later"


def test_pausing_a_device_leaves_a_running_task_alone(phone, caller):
    phone.running(caller)
    lifecycle.pause_device(caller, phone.id)
    assert (phone.task.status, phone.task.pause) == ("running", False)


def test_rule_3_a_repeated_report_changes_nothing(phone, caller):
    task = phone.running(caller)
    assert report(phone, task, 1, "started", runner="rival").runner == "runner-1"
    for summary in ("Tapped", "Tapped again"):
        report(phone, task, 2, "step", summary=summary)
    assert [step.summary for step in task.steps.all()] == ["Tapped"]


def test_rule_3_a_report_for_another_phones_task_changes_nothing(phone, pool, caller):
    task = phone.running(caller)
    other = Phone(pool).connect()
    report(other, task, 2, "step", summary="Tapped")
    report(other, task, 2, "finished", terminal="ok")
    assert (fresh(task).status, fresh(task).step_count, task.events.count()) == ("running", 0, 2)


def test_a_late_step_is_noted_once_and_changes_nothing_else(phone, caller):
    task = phone.running(caller)
    lifecycle.cancel_task(caller, task.pk)
    for _ in range(2):
        report(phone, task, 2, "step", summary="Tapped Pay")
    assert task.events.get(kind="late_step").detail == {"summary": "Tapped Pay"}
    assert (fresh(task).terminal, fresh(task).step_count) == ("stopped_by_user", 0)


def test_rule_4_paused_counts_only_while_a_pause_is_asked_for(phone, caller):
    task = phone.running(caller)
    lifecycle.pause_task(caller, task.pk)
    lifecycle.resume_task(caller, task.pk)
    assigned = report(phone, task, 2, "paused")
    assert (assigned.status, assigned.last_seq) == ("running", 2)


def test_rule_5_connections_are_ordered_at_the_handshake(phone, caller):
    task = phone.running(caller)
    first, slow = phone.connection, phone.shake_hands()
    phone.connect()
    with closed_with(4409):
        connections.receive(slow, protocol.Hello(protocol=1, busy=True))
    with closed_with(4409):
        connections.receive(first, protocol.Succeeded(task_id=str(task.pk), seq=2))
    connections.disconnect(first)
    task = fresh(task)
    assert (task.status, task.device.online, task.device.busy) == ("running", True, False)
    assert not task.device.events.filter(kind="disconnected").exists()


def test_a_task_that_has_not_started_can_only_start_or_fail(phone, caller):
    task = phone.given(caller)
    lifecycle.guide_task(caller, task.pk, "Hurry")
    phone.send(type="received", task_id=str(task.pk), guidance_id=1)
    report(phone, task, 1, "step", summary="Tapped")
    assigned = report(phone, task, 1, "finished", terminal="ok")
    assert (assigned.status, len(assigned.guidance)) == ("pending", 1)
    report(phone, task, 1, "finished", terminal="agent_error", message="No model")
    assert (fresh(task).terminal, fresh(task).job.may_have_acted) == ("agent_error", False)


def test_a_task_may_finish_on_its_last_step_but_take_no_more(phone, caller):
    for last, terminal in ((phone.finish, "ok"), (phone.step, "iteration_limit")):
        task = phone.running(caller, max_steps=1)
        phone.step()
        last()
        assert (fresh(task).terminal, fresh(task).step_count) == (terminal, 1)


def test_text_that_postgresql_refuses_is_stored(phone, caller):
    task = phone.running(caller)
    phone.step("a\x00b")
    phone.finish(data={"k\x00": ["\x00"]})
    assert (task.steps.get().summary, fresh(task).data) == ("a\ufffdb", {"k\ufffd": ["\ufffd"]})


def test_an_idle_phone_is_told_whether_a_question_is_still_open(phone, caller):
    task = phone.running(caller)
    assert phone.report(
        "finished", terminal="needs_user_control", control_type="captcha", prompt="?"
    ).assignment.handoff_open
    assert connections.refresh(phone.connection).assignment.handoff_open
    lifecycle.close_handoff(caller, task.pk)
    assert "handoff_open" not in connections.refresh(phone.connection).assignment.model_dump_json()


def test_a_rotated_token_closes_the_socket(phone, caller):
    token = lifecycle.rotate_token(caller, phone.id)
    with closed_with(4401):
        connections.refresh(phone.connection)
    assert phone.shake_hands() is None
    assert Device.objects.get().token_hash == credentials.digest(token) != token


def test_a_retired_phone_ends_its_work_and_keeps_its_history(phone, caller):
    asked, live = phone.asking(caller), phone.running(caller)
    lifecycle.retire_device(caller, phone.id)
    assert (fresh(asked).asked.state, fresh(live).stop_reason) == ("closed", "session_ended")
    with closed_with(4401):
        connections.refresh(phone.connection)
    with refused("device_not_found"):
        phone.given(caller)
