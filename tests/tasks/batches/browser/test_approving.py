import asyncio
from concurrent.futures import ThreadPoolExecutor

import pytest
from playwright.sync_api import expect

from bench.chaos.payments import SOURCE, ClubDesk, sheet
from devices.agent.drivers.simulated import SimulatedPhone
from tests.support.batch_pages import look_at, press
from tests.support.desk import running

pytestmark = pytest.mark.slow


@pytest.fixture
def phone(team):
    team.call("routine_save", name="Dues", source=SOURCE)
    return team.phone(can_replay=True)


def stop_at_the_payment(phone):
    """Ask what a real agent asks for the row that the phone is given. Returns the question's address."""
    task = phone.start()
    chain = running(SOURCE, SimulatedPhone(0, [ClubDesk()]), **task["inputs"])
    with ThreadPoolExecutor(1) as thread:  # Playwright has this thread's loop
        asked = thread.submit(asyncio.run, chain.start()).result()
    phone.ask(prompt=asked.prompt, guarded=asked.guarded.model_dump(), screenshot=asked.screenshot)
    return f"/handoffs/{task['task_id']}/"


def pay(phone):
    assert phone.start()["continues"]["answer"]["kind"] == "approve"
    phone.report("step", summary="Tapped Pay now", deed={"kind": "pay"})
    phone.finish()


def new_batch(open_page, team):
    page = open_page("/batches/new/")
    page.get_by_label("Name", exact=True).fill("Club dues")
    page.get_by_label("Routine", exact=True).select_option(label=f"Dues, in the pool {team.name}")
    page.get_by_label("Or pasted rows").fill(sheet("Member", 3))
    return page


def test_an_operator_approves_the_batch_from_its_first_question_and_withdraws(open_page, open_as_reviewer, team, phone):
    page = new_batch(open_page, team)
    press(page, "Preview")
    press(page, "Start 3 rows")
    question = stop_at_the_payment(phone)
    theirs = open_as_reviewer(question)
    expect(theirs.get_by_role("button", name="Approve")).to_be_visible()
    expect(theirs.get_by_text("whole batch")).to_have_count(0)

    page = open_page(question)
    look_at(page, "question-with-offer")
    page.get_by_role("link", name="Approve it once for the whole batch").click()
    expect(page.get_by_label("Up to a total of")).to_have_value("16.11")
    expect(page.get_by_text("not what the bank charges")).to_be_visible()
    look_at(page, "approve-the-rest")
    page.get_by_label("In the currency").fill("USD")
    press(page, "Approve this row and the rest")
    expect(page.get_by_role("alert")).to_contain_text("is not in USD")
    page.get_by_label("In the currency").fill("eur")
    page.get_by_role("button", name="Approve this row and the rest").dblclick()
    expect(page.locator("#spent")).to_contain_text("5.00 EUR spent, 11.11 EUR left")
    pay(phone)
    stop_at_the_payment(phone)
    expect(page.locator("#spent")).to_contain_text("10.37 EUR spent, 5.74 EUR left")
    look_at(page, "spent")
    theirs.goto(page.url)
    expect(theirs.locator("#spent")).to_be_visible()
    expect(theirs.get_by_role("button", name="Withdraw")).to_have_count(0)
    look_at(theirs, "spent-for-a-reviewer")

    page.once("dialog", lambda dialog: dialog.accept())
    press(page, "Withdraw the approval")
    expect(theirs.get_by_text(f"it was withdrawn by {team.name}").first).to_be_visible()
    pay(phone)
    expect(open_page(stop_at_the_payment(phone)).get_by_text("it was withdrawn")).to_be_visible()


def test_the_form_approves_money_and_a_reviewers_first_yes_starts_the_rest(open_page, open_as_reviewer, team, phone):
    page = new_batch(open_page, team)
    page.get_by_text("Approval in advance").click()
    expect(page.get_by_label("Up to a total of")).to_be_hidden()
    page.get_by_label("Pay", exact=True).check()
    terms = {"In the app": "sim.club", "To exactly": "{member}", "Or at most": "6", "In the currency": "EUR"}
    for label, value in terms.items():
        page.get_by_label(label).fill(value)
    press(page, "Preview")
    expect(page.get_by_role("alert")).to_contain_text("also needs: a total")
    page.get_by_label("Up to a total of").fill("100")
    look_at(page, "money-form")
    press(page, "Preview")
    expect(page.get_by_text("at most 6.00 EUR, up to 100.00 EUR in all")).to_be_visible()
    page.get_by_role("link", name="Change").click()
    expect(page.get_by_label("Up to a total of")).to_have_value("100.00")
    press(page, "Preview")
    press(page, "Start 3 rows")

    theirs = open_as_reviewer(stop_at_the_payment(phone))
    expect(theirs.get_by_text("A yes also starts the rest")).to_be_visible()
    look_at(theirs, "first-payment")
    press(theirs, "Approve")
    for _ in range(2):
        pay(phone)
        stop_at_the_payment(phone)
    pay(phone)
    expect(page.get_by_text("Paid: 3 rows.")).to_be_visible()
