"""Authenticator apps, passkeys and single sign-on, against a provider on this machine."""

import contextlib
import json
import subprocess
import sys

import httpx2
import pytest
from playwright.sync_api import expect

from tests.support.identity_provider import CLIENT_ID, CLIENT_SECRET
from tests.support.pages import DESKTOP, NARROW, assert_accessible, log_in
from tests.support.second_factor import code_from
from tests.support.server import Server, eventually, free_port

pytestmark = [pytest.mark.slow, pytest.mark.any_size]
both_roles = pytest.mark.parametrize(
    ("role", "viewport", "theme"), [("operator", DESKTOP, "light"), ("reviewer", NARROW, "dark")]
)


def answers(url):
    with contextlib.suppress(httpx2.TransportError):
        return httpx2.get(url, trust_env=False)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """At localhost, since a passkey is bound to a name. Its provider runs beside it."""
    folder, port = tmp_path_factory.mktemp("sso"), free_port()
    issuer = f"http://127.0.0.1:{port}"
    given = {"ISSUER": issuer, "CLIENT_ID": CLIENT_ID, "CLIENT_SECRET": CLIENT_SECRET, "NAME": "Acme ID"}
    with Server(folder, **{f"HANDRAIL_OIDC_{name}": value for name, value in given.items()}) as server:
        server.url = f"http://localhost:{server.port}"
        command = ["-m", "tests.support.identity_provider", folder, str(port), f"{server.url}/login/sso/callback/"]
        server.provider = subprocess.Popen([sys.executable, *command], env=server.env)
        server.processes.append(server.provider)
        server.start()
        eventually(lambda: answers(issuer), 120)
        yield server
    assert "Traceback" not in server.log.read_text()


@pytest.fixture
def stranger_at(visit, server):
    def page_at(path="/", **options):
        page = visit.anonymous(server, **options)
        page.on("dialog", lambda dialog: dialog.accept())
        page.goto(path)
        return page

    return page_at


def click(page, name):
    page.get_by_role("button", name=name, exact=True).or_(page.get_by_role("link", name=name, exact=True)).click()


def sees(page, heading):
    expect(page.get_by_role("heading", name=heading, exact=True)).to_be_visible()
    assert_accessible(page)


def log_out(page, name):
    page.get_by_role("button", name=name).click()
    click(page, "Log out")


def set_up_an_app(page):
    click(page, "Set up an app")
    sees(page, "Set up an authenticator app")
    seed = page.locator("#setup-key").inner_text()
    page.get_by_label("The code that the app shows").fill(code_from(seed))
    page.get_by_role("button", name="Set it up").dblclick()
    sees(page, "Recovery codes")
    return seed, page.locator("#recovery-codes").inner_text().split()


@both_roles
def test_a_pool_requires_a_second_factor_of_someone_who_is_logged_in(server, team, stranger_at, role, viewport, theme):
    team.add_user(name := f"{team.name}-{role}", role=role)
    page = stranger_at("/tasks/", viewport=viewport, color_scheme=theme)
    log_in(page, name)
    sees(page, "Jobs")
    server.run("setpool", team.name, "--second-factor", "required")
    expect(page.get_by_text(f"The pool {team.name} requires one")).to_be_visible()  # with no click: its socket ended
    sees(page, "Logging in")
    _, codes = set_up_an_app(page)
    click(page, "Go on")
    sees(page, "Jobs")

    log_out(page, name)
    log_in(page, name)
    sees(page, "Give your second factor")
    page.get_by_label("Code").fill(codes[0])
    page.get_by_role("button", name="Log in").dblclick()
    sees(page, "Queue")
    page.goto("/account/")
    expect(page.get_by_text("You have 9 left")).to_be_visible()
    click(page, "Make new codes")
    expect(page.locator("#recovery-codes")).not_to_contain_text(codes[1])


@both_roles
def test_a_passkey_is_added_used_and_removed(team, stranger_at, role, viewport, theme):
    team.add_user(name := f"{team.name}-{role}", role=role)
    page = stranger_at("/account/", viewport=viewport, color_scheme=theme)
    tools = page.context.new_cdp_session(page)
    tools.send("WebAuthn.enable")
    device = {"protocol": "ctap2", "transport": "internal", "hasUserVerification": True, "isUserVerified": True}
    key = tools.send("WebAuthn.addVirtualAuthenticator", {"options": device})
    log_in(page, name)
    click(page, "Add a passkey")
    sees(page, "Add a passkey")
    page.get_by_label("Name").fill("Laptop <b>1</b>")
    click(page, "Add it")
    sees(page, "Recovery codes")
    page.goto("/account/passkeys/add/")
    click(page, "Add it")
    expect(page.get_by_role("alert")).to_contain_text("already holds a passkey")

    log_out(page, name)
    log_in(page, name)
    sees(page, "Give your second factor")
    tools.send("WebAuthn.setResponseOverrideBits", key | {"isBogusSignature": True})
    click(page, "Use a passkey")
    expect(page.get_by_role("alert")).to_contain_text("That is wrong")
    tools.send("WebAuthn.setResponseOverrideBits", key)
    click(page, "Use a passkey")
    sees(page, "Queue")

    page.goto("/account/confirm-by-passkey/?next=/account/confirmed/")
    sees(page, "Confirm that it is you")
    click(page, "Use a code instead")
    sees(page, "Confirm that it is you")
    click(page, "Use a passkey instead")
    click(page, "Use a passkey")
    sees(page, "It is you")
    page.goto("/account/")
    sees(page, "Logging in")
    click(page, "Remove Laptop <b>1</b>")
    expect(page.get_by_text("The passkey is removed")).to_be_visible()
    expect(page.get_by_role("heading", name="Recovery codes")).to_have_count(0)


def at_the_provider(page, subject, decision="Authorize", **claims):
    page.get_by_label("Claims").fill(json.dumps({"sub": subject, **claims}))
    click(page, "Go on")
    click(page, decision)


def test_a_newcomer_gets_no_pool_and_keeps_a_second_factor(server, team, stranger_at):
    team.phone()
    claims = {"preferred_username": "nia", "email": "nia@example.com", "email_verified": True, "groups": [team.name]}
    page = stranger_at("/?from=here")
    sees(page, "Log in")
    click(page, "Use Acme ID")
    at_the_provider(page, "subject-1", **claims)
    sees(page, "You are in no pool yet")
    assert page.url == f"{server.url}/?from=here"
    made = (
        "u = User.objects.get(username='nia'); result = [u.email, u.is_staff, u.has_usable_password(), u.pools.count()]"
    )
    assert server.evaluate(made) == ["nia@example.com", False, False, 0]

    page.goto("/account/")
    expect(page.get_by_role("button", name="Disconnect")).to_have_count(0)
    seed, _ = set_up_an_app(page)
    log_out(page, "nia")
    click(page, "Use Acme ID")
    at_the_provider(page, "subject-1", **claims)
    page.get_by_label("Code").fill(code_from(seed))
    click(page, "Log in")
    sees(page, "You are in no pool yet")

    server.evaluate("u = User.objects.get(username='nia'); u.is_active = False; u.save(); result = None")
    page = stranger_at()
    click(page, "Use Acme ID")
    at_the_provider(page, "subject-1", **claims)
    expect(page.get_by_text("Your account here is inactive")).to_be_visible()


def test_no_name_or_address_leads_to_an_account_until_its_owner_connects(server, team, stranger_at):
    server.evaluate(f"result = User.objects.filter(username={team.name!r}).update(email='own@example.com')")
    page = stranger_at()
    click(page, "Use Acme ID")
    at_the_provider(page, "subject-2", preferred_username=team.name.upper())
    expect(page.get_by_text("There is already an account named")).to_be_visible()
    for subject, is_verified in (("subject-3", True), ("subject-4", False)):
        other = stranger_at()
        click(other, "Use Acme ID")
        at_the_provider(other, subject, email="own@example.com", email_verified=is_verified)
        sees(other, "You are in no pool yet")
    assert server.evaluate("result = User.objects.filter(email='own@example.com').count()") == 2

    log_in(page, team.name)
    sees(page, "Queue")
    page.goto("/account/")
    for subject, outcome in (("subject-3", "already logs in to another"), ("subject-2", "now logs you in")):
        click(page, "Connect")
        at_the_provider(page, subject)
        expect(page.get_by_text(outcome)).to_be_visible()
    sees(page, "Logging in")
    log_out(page, team.name)
    click(page, "Use Acme ID")
    at_the_provider(page, "subject-2")
    expect(page.get_by_role("button", name=team.name)).to_be_visible()
    page.goto("/account/")
    click(page, "Disconnect")
    expect(page.get_by_role("button", name="Connect", exact=True)).to_be_visible()


def test_a_refusal_or_a_forged_return_logs_nobody_in(stranger_at):
    page = stranger_at()
    click(page, "Use Acme ID")
    at_the_provider(page, "subject-5", "Deny")
    expect(page.get_by_text("did not finish")).to_be_visible()
    page.goto("/login/sso/callback/?code=made-up&state=made-up")
    expect(page.get_by_text("did not finish")).to_be_visible()


def test_a_provider_that_is_down_is_named_and_passwords_still_work(server, team, stranger_at):
    server.provider.kill()  # so this comes last
    server.provider.wait()
    page = stranger_at()
    click(page, "Use Acme ID")
    expect(page.get_by_text("The provider of Acme ID cannot be reached")).to_be_visible()
    log_in(page, team.name)
    sees(page, "Queue")


@pytest.mark.parametrize(
    ("given", "cause"),
    [({"ISSUER": "http://login.example"}, "must start with https"), ({"ISSUER": "https://login.example"}, "CLIENT_ID")],
)
def test_settings_that_cannot_work_stop_the_start(tmp_path, given, cause):
    server = Server(tmp_path, **{f"HANDRAIL_OIDC_{name}": value for name, value in given.items()})
    assert cause in server.run("check", check=False).stderr
