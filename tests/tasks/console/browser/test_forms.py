import re

import pytest
from playwright.sync_api import expect

from tests.support.server import eventually

pytestmark = pytest.mark.slow


def test_back_and_reload_keep_what_was_typed_and_sending_it_again_does_nothing(visit, server, team):
    team.phone()
    page = visit(server, team.name, "/tasks/new/")
    goal, from_home = page.get_by_label("What should the phone do?"), page.get_by_label("Begin from the home screen")
    goal.fill("Buy coffee beans")
    from_home.uncheck()
    page.reload()
    expect(goal).to_have_value("Buy coffee beans")
    expect(from_home).not_to_be_checked()

    page.get_by_role("button", name="Start").dblclick()
    expect(page.get_by_role("heading", name="Buy coffee beans")).to_be_visible()
    job = page.url
    page.go_back()
    expect(goal).to_have_value("Buy coffee beans")
    page.get_by_role("button", name="Start").click()
    expect(page.get_by_text("You had already sent that form")).to_be_visible()
    assert page.url == job

    page.goto("/tasks/new/")
    expect(goal).to_have_value("")


def test_a_secret_is_never_kept_as_a_draft(visit, server, team, ask):
    page = visit(server, team.name, ask("captcha", "What does it say?").page)
    page.get_by_label("What it says").fill("7kq4m")
    assert "7kq4m" not in page.evaluate("JSON.stringify(sessionStorage)")


def test_a_double_click_makes_one_key_and_shows_it_even_with_no_script(visit, server, team):
    page = visit(server, team.name, "/keys/", java_script_enabled=False)
    page.get_by_label("What is it for?").fill("Laptop")
    page.get_by_role("button", name="Make a key").dblclick()
    expect(page.locator("#new-key")).to_be_visible()
    assert server.evaluate(f"result = ApiKey.objects.filter(user__username={team.name!r}, name='Laptop').count()") == 1
    page.goto("/logout/")
    expect(page.get_by_text("Nothing was changed")).to_be_visible()


def test_a_click_waits_for_a_script_that_is_slow_to_arrive(visit, server, team, ask):
    page, held = visit(server, team.name, "/keys/"), []
    page.route("**/takeover.js", lambda route: held.append(route))
    page.goto(ask().page, wait_until="commit")
    page.get_by_role("button", name="Take over").click()
    eventually(lambda: page.title() and held)[0].continue_()  # Playwright fills `held` only during its own calls
    expect(page.get_by_role("button", name="Hand back")).to_be_visible()


def test_times_name_their_zone(visit, server, team, ask):
    page = visit(server, team.name, f"/tasks/{ask().asked}/", timezone_id="Asia/Tokyo", locale="en-US")
    times = page.locator("time[data-local]")
    expect(times).to_have_text([re.compile(r"GMT\+9$")] * max(times.count(), 1))
