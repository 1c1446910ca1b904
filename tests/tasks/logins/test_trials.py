"""Until a stored login has been seen to work, one job at a time tries it."""

from functools import partial

import pytest

from tasks import lifecycle
from tasks.lifecycle import Answer, in_thread, sweeps
from tasks.mcp.elicitation import Offers
from tasks.mcp.reading_tools import Monitor, monitor
from tasks.models import StoredLogin
from tasks.notifications import jobs as notifications
from tasks.notifications.models import Delivery
from tests.support.batches import batch_of, states, tick
from tests.support.cast import Phone
from tests.support.racing import race
from tests.support.targets import make_target
from tests.tasks.logins.asking import CODE, ask, ask_in_a_new_job, question


def sweep():
    for each in sweeps.SWEEPS:
        each()


def standing(*phones):
    """After a tick: what has become of each one's latest question."""
    sweep()
    return ["held" if (asked := question(phone)).is_held else asked.state for phone in phones]


@pytest.fixture
def fleet(pool, clock):
    return [Phone(pool).connect(takes_logins=True) for _ in range(4)]


@pytest.fixture
def trying(fleet, caller, store, clock):
    """All have asked. The first has typed the login, and the others wait."""
    store()
    for phone in fleet:
        ask_in_a_new_job(phone, caller)
        clock(1)
    fleet[0].step()
    assert standing(*fleet) == ["answered", "held", "held", "held"]
    return fleet


def test_of_phones_that_ask_at_once_only_one_is_given_it(transactional_db, fleet, caller, store):
    store()
    answers = race(*(partial(ask_in_a_new_job, phone, caller) for phone in fleet))
    [first] = [phone for phone, answer in zip(fleet, answers, strict=True) if answer]
    lifecycle.cancel_task(caller, first.asked)
    race(sweep, sweep, sweep)
    assert sorted(standing(*fleet)) == ["answered", "answered", "held", "held"]


@pytest.mark.parametrize(
    "get_in", [Phone.finish, lambda phone: phone.ask(guarded={"kind": "pay"})], ids=["done", "at a payment"]
)
def test_once_it_works_all_are_answered_and_nobody_waits_again(trying, caller, get_in):
    first, *others = trying
    get_in(first)
    assert ask_in_a_new_job(first, caller)
    assert standing(*others) == ["answered"] * 3
    assert all(phone.start().continues.answer.stored for phone in others)


def test_a_wrong_one_is_tried_once_and_the_others_go_to_a_person(trying):
    ask(trying[0])
    assert standing(*trying) == ["open"] * 4
    assert "the app asked again" in question(trying[1]).prompt


def test_a_password_that_works_vouches_for_no_seed(trying, pool, caller):
    assert ask(trying[0], CODE)
    late = Phone(pool).connect(takes_logins=True)
    assert ask_in_a_new_job(late, caller)
    assert ask(late, CODE) is None
    trying[0].finish()
    assert standing(late) == ["answered"]


def time_out(phone, caller, clock):
    clock(300)


def cancel(phone, caller, clock):
    lifecycle.cancel_task(caller, phone.asked)


def die(phone, caller, clock):
    phone.disconnect()
    clock(31)


def fail(phone, caller, clock):
    phone.finish("agent_error")


def stand_still(phone, caller, clock):
    phone.ask("captcha")
    clock(300)


@pytest.mark.parametrize("end", [time_out, cancel, die, fail, stand_still])
def test_a_trial_with_no_verdict_passes_to_one_more_job_and_no_further(trying, caller, reviewer, clock, end):
    first, second, *rest = trying
    end(first, caller, clock)
    assert standing(second, *rest) == ["answered", "held", "held"]
    second.start()
    second.step()
    end(second, caller, clock)
    assert standing(*rest) == ["open", "open"]
    login = StoredLogin.objects.get()
    assert "two jobs in a row" in login.why_unusable

    lifecycle.retry_login(reviewer, login, login.failed_in)
    assert [bool(ask_in_a_new_job(phone, caller)) for phone in rest] == [True, False]


def test_a_job_that_never_typed_it_is_no_try(trying, caller):
    for phone in trying[:3]:
        lifecycle.cancel_task(caller, phone.asked)
        sweep()
    assert standing(trying[3]) == ["answered"]


def test_a_phone_that_dies_before_it_starts_holds_the_login_for_five_minutes(fleet, caller, store, clock):
    store()
    first, second, *_ = fleet
    first.running(caller)
    first.ask("need_login", login={"app": "sim.bank", "wants": CODE})
    first.disconnect()
    ask_in_a_new_job(second, caller, CODE)
    clock(300)
    assert standing(second) == ["answered"]


def test_nobody_is_held_for_more_than_ten_minutes(fleet, caller, store, clock):
    store()
    slow, waiting, gone, _ = fleet
    slow.running(caller, per_call_timeout_s=900)
    ask(slow)
    for phone in (waiting, gone):
        ask_in_a_new_job(phone, caller)
    gone.disconnect()
    clock(599)
    assert standing(waiting, gone) == ["held", "held"]
    clock(1)
    assert standing(waiting, gone) == ["open", "open"]
    assert "another job is trying it" in question(waiting).prompt


@pytest.mark.parametrize(
    ("end", "alone"), [(time_out, True), (lambda phone, caller, clock: clock(3600), True), (fail, False), (die, False)]
)
def test_after_a_time_out_or_an_idle_hour_it_is_tried_alone_again(fleet, caller, store, clock, end, alone):
    store()
    first, second, third, _ = fleet
    ask_in_a_new_job(first, caller)
    first.finish()
    ask_in_a_new_job(first, caller)
    first.step()
    if end not in (time_out, fail, die):
        first.finish()
    end(first, caller, clock)
    sweep()
    assert ask_in_a_new_job(second, caller)
    assert bool(ask_in_a_new_job(third, caller)) != alone


def test_a_login_that_is_replaced_meanwhile_is_tried_anew(trying, reviewer, store):
    lifecycle.delete_login(reviewer, StoredLogin.objects.get())
    store({"email": "ann@example.com", "password": "hunter-22"})
    assert standing(*trying[1:]) == ["answered", "held", "held"]
    assert trying[1].start().continues.answer.fields["password"] == "hunter-22"


def test_a_held_question_is_not_answered_to_an_agent_that_takes_no_logins(trying):
    trying[1].connect(kind="relay")
    trying[0].finish()
    assert standing(trying[1]) == ["open"]


def test_a_person_may_answer_a_held_question(trying, reviewer):
    lifecycle.answer_handoff(reviewer, trying[1].asked, Answer(fields={"password": "typed-by-hand"}))
    trying[0].finish()
    sweep()
    assert trying[1].start().continues.answer.fields == {"password": "typed-by-hand"}


def test_a_batch_and_its_notifications_wait_for_the_verdict(fleet, pool, store):
    store()
    make_target(pool, "http://127.0.0.1:1/")
    batch = batch_of(pool, *"ABCD", wait_minutes=0)
    tick()
    for phone in fleet:
        phone.start()
        ask(phone)
    tick()
    notifications.follow_up([str(phone.id) for phone in fleet])
    assert (states(batch), Delivery.objects.count()) == (["active"] * 4, 0)

    ask(fleet[0])
    sweep()
    notifications.follow_up([str(phone.id) for phone in fleet])
    assert Delivery.objects.count() == 4
    tick()
    assert states(batch) == ["unanswered"] * 4


@pytest.mark.django_db(transaction=True)
async def test_a_monitor_waits_for_the_verdict(trying, caller):
    arguments = Monitor(task_id=trying[1].asked, timeout_s=0)
    view = await monitor(caller, arguments, Offers())
    assert view["monitor_timed_out"]
    assert "Ask nobody yet" in view["next_action"]

    await in_thread(trying[0].finish)
    await in_thread(sweep)
    view = await monitor(caller, arguments, Offers())
    assert view["continuation_task_id"]
    assert not view["monitor_timed_out"]
