"""Roles, passwords, keys and lockouts, as people meet them."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.pages import DESKTOP, NARROW, assert_accessible, log_in

pytestmark = [pytest.mark.slow, pytest.mark.any_size]

NEW_PASSWORD = "quince-harbour-58"


@pytest.fixture
def root(team):
    team.add_user(name := f"{team.name}-root", is_staff=True, is_superuser=True)
    return name


def page_of(server, model, **lookup):
    pk = server.evaluate(f"result = {model}.objects.get(**{lookup!r}).pk")
    return f"/admin/{'auth' if model == 'User' else 'devices'}/{model.lower()}/{pk}/change/"


def roles(server, team):
    held = f"Membership.objects.filter(pool__name={team.name!r}).values_list('user__username', 'role')"
    return server.evaluate(f"result = dict({held})")


@pytest.mark.parametrize("viewport", [DESKTOP, NARROW])
def test_a_stale_page_gives_nobody_their_role_back(visit, server, team, root, viewport):
    stale = visit(server, root, page_of(server, "Pool", name=team.name), viewport=viewport)
    assert_accessible(stale)
    other = visit(server, root, page_of(server, "User", username=team.name), viewport=viewport)
    other.get_by_label(f"{team.name}:", exact=True).select_option("Reviewer")
    assert_accessible(other)
    other.get_by_role("button", name="Save", exact=True).click()
    expect(other.get_by_text("was changed successfully")).to_be_visible()

    stale.get_by_role("button", name="Save", exact=True).click()
    expect(stale.get_by_text(f"someone changed {team.name} after you opened")).to_be_visible()
    assert roles(server, team) == {team.name: "reviewer", root: "operator"}


def test_a_lockout_counts_down_shows_in_the_admin_and_ends_with_a_reset(visit, server, team, root):
    server.evaluate(
        f"AccessAttempt.objects.create(username={team.name!r}, ip_address='127.0.0.1', failures_since_start=5)"
    )
    locked = visit.anonymous(server)
    locked.goto("/overview/")
    log_in(locked, team.name)
    expect(locked.get_by_text(re.compile(r"Try again in 1\d min"))).to_be_visible()
    locked.wait_for_load_state()
    locked.evaluate("() => { const now = Date.now; Date.now = () => now() + 16 * 60_000 }")
    expect(locked.get_by_text("Try again now")).to_be_visible()
    assert_accessible(locked)

    admin = visit(server, root, "/admin/")
    admin.get_by_role("navigation", name="Main").get_by_role("link", name="Users").click()
    admin.goto(page_of(server, "User", username=team.name))
    expect(admin.locator(".field-status")).to_contain_text("Locked out")
    admin.get_by_text("Reset password").click()
    reset_password(admin)
    expect(admin.locator(".field-status")).to_contain_text("Active")

    locked.get_by_role("link", name="Back to the login").click()
    log_in(locked, team.name, NEW_PASSWORD)
    expect(locked).to_have_url(f"{server.url}/overview/")


def reset_password(page):
    page.get_by_label("Password:").fill(NEW_PASSWORD)
    page.get_by_label("Password confirmation").fill(NEW_PASSWORD)
    page.get_by_role("button", name="Reset password").click()


def test_a_superuser_cannot_disable_their_own_password(visit, server, root):
    page = visit(server, root, page_of(server, "User", username=root).replace("change", "password"))
    assert_accessible(page)
    expect(page.locator("#content")).not_to_contain_text(re.compile("LDAP|Disable"))
    page.locator("#content form").evaluate(
        "form => form.append(...[['usable_password', 'false'], ['unset-password', '1']].map("
        "([name, value]) => Object.assign(document.createElement('input'), {type: 'hidden', name, value})))"
    )
    reset_password(page)
    expect(page.get_by_text("Password changed successfully")).to_be_visible()
    assert server.evaluate(f"result = User.objects.get(username={root!r}).check_password({NEW_PASSWORD!r})")


def test_a_double_click_adds_one_device_whose_history_reads_in_local_time(visit, server, team, root):
    page = visit(server, root, "/admin/devices/device/add/", timezone_id="Asia/Tokyo", locale="en-GB")
    page.get_by_label("Name").fill(name := f"ÜBER {team.name}")
    page.get_by_label("Pool:").select_option(label=team.name)
    page.get_by_role("button", name="Save").dblclick()
    token = page.locator("pre").first.inner_text()
    assert server.evaluate(f"result = Device.objects.get(name={name!r}).pk == Device.id_for_token({token!r})")

    page.get_by_role("link", name="Done").click()
    page.get_by_role("button", name="Rotate token").click()
    page.get_by_role("button", name="Yes, go ahead").click()
    expect(page.get_by_role("heading", name="New token")).to_be_visible()
    page.goto(page_of(server, "Device", name=name).replace("change", "history"))
    expect(page.get_by_role("row").last).to_contain_text(re.compile(r"GMT\+9.*Rotated the token of this device\."))
    page.goto("/admin/devices/device/")
    page.get_by_label("Search devices").fill(name.lower())
    page.get_by_role("button", name="Search").click()
    expect(page.locator("#result_list tbody tr")).to_contain_text([name])
    for path in ("/admin/devices/apikey/", page_of(server, "ApiKey", user__username=root)):
        page.goto(path)
        expect(page.locator(".field-created_at").first).to_contain_text("GMT+9")


@pytest.mark.parametrize("viewport", [DESKTOP, NARROW])
def test_a_double_click_makes_one_key_which_expires(visit, server, team, viewport):
    page = visit(server, team.name, "/keys/", viewport=viewport)
    page.get_by_label("What is it for?").fill(team.name)
    page.get_by_label("Expires").select_option("After 7 days")
    page.get_by_role("button", name="Make a key").dblclick()
    secret = page.locator("#new-key").inner_text()
    assert_accessible(page)
    made = f"key = ApiKey.objects.get(name={team.name!r})\n"
    lasts = "result = key.hint, round((key.expires_at - key.created_at).total_seconds() / 86_400)"
    assert server.evaluate(made + lasts) == [secret[:10], 7]

    server.evaluate(made + "key.expires_at = key.created_at; key.save()")
    page.goto("/keys/")
    expect(page.get_by_role("row", name=team.name)).to_contain_text("Expired")
