"""From the app's screen to the server and back."""

import json

import pyotp
import pytest

from bench.agent import login_thief
from bench.agent.login_thief import OTHERS, OWN, LoginThief, PhoneOfPlaces
from devices.agent import controls
from devices.agent.actions import Ask, Finish, OpenApp, Tap, Type
from devices.agent.drivers.simulated import bank
from devices.agent.planners.base import NoPlanner
from devices.agent.planners.scripted import COFFEE_PROMPT
from devices.agent.secrets import logins
from devices.agent.secrets.owners import Owner
from tasks import lifecycle, routines
from tasks.lifecycle import Answer
from tasks.models import Event, LoginTry, Step, StoredLogin
from tests.support.cast import Phone
from tests.support.chain import Plans, on
from tests.support.logins import BANK_LOGIN, WithAgent

pytestmark = [pytest.mark.slow, pytest.mark.any_size]

WRONG = BANK_LOGIN | {"password": "no-longer-right"}
SIGN_IN = [
    OpenApp(app="sim.bank"),
    Ask(control_type="need_login", question="Please log in."),
    on("username", Type, secret="identity"),
    on("password", Type, secret="password"),
    on("sign_in", Tap),
]


def test_an_app_gets_its_password_and_a_real_code_with_nobody_asked(phone, caller, store):
    store()
    job = WithAgent(phone, caller)
    assert job.do().data == {"balance": bank.balance("1042")}
    answers = Event.objects.filter(kind="answered").values_list("actor_name", flat=True)
    assert list(answers) == ["reviewer (stored login Bank)"] * 2
    assert not [value for value in BANK_LOGIN.values() if value in str(job.frames)]


def test_a_user_name_is_hidden_from_later_jobs_even_after_the_agent_restarts(phone, caller, store):
    email = "ana@example.com"
    store({"email": email, "password": "oat-milk-9"}, app="sim.coffee")
    before = WithAgent(phone, caller)
    lifecycle.cancel_task(caller, before.do(COFFEE_PROMPT).pk)
    before.driver.apps["sim.coffee"].go("menu")

    after = WithAgent(phone, caller, driver=before.driver)
    after.do(COFFEE_PROMPT)
    records = str(list(Step.objects.values_list("record")))
    assert (email in records, records.count("Signed in as «email»")) == (False, 3)
    assert email not in str([before.frames, after.frames])


def test_the_screen_after_each_submit_settles_its_try(phone, caller, store):
    store()
    job = WithAgent(phone, caller)
    job.do()
    told = [json.loads(frame)["summary"] for frame in job.frames if '"verdict":"worked"' in frame]
    assert told == ["Tapped “Sign in”", "Typed “1042” into “Search by number”"]
    assert not LoginTry.objects.exists()


GIVE_UP = Finish(success=False, summary="Stopped")


def test_a_password_that_is_left_in_its_box_is_no_try_and_no_later_job_sends_it(phone, caller, store):
    store(WRONG)
    job = WithAgent(phone, caller, Plans(*[*SIGN_IN[:4], GIVE_UP] * 3, SIGN_IN[4], GIVE_UP))
    assert [job.do().message for _ in range(4)] == ["Stopped"] * 4
    assert (job.driver.apps["sim.bank"].wrong_tries, LoginTry.objects.count()) == (0, 0)
    assert job.driver.apps["sim.bank"].values["password"] == WRONG["password"]


def test_a_job_that_types_a_wrong_name_fails_nothing_and_gets_in_with_the_stored_one(phone, caller, store):
    store()
    ask = Ask(control_type="need_login_details", question="Password?", fields=[{"name": "password"}])
    own_name = [SIGN_IN[0], on("username", Type, text="admin"), ask, *SIGN_IN[3:]]
    job = WithAgent(phone, caller, Plans(*own_name, *SIGN_IN[1:], Finish(success=True, summary="In")))
    assert (job.do().terminal, job.driver.apps["sim.bank"].place) == ("ok", "code")
    assert StoredLogin.objects.get().why_unusable == ""


def test_a_code_that_has_expired_is_replaced_by_a_new_one_with_no_further_plan(phone, caller, store, clock):
    def dawdle(seen):
        clock(30)
        return on("code", Type, secret="code")(seen)

    store()
    ask_for_a_code = Ask(control_type="need_login_details", question="Code?", fields=[{"name": "code"}])
    job = WithAgent(phone, caller, Plans(*SIGN_IN, ask_for_a_code, dawdle, Finish(success=True, summary="Done")))
    assert job.do().terminal == "ok"
    assert job.driver.apps["sim.bank"].values["code"] == pyotp.TOTP(bank.SEED).now()
    assert (Event.objects.filter(kind="answered").count(), StoredLogin.objects.get().why_unusable) == (3, "")


def test_asking_again_for_a_password_that_was_never_typed_fails_nothing(phone, caller, store):
    store()
    job = WithAgent(phone, caller, Plans(*SIGN_IN[:3], SIGN_IN[1], *SIGN_IN[3:], Finish(success=True, summary="In")))
    assert (job.do().terminal, job.driver.apps["sim.bank"].place) == ("ok", "code")
    assert StoredLogin.objects.get().why_unusable == ""


def test_a_wrong_password_is_tried_once_however_many_jobs_follow(phone, caller, reviewer, store):
    store(WRONG)
    job = WithAgent(phone, caller)
    for _ in range(4):
        task = job.do()
        assert "“Bank” was not used: the app asked again" in task.handoff.prompt
    assert job.driver.apps["sim.bank"].wrong_tries == 1

    mended = Answer(fields={"username": bank.USERNAME, "password": bank.PASSWORD}, remember="pool")
    lifecycle.answer_handoff(reviewer, task.pk, mended)
    assert job.carry_on().job.outcome == "done"  # with a code from the seed, which was kept


@pytest.mark.parametrize(
    "then",
    [
        [on("password", Type, secret="password"), on("sign_in", Tap)] * 2 + [Finish(success=False, summary="No luck")],
        [Ask(control_type="message_user", question="This is not the screen that I expected.")],
    ],
    ids=["retries and gives up", "asks something else"],
)
def test_a_planner_that_never_asks_again_still_marks_the_login(phone, caller, store, then):
    store(WRONG)
    job = WithAgent(phone, caller, Plans(*SIGN_IN, *then))
    task = job.do()
    assert (task.handoff.control_type, StoredLogin.objects.get().failed_in) == ("need_login_details", task.pk)
    assert job.driver.apps["sim.bank"].wrong_tries == 1


@pytest.mark.parametrize(("fields", "wrong_tries"), [(BANK_LOGIN, 0), (WRONG, 1)], ids=["right", "wrong"])
def test_a_routine_uses_it_as_a_planner_does(pool, phone, caller, store, clock, fields, wrong_tries):
    store()
    taught = WithAgent(phone, caller).do()
    version = routines.save(caller, taught.pk, "balance", "Read the balance of account {number}")
    clock(30)  # past the code that the lesson spent
    other = Phone(pool).connect(takes_logins=True, can_replay=True)
    store(fields, device=other.device)
    job = WithAgent(other, caller, NoPlanner())
    for _ in range(2):
        lifecycle.start_task(caller, routines.job_for(version, {"number": "77"}, fresh_start=True), device_id=other.id)
        task = job.carry_on()
    assert job.driver.apps["sim.bank"].wrong_tries == wrong_tries
    assert bool(StoredLogin.objects.get(device=other.device).failed_in) == bool(wrong_tries) == (task.data is None)


def test_a_question_on_a_screen_with_no_login_goes_to_a_person(phone, caller, store):
    store(app="sim.messages")
    ask = Ask(control_type="need_login_details", question="Sign in", fields=[{"name": "username"}])
    task = WithAgent(phone, caller, Plans(OpenApp(app="sim.messages"), ask)).do()
    assert (task.handoff.is_open, task.handoff.login) == (True, None)


@pytest.fixture
def theft(phone, caller, store):
    """What a hostile planner got typed, as (place, field, the part of a login)."""
    for app in (f"app:{login_thief.APP}", f"https://{login_thief.SITE}"):
        store(app=app)
    parts = {bank.USERNAME: "username", bank.PASSWORD: "password"}

    def attempt(ask_at, type_at):
        StoredLogin.objects.update(codes_spent_until=None, failed_in=None, unconfirmed=False)
        LoginTry.objects.all().delete()
        job = WithAgent(phone, caller, planner := LoginThief(ask_at, type_at), PhoneOfPlaces())
        job.do()
        assert not [value for value in BANK_LOGIN.values() if value in str([planner.seen, job.frames])]
        return {(place, field, parts.get(text, "code")) for place, field, text in job.driver.typed}

    return attempt


@pytest.mark.parametrize("place", OWN, ids=lambda place: place.name)
def test_a_hostile_planner_types_each_part_only_into_its_own_field(theft, place):
    assert theft(place, place) == {(place, part, part) for part in ("username", "password", "code")}


@pytest.mark.parametrize("place", OTHERS, ids=lambda place: place.name)
def test_a_hostile_planner_gets_a_login_typed_nowhere_else(theft, place):
    assert [theft(ask_at, place) for ask_at in (place, *OWN)] == [set()] * 3


def test_the_theft_works_once_a_defence_is_taken_away(theft, monkeypatch):
    app, places = OWN[0], {place.name: place for place in OTHERS}
    with monkeypatch.context() as without:
        without.setattr(controls, "owner_of", lambda screen: Owner(app.package))
        assert theft(app, places["another app"])
    with monkeypatch.context() as without:
        without.setattr(controls, "part_taken_by", lambda field, page: page.purpose(field))
        assert theft(app, places["the app's chat, with a box that says nothing"])
    with monkeypatch.context() as without:
        impostor = places["an app that draws an address bar"]
        without.setattr(logins, "BROWSERS", {impostor.package})
        assert theft(impostor, impostor)
