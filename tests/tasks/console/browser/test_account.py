import pytest
from playwright.sync_api import expect

from tests.support.cast import PASSWORD
from tests.support.clients import McpClient
from tests.support.pages import assert_accessible, log_in

pytestmark = [pytest.mark.slow, pytest.mark.any_size]


def test_a_key_is_shown_once_works_and_can_be_revoked(visit, server, team):
    page = visit(server, team.name, "/keys/")
    page.get_by_label("What is it for?").fill("laptop")
    page.get_by_role("button", name="Make a key").click()
    secret = page.locator("#new-key").inner_text()
    assert_accessible(page)
    with McpClient(server.url, secret) as call:
        assert call("list_devices")["devices"] == []

        page.reload()
        assert secret not in page.content()
        page.once("dialog", lambda dialog: dialog.accept())
        page.get_by_role("row", name="laptop").get_by_role("button", name="Revoke").click()
        expect(page.get_by_text("“laptop” is revoked.")).to_be_visible()
        with pytest.raises(Exception, match="401"):
            call("list_devices")


def test_a_new_password_logs_other_browsers_out(visit, server, team):
    other = visit(server, team.name, "/keys/")
    page = visit(server, team.name, "/password/")
    page.get_by_label("Old password").fill(PASSWORD)
    for field in page.get_by_label("New password").all():
        field.fill("quite-another-one-8")
    page.get_by_role("button", name="Change password").click()
    expect(page.get_by_text("Your password is changed")).to_be_visible()

    expect(other.get_by_role("heading", name="Log in")).to_be_visible()
    assert_accessible(other)
    log_in(other, team.name, "quite-another-one-8")
    expect(other.get_by_role("heading", name="Keys")).to_be_visible()
