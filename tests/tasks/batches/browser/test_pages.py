"""In Chromium, against a real server."""

import csv
import re

import pytest
from playwright.sync_api import expect

from tests.support.batch_pages import approve_in_advance, look_at, press, upload

HOSTILE = "<img src=x onerror=alert(1)>"


@pytest.mark.slow
def test_a_batch_goes_from_upload_to_download(open_page, team):
    page = open_page("/batches/")
    team_phone = team.phone()
    page.get_by_role("link", name="New batch").click()
    page.get_by_label("Name", exact=True).fill("Spring orders")
    page.get_by_label("Prompt", exact=True).fill("Tell {nmae} that order {order} is ready")
    upload(page, f"Orders\r\nName;Order\r\nZoë;007\r\n{HOSTILE};+49\r\nBo;3\r\n")
    approve_in_advance(page)
    page.get_by_label("With exactly the text").fill("Order {order} is ready")
    press(page, "Preview")
    expect(page.get_by_role("alert")).to_contain_text("no column named 'nmae'")
    look_at(page, "form")

    page.get_by_label("Prompt", exact=True).fill("Tell {name} that order {order} is ready")  # the file is still chosen
    press(page, "Preview")
    expect(page.get_by_role("cell", name=f"Tell {HOSTILE} that order +49 is ready")).to_be_visible()
    look_at(page, "preview")
    press(page, "Start 3 rows")

    assert team_phone.start()["prompt"] == "Tell Zoë that order 007 is ready"
    team_phone.ask(guarded={"kind": "send", "app": "sim.messages", "recipient": "Zoë", "draft": "Order 007 is ready"})
    assert team_phone.start()["continues"]["answer"]["approved"] is True
    team_phone.report("step", summary="Tapped Send", deed={"kind": "send"})
    team_phone.finish(summary="=1+1")
    team_phone.start()
    team_phone.finish("agent_error", message="The app crashed.")
    asking = team_phone.start()["task_id"]
    team_phone.ask()
    expect(page.get_by_text("2 of 3 rows finished")).to_be_visible()
    expect(page.get_by_text("1 row is waiting for a reviewer.")).to_be_visible()
    look_at(page, "running")
    team.call.outcome(asking)
    team.call("phone_task_message", task_id=asking, approved=False)
    team_phone.start()
    team_phone.finish()
    expect(page.get_by_text("3 of 3 rows finished")).to_be_visible()

    page.get_by_label("Row 4").check()
    press(page, "Retry the ticked rows")
    expect(page.get_by_role("heading", name="A phone had started 1 row")).to_be_visible()
    look_at(page, "retry")
    press(page, "Retry anyway")
    team_phone.start()
    team_phone.finish(summary="Told")
    expect(page.get_by_role("link", name="Done 2")).to_be_visible()

    with page.expect_download() as download:
        page.get_by_role("link", name="Download results as CSV").click()
    with download.value.path().open(encoding="utf-8-sig", newline="") as file:
        rows = [(row["Order"], row["state"], row["result"], row["approved_by"]) for row in csv.DictReader(file)]
    assert rows == [
        ("'007", "done", "'=1+1", f"{team.name} (in advance)"),
        ("'+49", "done", "Told", ""),
        ("3", "declined", "", ""),
    ]

    page.get_by_role("link", name=re.compile("order \\+49")).click()
    expect(page.get_by_text("The app crashed.")).to_be_visible()
    look_at(page, "row")
    page.goto("/batches/")
    look_at(page, "batches")


def test_a_schedule_shows_its_next_runs_and_the_tick_fires_it(open_page, team, server):
    page = open_page("/schedules/new/")
    team_phone = team.phone()
    page.get_by_label("Name", exact=True).fill("Evening orders")
    page.get_by_label("Prompt", exact=True).fill("Greet {name}")
    page.get_by_label("Cron").fill("30 21 1 * *")
    page.get_by_label("Time zone").fill("Asia/Tokyo")
    expect(page.get_by_text("at 21:30 JST")).to_have_count(5)
    page.get_by_label("Or pasted rows").fill("name\nAnn")
    look_at(page, "schedule-form")
    press(page, "Save")

    page.get_by_role("link", name="Give it a new sheet").click()
    upload(page, "name\nBo\n")
    press(page, "Save")
    expect(page.get_by_text("Greet Bo")).to_be_visible()
    ours = f"Schedule.objects.filter(pool__name={team.name!r})"
    server.evaluate(f"from django.utils.timezone import now; {ours}.update(next_run_at=now())")
    assert team_phone.start()["prompt"] == "Greet Bo"
    expect(page.get_by_text("Runs are skipped until it gets a new one.")).to_be_visible()
    look_at(page, "schedule")
    page.goto("/schedules/")
    look_at(page, "schedules")
