import pytest
from django.db.models import Q

from devices.models import Pool
from tasks import lifecycle
from tasks.batches import controls
from tasks.batches.approval import shows
from tasks.batches.errors import BadInput
from tasks.lifecycle import SYSTEM, Answer
from tasks.models import Event, Handoff
from tests.support.batches import ask, batch_of, only_row, states, tick, work

SEND = {"kind": "send", "app": "sim.messages", "screen_text": "Chat\nAnn\nHello\nSend"}
APPROVAL = {"approve": "send", "approve_app": "sim.messages", "approve_text": "{name}"}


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
    work(phone)
    assert (states(batch), only_row(batch).approved_by) == (["done"], ["reviewer (in advance)"])


@pytest.mark.parametrize(
    "question",
    [
        {"guarded": None},
        *({"guarded": SEND | {"kind": kind}} for kind in ("pay", "delete", "post", "blind")),
        {"guarded": SEND | {"app": "sim.messages.fake"}},
        {"guarded": SEND | {"screen_text": "Chat\nAnna\nSend"}},
        {"guarded": SEND, "control_type": "need_login"},
    ],
)
def test_anything_else_still_asks(batch, phone, question):
    assert is_open(ask(phone, **question))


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
    controls.retry(reviewer, batch.pk, Q(), even_if_acted=True)
    tick()
    assert is_open(ask(phone, guarded=SEND))


@pytest.mark.parametrize(("kind", "approved"), [("send", True), ("send", False), ("permission", False)])
def test_it_never_follows_a_persons_own_send_or_refusal(batch, phone, reviewer, kind, approved):
    task_id = ask(phone, guarded=SEND | {"kind": kind, "screen_text": "Bo"})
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
        lambda user, phone: Pool.objects.update(reviewer_required=True),
        lambda user, phone: lifecycle.edit_device(SYSTEM, phone.id, "Moved", Pool.objects.create(name="far")),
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
        ({"approve": "pay"}, "not a valid choice"),
        ({"approve_app": " "}, "needs all three"),
        ({"approve_text": " ."}, "needs all three"),
        ({"approve": ""}, "needs all three"),
        ({"author": None}, "no user"),
        ({"approve_text": "{to}", "rows": "name,to\nAnn,"}, "Row 2: 'to' is empty"),
    ],
)
def test_an_incomplete_approval_is_refused(pool, user, change, complaint):
    with pytest.raises(BadInput, match=complaint):
        batch_of(pool, "Ann", **APPROVAL | {"author": user} | change)


def test_it_cannot_be_given_where_only_reviewers_may_answer(pool, user):
    pool.reviewer_required = True
    with pytest.raises(BadInput, match="only reviewers"):
        batch_of(pool, "Ann", author=user, **APPROVAL)


@pytest.mark.parametrize(
    ("screen", "text"),
    [
        ("To: Ann.", "Ann"), ("Anna and ANN", "Ann"), ("Ann\xa0 Lee", "ann lee"), ("Zoe\u0308", "Zoë"),
        ("\u202a+49 170\u202c", "+49 170"), ("Hi (a.b)", "(a.b)"),
    ],
)  # fmt: skip
def test_the_text_is_found_whatever_its_case_and_spacing(screen, text):
    assert shows(screen, text)


@pytest.mark.parametrize(
    ("screen", "text"),
    [
        ("Anna", "Ann"), ("Joann", "Ann"), ("Ann-Marie", "Ann"), ("Mary-Ann", "Ann"), ("Ann’s mum", "Ann"),
        ("ann@example.com", "Ann"), ("Ann…", "Ann"), ("Ann_2", "Ann"), ("Zoe\u0308", "Zoe"), ("रामा", "राम"),
        ("15.50", "15"), ("Axn", "A.n"), ("王小明", "王小"), ("a - b", "-"), ("a  b", " "), ("", ""),
    ],
)  # fmt: skip
def test_a_part_of_a_word_or_an_empty_text_is_no_match(screen, text):
    assert not shows(screen, text)
