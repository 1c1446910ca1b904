import pytest

from tasks import lifecycle
from tasks.lifecycle import Actor, Answer, Code
from tasks.models import ActorKind, Terminal, Turn
from tests.support.cast import Phone, fresh, jpeg, make_user, refused

TAP = {"name": "tap", "element": 4, "effect": "none"}
BACK = {"name": "press", "key": "back", "effect": "none"}


@pytest.fixture
def phone(pool):
    return Phone(pool).connect(can_be_driven=True)


@pytest.fixture
def task(phone, caller, clock):
    """A driven task whose first turn waits."""
    task = phone.running(caller, driven=True, per_call_timeout_s=30)
    phone.report("turn", number=1, briefing="4 button", screenshot=jpeg())
    return fresh(task)


def test_an_action_travels_in_the_assignment_until_the_next_turn(phone, caller, task):
    assert (phone.task.drive, phone.task.action, lifecycle.waiting_turn(task).briefing) == (True, None, "4 button")
    lifecycle.act_on_turn(caller, task.pk, 1, TAP)
    phone.disconnect()
    phone.connect(can_be_driven=True)
    assert (phone.task.action.turn, phone.task.action.action) == (1, TAP)
    phone.report("turn", number=2, briefing="5 button")
    assert phone.task.action is None


def test_a_turn_takes_one_action_however_late_the_repeat_comes(phone, caller, task):
    lifecycle.act_on_turn(caller, task.pk, 1, TAP)
    phone.report("turn", number=2, briefing="5 button")
    assert lifecycle.act_on_turn(caller, task.pk, 1, TAP).awaits_action
    assert phone.task.action is None
    for number, action in [(1, BACK), (3, TAP)]:
        with refused(Code.TURN_OVER):
            lifecycle.act_on_turn(caller, task.pk, number, action)


def test_only_its_starter_drives_a_task(pool, task):
    with refused(Code.NOT_THE_DRIVER):
        lifecycle.act_on_turn(Actor.for_user(make_user("colleague", pool), ActorKind.KEY), task.pk, 1, TAP)


def test_a_task_with_its_own_planner_takes_no_action(phone, caller):
    task = phone.running(caller)
    phone.report("turn", number=1, briefing="4 button")
    with refused(Code.INVALID_ARGUMENT):
        lifecycle.act_on_turn(caller, task.pk, 1, TAP)


def test_the_clock_stops_while_a_turn_waits(caller, task, clock):
    clock(599)
    lifecycle.act_on_turn(caller, task.pk, 1, TAP)
    clock(29)
    assert fresh(task).live
    clock(2)
    assert fresh(task).terminal == Terminal.TIMEOUT


def test_a_turn_left_for_ten_minutes_ends_the_task_and_keeps_no_screen(caller, task, clock):
    clock(601)
    assert (fresh(task).terminal, fresh(task).awaits_action) == (Terminal.TIMEOUT, False)
    assert list(Turn.objects.values_list("briefing", "screenshot")) == [("", None)]
    with refused(Code.TURN_OVER):
        lifecycle.act_on_turn(caller, task.pk, 1, TAP)


def test_a_pause_withdraws_the_turn_and_its_deadline(phone, caller, task, clock):
    lifecycle.pause_task(caller, task.pk)
    with refused(Code.TURN_OVER):
        lifecycle.act_on_turn(caller, task.pk, 1, TAP)
    phone.report("paused")
    clock(3600)
    assert not lifecycle.resume_task(caller, task.pk).awaits_action
    phone.report("turn", number=2, briefing="4 button")
    assert fresh(task).awaits_action


def test_a_continuation_is_driven_too(phone, reviewer, task):
    phone.ask()
    lifecycle.answer_handoff(reviewer, task.pk, Answer(approved=True))
    assert phone.task.drive


def test_an_agent_that_cannot_be_driven_is_never_given_a_driven_task(phone, caller):
    task = phone.given(caller, driven=True)
    phone.connect()
    assert (phone.task, fresh(task).terminal) == (None, Terminal.AGENT_ERROR)
    with pytest.raises(lifecycle.Refusal, match="another service plans"):
        phone.given(caller, driven=True)


def test_a_task_is_told_what_earlier_ones_of_its_session_found(phone, caller):
    first = phone.running(caller, "Find the order")
    phone.finish(summary="Found", data={"order": 1001})
    phone.given(caller, "Track it", session_id=first.session_id)
    [earlier] = phone.start().earlier
    assert (earlier.prompt, earlier.terminal, earlier.result) == ("Find the order", "ok", 'Found {"order":1001}')
    assert phone.task.earlier == []
    phone.finish()
    phone.given(caller, "Something else")
    assert phone.task.earlier == []
