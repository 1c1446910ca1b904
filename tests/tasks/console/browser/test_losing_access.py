import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.slow


def test_losing_a_pool_clears_its_open_pages(visit, server, team, ask):
    phone = ask(prompt="Pay the rent?")
    queue, handoff = visit(server, team.name), visit(server, team.name, phone.page)
    expect(queue.get_by_text("Pay the rent?")).to_be_visible()
    server.evaluate(f"User.objects.get(username={team.name!r}).pools.clear()")
    expect(queue.get_by_text("Pay the rent?")).to_have_count(0)
    expect(queue).to_have_title("Queue · Handrail")
    expect(handoff.get_by_role("heading", name="Not found")).to_be_visible()


def test_logging_out_ends_the_other_tabs(visit, server, team, ask):
    page = visit(server, team.name)
    other_tab = page.context.new_page()
    other_tab.goto(ask().page)
    page.get_by_role("button", name=team.name).click()
    page.get_by_role("button", name="Log out").click()
    expect(other_tab.get_by_role("heading", name="Log in")).to_be_visible()
