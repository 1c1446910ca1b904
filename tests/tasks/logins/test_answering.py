"""When a stored login answers, with what, and when a person is asked instead."""

from functools import partial

import pyotp
import pytest
from django.utils import timezone

from devices.agent.drivers.simulated import bank
from devices.models import Pool
from tasks import lifecycle
from tasks.lifecycle import Actor, Answer, Code
from tasks.lifecycle.logins.codes import checked_seed, next_code
from tasks.models import Continuation, StoredLogin
from tests.support.cast import Phone, fresh, make_user, refused
from tests.support.racing import race
from tests.tasks.logins.asking import BOTH, CODE, ask, ask_in_a_new_job, question, type_and_ask


def test_only_what_is_asked_for_is_given_under_the_names_that_were_asked(phone, caller, store):
    store()
    answer = ask_in_a_new_job(phone, caller, {"Your address": "identity"})
    assert (answer.fields, answer.stored) == ({"Your address": bank.USERNAME}, True)
    assert Continuation.objects.get().sealed is None


def test_no_name_turns_a_password_into_a_user_name(phone, caller, store):
    store({"password": "hunter-22"})
    assert ask_in_a_new_job(phone, caller, {"password": "identity"}) is None


def test_a_field_of_no_known_kind_answers_to_its_own_name(phone, caller, store):
    store({"user": "ann", "Branch": "0042"})
    assert ask_in_a_new_job(phone, caller, {"branch": "identity", "id": "identity"}).fields == {
        "branch": "0042",
        "id": "ann",
    }
    assert ask_in_a_new_job(phone, caller, {"firm": "identity", "id": "identity"}) is None


@pytest.mark.parametrize(
    "asked",
    [{"app": "sim.coffee"}, {"app": "com.android.chrome", "site": "sim.bank"}, {"control_type": "message_user"}],
    ids=["another app", "a site of the same name", "no login question"],
)
def test_it_answers_nothing_else(phone, caller, store, asked):
    store()
    assert ask_in_a_new_job(phone, caller, **asked) is None


@pytest.mark.parametrize(
    ("stored_for", "asked_by", "is_given"),
    [
        ("http://localhost:3000", "localhost:3000", True),
        ("http://localhost:3000", "localhost:4000", False),
        ("http://10.0.0.5:3000", "10.0.0.5", False),
        ("http://10.0.0.5", "10.0.0.5:3000", True),
        ("https://example.com:8443", "example.com", True),
    ],
)
def test_the_ports_of_a_host_with_no_domain_are_different_sites(phone, caller, store, stored_for, asked_by, is_given):
    store(app=stored_for)
    assert bool(ask_in_a_new_job(phone, caller, app="com.android.chrome", site=asked_by)) == is_given


def test_it_stays_in_its_pool(phone, caller, store):
    store(pool=Pool.objects.create(name="depot"), by=lifecycle.SYSTEM)
    assert ask_in_a_new_job(phone, caller) is None


def test_an_agent_that_does_not_take_logins_gets_none(pool, caller, store):
    store()
    assert ask_in_a_new_job(Phone(pool).connect(kind="relay"), caller) is None


def test_an_answer_that_still_waits_is_withdrawn_from_another_agent(phone, caller, store):
    store()
    task = phone.running(caller)
    phone.ask("need_login", login={"app": "sim.bank", "wants": BOTH})
    phone.connection = phone.shake_hands()
    assert phone.send(type="hello", protocol=1, kind="relay").assignment.task is None
    assert "may not be given a stored login" in fresh(task).handoff.continued_by.message


def test_a_phones_own_login_comes_first_and_never_gives_way_to_the_pools(phone, pool, caller, store):
    store()
    store({"email": "till@example.com", "pin": "4711"}, device=phone.device)
    assert ask_in_a_new_job(Phone(pool).connect(takes_logins=True), caller).fields["email"] == bank.USERNAME
    assert ask_in_a_new_job(phone, caller).fields == {"email": "till@example.com", "password": "4711"}
    assert (type_and_ask(phone), ask_in_a_new_job(phone, caller)) == (None, None)


def test_a_screen_for_each_part_is_no_failure_but_a_second_request_is(phone, caller, reviewer, store):
    login = store()
    assert all([ask_in_a_new_job(phone, caller, {"email": "identity"}), ask(phone, BOTH), type_and_ask(phone, CODE)])
    assert type_and_ask(phone, CODE) is None
    assert ask_in_a_new_job(phone, caller) is None

    lifecycle.retry_login(reviewer, login, StoredLogin.objects.get().failed_in)
    assert ask_in_a_new_job(phone, caller)


def test_a_code_by_text_message_is_asked_of_a_person_and_fails_nothing(phone, caller, store):
    store({"email": "ann@example.com", "password": "hunter-22"})
    ask_in_a_new_job(phone, caller)
    assert type_and_ask(phone, CODE) is None
    assert "holds no authenticator's seed" in question(phone).prompt
    assert StoredLogin.objects.get().why_unusable == ""


def code_for_the_next_job(phone, caller):
    if phone.task:
        phone.finish()
    return ask_in_a_new_job(phone, caller, CODE)


@pytest.mark.parametrize(("seconds", "waits"), [(0, [0, 30, 60]), (19, [0, 11, 41]), (21, [9, 39, 69])])
def test_a_code_is_never_given_twice_or_as_it_expires(phone, caller, store, clock, seconds, waits):
    store()
    clock(seconds)
    answers = [code_for_the_next_job(phone, caller) for _ in waits]
    now = timezone.now().timestamp()
    assert [(answer.wait_s, answer.fields) for answer in answers] == [
        (wait, {"code": pyotp.TOTP(bank.SEED).at(now + wait)}) for wait in waits
    ]
    clock(300 + waits[-1] - 1)
    assert lifecycle.read_task(caller, phone.task.task_id).live


def test_phones_that_ask_at_once_get_a_code_each(transactional_db, pool, caller, store, clock):
    store()
    StoredLogin.objects.update(worked_at={"totp": timezone.now().timestamp()})
    phones = [Phone(pool).connect(takes_logins=True) for _ in range(2)]
    answers = race(*(partial(ask_in_a_new_job, phone, caller, CODE) for phone in phones))
    assert sorted(answer.wait_s for answer in answers) == [0, 30]


def test_the_queue_for_codes_has_an_end(phone, caller, store):
    store()
    assert [bool(code_for_the_next_job(phone, caller)) for _ in range(22)] == [True] * 21 + [False]


def deactivate(user):
    user.is_active = False
    user.save()


@pytest.mark.parametrize("leave", [lambda user: user.pools.clear(), deactivate, lambda user: user.delete()])
def test_it_ends_for_good_when_its_giver_leaves(phone, pool, caller, store, leave):
    store(by=Actor.for_user(giver := make_user("gil", pool)))
    leave(giver)
    assert StoredLogin.objects.get().sealed is None
    assert ask_in_a_new_job(phone, caller) is None
    assert "gil, who gave it, has left the pool" in question(phone).prompt


def test_only_an_operator_keeps_logins(pool, store):
    login, rae = store(), Actor.for_user(make_user("rae", pool, role="reviewer"))
    changes = [
        lambda: store(app="sim.coffee", by=rae),
        lambda: lifecycle.delete_login(rae, login),
        lambda: lifecycle.retry_login(rae, login, None),
    ]
    for change in changes:
        with refused(Code.OPERATOR_REQUIRED):
            change()


@pytest.fixture
def rae(pool):
    return Actor.for_user(make_user("rae", pool, role="reviewer"))


@pytest.fixture
def olga(pool):
    return Actor.for_user(make_user("olga", pool))


def give(actor, phone, remember, **fields):
    lifecycle.answer_handoff(actor, phone.asked, Answer(fields=fields, remember=remember))
    phone.start()


@pytest.mark.parametrize(("scope", "elsewhere"), [("phone", False), ("pool", True)])
def test_a_login_is_remembered_but_never_a_code(phone, pool, caller, olga, scope, elsewhere):
    ask_in_a_new_job(phone, caller, BOTH | CODE)
    give(olga, phone, scope, email="ann@example.com", password="hunter-22", code="123456")
    assert StoredLogin.objects.get().holds == ["email", "password"]
    assert ask_in_a_new_job(phone, caller).fields == {"email": "ann@example.com", "password": "hunter-22"}
    assert question(phone).continuation.actor_name == "olga (stored login sim.bank)"
    phone.finish()
    assert bool(ask_in_a_new_job(Phone(pool).connect(takes_logins=True), caller)) == elsewhere


def test_a_login_that_was_just_remembered_is_not_tried_again_in_its_job(phone, caller, rae):
    ask_in_a_new_job(phone, caller)
    give(rae, phone, "phone", email="ann@example.com", password="mistyped")
    assert type_and_ask(phone) is None
    assert StoredLogin.objects.get().failed_in


def test_a_login_of_two_screens_is_remembered_whole(phone, caller, rae):
    ask_in_a_new_job(phone, caller, {"email": "identity"})
    give(rae, phone, "phone", email="ann@example.com")
    ask(phone, {"password": "password"})
    give(rae, phone, "phone", password="hunter-22")
    assert ask_in_a_new_job(phone, caller).fields == {"email": "ann@example.com", "password": "hunter-22"}


@pytest.mark.parametrize(("email", "keeps_seed"), [(bank.USERNAME, True), ("ben@example.com", False)])
def test_a_new_password_keeps_the_seed_and_its_giver_unless_the_account_is_another(
    phone, user, caller, olga, store, email, keeps_seed
):
    store()
    ask_in_a_new_job(phone, caller)
    type_and_ask(phone)
    give(olga, phone, "pool", email=email, password="new-password")
    assert ("totp" in StoredLogin.objects.get().holds) == keeps_seed
    user.pools.clear()
    assert (StoredLogin.objects.get().sealed is None) == keeps_seed


def test_a_reviewer_cannot_replace_a_login_that_works(phone, caller, rae, store):
    ask_in_a_new_job(phone, caller)
    login = store(device=phone.device)
    with refused(Code.INVALID_ARGUMENT):
        give(rae, phone, "phone", email="ben@example.com", password="another")
    assert (StoredLogin.objects.get(), question(phone).is_open) == (login, True)


def test_only_an_operator_has_a_login_remembered_for_the_pool(phone, caller, rae, olga):
    ask_in_a_new_job(phone, caller)
    scopes = [lifecycle.remembering_scopes(actor, question(phone), phone.device) for actor in (rae, olga)]
    assert scopes == [["phone"], ["phone", "pool"]]
    with refused(Code.OPERATOR_REQUIRED):
        give(rae, phone, "pool", email="ann@example.com", password="hunter-22")
    assert not StoredLogin.objects.exists()


PASSWORD = {"password": "password"}


@pytest.mark.parametrize(("wants", "box"), [({"pin": "password"}, None), (PASSWORD, "pin")], ids=["planner", "screen"])
def test_a_pin_after_the_password_is_no_failure(phone, caller, store, wants, box):
    store({"user": "ann", "password": "hunter-22", "PIN": "4821"})
    assert ask_in_a_new_job(phone, caller).fields["password"] == "hunter-22"
    assert list(type_and_ask(phone, wants, box=box).fields.values()) == ["4821"]
    assert list(StoredLogin.objects.get().worked_at) == ["password"]
    assert type_and_ask(phone, wants, box=box) is None
    assert StoredLogin.objects.get().failed_in


def test_a_password_is_not_tried_as_the_pin_that_follows_it(phone, caller, olga, store):
    store({"user": "ann", "password": "hunter-22"})
    ask_in_a_new_job(phone, caller)
    assert type_and_ask(phone, PASSWORD, box="pin") is None
    assert ("holds no PIN" in question(phone).prompt, StoredLogin.objects.get().why_unusable) == (True, "")
    give(olga, phone, "pool", password="4821")
    assert StoredLogin.objects.get().holds == ["user", "password", "pin"]


def test_one_seed_gives_no_code_twice_wherever_it_is_stored(phone, caller, store):
    store()
    depot = Pool.objects.create(name="depot")
    store({"totp": f"otpauth://totp/x?secret={bank.SEED.lower()}"}, app="sim.mail", pool=depot, by=lifecycle.SYSTEM)
    other = Phone(depot).connect(takes_logins=True)
    first, second = ask_in_a_new_job(phone, caller, CODE), ask_in_a_new_job(other, lifecycle.SYSTEM, CODE, "sim.mail")
    assert (first.wait_s, second.wait_s) == (0, 30)


@pytest.mark.parametrize("typed", [True, False])
def test_a_code_that_came_too_late_is_replaced_by_a_whole_one(phone, caller, store, clock, typed):
    store()
    assert ask_in_a_new_job(phone, caller, CODE).expires_s == 30
    clock(45)
    answer = type_and_ask(phone, CODE, untyped=[] if typed else ["code"])
    assert (answer.wait_s, answer.expires_s, StoredLogin.objects.get().why_unusable) == (15, 45, "")


def test_a_job_that_keeps_asking_goes_to_a_person_and_fails_nothing(phone, caller, store):
    store()
    assert [bool(answer) for answer in (ask_in_a_new_job(phone, caller), *map(ask, [phone] * 3))] == [1, 1, 1, 0]
    assert StoredLogin.objects.get().why_unusable == ""


KEY = "GEZDGNBVGY3TQOJQGEZDGNBVGY3TQOJQ"  # RFC 6238's


@pytest.mark.parametrize(
    ("seed", "same_as"),
    [
        (f"otpauth://totp/Acme+Ltd:ann@example.com?secret={KEY}&issuer=Contoso", KEY),
        (f"otpauth://TOTP/Acme Ltd: ann?issuer=Acme+Ltd&Secret={KEY.lower()}&algorithm=sha1", KEY),
        (f"otpauth://totp/ann?secret={KEY[:4]}+{KEY[4:8]} {KEY[8:]}%3D&period=30&digits=6", KEY),
        *((KEY[:length], KEY[: length - 1]) for length in (25, 27, 30)),
    ],
)
@pytest.mark.filterwarnings("ignore::pyotp.exceptions.InsecureSecretWarning")
def test_a_seed_is_read_as_authenticators_read_it(seed, same_as):
    now = timezone.now().replace(second=0)
    assert next_code(checked_seed(seed), now, None).digits == pyotp.TOTP(same_as).at(now)
