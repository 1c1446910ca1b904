import re

import pytest
from playwright.sync_api import expect

from tests.support.pages import NARROW

LOGIN = [{"name": "email", "label": "Email"}, {"name": "password", "label": "Password"}]


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def is_open(team, phone):
    return team.call("phone_task_status", task_id=phone.asked)["handoff"]["state"] == "open"


def test_the_queue_follows_handoffs_as_they_come_and_go(visit, server, team, ask):
    page = visit(server, team.name)
    expect(page.get_by_text("Nothing is waiting")).to_be_visible()
    first, _ = ask(prompt="Pay the rent?"), ask("captcha", "Solve this", goal="Count tickets", name="Galaxy")
    items = page.locator("[data-item]")
    expect(items).to_have_text([re.compile("Pay the rent"), re.compile(r"Count tickets.*Solve this.*Galaxy", re.S)])
    expect(page).to_have_title("(2) Queue · Handrail")

    team.call("phone_task_message", task_id=first.asked, approved=True)
    expect(items).to_have_text([re.compile("Solve this")])
    expect(page).to_have_title("(1) Queue · Handrail")
    page.get_by_label("Kind").select_option("Confirmation")
    expect(page.get_by_text("Nothing matches these filters")).to_be_visible()


@pytest.mark.slow
def test_nothing_in_the_queue_moves_under_the_pointer(visit, server, team, ask):
    first, _ = ask(prompt="Pay the rent?"), ask(prompt="Pay the gas?")
    page = visit(server, team.name)
    aimed_at = page.get_by_role("link", name="Pay the gas?")
    aimed_at.hover()
    place = aimed_at.bounding_box()

    team.call("phone_task_message", task_id=first.asked, approved=True)
    ask(prompt="Pay the water?")
    expect(page.get_by_text("Pay the water?")).to_be_visible()
    expect(page.locator(".gone")).to_contain_text("Pay the rent?")
    assert aimed_at.bounding_box() == place

    page.mouse.move(0, 0)
    expect(page.get_by_text("Pay the rent?")).to_have_count(0)


@pytest.mark.slow
def test_two_reviewers_see_each_other_and_neither_loses_a_word(visit, server, team, colleague, ask):
    phone = ask()
    queue, theirs = visit(server, team.name), visit(server, colleague, phone.page)
    expect(queue.get_by_text(f"{colleague} has it open")).to_be_visible()

    mine = visit(server, team.name, phone.page, viewport=NARROW)
    expect(mine.get_by_text(f"{colleague} has it open")).to_be_visible()
    expect(theirs.get_by_text(f"{team.name} has it open")).to_be_visible()
    note = mine.get_by_label("Note")
    note.fill("Only if it is dec")
    place = button(mine, "Approve").bounding_box()

    button(theirs, "Decline").click()
    expect(mine.locator("#outcome")).to_contain_text(f"{colleague} declined this")
    expect(note).to_have_value("Only if it is dec")
    expect(button(mine, "Approve")).to_be_disabled()
    assert button(mine, "Approve").bounding_box() == place
    assert phone.start()["continues"]["answer"]["approved"] is False


@pytest.mark.slow
def test_whoever_is_typing_is_told_who_dismissed_it(visit, server, team, colleague, ask):
    phone = ask()
    mine, theirs = visit(server, team.name, phone.page), visit(server, colleague, phone.page)
    mine.keyboard.press("Tab")
    mine.keyboard.press("Enter")
    mine.keyboard.type("Only if")
    theirs.once("dialog", lambda dialog: dialog.accept())
    button(theirs, "Dismiss").click()
    expect(mine.locator("#outcome")).to_contain_text(f"{colleague} dismissed the question")
    expect(mine.get_by_label("Note")).to_have_value("Only if")


@pytest.mark.slow
def test_the_focus_passes_on_when_a_colleague_answers_its_item(visit, server, team, ask):
    first, _ = ask(prompt="Pay the rent?"), ask(prompt="Pay the gas?")
    page = visit(server, team.name)
    page.keyboard.press("j")
    team.call("phone_task_message", task_id=first.asked, approved=True)
    expect(page.get_by_role("link", name="Pay the gas?")).to_be_focused()


@pytest.mark.slow
def test_questions_on_one_phone_are_opened_only_when_they_can_be_answered(visit, server, team, ask):
    phone = ask(prompt="Pay the rent?")
    phone.start(second := team.call.start(phone.id))
    phone.ask(prompt="Pay the gas?")
    team.call.outcome(second)
    page = visit(server, team.name, phone.page)
    expect(button(page, "Approve")).to_be_enabled()
    page.keyboard.type("nPlease")
    page.keyboard.press("Control+Enter")
    expect(page.get_by_text("1 other question waits on this phone. It can be answered once")).to_be_visible()

    assert phone.start()["continues"]["answer"]["text"] == "Please"
    phone.finish()
    expect(page.get_by_role("link", name="Open the next")).to_be_visible()
    page.keyboard.press("o")
    expect(page.get_by_role("heading", name="Pay the gas?")).to_be_visible()


@pytest.mark.slow
def test_leaving_a_handoff_gives_up_the_claim(visit, server, team, colleague, ask):
    phone = ask()
    queue, theirs = visit(server, team.name), visit(server, colleague, phone.page)
    expect(queue.get_by_text("has it open")).to_be_visible()
    theirs.close()
    expect(queue.get_by_text("has it open")).to_have_count(0, timeout=20_000)  # sooner than it would lapse


@pytest.mark.slow
def test_a_refused_answer_keeps_what_was_typed(visit, server, team, ask):
    phone = ask("need_login_details", "Sign in to the shop", fields=LOGIN)
    page = visit(server, team.name, phone.page)
    email, password = page.get_by_label("Email"), page.get_by_label("Password")
    email.fill("buyer@example.com")
    password.fill("open sesame")
    expect(password).to_have_attribute("type", "password")

    phone.start(team.call.start(phone.id, "Read the latest SMS"))
    button(page, "Send").click()
    expect(page.get_by_role("alert")).to_contain_text("working on another job")

    phone.hang_up()
    expect(page.get_by_text("The phone is offline")).to_be_visible()
    if phone.connect().task:  # unless it was away for longer than the grace period
        phone.finish()
    expect(page.get_by_text("The phone is offline")).to_be_hidden()

    page.route("**/answer/", lambda route: route.abort(), times=1)
    button(page, "Send").click()
    expect(page.get_by_role("alert")).to_contain_text("did not confirm")
    assert all(error.startswith("htmx:") for error in visit.errors)
    visit.errors.clear()

    password.press("Enter")
    expect(page.get_by_text("You answered")).to_be_visible()
    assert phone.start()["continues"]["answer"]["fields"] == {"email": "buyer@example.com", "password": "open sesame"}
    assert "sesame" not in page.content() + page.url + server.log.read_text()


def test_a_double_click_answers_once_and_never_the_next_question(visit, server, team, ask):
    first, second = ask(prompt="Pay 9.80?"), ask(prompt="Pay 980.00?")
    page = visit(server, team.name, first.page)
    button(page, "Approve").dblclick()
    expect(page.get_by_role("heading", name="Pay 980.00?")).to_be_visible()

    # The second half of a slow double click, which lands on the new page.
    button(page, "Approve").hover()
    expect(button(page, "Approve")).to_be_enabled()
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)

    page.once("dialog", lambda dialog: dialog.accept())
    button(page, "Dismiss").click()
    expect(page.locator("#timeline")).to_contain_text(f"{team.name} dismissed the question")
    assert team.call("phone_task_status", task_id=second.asked)["handoff"]["state"] == "closed"
    assert server.evaluate(f"result = Task.objects.filter(device={first.id!r}).count()") == 2


@pytest.mark.slow
def test_the_keyboard_clears_a_handoff_but_no_single_key_does(visit, server, team, ask):
    first, second = ask(prompt="Pay the rent?"), ask(prompt="Pay the gas?", fields=[{"name": "PIN"}])
    page = visit(server, team.name)
    for key in "jjkjo":
        page.keyboard.press(key)
    page.wait_for_url(second.page)
    expect(button(page, "Approve")).to_be_enabled()
    posts = []
    page.on("request", lambda request: request.method == "POST" and posts.append(request.url))
    for key in ("Enter", "Space", "y", "a", "o"):
        page.keyboard.press(key)
    page.get_by_label("PIN").press("Enter")
    page.keyboard.press("Escape")
    page.keyboard.press("k")
    page.wait_for_url(first.page)
    assert posts == []

    expect(button(page, "Approve")).to_be_enabled()
    page.keyboard.press("Control+Enter")
    page.wait_for_url(second.page)
    assert first.start()["continues"]["answer"]["approved"] is True
    assert is_open(team, second)

    expect(button(page, "Decline")).to_be_enabled()
    button(page, "Decline").press("Control+Enter")
    assert second.start()["continues"]["answer"]["approved"] is False


@pytest.mark.slow
def test_shortcuts_can_be_switched_off(visit, server, team, ask):
    ask()
    page = visit(server, team.name)
    page.keyboard.press("?")
    page.get_by_label("Use shortcuts").uncheck()
    page.reload()
    page.keyboard.press("j")
    expect(page.locator("[data-item]")).not_to_be_focused()

    button(page, team.name).click()
    button(page, "Keyboard shortcuts").click()
    page.get_by_label("Use shortcuts").check()
    button(page, "Close").click()
    page.keyboard.press("j")
    expect(page.locator("[data-item]")).to_be_focused()
