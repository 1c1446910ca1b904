"""The demo's prompts, on the simulated phone."""

import pytest

from devices.agent.drivers.simulated.apps import CAPTCHA_TEXT
from devices.agent.planners import scripted
from devices.agent.reports import Done, Failure
from tests.support.chain import Chain

PAID = [("paid", "sim.coffee", "Latte $4.50")]


@pytest.fixture
async def coffee():
    chain = Chain(scripted.COFFEE_PROMPT)
    await chain.start()
    return chain


@pytest.mark.parametrize(
    ("email", "password"),
    [("ana@example.com", "hunter2!"), ("a", "b"), ("Latte", "Pay"), ("test", "password")],
)
async def test_coffee_takes_any_login_and_then_a_confirmation(coffee, email, password):
    login = coffee.outcomes[-1]
    assert (login.control_type, [f.name for f in login.fields]) == (
        "need_login_details",
        ["email", "password"],
    )

    payment = await coffee.answer(email=email, password=password)
    assert (payment.control_type, payment.guarded.kind) == ("needs_confirmation", "pay")
    assert "$4.50" in payment.prompt
    assert coffee.phone.effects == []

    assert (await coffee.answer(approved=True)).data["paid"] == "$4.50"
    assert coffee.phone.effects == PAID


async def test_a_second_order_asks_for_the_login_again(coffee):
    await coffee.answer(email="ana@example.com", password="hunter2!")
    await coffee.answer(approved=True)
    assert (await coffee.start()).control_type == "need_login_details"


async def test_declined_coffee_says_that_it_was_not_paid_for(coffee):
    await coffee.answer(email="ana@example.com", password="hunter2!")
    result = await coffee.answer(approved=False)
    assert isinstance(result, Done)
    assert "Not done, because it was declined: Tap “Pay $4.50”" in result.summary
    assert coffee.phone.effects == []


async def test_a_person_can_log_in_by_taking_over(coffee):
    for field in ("email", "password"):
        await coffee.touch(field)
        await coffee.phone.set_text("typed by hand")
    await coffee.phone.press("enter")
    assert (await coffee.answer("Done.")).guarded.kind == "pay"


async def test_a_caller_with_only_text_is_asked_for_one_value_at_a_time(coffee):
    second = await coffee.answer("ana@example.com")
    assert [field.name for field in second.fields] == ["password"]
    assert (await coffee.answer("hunter2!")).guarded.kind == "pay"
    assert coffee.phone.front.values == {"email": "ana@example.com", "password": "hunter2!"}


@pytest.mark.parametrize(
    "text", ["Your table is ready", 'שלום 你好 😀 "x" $(id) <b>', "Your invoice of $50 is due today"]
)
async def test_each_message_is_confirmed_and_sent_once(text):
    chain = Chain(f'Send "{text}" to Dana Levi')
    for sent in (1, 2):
        guarded = (await chain.start()).guarded
        assert (guarded.kind, guarded.app) == ("send", "sim.messages")
        assert guarded.recipient == "Dana Levi"
        assert isinstance(await chain.answer(approved=True), Done)
        assert [effect.detail for effect in chain.phone.effects] == [f"Dana Levi: {text}"] * sent


@pytest.mark.parametrize(
    ("prompt", "data"),
    [
        (scripted.BATTERY_PROMPT, {"battery": "82%"}),
        (scripted.CONTACT_PROMPT, {"name": "Ben", "phone": "+1 202 555 0127"}),
        ("Look up Zoe", {"name": "Zoe", "phone": None}),
    ],
)
async def test_facts_need_no_person(prompt, data):
    assert (await Chain(prompt).start()).data == data


async def test_a_captcha_is_asked_until_its_text_is_right():
    chain = Chain(scripted.CAPTCHA_PROMPT)
    assert (await chain.start()).control_type == "captcha"
    assert (await chain.answer("WRONG1")).control_type == "captcha"
    assert (await chain.answer(CAPTCHA_TEXT)).data == {"seats": "14"}


async def test_a_captcha_can_be_solved_by_taking_over():
    chain = Chain(scripted.CAPTCHA_PROMPT)
    await chain.start()
    await chain.touch("captcha")
    await chain.phone.set_text(CAPTCHA_TEXT)
    assert (await chain.answer("done")).data == {"seats": "14"}


async def test_any_other_prompt_needs_a_model():
    result = await Chain("Book a flight").start()
    assert isinstance(result, Failure)
    assert result.message.startswith("This phone has no model. Start the phone with --model, or")
