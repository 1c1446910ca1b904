import csv

import pytest
from playwright.sync_api import expect

from devices.agent.drivers.simulated import bank
from tests.support.pages import DESKTOP, NARROW, assert_accessible

pytestmark = [pytest.mark.slow, pytest.mark.any_size]
both_widths = pytest.mark.parametrize(("viewport", "theme"), [(DESKTOP, "light"), (NARROW, "dark")])


def ask(phone):
    """Returns what is answered at once, if anything."""
    wants = {"email": "identity", "password": "password"}
    fields = [{"name": name, "label": name.title()} for name in wants]
    phone.ask("need_login_details", "Log in?", fields=fields, login={"app": "com.example.bank", "wants": wants})
    return phone.task and phone.start()["continues"]["answer"]["fields"]


def new_job(team, phone):
    phone.start(task_id := team.call.start(phone.id))
    return task_id


@both_widths
def test_an_operator_adds_replaces_and_deletes_a_login(visit, server, team, viewport, theme):
    phone = team.phone(takes_logins=True)
    page = visit(server, team.name, "/logins/", viewport=viewport, color_scheme=theme)
    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_role("link", name="Add a login").click()
    page.get_by_label("Name", exact=True).fill("Bank <b>1</b>")
    page.get_by_label("App or site").fill("com.example.bank")
    page.get_by_label("For which phones").select_option(label="Only Pixel")
    page.get_by_label("User name or email").fill("ann@example.com")
    page.get_by_label("Password", exact=True).fill("first-password")
    page.get_by_label("Authenticator seed").fill("123456")
    page.get_by_role("button", name="Store it").click()
    expect(page.get_by_text("That is not an authenticator's seed")).to_be_visible()
    assert_accessible(page)
    page.get_by_label("Authenticator seed").fill(bank.SEED)
    page.get_by_role("button", name="Store it").dblclick()
    card = page.get_by_role("region", name="Bank <b>1</b>")
    expect(card).to_contain_text("Holds username, password, totp")

    new_job(team, phone)
    assert ask(phone) == {"email": "ann@example.com", "password": "first-password"}
    phone.report("step", summary="Tapped Sign in")
    assert ask(phone) is None
    page.reload()
    expect(card).to_contain_text("Failing")
    assert_accessible(page)
    card.get_by_role("button", name="Use it again").click()
    expect(card).to_contain_text("In use")
    assert phone.start()["continues"]["answer"]["stored"]  # the question that was waiting
    phone.finish()

    stale = visit(server, team.name, "/logins/")
    stale.on("dialog", lambda dialog: dialog.accept())
    card.get_by_role("link", name="Replace").click()
    page.get_by_label("User name or email").fill("ben@example.com")
    assert not [
        secret for secret in ("ann@", "first-password", bank.SEED) if secret in page.content() + stale.content()
    ]
    page.get_by_label("Password", exact=True).fill("second-password")
    assert_accessible(page)
    page.get_by_role("button", name="Store it").click()
    expect(card).to_contain_text("Not used yet")
    stale.get_by_role("button", name="Delete").click()
    expect(stale.get_by_text("nothing was changed")).to_be_visible()
    new_job(team, phone)
    assert ask(phone)["password"] == "second-password"

    card.get_by_role("button", name="Delete").click()
    expect(page.get_by_text("No stored logins yet")).to_be_visible()
    assert "-password" not in server.log.read_text()


@both_widths
def test_a_reviewer_has_a_login_remembered_and_can_do_no_more(visit, server, team, viewport, theme):
    team.add_user(reviewer := f"{team.name}-reviewer", role="reviewer")
    phone = team.phone(takes_logins=True)
    asked = new_job(team, phone)
    assert ask(phone) is None
    page = visit(server, reviewer, f"/handoffs/{asked}/", viewport=viewport, color_scheme=theme)
    page.get_by_label("Email").fill("ann@example.com")
    page.get_by_label("Password").fill("hunter-22")
    expect(page.get_by_role("option")).to_have_text(["No", "For this phone"])
    page.get_by_label("Remember this login").select_option(label="For this phone")
    assert_accessible(page)
    page.get_by_role("button", name="Send").click()
    page.wait_for_url(f"**/tasks/{asked}/")
    phone.start()
    phone.finish()

    answered = new_job(team, phone)
    assert ask(phone) == {"email": "ann@example.com", "password": "hunter-22"}
    page.goto(f"/tasks/{answered}/")
    expect(page.get_by_text(f"{reviewer} (stored login com.example.bank) answered").last).to_be_visible()

    for path in ("/logins/", "/logins/new/", "/export/"):
        assert page.goto(path).status == 403
        expect(page.get_by_role("heading", name="This is for operators")).to_be_visible()
    assert_accessible(page)
    expect(page.locator("[href='/logins/'], [href='/export/']")).to_have_count(0)
    page.goto("/keys/")
    expect(page.get_by_text("Only an operator can make keys")).to_be_visible()


@both_widths
def test_an_operator_downloads_a_pools_history(visit, server, team, viewport, theme):
    new_job(team, team.phone())
    page = visit(server, team.name, viewport=viewport, color_scheme=theme)
    page.get_by_role("button", name=team.name).click()
    page.get_by_role("link", name="Export history").click()
    with page.expect_download() as download:
        page.get_by_role("link", name=f"Download CSV of {team.name}").click()
    assert_accessible(page)
    with download.value.path().open(encoding="utf-8-sig", newline="") as file:
        assert [(line["device"], line["outcome"]) for line in csv.DictReader(file)] == [("Pixel", "running")]
