"""Changing one's mind, going back, and being told what to do next."""

import os

import pytest
from playwright.sync_api import expect

from tests.support.batch_pages import approve_in_advance, fill_in, look_at, press

pytestmark = [pytest.mark.slow, pytest.mark.any_size]


def start(page):
    press(page, "Preview")
    press(page, "Start 1 row")


def new_schedule(open_page, rows="name\nAnn"):
    page = open_page("/schedules/new/")
    fill_in(page, "Greet {name}" if rows else "Say hello", rows)
    page.get_by_label("run once on every phone").set_checked(not rows)
    page.get_by_label("Cron").fill("0 8 1 1 *")
    press(page, "Save")
    expect(page.get_by_role("heading", name="Next runs")).to_be_visible()
    return page


def test_change_on_the_preview_keeps_the_rows(open_page):
    page = open_page("/batches/new/")
    fill_in(page, rows="name,town\nAnn,Oslo\nBo,Rome")
    press(page, "Preview")
    page.get_by_role("link", name="Change", exact=True).click()
    expect(page.get_by_text("keep the 2 rows that it has")).to_be_visible()
    page.get_by_label("Prompt", exact=True).fill("Meet {name} in {town}")
    press(page, "Preview")
    expect(page.get_by_role("cell", name="Meet Bo in Rome")).to_be_visible()


def test_a_file_that_was_corrected_on_disk_is_asked_for_again(open_page, tmp_path):
    page, file = open_page("/batches/new/"), tmp_path / "rows.csv"
    file.write_text("nmae\nAnn")
    os.utime(file, (1, 1))  # so that the correction has another time, however soon it comes
    fill_in(page, rows="")
    page.get_by_label("A file").set_input_files(file)
    press(page, "Preview")
    expect(page.get_by_role("alert")).to_contain_text("no column named 'name'")
    file.write_text("name\nAnnabel")
    press(page, "Preview")
    expect(page.get_by_role("alert")).to_have_text("“rows.csv” has changed since you chose it. Choose it again.")
    page.get_by_label("A file").set_input_files(file)
    press(page, "Preview")
    expect(page.get_by_role("cell", name="Greet Annabel")).to_be_visible()


def test_the_retry_warning_outlasts_a_reload_its_links_and_back(open_page, team):
    page, phone = open_page("/batches/new/"), team.phone()
    fill_in(page)
    start(page)
    phone.start()
    phone.finish()
    page.get_by_label("Row 2").check()
    press(page, "Retry the ticked rows")
    warning = page.get_by_role("heading", name="1 row may have acted already")
    expect(warning).to_be_visible()
    page.reload()
    page.get_by_role("link", name="Row 2").click()
    expect(page.get_by_role("heading", name="Attempt 1")).to_be_visible()
    page.go_back()
    press(page, "Retry anyway")
    expect(page.get_by_text("Queued 1 row again.")).to_be_visible()
    page.go_back()
    page.reload()
    expect(page.get_by_role("heading", name="Nothing to confirm")).to_be_visible()
    look_at(page, "nothing-to-confirm")


def test_choosing_to_approve_nothing_is_enough(open_page):
    page = open_page("/batches/new/")
    fill_in(page)
    approve_in_advance(page)
    page.get_by_label("Send", exact=True).uncheck()
    press(page, "Preview")
    expect(page.locator("dt:text('Approved in advance') + dd")).to_have_text("Nothing")


def test_a_row_says_why_a_person_was_asked_and_that_it_was_cancelled_there(open_page, team):
    page, phone = open_page("/batches/new/"), team.phone()
    fill_in(page, 'Send "Hi" to {name}')
    approve_in_advance(page, "com.whatsapp")
    start(page)
    phone.start()
    phone.ask(prompt="Send it?", guarded={"kind": "send", "app": "com.whatsapp.w4b", "recipient": "Ann", "draft": "Hi"})
    why = page.get_by_text("the app is 'com.whatsapp.w4b', not 'com.whatsapp'")
    expect(why).to_be_visible()

    page.once("dialog", lambda dialog: dialog.accept())
    press(page, "Cancel")
    expect(page.locator("#row-2")).to_contain_text(f"{team.name} cancelled the job. The phone had asked: Send it?")
    page.get_by_role("link", name='Send "Hi" to Ann').click()
    expect(why).to_be_visible()


def test_saving_a_deleted_schedule_says_so(open_page):
    page = new_schedule(open_page)
    editing = open_page(f"{page.url}edit/")
    page.once("dialog", lambda dialog: dialog.accept())
    press(page, "Delete")
    expect(page.get_by_text("No schedules yet")).to_be_visible()
    press(editing, "Save")
    expect(editing.get_by_role("alert")).to_contain_text("This schedule has been deleted")


def test_back_and_save_makes_no_second_schedule(open_page):
    page = new_schedule(open_page)
    saved = page.url
    page.go_back()
    expect(page.get_by_label("Or pasted rows")).to_have_value("name\nAnn")
    press(page, "Save")
    expect(page).to_have_url(saved)
    page.goto("/schedules/")
    expect(page.get_by_role("link", name="Greetings")).to_have_count(1)


def test_a_stale_form_does_not_undo_a_colleagues_edit(open_page):
    address = f"{new_schedule(open_page).url}edit/"
    first, second = open_page(address), open_page(address)
    first.get_by_label("Cron").fill("0 9 1 1 *")
    press(first, "Save")
    expect(first.get_by_role("heading", name="Next runs")).to_be_visible()
    press(second, "Save")
    expect(second.get_by_role("alert")).to_contain_text("someone changed Cron")


def test_rows_for_an_every_phone_schedule_say_to_untick_the_box(open_page):
    page = new_schedule(open_page, rows="")
    page.get_by_role("link", name="Edit").click()
    page.get_by_label("Or pasted rows").fill("name\nAnn")
    press(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("untick that box")
    page.get_by_label("run once on every phone").uncheck()
    press(page, "Save")
    expect(page.get_by_text("1 row, given")).to_be_visible()


def test_a_webhooks_url_under_the_wrong_kind_or_with_no_such_port_says_so(visit, server, team):
    team.add_user(name := f"{team.name}-root", is_staff=True, is_superuser=True)
    page = visit(server, name, "/admin/notifications/target/add/")
    page.get_by_label("Name").fill("Desk")
    page.get_by_label("Pool:").select_option(label=team.name)
    page.get_by_label("URL").fill("http://127.0.0.1:99999/hook")
    page.get_by_label("Tell of each row").check()
    page.get_by_role("button", name="Save").click()
    expect(page.locator(".field-address")).to_contain_text("choose the kind “Signed webhook”")
    expect(page.locator(".field-on_row_ended")).to_contain_text("Only a signed webhook")
    look_at(page, "target")
    page.get_by_role("radio", name="Signed webhook").check()
    page.get_by_role("button", name="Save").click()
    expect(page.locator(".field-address")).to_contain_text("port, if any, is 1 to 65535")
