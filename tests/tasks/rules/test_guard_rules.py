import pytest
from django.contrib.auth.models import User

from devices.agent.screen import Bounds, Element
from devices.protocol import GuardRule as Assigned
from devices.routines.recordings import Record
from tasks import lifecycle
from tasks.models import GuardRule
from tasks.rules import keeping
from tests.support.cast import log_in_as, make_user

CONTROL = {"app": "sim.mail", "name": "<b>Bin</b>"}


@pytest.fixture
def web(client, user):
    client.defaults["SERVER_NAME"] = "localhost"
    log_in_as(client, user)
    return client


@pytest.fixture
def question(phone, caller):
    def asked(**guarded):
        task = phone.running(caller)
        phone.ask("needs_confirmation", "Tap it?", guarded={"kind": "delete", "control": CONTROL} | guarded)
        lifecycle.close_handoff(caller, task.pk)
        return f"/guard-rules/question/{task.pk}/"

    return asked


def offered(phone, caller):
    phone.given(caller)
    on_reconnecting = phone.send(type="hello", protocol=1).assignment.task.guard_rules
    assert phone.start().guard_rules == on_reconnecting
    phone.finish()
    return on_reconnecting


def test_a_rule_reaches_the_pools_phones_until_it_is_removed(web, question, phone, caller):
    url = question()
    for _ in range(2):
        assert web.post(url, {"ask": "never"}).status_code == 302
    assert offered(phone, caller) == [Assigned(**CONTROL, ask="never", kind="delete")]
    web.post(url, {"ask": "always"})
    assert offered(phone, caller) == [Assigned(**CONTROL, ask="always")]
    web.post(f"/guard-rules/{GuardRule.objects.get(ask='always').pk}/remove/")
    assert offered(phone, caller) == []
    listing = web.get("/guard-rules/").text
    assert (listing.count("Made by reviewer"), listing.count("Removed by reviewer")) == (2, 2)
    assert "<b>Bin" not in listing


@pytest.mark.parametrize(
    ("guarded", "why"),
    [
        *(({"kind": kind}, "may move money") for kind in ("pay", "transfer", "order", "blind", "password", "new")),
        ({"commit": {"kind": "delete", "line": 3}}, "routine’s commit"),
        ({"control": None}, "No rule can be made"),
    ],
)
def test_never_ask_is_refused_for_money_a_secret_and_a_commit(web, question, guarded, why):
    assert why in web.post(question(**guarded), {"ask": "never"}).text
    assert not GuardRule.objects.exists()


def test_a_rule_is_made_from_a_steps_record(web, phone, caller):
    archive = Element("button", Bounds(0, 0, 9, 9), names=("Archive",), path=(0, 1))
    record = Record(format=2, app="chrome", site="example.com", height=9, elements=(archive,), target=archive.path)
    task = phone.running(caller)
    phone.step(action="tap", record=record.to_json())
    url = f"/guard-rules/step/{task.pk}/1/"
    assert url in web.get(f"/tasks/{task.pk}/").text
    assert "no question to lift" in web.post(url, {"ask": "never"}).text
    assert "Choose Always ask" in web.post(url, {"ask": "maybe"}).text
    web.post(url, {"ask": "always"})
    assert str(GuardRule.objects.get()) == "Always ask before “Archive” in example.com"


def test_only_the_pools_operators_see_or_change_its_rules(web, question, pool, stranger):
    web.post(url := question(), {"ask": "always"})
    removal = f"/guard-rules/{GuardRule.objects.get().pk}/remove/"
    log_in_as(web, make_user("rae", pool, role="reviewer"))
    assert [web.post(each, {"ask": "never"}).status_code for each in (url, removal)] == [403, 403]
    log_in_as(web, User.objects.get(pk=stranger.user_id))
    assert [web.post(each, {"ask": "never"}).status_code for each in (url, removal)] == [404, 404]
    assert "No rules yet" in web.get("/guard-rules/").text
    assert GuardRule.objects.get().removed_at is None


def test_a_rule_past_the_limit_is_refused(web, question, monkeypatch):
    monkeypatch.setattr(keeping, "MAX_RULES", 1)
    web.post(question(), {"ask": "always"})
    assert "Remove one first" in web.post(question(control=CONTROL | {"name": "Other"}), {"ask": "always"}).text
    assert GuardRule.objects.count() == 1
