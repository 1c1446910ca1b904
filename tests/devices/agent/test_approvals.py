"""One approval allows one action on one screen, once."""

import base64
import io
from dataclasses import replace

import pytest
from PIL import Image

from devices.agent.actions import Ask, Finish, Press, Tap, Wait
from devices.agent.drivers.base import MaybeDone, NotDone
from devices.agent.reports import Done, Failure
from devices.protocol import Guidance
from tests.support.chain import Chain, Plans, on
from tests.support.dumps import StillPhone, button, dump, field, node

PAY = on("pay", Tap)
FINISH = Finish(success=True, summary="All paid")


def checkout(payee="Ana", amount="$5", label="Pay", timer="Offer ends in 04:59", top=0):
    return node(top, f"To {payee}"), node(top + 1, amount), node(top + 2, timer), button(top + 3, label, name="pay")


async def asked_to_pay(*plans):
    chain = Chain("Pay Ana", Plans(PAY, *plans), StillPhone(*checkout()))
    await chain.start()
    return chain


async def test_the_question_says_exactly_what_will_happen():
    chain = await asked_to_pay()
    assert chain.outcomes[0].prompt == (
        "Tap “Pay” in com.example.app? This makes a payment.\nThe screen shows: To Ana · $5 · Offer ends in 04:59"
    )
    assert chain.phone.actions == []


async def test_an_approval_is_used_once_and_a_repeat_cannot_be_approved_in_advance():
    chain = await asked_to_pay()
    again = await chain.answer(approved=True)
    assert len(chain.phone.actions) == 1
    assert again.prompt.startswith("This was already done once")
    assert again.guarded.only_a_person


@pytest.mark.parametrize("change", [{"amount": "$500"}, {"payee": "Eve"}, {"label": "Pay monthly"}])
async def test_a_changed_amount_recipient_or_target_is_asked_again(change):
    chain = await asked_to_pay()
    chain.phone.show(*checkout(**change))
    assert next(iter(change.values())) in (await chain.answer(approved=True)).prompt
    assert chain.phone.actions == []


async def test_a_ticking_clock_a_new_layout_and_a_restart_are_no_change():
    chain = await asked_to_pay(FINISH)
    chain.phone.show(*checkout(timer="Offer ends in 03:12", top=4))
    chain.restart()
    assert isinstance(await chain.answer(approved=True), Done)
    assert chain.phone.actions == [(500, 950)]


async def test_a_changed_booking_time_is_asked_again():
    chain = Chain("Book", Plans(PAY), StillPhone(*checkout(timer="Table at 19:30")))
    await chain.start()
    chain.phone.show(*checkout(timer="Table at 21:30"))
    assert "21:30" in (await chain.answer(approved=True)).prompt
    assert chain.phone.actions == []


async def test_the_screen_is_read_again_just_before_the_approved_action():
    chain = await asked_to_pay()
    chain.phone.upcoming = [dump(*checkout())] * 2 + [dump(*checkout(amount="$500"))]
    assert "$500" in (await chain.answer(approved=True)).prompt
    assert chain.phone.actions == []


async def test_an_approval_does_not_cover_a_twin_of_the_button():
    phone = StillPhone(button(0, "Delete"), button(1, "Delete"))
    chain = Chain("Tidy", Plans(Tap(element=0), Tap(element=1)), phone)
    await chain.start()
    result = await chain.answer(approved=True, guidance=[Guidance(id=1, text="think first")])
    assert (result.control_type, phone.actions) == ("needs_confirmation", [])


async def test_an_approved_blind_tap_needs_the_same_picture():
    chain = Chain("Play", Plans(Tap(x=3, y=300), Tap(x=3, y=300), FINISH), StillPhone())
    assert (await chain.start()).guarded.kind == "blind"
    chain.phone.image = Image.new("RGB", (100, 200), "red")
    await chain.answer(approved=True)
    assert chain.phone.actions == []
    await chain.answer(approved=True)
    assert chain.phone.actions == [(5, 500)]


async def test_an_unused_approval_survives_an_unlock():
    chain = await asked_to_pay(FINISH)
    chain.phone.locked = True
    assert (await chain.answer(approved=True)).control_type == "need_login"
    chain.phone.locked = False
    assert isinstance(await chain.answer("done"), Done)
    assert len(chain.phone.actions) == 1


async def test_unclear_answers_are_asked_for_yes_or_no_and_the_third_gives_up():
    chain = await asked_to_pay(FINISH)
    for text in ("maybe", "yes but cheaper"):
        again = await chain.answer(text)
        assert ["exactly “yes” or “no”" in line for line in again.prompt.splitlines()[:3]] == [False, True, False]
        assert again.prompt.count("Tap “Pay”") == 1
    result = await chain.answer("hm")
    assert isinstance(result, Failure)
    assert "this was not done: Tap “Pay”" in result.message
    assert chain.phone.actions == []


async def test_yes_after_an_unclear_answer_approves():
    chain = await asked_to_pay(FINISH)
    await chain.answer("maybe")
    await chain.answer("yes", approved=True)
    assert len(chain.phone.actions) == 1


async def test_a_step_said_to_be_taken_by_hand_on_an_unchanged_screen_still_looks_undone():
    chain = await asked_to_pay(FINISH)
    await chain.answer("maybe")
    again = await chain.answer("done")
    assert again.prompt.splitlines()[1].startswith("It still looks undone")
    assert "clear yes or no" not in again.prompt
    assert chain.phone.actions == []


@pytest.mark.parametrize("memo", [None, {"session_id": "s"}, {"chain": "c", "declined": 7}])
async def test_a_memo_that_cannot_be_read_fails_the_task(memo):
    chain = await asked_to_pay(PAY)
    chain.outcomes.append(replace(chain.outcomes[-1], memo=memo))
    assert "cannot read what it remembered" in (await chain.answer(approved=True)).message
    assert chain.phone.actions == []


async def test_a_sum_in_a_chat_is_no_part_of_a_message():
    chain = Chain("Tell Ana", Plans(on("send", Tap)), StillPhone(dump()))
    chain.phone.show(
        node(0, "Ana"),
        node(1, "Online"),
        node(2, "Hello"),
        node(3, "Hi there"),
        node(5, "I think that our lunch came to €12.50 each, if I am not mistaken."),
        field(8, "Message", "Hi"),
        button(9, "Send", name="send"),
    )
    asked = await chain.start()
    assert (asked.guarded.kind, asked.guarded.sums) == ("send", [])


async def test_a_person_may_take_the_step_themselves():
    chain = await asked_to_pay(FINISH)
    chain.phone.show(node(0, "Thank you"))
    assert isinstance(await chain.answer("done"), Done)
    assert chain.phone.actions == []


async def test_a_declined_action_is_not_tried_by_another_route_whatever_the_model_claims():
    chain = await asked_to_pay(PAY, Press(key="enter"), Tap(x=1, y=1140), FINISH)
    chain.phone.show(field(0, "Note", focused=True), button(1, "Order now", name="pay"))
    result = await chain.answer(approved=False)
    assert result.summary.endswith("Not done, because it was declined: Tap “Pay” in com.example.app")
    assert chain.phone.actions == []


async def test_after_a_no_with_new_instructions_something_else_may_be_proposed():
    chain = await asked_to_pay()
    chain.phone.show(*checkout(amount="$3"))
    again = await chain.answer("Get the small one", approved=False)
    assert "$3" in again.prompt
    assert again.guarded.only_a_person


async def test_declining_a_permission_does_not_forbid_the_payment():
    chain = Chain("Pay", Plans(Tap(element=0), PAY), StillPhone(button(9, "Allow"), *checkout()))
    await chain.start()
    assert "This makes a payment" in (await chain.answer(approved=False)).prompt


async def test_a_yes_to_the_models_own_question_approves_nothing():
    ask = Ask(control_type="needs_confirmation", question="May I look around?")
    chain = Chain("Pay", Plans(ask, PAY), StillPhone(*checkout()))
    assert (await chain.start()).guarded is None
    assert (await chain.answer(approved=True)).guarded.kind == "pay"
    assert chain.phone.actions == []


async def test_a_tap_that_may_have_landed_spends_the_approval_and_goes_to_a_person():
    chain = await asked_to_pay()
    chain.phone.errors = [MaybeDone("No reply.")]
    assert (await chain.answer(approved=True)).control_type == "message_user"
    assert (await chain.answer("go on")).control_type == "needs_confirmation"
    assert len(chain.phone.actions) == 1


async def test_a_tap_that_certainly_failed_keeps_the_approval():
    chain = await asked_to_pay(FINISH)
    chain.phone.errors = [NotDone("Not sent.")]
    assert isinstance(await chain.answer(approved=True), Done)
    assert len(chain.steps) == 1


@pytest.mark.parametrize("hint", ["Message", ""])
async def test_the_message_is_no_evidence_of_whose_chat_this_is(hint):
    screen = node(0, "Bo"), field(1, "To", "bo@example.com"), field(3, hint, "Hi Ann"), button(4, "Send", name="send")
    asked = await Chain("Greet Ann", Plans(on("send", Tap)), StillPhone(*screen)).start()
    assert (asked.guarded.kind, asked.guarded.recipient) == ("send", "bo@example.com")
    assert "Hi Ann" in asked.prompt


def chat(title, draft="Hi"):
    header = button((0, 60, 1000, 200), "", node((200, 60, 800, 130), title), node((200, 130, 800, 200), "online"))
    return header, node(1, "Say hi to Ann"), field(8, "Message", draft), button(9, "Send", name="send")


async def test_a_question_names_the_recipient_and_the_whole_draft_and_marks_the_control():
    draft = "word " * 1500 + "the end"
    asked = await Chain("Greet", Plans(on("send", Tap)), StillPhone(*chat("Ben", draft))).start()
    assert f"To: Ben\nTyped: “{draft}”" in asked.prompt
    assert (asked.guarded.recipient, asked.guarded.draft) == ("Ben", draft)
    picture = Image.open(io.BytesIO(base64.b64decode(asked.screenshot))).convert("L")
    assert [picture.getpixel((300, y)) < 200 for y in (600, 654, 690)] == [False, True, False]


async def test_one_text_to_two_people_is_no_repeat_but_to_one_person_twice_it_is():
    chain = Chain("Greet", Plans(on("send", Tap), lambda _: chain.phone.show(*chat("Chen")) or Wait(), on("send", Tap)))
    chain.phone = StillPhone(*chat("Ben"))
    chain.restart()
    await chain.start()
    assert (await chain.answer(approved=True)).prompt.startswith("Tap “Send”")
    assert (await chain.answer(approved=True)).prompt.startswith("This was already done once")
    assert [step.deed.recipient for step in chain.steps if step.deed] == ["Ben", "Chen"]


@pytest.mark.parametrize("success", [True, False])
async def test_a_later_yes_overturns_a_no_and_a_failure_after_it_is_a_failure(success):
    chain = await asked_to_pay(PAY, Finish(success=success, summary="Over", data={"order": 7}))
    chain.phone.show(*checkout(amount="$3"))
    await chain.answer("The small one", approved=False)
    result = await chain.answer(approved=True)
    assert result == (
        Done("Over", {"order": 7}, tokens=10) if success else Failure("Over", tokens=10, data={"order": 7})
    )
    assert [step.deed.sums for step in chain.steps] == [["$3"]]


async def test_placing_an_order_is_no_repeat_of_going_to_the_checkout():
    phone = StillPhone(node(0, "Shop"), button(1, "Checkout"))
    chain = Chain("Buy", Plans(Tap(element=1), Tap(element=1)), phone)
    await chain.start()
    tap = phone.tap

    async def go_to_the_checkout(*point):
        await tap(*point)
        phone.show(node(0, "Shop"), button(1, "Place order"))

    phone.tap = go_to_the_checkout
    assert (await chain.answer(approved=True)).prompt.startswith("Tap “Place order”")


async def test_a_question_names_what_is_deleted_and_leaves_the_address_bar_out():
    lines = [node(n, f"Line {n}") for n in range(13)]
    page = field(-1, "URL", "example.com", name="url_bar"), *lines, button(13, "User: ana", kind="View")
    asked = await Chain("Delete", Plans(Tap(element=15)), StillPhone(*page, button(14, "Delete"))).start()
    assert asked.prompt.endswith("Line 12 · User: ana")
    assert "URL" not in asked.prompt


@pytest.mark.parametrize(
    "above",
    [
        [node((0, 100, 1000, 1900), "", node(0, "Reply to the mail"), kind="WebView")],
        [node(0, "New message"), field(1, "To")],
    ],
    ids=["a web page's first line", "a title over an empty address field"],
)
async def test_no_recipient_is_better_than_a_wrong_one(above):
    phone = StillPhone(*above, field(8, "Message", "Hi"), button(9, "Send", name="send"))
    asked = await Chain("Greet", Plans(on("send", Tap)), phone).start()
    assert (asked.guarded.recipient, "To:" in asked.prompt) == (None, False)


async def test_each_sum_stands_beside_its_words_though_two_are_equal_and_far_down():
    def pair(top, words, amount):
        return node((0, top, 500, top + 30), words), node((500, top, 1000, top + 30), amount)

    small_print = (node((0, 30 * at, 1000, 30 * at + 30), f"Term {at}") for at in range(40))
    rows = *pair(1300, "Mug", "£8.50"), *pair(1340, "Shipping", "£0.00"), *pair(1380, "Order total", "£8.50")
    asked = await Chain("Buy", Plans(PAY), StillPhone(*small_print, *rows, button(15, "Pay", name="pay"))).start()
    assert asked.prompt.endswith("Mug · £8.50 · Shipping · £0.00 · Order total · £8.50")


@pytest.mark.parametrize(("address", "site"), [("https://shop.example.com/a", "example.com"), ("about:blank", "")])
async def test_a_stop_on_a_web_page_tells_its_site(address, site):
    phone = StillPhone(field(-1, "URL", address, name="url_bar"), button(1, "Delete"))
    assert (await Chain("Delete it", Plans(Tap(element=1)), phone).start()).guarded.site == site
