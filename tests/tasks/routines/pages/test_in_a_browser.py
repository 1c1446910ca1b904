"""The pages of routines in Chromium, with a real agent on a simulated phone."""

import json
import re

import pytest
from playwright.sync_api import expect

from tests.support.pages import DESKTOP, NARROW, assert_accessible
from tests.support.server import eventually

pytestmark = [pytest.mark.slow, pytest.mark.any_size]


@pytest.fixture(scope="module")
def team(server):
    """One agent for all these tests, since it is slow to start."""
    with server.team() as team:
        team.device_id, token = team.add_device()
        agent = server.spawn("phone", "--server", server.url, "--simulated", HANDRAIL_DEVICE_TOKEN=token)
        team.callback(agent.wait, 30)
        team.callback(agent.terminate)
        eventually(lambda: server.evaluate(f"result = Device.objects.get(pk={team.device_id!r}).can_replay"), 90)
        yield team


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def spot(page, name):
    return page.locator("#spots").get_by_role("button", name=name)


def steps(page):
    return page.locator("#taken li")


def after(page, step):
    """Until the step is taken and the screen that it led to shows."""
    expect(steps(page).last).to_contain_text(step)
    expect(page.locator("#standing")).to_contain_text("Your turn")


def begin(page, name, job, app, **examples):
    page.goto("/routines/")
    page.get_by_role("link", name="Teach a routine").click()
    page.get_by_label("Name of the routine").fill(name)
    page.get_by_label("The job, with example values").fill(job)
    for place, (called, value) in enumerate(examples.items(), 1):
        page.get_by_label(f"Part {place} that changes").fill(value)
        page.get_by_label(f"Name of part {place}", exact=True).fill(called)
    page.reload()
    assert_accessible(page)
    button(page, "Start teaching").dblclick()
    expect(page.locator("#standing")).to_contain_text("Your turn")
    button(page, "Open an app").click()
    page.get_by_label("App", exact=True).select_option(label=app)
    button(page, "Open it").click()
    after(page, "estarted")


def test_a_routine_is_taught_by_hand_and_runs_a_sheet_with_no_model(visit, server, team):
    page = visit(server, team.name)
    begin(page, "Numbers", "Find how to ring Ben", "Contacts", person="Ben")
    spot(page, "Ben").dblclick()
    after(page, "Ben")
    page.get_by_label("Brings back a value").check()
    spot(page, "0127").click()
    page.get_by_label("Call it").fill("mobile")
    page.reload()
    assert_accessible(page)
    button(page, "Bring it back").click()
    expect(page.locator("#results")).to_contain_text("mobile: +1 202 555 0127")
    after(page, "Ben")
    page.go_back()
    expect(steps(page)).to_have_count(2)
    assert_accessible(page)

    button(page, "Finish on this screen").click()
    expect(page.locator("#preview")).to_contain_text("Every step was learnt")
    button(page, "Save routine").dblclick()
    expect(page.locator("#step-2")).to_contain_text("Tap “{person}”")
    expect(page.locator("#step-2 img")).not_to_have_js_property("naturalWidth", 0)

    page.get_by_role("link", name="Start a batch").click()
    page.get_by_label("Name", exact=True).fill("Ring round")
    page.get_by_label("paste").fill("person\nChen\nAna")
    page.get_by_role("button", name="Preview").click()
    page.get_by_role("button", name="Start").click()
    expect(page.locator("#progress")).to_contain_text("2 of 2 rows finished")
    expect(page.get_by_role("row", name="Chen")).to_contain_text("+1 202 555 0163")
    expect(page.get_by_role("row", name="ring Ana")).to_contain_text("+1 202 555 0114")
    rows = f"Task.objects.filter(device={team.device_id!r}).exclude(job__batch_id=None)"
    usage = server.evaluate(f"result = [task.job.usage for task in {rows}]")
    assert [(each["model_calls"], each["replayed_steps"]) for each in usage] == [(0, 2)] * 2


def test_teaching_goes_on_after_a_login_and_a_payment_and_keeps_no_password(visit, server, team):
    page = visit(server, team.name, viewport=NARROW)
    begin(page, "Coffee", "Fetch me one Espresso", "Corner Coffee", drink="Espresso")
    spot(page, "Password").click()
    expect(button(page, "Ask for it")).to_be_visible()
    assert_accessible(page)
    button(page, "Ask for it").click()
    page.get_by_label("Email", exact=True).fill("ana@example.com")
    page.get_by_label("Password", exact=True).fill("tin-kettle-77")
    button(page, "Send").click()
    for box in ("Email", "Password"):
        spot(page, box).click()
        button(page, "Type it").click()
        after(page, box)
    for name in ("Sign in$", "Espresso"):
        spot(page, re.compile(f"^{name}")).click()
        after(page, name.rstrip("$"))
    assert_accessible(page)
    spot(page, "Pay $2.80").click()
    button(page, "Approve").click()
    after(page, "Pay")

    button(page, "Finish on this screen").click()
    expect(page.locator("#preview")).to_contain_text("Every step was learnt")
    assert_accessible(page)
    button(page, "Save routine").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="Export").click()
    file = download.value.path().read_text()
    assert '"secret"' in file
    assert "tin-kettle" not in file
    assert "ana@example" not in file

    page.get_by_label("drink", exact=True).fill("Cold brew")
    button(page, "Run it once").click()
    page.wait_for_url("**/tasks/*/")
    job = page.url
    page.get_by_role("link", name="Answer", exact=True).click()
    page.get_by_label("Email", exact=True).fill("ana@example.com")
    page.get_by_label("Password", exact=True).fill("tin-kettle-77")
    with page.expect_response(lambda response: response.request.method == "POST"):
        button(page, "Send").click()
    page = visit(server, team.name, "/")
    page.get_by_role("link", name="Pay $").first.click()
    with page.expect_response(lambda response: response.request.method == "POST"):
        button(page, "Approve").click()
    page = visit(server, team.name, job)
    expect(page.locator("main")).to_contain_text("Done by the routine")


def test_a_run_that_fell_back_is_pointed_out_and_becomes_the_next_version(visit, server, team):
    job = team.call.start(team.device_id, "Look up the phone number of Ben")
    team.call.outcome(job)
    team.call("routine_save", task_id=job, name="Sound", prompt="Look up the phone number of {who}")
    page = visit(server, team.name, "/routines/")
    page.get_by_role("link", name="Sound").click()
    recipe = page.request.get(page.get_by_role("link", name="Export").get_attribute("href")).json()
    recipe["steps"][1]["target"]["id"] = "as_the_app_once_was"
    page.goto("/routines/import/")
    file = {"name": "old.json", "mimeType": "application/json", "buffer": json.dumps(recipe).encode()}
    page.get_by_label("File").set_input_files(file)
    page.get_by_label("Name (optional)").fill("Outdated")
    button(page, "Import").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Outdated")
    address = page.url
    page.get_by_label("who", exact=True).fill("Chen")
    button(page, "Run it once").click()
    page.wait_for_url("**/tasks/*/")
    assert team.call.outcome(page.url.split("/")[-2])["terminal"] == "ok"

    page.goto(address)
    expect(page.locator(".notice.warn")).to_contain_text("not as expected at step 2")
    assert_accessible(page)
    button(page, "Save that run as version 2").dblclick()
    expect(page.locator("[aria-current=page]").last).to_have_text("Version 2")
    expect(page.locator(".notice.warn")).to_have_count(0)
    page.get_by_role("link", name="Version 1").click()
    expect(page.locator(".notice.info")).to_contain_text("New work uses version 2")
    expect(page.get_by_role("button", name="Save that run")).to_have_count(0)


def test_a_keyboard_teaches_while_a_second_tab_follows_and_stops_it(visit, server, team):
    page = visit(server, team.name)
    begin(page, "Greeting", "Open a chat with Zoe", "Messages", person="Zoe")
    other = page.context.new_page()
    other.goto(page.url)
    spot(other, "Name or phone number").click()
    expect(button(other, "Type it")).to_be_visible()

    page.bring_to_front()
    while page.evaluate("document.activeElement.title") != "Name or phone number":
        page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.get_by_label("person: Zoe")).to_be_focused()
    page.keyboard.press("Enter")
    after(page, "Typed “Zoe”")

    other.bring_to_front()
    expect(steps(other)).to_have_count(2)
    other.once("dialog", lambda dialog: dialog.accept())
    button(other, "Stop teaching").click()
    page.bring_to_front()
    expect(page.get_by_role("heading", level=1)).to_contain_text("has stopped")
    assert_accessible(page)
    page.get_by_role("link", name="Teach it again").click()
    expect(page.get_by_label("Part 1 that changes")).to_have_value("Zoe")


@pytest.mark.parametrize("size", [DESKTOP, NARROW], ids=["wide", "narrow"])
def test_a_job_is_saved_and_its_routine_looked_after_by_an_operator_only(visit, server, team, size):
    name, job = f"Look-up {size['width']}", team.call.start(team.device_id, "Look up the phone number of Ben")
    team.call.outcome(job)
    page = visit(server, team.name, f"/tasks/{job}/", viewport=size)
    page.get_by_role("link", name="Save as routine").click()
    expect(page.get_by_label("Part 1 that changes")).to_have_value("Ben")
    page.get_by_label("Name of part 1", exact=True).fill("who")
    expect(page.locator("#preview")).to_contain_text("Tap “{who}”")
    page.get_by_label("Name of the routine").fill("Untitled")
    button(page, "Save routine").click()

    page.get_by_label("Name", exact=True).fill(name)
    button(page, "Rename").click()
    expect(page.get_by_role("heading", level=1)).to_have_text(name)
    address = page.url
    page.get_by_label("who", exact=True).fill("Chen")
    button(page, "Run it once").dblclick()
    expect(page.locator("main")).to_contain_text("+1 202 555 0163")
    page.go_back()
    button(page, "Let the model decide at step 2").dblclick()
    expect(page.locator("#step-2")).to_contain_text("Left to the model")
    expect(page.locator("[aria-current=page]").last).to_have_text("Version 2")
    assert_accessible(page)

    with page.expect_download() as download:
        page.get_by_role("link", name="Export").click()
    page.goto("/routines/import/")
    page.get_by_label("File").set_input_files(download.value.path())
    button(page, "Import").click()
    expect(page.get_by_role("alert")).to_contain_text("Choose another name")
    assert_accessible(page)
    page.get_by_label("Name (optional)").fill(f"Copy {size['width']}")
    button(page, "Import").click()
    page.once("dialog", lambda dialog: dialog.accept())
    button(page, "Retire").click()
    expect(button(page, "Use it again")).to_be_visible()

    team.add_user(reviewer := f"reviewer-{size['width']}-of-{team.name}")
    server.evaluate(f"Membership.objects.filter(user__username={reviewer!r}).update(role='reviewer')")
    page = visit(server, reviewer, "/routines/", viewport=size)
    assert_accessible(page)
    expect(page.get_by_role("link", name="Teach a routine")).to_have_count(0)
    page.get_by_role("link", name=name).click()
    expect(page).to_have_url(address)
    expect(page.locator("#step-2")).to_contain_text("Left to the model")
    expect(page.locator("main form")).to_have_count(0)
    assert_accessible(page)
    for path in ("teach/", "import/", f"save/{job}/"):
        assert page.goto(f"/routines/{path}").status == 403
