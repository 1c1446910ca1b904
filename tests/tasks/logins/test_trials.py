"""A stored login is tried by one job at a time until it has worked, and never by more than two."""

import random
from functools import partial

import pytest

from devices.models import Pool
from tasks import lifecycle
from tasks.lifecycle import Answer, in_thread, sweeps
from tasks.mcp.elicitation import Offers
from tasks.mcp.reading_tools import Monitor, phone_task_monitor
from tasks.models import StoredLogin
from tasks.notifications import jobs as notifications
from tasks.notifications.models import Delivery
from tests.support.batches import batch_of, states, tick
from tests.support.cast import Phone
from tests.support.logins import BANK_LOGIN
from tests.support.racing import race
from tests.support.targets import make_target
from tests.tasks.logins.asking import CODE, ask, ask_in_a_new_job, question, type_and_ask

WORKED = {"login_news": {"verdict": "worked"}}
UNSENT = {"login_news": {"unsent": ["password"]}}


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
    "get_in",
    [Phone.finish, lambda phone: phone.ask(guarded={"kind": "pay"}), lambda phone: phone.step(**WORKED)],
    ids=["done", "at a payment", "at work"],
)
def test_once_it_works_two_at_a_time_try_it_in_the_order_of_asking(trying, pool, caller, get_in):
    first, *others = trying
    get_in(first)
    assert not ask_in_a_new_job(late := Phone(pool).connect(takes_logins=True), caller)
    assert standing(*others, late) == ["answered", "answered", "held", "held"]
    assert others[0].start().continues.answer.stored
    get_in(others[0])
    assert standing(others[2], late) == ["answered", "held"]


@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(1, 12))])
def test_at_most_two_wrong_tries_whenever_the_password_changes(pool, caller, store, clock, seed):
    """One account, stored for two pools and for one phone. Jobs go on, and end, in a random order."""
    chance, depot = random.Random(seed), Pool.objects.create(name="depot")
    phones = [Phone(each).connect(takes_logins=True) for each in [pool, depot] * 3]
    for place in ({}, {"pool": depot}, {"device": phones[0].device}):
        store(by=lifecycle.SYSTEM, **place)
    changes_at, wrong_tries, is_right = chance.randrange(10, 40), 0, {}
    for move in range(90):
        phone = chance.choice(phones)
        if phone.task is None:
            if not (hasattr(phone, "asked") and question(phone).is_held):
                phone.running(lifecycle.SYSTEM)
                phone.asked = phone.task.task_id
                phone.ask("need_login", login={"app": "sim.bank", "wants": {"password": "password"}})
        elif phone.task.status == "pending":
            phone.start()
            phone.step()
            is_right[phone] = move < changes_at
            wrong_tries += not is_right[phone]
        elif chance.random() < 0.2:
            lifecycle.cancel_task(lifecycle.SYSTEM, phone.task.task_id)
        elif is_right[phone]:
            phone.finish()
        elif seed % 2:
            phone.finish("agent_error")
        else:
            ask(phone)
        clock(1)
        sweep()
    assert wrong_tries <= 2
    assert all(login.why_unusable for login in StoredLogin.objects.all())


def test_another_account_with_the_same_password_is_not_held_up_or_failed(trying, pool, caller, store):
    other = Phone(pool).connect(takes_logins=True)
    own = store(BANK_LOGIN | {"username": "another"}, device=other.device)
    assert ask_in_a_new_job(other, caller)
    ask(trying[0])
    assert list(StoredLogin.objects.filter(failed_in=None)) == [own]


def test_a_password_that_has_worked_may_be_asked_for_again_in_its_job(phone, caller, store):
    store()
    ask_in_a_new_job(phone, caller)
    phone.step(**WORKED)
    assert type_and_ask(phone, {"password": "password"})


def test_replacing_a_failing_login_answers_the_questions_that_wait(trying, reviewer, store):
    ask(trying[0])
    assert standing(*trying) == ["open"] * 4
    lifecycle.delete_login(reviewer, StoredLogin.objects.get())
    store({"email": "ann@example.com", "password": "hunter-22"})
    assert sorted(standing(*trying)) == ["answered", "held", "held", "held"]
    assert {question(phone).prompt for phone in trying} == {"Log in?"}


def test_a_wrong_one_is_tried_once_and_the_others_go_to_a_person(trying):
    ask(trying[0])
    assert standing(*trying) == ["open"] * 4
    assert "the app asked again" in question(trying[1]).prompt


def test_a_password_that_works_vouches_for_no_seed(trying, caller):
    assert ask(trying[0], CODE)
    late = trying[1]
    assert standing(late) == ["answered"]
    late.start()
    assert type_and_ask(late, CODE) is None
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


def test_jobs_that_stand_still_keep_their_tries_and_fail_nothing(trying, reviewer, clock):
    first, second, third, _ = trying
    first.ask("captcha")
    clock(300)
    assert standing(second, third) == ["answered", "held"]
    second.start()
    second.ask("captcha")
    clock(600)
    assert (standing(third), StoredLogin.objects.get().why_unusable) == (["open"], "")


@pytest.mark.parametrize("end", [time_out, cancel, die, fail])
def test_a_trial_with_no_verdict_passes_to_one_more_job_and_no_further(trying, caller, reviewer, clock, end):
    first, second, *rest = trying
    end(first, caller, clock)
    assert standing(second, *rest) == ["answered", "held", "held"]
    second.start()
    second.step()
    end(second, caller, clock)
    sweep()
    clock(30)  # for a late step
    assert standing(*rest) == ["open", "open"]
    login = StoredLogin.objects.get()
    assert "two jobs in a row" in login.why_unusable

    lifecycle.retry_login(reviewer, login, login.failed_in)
    assert standing(*rest) == ["answered", "held"]


def test_a_phone_that_is_lost_before_it_reports_a_step_may_have_typed_it(fleet, caller, store, clock):
    store()
    for phone in fleet[:2]:
        assert ask_in_a_new_job(phone, caller)
        die(phone, caller, clock)
        sweep()
    assert not ask_in_a_new_job(fleet[2], caller)


def displace(phone, caller, clock):
    phone.ask("captcha")
    lifecycle.cancel_task(caller, phone.asked)


def give_up(phone, caller, clock):
    phone.finish("agent_error", **UNSENT)


@pytest.mark.parametrize("end", [time_out, cancel, displace, give_up])
def test_a_password_that_was_typed_and_never_sent_is_no_try(phone, caller, store, clock, end):
    store()
    for _ in range(4):
        assert ask_in_a_new_job(phone, caller)
        phone.step(**UNSENT)
        end(phone, caller, clock)
        clock(1)
        sweep()


def test_a_cancelled_job_keeps_its_try_only_while_a_late_step_may_come(fleet, caller, store, clock):
    store()
    for phone in fleet[:2]:
        assert ask_in_a_new_job(phone, caller)
        phone.step(**UNSENT)
        cancel(phone, caller, clock)
    ask_in_a_new_job(fleet[2], caller)
    assert standing(fleet[2]) == ["held"]
    clock(30)
    assert standing(fleet[2]) == ["answered"]


def cancel_as_it_sends(phone, caller, clock, **news):
    task = phone.task
    cancel(phone, caller, clock)
    phone.send(type="report", kind="step", task_id=task.task_id, seq=task.last_seq + 1, summary="Sign in", **news)


def lose_track(phone, caller, clock):
    phone.finish("agent_error", lost_track=True)


@pytest.mark.parametrize("end", [cancel_as_it_sends, die, lose_track])
def test_a_typed_password_counts_if_it_may_have_been_sent_since(fleet, caller, store, clock, end):
    store()
    for phone in fleet[:2]:
        assert ask_in_a_new_job(phone, caller)
        phone.step(**UNSENT)
        end(phone, caller, clock)
        clock(60)
        sweep()
    assert not ask_in_a_new_job(fleet[2], caller)
    assert StoredLogin.objects.get().unconfirmed


def test_a_late_step_settles_its_try(phone, caller, store, clock):
    store()
    for _ in range(3):
        assert ask_in_a_new_job(phone, caller)
        phone.step(**UNSENT)
        cancel_as_it_sends(phone, caller, clock, **WORKED)


@pytest.mark.parametrize(("verdict", "expected"), [("worked", "answered"), ("refused", "open"), (None, "open")])
def test_two_cancels_just_after_the_submit_wait_for_what_the_app_answered(fleet, caller, store, verdict, expected):
    store()
    cancelled = []
    for phone in fleet[:2]:
        assert ask_in_a_new_job(phone, caller)
        phone.step()
        cancelled.append((phone, phone.task))
        lifecycle.cancel_task(caller, phone.asked)
    ask_in_a_new_job(fleet[2], caller)
    assert (standing(fleet[2]), StoredLogin.objects.get().why_unusable) == (["held"], "")

    for phone, task in cancelled:
        step = {"task_id": task.task_id, "seq": task.last_seq + 1, "login_news": {"verdict": verdict}}
        phone.send(type="report", kind="step", summary="Waited", **step)
    assert standing(fleet[2]) == [expected]
    assert StoredLogin.objects.get().unconfirmed == (verdict is None)


APPS = "sim.bank", "sim.cards", "sim.loans"


def refused_at(app, phone, caller):
    if given := ask_in_a_new_job(phone, caller, app=app):
        phone.step(login_news={"verdict": "refused"})
        phone.finish("agent_error")
    return bool(given)


def test_one_account_stored_for_several_apps_has_two_wrong_tries_in_all(phone, caller, store, reviewer, clock):
    *_, last = [store(app=app) for app in APPS]
    assert [refused_at(app, phone, caller) for app in APPS] == [True, True, False]
    assert "stored for another app or site" in question(phone).prompt
    assert list(StoredLogin.objects.filter(failed_in=None)) == [last]

    clock(1)
    lifecycle.delete_login(reviewer, last)
    store(app=APPS[-1])
    assert standing(phone) == ["answered"]


def test_tries_that_are_under_way_at_other_apps_count(fleet, caller, store):
    for app in APPS:
        store(app=app)
    for phone, app in zip(fleet, APPS, strict=False):
        ask_in_a_new_job(phone, caller, app=app)
    assert standing(*fleet[:3]) == ["answered", "answered", "held"]
    fleet[0].finish()
    assert standing(fleet[2]) == ["answered"]


def test_a_refusal_at_another_app_stops_counting_once_it_has_worked_here(fleet, caller, store, clock):
    for app in APPS[:2]:
        store(app=app)
    assert refused_at(APPS[1], fleet[0], caller)
    clock(1)
    assert ask_in_a_new_job(fleet[0], caller)
    fleet[0].finish()
    assert all(ask_in_a_new_job(phone, caller) for phone in fleet[1:3])


@pytest.mark.parametrize("fields", [{"password": "hunter-22"}, BANK_LOGIN], ids=["no name", "another name"])
def test_other_accounts_at_other_apps_do_not_count(phone, caller, store, fields):
    for app in APPS[1:]:
        store(fields | {"username": app} if "username" in fields else fields, app=app)
        assert ask_in_a_new_job(phone, caller, {"password": "password"}, app=app)
        phone.step(login_news={"verdict": "refused"})
        phone.finish("agent_error")
    store(fields)
    assert ask_in_a_new_job(phone, caller, {"password": "password"})


def test_a_refusal_fails_no_login_for_a_site_whose_name_only_begins_the_same(phone, caller, store):
    store(app="https://example.com")
    other = store(app="https://example.com.au")
    assert ask_in_a_new_job(phone, caller, site="example.com")
    phone.step(login_news={"verdict": "refused"})
    assert list(StoredLogin.objects.filter(failed_in=None)) == [other]


def test_a_refusal_stops_the_login_at_once(trying):
    trying[0].step(login_news={"verdict": "refused"})
    assert standing(*trying[1:]) == ["open"] * 3


def refused_with(name, phone, caller, wants):
    given = ask_in_a_new_job(phone, caller, wants)
    if given:
        phone.step(login_news={"verdict": "refused", "name": name})
        phone.finish("agent_error")
    return bool(given)


def test_another_name_fails_nothing_but_is_tried_only_twice_since_it_may_be_an_alias(phone, caller, store, clock):
    store()
    given = [refused_with("someone", phone, caller, {"password": "password"}) for _ in range(3)]
    assert (given, StoredLogin.objects.get().why_unusable) == ([True, True, False], "")
    assert "only together with its own" in question(phone).prompt
    clock(1)
    assert ask_in_a_new_job(phone, caller)
    phone.finish()
    assert ask_in_a_new_job(phone, caller, {"password": "password"})


@pytest.mark.parametrize("fields", [BANK_LOGIN, {"password": "hunter-22"}], ids=["its own name", "it holds none"])
def test_a_name_that_the_job_typed_counts_unless_the_login_holds_another(phone, caller, store, fields):
    store(fields)
    refused_with(BANK_LOGIN["username"].upper(), phone, caller, {"password": "password"})
    assert StoredLogin.objects.get().failed_in


def test_a_rehearsal_that_stopped_is_no_sign_that_it_works(phone, caller, store):
    store()
    phone.connect(takes_logins=True, can_replay=True)
    for _ in range(2):
        phone.running(caller, rehearsal="def run():\n    sign_in()\n")
        assert ask(phone)
        phone.step()
        phone.finish(data={"ended": "stopped"})
    assert not ask_in_a_new_job(phone, caller)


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
    assert "other jobs are trying it" in question(waiting).prompt


@pytest.mark.parametrize(("idle_s", "alone"), [(0, False), (3600, True)])
def test_after_an_idle_hour_it_is_tried_alone_again(fleet, caller, store, clock, idle_s, alone):
    store()
    first, second, third, _ = fleet
    ask_in_a_new_job(first, caller)
    first.finish()
    clock(idle_s)
    assert ask_in_a_new_job(second, caller)
    assert bool(ask_in_a_new_job(third, caller)) != alone


def test_a_later_success_clears_a_try_that_gave_no_sign(phone, caller, store, clock):
    store()
    for end in ["agent_error", "ok"] * 3:
        assert ask_in_a_new_job(phone, caller)
        phone.step()
        phone.finish(end)
        clock(1)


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

    type_and_ask(fleet[0])
    sweep()
    notifications.follow_up([str(phone.id) for phone in fleet])
    assert Delivery.objects.count() == 4
    tick()
    assert states(batch) == ["unanswered"] * 4


@pytest.mark.django_db(transaction=True)
async def test_a_monitor_waits_for_the_verdict(trying, caller):
    arguments = Monitor(task_id=trying[1].asked, timeout_s=0)
    view = await phone_task_monitor(caller, arguments, Offers())
    assert view["monitor_timed_out"]
    assert "Ask nobody yet" in view["next_action"]

    await in_thread(trying[0].finish)
    await in_thread(sweep)
    view = await phone_task_monitor(caller, arguments, Offers())
    assert view["continuation_task_id"]
    assert not view["monitor_timed_out"]
    assert view["error"]["message"] == "A stored login answered, so no person is needed."
    assert "ask nobody" in view["next_action"]
