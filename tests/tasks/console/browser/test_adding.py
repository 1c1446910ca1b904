import os
import shlex
import signal
import subprocess

import pytest
from playwright.sync_api import expect

from tests.support.pages import DESKTOP, NARROW, assert_accessible
from tests.support.portal_app import PortalApp

pytestmark = [pytest.mark.slow, pytest.mark.any_size]

widths = pytest.mark.parametrize("viewport", [DESKTOP, NARROW], ids=["desktop", "narrow"])


def phones_of(team):
    return team.server.evaluate(f"result = Device.objects.filter(pool__name={team.name!r}).count()")


def check(page, name):
    return page.locator("#checks dt", has_text=name)


@widths
def test_an_operator_adds_a_phone_with_the_app_and_watches_it_pass(visit, server, team, viewport):
    permissions = ["clipboard-read", "clipboard-write"]
    page = visit(server, team.name, "/phones/add/", viewport=viewport, permissions=permissions)
    assert_accessible(page)
    page.get_by_role("link", name="With an app").click()
    page.get_by_label("Name").fill("<b>Till</b>")
    assert_accessible(page)
    page.get_by_role("button", name="Add the phone").dblclick()
    expect(check(page, "Connection")).to_contain_text("Waiting")
    expect(page.get_by_text("<b>Till</b>")).to_be_visible()
    expect(page.locator("#command")).to_contain_text("phone setup")
    page.get_by_text("set it up by hand").click()
    expect(page.locator("#websocket-url")).to_have_text(f"ws://127.0.0.1:{server.port}/v1/portal")
    page.get_by_role("button", name="Copy the token").click()
    token = page.evaluate("navigator.clipboard.readText()")

    for move in (page.reload, page.go_back, page.go_forward):
        move()
    expect(page.locator("#token")).to_have_text(token)
    assert phones_of(team) == 1

    app = PortalApp()
    app.has_accessibility = False
    with app.dialling(server.url, token):
        expect(page.locator("#checks")).to_contain_text("under Accessibility")
        expect(page.get_by_role("link", name="Start a job on it")).to_be_hidden()
        app.own_keyboard = app.has_accessibility = True
        expect(check(page, "Screen")).to_contain_text("Passed")
        expect(check(page, "Passwords")).to_contain_text("Limited")
        expect(page.get_by_role("link", name="Start a job on it")).to_be_visible()
        assert_accessible(page)
    expect(page.locator("#checks")).to_contain_text("tap Reconnect")


def test_a_shown_command_runs_as_pasted(visit, server, team):
    page = visit(server, team.name, "/phones/add/")
    page.get_by_role("link", name="Simulated").click()
    page.get_by_role("button", name="Add the phone").click()
    pasted = page.locator("#command").inner_text()
    env = {"PATH": server.env["PATH"]}  # and nothing else of the server's
    with subprocess.Popen(pasted, shell=True, env=env, stdin=subprocess.DEVNULL, process_group=0) as shell:
        try:
            expect(check(page, "Passwords")).to_contain_text("Passed", timeout=90_000)
        finally:
            os.killpg(shell.pid, signal.SIGKILL)


def test_the_steps_for_a_cable_give_one_token_to_the_agent_and_its_doctor(visit, server, team):
    team.add_device("Phone")
    page = visit(server, team.name, "/phones/add/", viewport=NARROW)
    page.get_by_role("link", name="With a cable").click()
    expect(page.get_by_label("Name")).to_have_value("Phone 2")
    page.get_by_role("button", name="Add the phone").click()
    token, _, *words = shlex.split(page.locator("#command").inner_text())
    assert words == ["phone", "--server", server.url]
    expect(page.locator("#diagnosis")).to_contain_text(f"phone doctor --server {server.url}")
    expect(page.locator("#diagnosis")).to_contain_text(token)
    assert_accessible(page)


def test_the_command_for_a_hosted_phone_waits_for_a_proper_address(visit, server, team):
    page = visit(server, team.name, "/phones/add/", viewport=NARROW)
    page.get_by_role("link", name="Hosted").click()
    page.get_by_role("button", name="Add the phone").click()
    address = page.get_by_label("The service's MCP address")
    address.fill("phones")
    address.press("Enter")
    expect(page.get_by_text("Give the whole address")).to_be_visible()
    expect(page.locator("#command")).to_have_count(0)

    address.fill("https://phones.example.com/v1/mcp")
    address.press("Enter")
    expect(page.locator("#command")).to_contain_text("relay --upstream https://phones.example.com/v1/mcp --server")
    assert_accessible(page)
    assert phones_of(team) == 1


@widths
def test_a_reviewer_is_told_that_it_takes_an_operator(visit, server, team, viewport):
    server.evaluate(f"User.objects.get(username={team.name!r}).memberships.update(role='reviewer')")
    page = visit(server, team.name, "/phones/add/", viewport=viewport)
    expect(page.get_by_text("Only an operator")).to_be_visible()
    expect(page.get_by_role("link", name="With an app")).to_have_count(0)
    assert_accessible(page)


@pytest.mark.slow
@pytest.mark.parametrize("viewport", [DESKTOP, NARROW])
def test_an_operator_renames_and_removes_a_phone(visit, server, team, viewport):
    team.phone()
    page = visit(server, team.name, "/overview/", viewport=viewport)
    page.on("dialog", lambda dialog: dialog.accept())
    assert_accessible(page)
    page.get_by_role("link", name="Edit Pixel").click()
    page.get_by_label("Name").fill("Till")
    assert_accessible(page)
    page.get_by_role("button", name="Rename").click()
    page.get_by_role("link", name="Edit Till").click()
    page.get_by_role("button", name="Remove this phone").click()
    expect(page.get_by_text("No phones here")).to_be_visible()
