import re

import pytest
from playwright.sync_api import expect
from standardwebhooks import Webhook

from tests.support.clients import SocketPhone
from tests.support.endpoints import Endpoint
from tests.support.pages import DESKTOP, NARROW, assert_accessible
from tests.support.server import eventually

pytestmark = pytest.mark.slow


def operator(team, **flags):
    name = f"{team.name}-operator"
    team.add_user(name, is_staff=True, **flags)
    return name


@pytest.mark.parametrize(("viewport", "theme"), [(DESKTOP, "light"), (NARROW, "dark")])
def test_staff_add_a_phone_run_it_and_retire_it(visit, server, team, viewport, theme):
    page = visit(server, operator(team), "/admin/", viewport=viewport, color_scheme=theme)
    expect(page.locator("#content a").first).to_contain_text("Review queue")
    assert_accessible(page)

    page.locator(".model-device").get_by_role("link", name="Add").click()
    page.get_by_label("Name").fill("Till <b>1</b>")
    page.get_by_label("Pool:").select_option(label=team.name)
    assert_accessible(page)
    page.get_by_role("button", name="Save").click()
    token = page.locator("pre").first.inner_text()
    assert_accessible(page)

    page.reload()
    assert token not in page.content()
    phone = SocketPhone(server.url, re.search(r"device/(.*)/change", page.url)[1], token).connect()
    team.callback(phone.hang_up)
    phone.start(team.call.start(phone.id))
    page.get_by_role("navigation", name="Main").get_by_role("link", name="Devices").click()
    expect(page.locator("#result_list tbody tr")).to_contain_text(re.compile("Till <b>1</b>.*Online.*Buy coffee"))
    assert_accessible(page)

    page.get_by_role("link", name="Till <b>1</b>").click()
    page.get_by_role("button", name="Retire").click()
    page.get_by_role("button", name="Yes, go ahead").click()
    expect(page.locator(".field-status")).to_contain_text("Retired")
    assert_accessible(page)


def test_a_standing_note_is_added_once_and_a_stale_page_does_not_undo_an_edit(visit, server, team):
    name = operator(team)
    page = visit(server, name, "/admin/tasks/poolnote/add/", viewport=NARROW)
    page.get_by_label("Pool:").select_option(label=team.name)
    page.get_by_label("Text:").fill("Choose the cheapest delivery")
    assert_accessible(page)
    page.get_by_role("button", name="Save", exact=True).dblclick()
    page.locator("#result_list").get_by_role("link", name="Note for every app").click()
    expect(page.get_by_label("Text:")).to_have_value("Choose the cheapest delivery")

    other = visit(server, name, page.url)
    other.get_by_label("Text:").fill("Choose the fastest delivery")
    other.get_by_role("button", name="Save", exact=True).click()
    expect(other.get_by_text("was changed successfully")).to_be_visible()
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.get_by_text("someone changed Text after you opened")).to_be_visible()
    notes = f"Pool.objects.get(name={team.name!r}).notes.values_list('text', flat=True)"
    assert server.evaluate(f"result = list({notes})") == ["Choose the fastest delivery"]


def test_a_webhook_is_added_tested_and_told_of_a_handoff(visit, server, team):
    with Endpoint() as endpoint:
        page = visit(server, operator(team, is_superuser=True), "/admin/notifications/target/add/")
        page.get_by_label("Name").fill("Desk")
        page.get_by_label("Pool:").select_option(label=team.name)
        page.get_by_label("Signed webhook").check()
        page.get_by_label("URL").fill(endpoint.url)
        assert_accessible(page)
        page.get_by_role("button", name="Save").click()
        receiver = Webhook(page.locator("pre").inner_text())
        page.get_by_role("link", name="Done").click()
        page.get_by_role("button", name="Send a test").click()
        expect(page.locator(".field-status")).to_contain_text("Sent")

        phone = team.phone()
        phone.start(team.call.start(phone.id))
        phone.ask()
        eventually(lambda: len(endpoint.received) == 2)
    test, notice = (receiver.verify(request.body, request.headers) for request in endpoint.received)
    assert (test["type"], notice["type"]) == ("test", "handoff.opened")
    stranger = visit.anonymous(server)
    stranger.goto(notice["data"]["url"])
    expect(stranger.get_by_role("button", name="Log in")).to_be_visible()
