import logging
from functools import partial

import pytest

from tasks import lifecycle
from tasks.lifecycle import Answer
from tasks.models import CloseReason, Continuation, StoredLogin, Task
from tests.support.cast import Phone, fresh, make_user
from tests.support.racing import race

LOGIN = [{"name": "email", "label": "Email"}, {"name": "choice", "label": "Password"}]


def answer(console, task, query="", **data):
    return console.post(f"/handoffs/{task.pk}/answer/{query}", data)


@pytest.mark.parametrize(
    ("kind", "typed", "text", "approved"),
    [
        ("needs_confirmation", {"choice": "approve", "text": "Use the Visa"}, "Use the Visa", True),
        ("needs_confirmation", {"choice": "decline", "text": "yes"}, "yes", False),
        ("needs_confirmation", {"choice": "done", "text": "ok"}, None, None),
        ("message_user", {"choice": "send", "text": "The blue one"}, "The blue one", None),
        ("captcha", {"choice": "send", "text": "7KQ4M"}, "7KQ4M", None),
        ("need_login", {"choice": "done", "text": "half a passw"}, None, None),
        ("need_login_details", {"choice": "decline", "text": "half a passw"}, None, False),
    ],
)
def test_each_button_gives_the_phone_its_answer(console, phone, caller, kind, typed, text, approved):
    answer(console, phone.asking(caller, kind), **typed)
    given = phone.task.continues.answer
    assert (given.text, given.approved) == (text, approved)


def test_secrets_reach_the_phone_exactly_and_come_back_nowhere(console, phone, caller, caplog):
    caplog.set_level(logging.DEBUG)
    task = phone.asking(caller, "need_login_details", fields=LOGIN)
    typed = {"choice": "send", "field_0": "sesame@example.com", "field_1": " open sesame "}
    phone.running(caller, "A side task")
    replies = [answer(console, task, **typed), answer(console, task, **typed | {"field_0": "sesame\0"})]
    assert "stays open" in replies[0].text
    assert "Email: Null characters" in replies[1].text
    phone.finish()

    replies.append(answer(console, task, **typed))
    assert phone.task.continues.answer.fields == {"email": "sesame@example.com", "choice": " open sesame "}
    replies += [console.get(path) for path in ("/", "/tasks/", f"/tasks/{task.pk}/", f"/handoffs/{task.pk}/")]
    assert not any(b"sesame" in reply.serialize() for reply in replies)
    assert "sesame" not in caplog.text


@pytest.mark.parametrize(
    ("kind", "typed", "cause"),
    [
        ("message_user", {"choice": "send", "text": " "}, "Type an answer first"),
        ("message_user", {"choice": "send", "text": "x" * 10_001}, "at most 10000 characters"),
        ("needs_confirmation", {"choice": "send", "text": "ok"}, "does not fit this question"),
        ("needs_confirmation", {"text": "ok"}, "required"),
    ],
)
def test_a_bad_answer_is_told_why_and_changes_nothing(console, phone, caller, kind, typed, cause):
    task = phone.asking(caller, kind)
    assert cause in answer(console, task, **typed).text
    assert fresh(task).asked.is_open


@pytest.mark.parametrize(("choice", "remember", "stored"), [("send", "pool", 1), ("send", "", 0)])
def test_a_login_is_remembered_only_when_it_is_sent_with_that_choice(console, phone, caller, choice, remember, stored):
    login = {"app": "sim.bank", "wants": {"password": "password"}}
    task = phone.connect(takes_logins=True).asking(
        caller, "need_login_details", fields=[{"name": "password"}], login=login
    )
    assert "when sim.bank asks again" in console.get(f"/handoffs/{task.pk}/").text
    assert "HX-Redirect" in answer(console, task, choice=choice, field_0="open sesame", remember=remember)
    assert StoredLogin.objects.filter(device=None).count() == stored


def test_no_get_changes_anything(console, phone, caller):
    task = phone.asking(caller)
    live = phone.running(caller)
    before = fresh(task).device.version
    paths = [f"/handoffs/{task.pk}/{action}/" for action in ("answer", "dismiss")]
    paths += [f"/tasks/{live.pk}/{action}/" for action in ("pause", "resume", "cancel", "steer")] + ["/logout/"]
    assert {console.get(path, {"choice": "approve", "text": "yes"}).status_code for path in paths} == {405}
    for path in (f"/handoffs/{task.pk}/", "/tasks/new/"):
        assert console.get(path, {"choice": "approve", "prompt": "Pay", "device": phone.id}).status_code == 200
    assert fresh(task).device.version == before


def test_another_site_cannot_post_an_answer(console_of, user, phone, caller):
    task = phone.asking(caller)
    assert answer(console_of(user, enforce_csrf_checks=True), task, choice="approve").status_code == 403
    assert fresh(task).asked.is_open


def test_a_repeated_approval_never_reaches_the_next_question(console, phone, caller):
    first = phone.asking(caller, prompt="Pay 9.80?")
    answer(console, first, choice="approve")
    second = phone.start()
    phone.ask(prompt="Pay 980.00?")
    answer(console, first, choice="approve")
    assert Task.objects.get(pk=second.task_id).asked.is_open
    assert Continuation.objects.count() == 1


def test_whoever_loses_a_race_is_told_who_answered(console, console_of, pool, phone, caller):
    task = phone.asking(caller)
    answer(console_of(make_user("quicker", pool)), task, choice="approve")
    assert "quicker has already given another answer" in answer(console, task, choice="decline").text
    assert "quicker has already given another answer" in console.post(f"/handoffs/{task.pk}/dismiss/").text
    same = answer(console, task, choice="approve")
    assert "quicker had already given the same answer" in console.get(same["HX-Redirect"]).text


@pytest.mark.django_db(transaction=True)
def test_of_two_who_dismiss_at_once_both_read_the_winners_name(console_of, user, pool, phone, caller):
    task = phone.asking(caller)
    consoles = {person.username: console_of(person) for person in (user, make_user("colleague", pool))}
    race(*(partial(console.post, f"/handoffs/{task.pk}/dismiss/") for console in consoles.values()))
    winner = task.events.get(kind="handoff_closed").actor_name
    for name, console in consoles.items():
        told = "You dismissed" if name == winner else f"{winner} had already dismissed"
        assert told in console.get("/").text
        assert f"{winner} dismissed the question" in answer(console, task, choice="approve").text


@pytest.mark.django_db(transaction=True)
def test_of_two_who_answer_at_once_one_wins_and_the_other_is_told_who(console_of, user, pool, phone, caller):
    task, choices = phone.asking(caller), {user: "approve", make_user("colleague", pool): "decline"}
    replies = race(*(partial(answer, console_of(person), task, choice=choice) for person, choice in choices.items()))
    [refused] = [reply for reply in replies if "HX-Redirect" not in reply]
    assert f"{Continuation.objects.get().actor_name} has already given another answer" in refused.text


@pytest.mark.parametrize(("way_back", "followed"), [("/overview/", True), ("//example.com/", False)])
def test_a_page_of_ours_can_ask_for_the_reviewer_back(console, phone, caller, way_back, followed):
    task, query = phone.asking(caller), f"?next={way_back}"
    assert (answer(console, task, query, choice="approve")["HX-Redirect"] == way_back) == followed
    assert (console.get(f"/handoffs/{task.pk}/{query}").get("Location") == way_back) == followed


def test_expiry_is_nobodys_refusal(console, phone, caller, clock):
    task = phone.asking(caller)
    clock(25 * 3600)
    assert "Its session expired" in answer(console, task, choice="approve").text
    lifecycle.close_handoff(lifecycle.SYSTEM, task.pk)
    assert fresh(task).asked.close_reason == CloseReason.SESSION_EXPIRED
    for path in (f"/handoffs/{task.pk}/", f"/tasks/{task.pk}/"):
        page = console.get(path).text
        assert "Closed with no answer" in page
        assert "declined" not in page
    assert not Continuation.objects.exists()


def test_answering_opens_the_next_free_one_within_the_filter(console, pool, caller):
    kinds = ["captcha", "captcha", "message_user", "captcha", "captcha"]
    skipped, this, _, claimed, free = (Phone(pool).connect().asking(caller, kind) for kind in kinds)
    lifecycle.claim_handoff(lifecycle.Actor.for_user(make_user("colleague", pool)), claimed.pk)

    def after(task):
        return answer(console, task, "?kind=captcha", choice="done")["HX-Redirect"]

    assert after(this) == f"/handoffs/{free.pk}/?kind=captcha"
    assert after(free) == f"/handoffs/{skipped.pk}/?kind=captcha"
    assert after(skipped) == f"/tasks/{skipped.pk}/"


def test_where_a_reviewer_is_required_the_console_answers(console, pool, phone, caller):
    pool.callers_approve = "nothing"
    pool.save()
    task = phone.asking(caller)
    with pytest.raises(lifecycle.Refusal, match="Only a person"):
        lifecycle.answer_handoff(caller, task.pk, Answer(approved=True))
    answer(console, task, choice="approve")
    assert phone.task.continues.answer.approved is True


def test_a_relayed_phone_says_what_that_means(console, pool, phone, caller):
    relayed, ours = Phone(pool).connect(kind="relay").asking(caller), phone.asking(caller)
    for page in ("handoffs", "tasks"):
        theirs, own = (console.get(f"/{page}/{task.pk}/").text for task in (relayed, ours))
        for only_if_relayed in ("given any secrets", "hidden>Take over"):
            assert only_if_relayed in theirs
            assert only_if_relayed not in own


def test_remembering_a_login_is_confirmed_and_never_dropped_in_silence(console, pool, caller):
    login = {"app": "sim.bank", "wants": {"password": "password"}}
    phone = Phone(pool).connect(takes_logins=True)
    task = phone.asking(caller, "need_login_details", fields=[{"name": "password"}], login=login)
    path, given = f"/handoffs/{task.pk}/answer/", {"field_0": "hunter-22", "remember": "phone"}
    assert "Only a login that you send" in console.post(path, given | {"choice": "done"}).text
    then = console.post(path, given | {"choice": "send"}).headers["HX-Redirect"]
    assert "The login is remembered" in console.get(then).text


@pytest.mark.parametrize(
    ("asked", "typed", "kind", "text"),
    [
        ("captcha", "done", "by_hand", None),
        ("need_login", "Done.", "by_hand", None),
        ("captcha", "no", "decline", None),
        ("need_login", "ok", "text", "ok"),
        ("message_user", "no", "text", "no"),
    ],
)
def test_done_and_no_are_not_typed_into_the_phone_as_secrets(console, phone, caller, asked, typed, kind, text):
    answer(console, phone.asking(caller, asked), choice="send", text=typed)
    given = phone.task.continues.answer
    assert (given.kind, given.text) == (kind, text)


def test_an_answer_by_hand_is_told_in_whole_sentences(console, user, phone, caller):
    task = phone.asking(caller)
    job = console.get(answer(console, task, choice="done")["HX-Redirect"]).text
    assert "You answered <a" in job
    assert f"{user} answered by hand" in job
    assert f"{user} answered this by hand on" in console.get(f"/handoffs/{task.pk}/").text
