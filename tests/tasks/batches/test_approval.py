import pytest
from django.utils.html import escape

from devices.models import Pool
from tasks import lifecycle
from tasks.batches import controls
from tasks.batches.approval.terms import message_in
from tasks.lifecycle import Answer, BadInput
from tasks.models import Batch, Event, Handoff
from tests.support.batches import ask, batch_of, only_row, retry_anyway, states, tick, work
from tests.support.cast import log_in_as

SEND = {"kind": "send", "app": "sim.messages", "recipient": "Ann", "draft": "Hello, Ann"}
APPROVAL = {"approve": ["send"], "approve_app": "sim.messages", "approve_recipient": "{name}"}
APPROVAL |= {"prompt": 'Send "Hello, {name}" to {name}'}


@pytest.fixture
def batch(pool, phone, user):
    batch = batch_of(pool, "Ann", author=user, safe_to_repeat=True, **APPROVAL)
    tick()
    return batch


def is_open(task_id):
    return Handoff.objects.get(pk=task_id).is_open


def test_the_send_is_approved_and_history_names_the_person(batch, phone):
    ask(phone, guarded=SEND)
    assert phone.task.continues.answer.approved is True
    assert Event.objects.get(kind="answered").actor_name == "reviewer (in advance)"
    phone.start()
    phone.step(deed={"kind": "send"})
    phone.finish()
    tick()
    assert (states(batch), only_row(batch).approved_by) == (["done"], ["reviewer (in advance)"])


@pytest.mark.parametrize(
    ("guarded", "reason"),
    [
        (None, "not a send"),
        *((SEND | {"kind": kind}, "not a send") for kind in ("pay", "delete", "post", "blind")),
        (SEND | {"app": "sim.messages.fake"}, "the app is 'sim.messages.fake', not 'sim.messages'"),
        (SEND | {"recipient": "Ann Lee"}, "the recipient is 'Ann Lee', not 'Ann'"),
        (SEND | {"recipient": "Ben", "screen_text": "Ben\nAsk Ann"}, "the recipient is 'Ben'"),
        (SEND | {"recipient": "ANN"}, "the recipient is 'ANN'"),
        (SEND | {"draft": "Order 9999 is cancelled"}, "the typed text is 'Order 9999 is cancelled', not 'Hello, Ann'"),
        (SEND | {"draft": "Hello, Ann!"}, "the typed text is"),
        (SEND | {"draft": None}, "could not tell what is typed"),
        (SEND | {"only_a_person": "A photo is attached."}, "leaves it to a person: A photo is attached."),
        ({"kind": "send", "app": "sim.messages", "screen_text": "Ann\nHello, Ann"}, "could not tell the recipient"),
    ],
)
def test_anything_else_asks_a_person_and_says_why(batch, phone, client, user, guarded, reason):
    assert is_open(ask(phone, guarded=guarded))
    log_in_as(client, user)
    for path in (batch.get_absolute_url(), f"{batch.get_absolute_url()}rows/2/"):
        assert escape(reason) in client.get(path).text


@pytest.mark.parametrize(
    ("site", "asks"), [("example.com", False), ("example.org", True), ("notexample.com", True), ("", True)]
)
def test_on_a_web_page_it_holds_for_one_site(pool, phone, user, site, asks):
    batch_of(pool, "Ann", author=user, **APPROVAL | {"approve_app": "https://mail.example.com/inbox"})
    tick()
    assert is_open(ask(phone, guarded=SEND | {"app": "com.android.chrome", "site": site})) is asks


def test_one_that_was_stored_for_a_whole_browser_covers_nothing(batch, phone):
    Batch.objects.update(approve_app="com.android.chrome")
    assert is_open(ask(phone, guarded=SEND | {"app": "com.android.chrome"}))


def test_a_login_is_never_approved(batch, phone):
    assert is_open(ask(phone, "need_login", guarded=SEND))


def test_only_what_nobody_can_see_may_differ(pool, phone, user):
    batch_of(pool, "Zoë Lee", author=user, **APPROVAL)
    tick()
    guarded = SEND | {"recipient": "\u202aZoe\u0308\xa0Lee\u202c", "draft": "Hello, Zoe\u0308 Lee\n"}
    assert not is_open(ask(phone, guarded=guarded))


@pytest.mark.parametrize(("draft", "asks"), [("Hi Ann", False), ("Hello, Ann", True)])
def test_a_text_that_is_given_counts_before_the_prompts(pool, phone, user, draft, asks):
    batch_of(pool, "Ann", author=user, approve_message="Hi {name}", **APPROVAL)
    tick()
    assert is_open(ask(phone, guarded=SEND | {"draft": draft})) == asks


def test_it_is_off_unless_chosen(pool, phone, user):
    batch_of(pool, "Ann", author=user)
    tick()
    assert is_open(ask(phone, guarded=SEND))


def test_a_second_send_asks(batch, phone):
    ask(phone, guarded=SEND)
    assert is_open(ask(phone, guarded=SEND))


def test_an_approved_row_is_not_repeated_and_a_retry_by_hand_asks(batch, phone, reviewer):
    ask(phone, guarded=SEND)
    work(phone, "agent_error")
    assert states(batch) == ["needs_attention"]
    retry_anyway(reviewer, batch)
    tick()
    assert is_open(ask(phone, guarded=SEND))


@pytest.mark.parametrize(("kind", "approved"), [("send", True), ("send", False), ("permission", False)])
def test_it_never_follows_a_persons_own_send_or_refusal(batch, phone, reviewer, kind, approved):
    task_id = ask(phone, guarded=SEND | {"kind": kind, "recipient": "Bo"})
    lifecycle.answer_handoff(reviewer, task_id, Answer(approved=approved))
    assert is_open(ask(phone, guarded=SEND))


def test_it_holds_after_a_login(batch, phone, reviewer):
    lifecycle.answer_handoff(reviewer, ask(phone, "need_login"), Answer("done"))
    assert not is_open(ask(phone, guarded=SEND))


@pytest.mark.parametrize(
    "lapse",
    [
        lambda user, phone: user.pools.clear(),
        lambda user, phone: user.delete(),
        lambda user, phone: type(user).objects.update(is_active=False),
        lambda user, phone: Pool.objects.update(callers_approve="nothing"),
    ],
)
def test_it_lapses_with_its_givers_access(batch, phone, user, lapse):
    lapse(user, phone)
    assert is_open(ask(phone, guarded=SEND))


def test_a_paused_batch_approves_nothing_until_it_is_resumed(batch, phone, reviewer):
    controls.pause(reviewer, batch.pk)
    task_id = ask(phone, guarded=SEND)
    assert is_open(task_id)
    controls.resume(reviewer, batch.pk)
    tick()
    assert not is_open(task_id)


def test_it_waits_for_a_side_task_to_end(batch, phone, caller, clock):
    task_id = phone.start().task_id
    phone.ask(guarded=SEND)
    phone.running(caller)
    tick()
    assert is_open(task_id)
    phone.finish()
    clock(2)
    tick()
    assert not is_open(task_id)


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"approve": ["pay"]}, "needs a routine"),
        ({"approve_app": " "}, "also needs: the app or site"),
        ({"approve_app": "com.android.chrome"}, "must name the site"),
        ({"approve_recipient": " ."}, "also needs: the recipient"),
        ({"approve": []}, "also needs: what to approve"),
        ({"author": None}, "no user"),
        ({"prompt": "Greet {name}"}, "needs the exact text"),
        ({"approve_message": "{to}", "rows": "name,to\nAnn,"}, "Row 2: 'to' is empty"),
        ({"approve_recipient": "{to}", "rows": "name,to\nAnn,"}, "Row 2: 'to' is empty"),
    ],
)
def test_an_incomplete_approval_is_refused(pool, user, change, complaint):
    with pytest.raises(BadInput, match=complaint):
        batch_of(pool, "Ann", **APPROVAL | {"author": user} | change)


def test_it_cannot_be_given_where_only_reviewers_may_answer(pool, user):
    pool.callers_approve = "nothing"
    with pytest.raises(BadInput, match="only reviewers"):
        batch_of(pool, "Ann", author=user, **APPROVAL)


@pytest.mark.parametrize(
    ("prompt", "message"),
    [
        ('Send "Order {order} is ready" to {name}', "Order {order} is ready"),
        ('Text "{name}": “It\'s "here"”', 'It\'s "here"'),
        ("Schick „Hallo {{du}}“ an {name}", "Hallo {{du}}"),
        ("Send 'It's ready' to {name}'s phone", "It's ready"),
        ('Send "A {size in "}" to {name}', 'A {size in "}'),
        ("Send {text} to {name}", "{text}"),
        ("Tell {name} that order {order} is ready", ""),
        ('Open "Chats" and send "Hi" to {name}', ""),
    ],
)
def test_the_message_is_told_from_the_prompt_or_not_at_all(prompt, message):
    assert message_in(prompt, "{name}") == message
