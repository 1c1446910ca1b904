import pytest
from playwright.sync_api import expect

from tests.support.pages import DESKTOP, NARROW, assert_accessible

pytestmark = [pytest.mark.slow, pytest.mark.any_size]
GUARDED = {"kind": "delete", "control": {"app": "com.example.mail", "name": "Bin <b>it</b>"}}
LINK = "Always or never ask before this control"


def asked(team):
    phone = team.phone()
    phone.start(task_id := team.call.start(phone.id))
    phone.ask("needs_confirmation", "Tap “Bin it”?", guarded=GUARDED)
    return phone, f"/handoffs/{task_id}/"


@pytest.mark.parametrize(("viewport", "theme"), [(DESKTOP, "light"), (NARROW, "dark")])
def test_an_operator_makes_a_rule_from_a_question_and_removes_it(visit, server, team, viewport, theme):
    phone, question = asked(team)
    page = visit(server, team.name, question, viewport=viewport, color_scheme=theme)
    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_role("link", name=LINK).click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Ask before “Bin <b>it</b>” in com.example.mail?")
    assert_accessible(page)
    page.get_by_role("button", name="Never ask").dblclick()
    expect(page.get_by_text("The rule is saved")).to_be_visible()
    page.get_by_role("button", name="Approve").click()
    assert [rule["ask"] for rule in phone.start()["guard_rules"]] == ["never"]

    page.wait_for_url("**/tasks/**")
    page.get_by_role("button", name=team.name).click()
    page.get_by_role("link", name="Guard rules").click()
    card = page.get_by_role("region", name="Never ask before")
    expect(card).to_contain_text("In force")
    assert_accessible(page)
    card.get_by_role("button", name="Remove").click()
    expect(card).to_contain_text(f"Removed by {team.name}")


def test_a_reviewer_is_offered_no_rule(visit, server, team):
    team.add_user(reviewer := f"{team.name}-reviewer", role="reviewer")
    _, question = asked(team)
    page = visit(server, reviewer, question)
    expect(page.get_by_role("button", name="Approve")).to_be_visible()
    expect(page.locator("[href^='/guard-rules/']")).to_have_count(0)
    for path in ("/guard-rules/", question.replace("handoffs", "guard-rules/question")):
        assert page.goto(path).status == 403
