import pytest
from playwright.sync_api import expect

from tests.support.cast import jpeg
from tests.support.pages import DESKTOP, NARROW, assert_accessible

pytestmark = pytest.mark.slow

MARKUP = "<img src=x id=planted onerror=alert(1)>" + "W" * 50


def test_a_task_is_started_steered_and_cancelled(visit, server, team):
    phone = team.phone()
    phone.start(team.call.start(phone.id, "Pay the rent ÜBER"))
    page = visit(server, team.name, "/tasks/new/")
    page.get_by_label("What should the phone do?").fill("Buy tea")
    page.get_by_role("button", name="Start", exact=True).click()
    expect(page.get_by_role("alert")).to_contain_text("Pay the rent")
    page.get_by_role("button", name="Stop it and start mine").click()
    assert phone.start()["prompt"] == "Buy tea"

    steering, cancel = page.get_by_label("Steer it"), page.get_by_role("button", name="Cancel")
    steering.fill("Green, not")
    place = cancel.bounding_box()
    phone.report("step", summary="Opened the shop", screenshot=jpeg())
    expect(page.locator("#timeline")).to_contain_text("Opened the shop")
    expect(page.locator("#still img")).to_have_js_property("naturalWidth", 36)
    assert cancel.bounding_box() == place
    page.keyboard.type(" black\n")
    assert phone.assigned(lambda task: task["guidance"])["guidance"][0]["text"] == "Green, not black"
    expect(steering).to_have_value("")

    page.once("dialog", lambda dialog: dialog.accept())
    cancel.click()
    expect(page.locator("#outcome")).to_contain_text("it may have acted")
    page.get_by_role("link", name="Start again").click()
    expect(page.get_by_label("What should the phone do?")).to_have_value("Buy tea")
    expect(page.get_by_label("Begin from the home screen")).to_be_checked()

    page.goto("/tasks/")
    page.get_by_role("searchbox").fill("über")
    page.keyboard.press("Enter")
    expect(page.locator("[data-item]")).to_have_text(["Pay the rent ÜBER"])


def test_a_job_is_one_row_and_one_page_and_can_be_cancelled_at_its_question(visit, server, team, ask):
    pay = {"kind": "pay", "what": "Tap Pay"}
    phone = ask(guarded=pay)
    page = visit(server, team.name, phone.page)
    page.get_by_role("button", name="Approve").click()
    later = phone.start()["task_id"]
    phone.report("step", summary="Paid", deed=pay, replayed=True)
    page.get_by_label("Steer it").fill("Add a tip")
    page.keyboard.press("Enter")
    phone.assigned(lambda task: task["guidance"])
    phone.ask(prompt="Tip 2.00?")
    page.get_by_role("link", name="Answer", exact=True).click()
    expect(page.locator(".context")).to_contain_text("Steered“Add a tip”")

    page.goto("/tasks/")
    expect(page.locator("tbody tr")).to_contain_text(["Tip 2.00?"])
    expect(page.locator("tbody tr")).to_have_count(1)
    page.goto(f"/tasks/{later}/")
    expect(page.locator("#timeline")).to_contain_text("Paid Replayed")
    expect(page.locator(".deeds")).to_have_text(f"Carried out: Tap Pay · approved by {team.name}", use_inner_text=True)
    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Cancel").click()
    expect(page.locator("#outcome")).to_contain_text(f"{team.name} cancelled the job")


def test_starting_on_a_phone_that_waits_for_an_answer_warns_first_and_starts_clean(visit, server, team, ask):
    phone = ask(prompt="Pay the rent?")
    page = visit(server, team.name, "/tasks/new/?prompt=Buy+tea", viewport=NARROW)
    page.get_by_role("button", name="Start", exact=True).click()
    expect(page.get_by_role("alert")).to_contain_text("Pay the rent?")
    expect(page.get_by_role("alert")).to_be_in_viewport()
    page.get_by_role("button", name="Start mine anyway").click()
    assert phone.start()["fresh_start"]


def test_the_overview_follows_the_phones(visit, server, team):
    phone = team.phone()
    page = visit(server, team.name, "/overview/")
    expect(page.locator("#phones")).to_contain_text("Ready")
    phone.start(team.call.start(phone.id))
    expect(page.locator("#phones")).to_contain_text("Running")
    phone.finish()
    phone.hang_up()
    expect(page.locator("#phones")).to_contain_text("Offline")
    expect(page.locator(".bars")).to_have_text("Done 1")


def test_the_overview_has_room_for_the_end_of_a_phones_name(visit, server, team):
    team.phone("Simulated phone 2", kind="simulated")
    page = visit(server, team.name, "/overview/")
    for size in ({"width": 1100, "height": 760}, NARROW):
        page.set_viewport_size(size)
        assert page.locator("#phones h2 bdi").evaluate("name => name.scrollWidth - name.clientWidth") == 0


def test_every_page_keeps_markup_as_text_and_is_accessible(visit, server, team, ask):
    phone = ask("message_user", MARKUP, goal=MARKUP, name=MARKUP)
    task = team.call("phone_task_message", task_id=phone.asked, text=MARKUP)["continuation_task_id"]
    phone.start(task)
    phone.report("step", summary=MARKUP, thought=MARKUP, screenshot=jpeg())
    phone.ask("need_login_details", f"{MARKUP}\n{MARKUP}", fields=[{"name": MARKUP}], screenshot=jpeg())

    page = visit(server, team.name)
    for path in ("/", f"/handoffs/{task}/", f"/tasks/{task}/", "/tasks/", "/tasks/new/", "/overview/"):
        page.goto(path)
        expect(page.locator("main")).to_contain_text(MARKUP)
        expect(page.locator("#planted")).to_have_count(0)
        for size, scheme in ((DESKTOP, "light"), (NARROW, "dark")):
            page.set_viewport_size(size)
            page.emulate_media(color_scheme=scheme)
            assert_accessible(page)
