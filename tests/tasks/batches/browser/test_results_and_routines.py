from datetime import datetime
from zoneinfo import ZoneInfo

import openpyxl
import pytest
from playwright.sync_api import expect

from tests.support.batch_pages import fill_in, look_at, press
from tests.support.recorded import TELL, act_out

pytestmark = pytest.mark.slow

ORDERS = "name,order\nAna,0041\nBen,0042\nChloé,0043\nDmitri,0044\nFarid,0046"


def expect_no_controls(page):
    expect(page.get_by_role("main").locator("button, input:visible")).to_have_count(0)


def test_results_fill_columns_and_a_cap_pauses_the_batch(open_page, open_as_reviewer, team):
    page, phone = open_page("/batches/new/", timezone_id="Pacific/Kiritimati"), team.phone()
    days = [datetime.now(ZoneInfo("Pacific/Kiritimati")).date()]
    fill_in(page, "Read the balance of {name} on {today}", "name\nAnn\nBo")
    page.get_by_label("Result columns").fill("balance:money\nnote")
    page.get_by_text("Limits and retries").click()
    page.get_by_label("Tokens at which to pause").fill("1000")
    expect(page.get_by_label("Time zone")).to_have_value("Pacific/Kiritimati")
    press(page, "Preview")
    expect(page.get_by_role("alert")).to_contain_text("unknown type 'money'")
    page.get_by_label("Result columns").fill("balance:number\nnote")
    look_at(page, "results-form")
    press(page, "Preview")
    press(page, "Start 2 rows")

    prompt = phone.start()["prompt"]
    days.append(datetime.now(ZoneInfo("Pacific/Kiritimati")).date())
    assert prompt in [f"Read the balance of Ann on {day}" for day in days]
    phone.report("step", summary="Tapped", tokens=1200, model_calls=2)
    phone.finish(summary="Read it.", data={"balance": -12.5, "note": "<b>=1+1</b>"})
    expect(page.get_by_text("it has used 1,200 tokens, and its cap is 1,000")).to_be_visible()
    expect(page.get_by_role("cell", name="-12.5", exact=True)).to_be_visible()
    expect(page.locator("#usage")).to_contain_text("2 model calls, 1,200 tokens, 0 replayed steps")
    look_at(page, "results")

    theirs = open_as_reviewer(page.url)
    expect_no_controls(theirs)
    look_at(theirs, "results-for-a-reviewer")
    theirs.get_by_role("link", name=prompt).click()
    expect(theirs.locator("dt:text-is('note') + dd")).to_have_text("<b>=1+1</b>")
    expect_no_controls(theirs)
    look_at(theirs, "row-for-a-reviewer")

    page.get_by_role("button", name="Resume with 1,000 more tokens").dblclick()
    phone.start()
    phone.finish(data={"balance": 3, "note": ""})
    expect(page.get_by_text("2 of 2 rows finished")).to_be_visible()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download workbook").click()
    assert download.value.suggested_filename == "greetings.xlsx"
    with download.value.path().open("rb") as file:
        lines = [line[:3] for line in openpyxl.load_workbook(file).active.values]
    assert lines == [("name", "balance", "note"), ("Ann", -12.5, "<b>=1+1</b>"), ("Bo", 3, None)]


def test_an_offer_becomes_a_routine_that_the_forms_can_choose(open_page, open_as_reviewer, team):
    page, phone = open_page("/batches/new/"), team.phone(can_replay=True)
    fill_in(page, TELL, ORDERS)
    press(page, "Preview")
    press(page, "Start 5 rows")
    for _ in range(3):
        act_out(phone, phone.start()["prompt"])
    assert not phone.start().get("routine")
    expect(page.get_by_text("Rows 2, 3 and 4 each did what this program does.")).to_be_visible()
    look_at(page, "offer")
    theirs = open_as_reviewer(page.url)
    expect_no_controls(theirs)

    page.get_by_label("Save them as the routine").fill("Tell a customer")
    press(page, "Replay them for the rest")
    expect(page.locator("#usage")).to_contain_text("Replays Tell a customer, version 1.")
    phone.finish()
    assert phone.start()["inputs"] == {"order": "0046", "name": "Farid"}

    page.goto("/schedules/new/")
    fill_in(page, "Half a thought", "name,order\nZoë,7")
    page.get_by_label("Routine").select_option(index=1)
    expect(page.get_by_label("Prompt", exact=True)).to_be_hidden()
    page.get_by_label("Cron").fill("0 8 1 1 *")
    look_at(page, "routine-form")
    press(page, "Save")
    expect(page.get_by_text('Send "Order 7 is ready" to Zoë')).to_be_visible()
    theirs.goto(page.url)
    expect_no_controls(theirs)
    look_at(theirs, "schedule-for-a-reviewer")
    for path in ("/batches/new/", "/schedules/new/", f"{page.url}edit/"):
        assert theirs.goto(path).status == 403

    page.get_by_role("link", name="Edit").click()
    expect(page.get_by_label("Prompt", exact=True)).to_be_hidden()
    press(page, "Save")
    expect(page.get_by_role("link", name="Tell a customer, version 1")).to_be_visible()
