"""Saving a job as a routine, and looking after one."""

import re

import pytest

from tasks import lifecycle, links, routines
from tasks.models import Routine, RoutineVersion, Task
from tests.support.routines import TEMPLATE, done_job, reports, taught
from tests.tasks.routines.pages.reviews import agreeing

PART = {"example_0": "hinges", "input_0": "part"}


@pytest.fixture
def version(phone, reviewer):
    return taught(phone, reviewer)


@pytest.fixture
def page(version):
    return version.routine.get_absolute_url()


def test_what_a_job_typed_is_suggested_as_an_input(console, phone, reviewer):
    url = f"/routines/save/{done_job(phone, reviewer).pk}/"
    assert console.get(url).context["form"].initial == PART
    preview = console.get(f"{url}preview/", PART)
    assert "Only if a run stops" in preview.text
    assert not Routine.objects.exists()

    saved = console.post(url, PART | {"name": "Stock"})
    assert saved.url == Routine.objects.get().get_absolute_url()
    version = RoutineVersion.objects.get()
    assert (version.prompt, version.source) == (TEMPLATE, preview.context["draft"].source)
    assert list(version.output_schema["properties"]) == ["count"]


def test_a_job_that_is_not_done_cannot_be_saved(console, phone, reviewer):
    task = phone.running(reviewer)
    assert "Only a job that is done" in console.post(f"/routines/save/{task.pk}/", {"name": "x"}, follow=True).text


def test_a_name_that_is_taken_becomes_a_new_version_only_after_its_review(console, phone, pool, reviewer, version):
    url, form = f"/routines/save/{done_job(phone, reviewer).pk}/", PART | {"name": "stock"}
    assert "there is a routine named “Stock” already" in console.post(url, form).text
    review = console.get(f"{url}preview/", form)
    assert "Make it version 2" in review.text

    second = routines.keep(reviewer, "Stock", routines.draft_of(pool.pk, f"{version.source}# Checked\n"), True)
    assert "changed after you looked" in console.post(url, form | agreeing(review)).text
    assert version.routine.latest == second

    console.post(url, form | agreeing(console.get(f"{url}preview/", form)))
    assert version.routine.latest.number == 3


def test_the_preview_says_when_an_example_is_left_out(console, phone, reviewer, version):
    def preview(task):
        return console.get(f"/routines/save/{task.pk}/preview/", PART | {"name": "Stock"}).text

    assert "uses only" not in preview(done_job(phone, reviewer))
    task = phone.running(reviewer, TEMPLATE.format(part="hinges"))
    (opening, _, search), end = reports()
    for step in (opening, search):
        phone.step(**step)
    phone.finish(**end)
    assert "uses only 1 of the 2 examples" in preview(task)


def test_a_stale_page_undoes_no_renaming(console, colleagues_console, page):
    colleagues_console.post(f"{page}rename/", {"name": "Parts", "was": "Stock"})
    assert "renamed it" in console.post(f"{page}rename/", {"name": "Stock 2", "was": "Stock"}).text
    assert Routine.objects.get().name == "Parts"


def test_a_reviewer_looks_and_changes_nothing(reviewers_console, strangers_console, phone, version, page):
    first = f"{page}versions/1/"
    picture = re.search(r'<img src="([^"]*/pictures/[^"]*)"', reviewers_console.get(page).text)[1]
    for path in (page, f"{first}export.py", f"{first}changes/", picture):
        assert reviewers_console.get(path).status_code == 200
        assert strangers_console.get(path).status_code == 404
    assert "Stock" not in strangers_console.get("/routines/").text

    form = {"name": "Mine", "was": "Stock", "input_part": "nails", "device": phone.id}
    changes = [f"{page}{verb}/" for verb in ("rename", "retire", "restore")]
    for path in (*changes, f"{first}try/", f"/routines/save/{version.task_id}/"):
        assert reviewers_console.post(path, form).status_code == 403, path
        assert strangers_console.post(path, form).status_code == 404, path
    routine = Routine.objects.get()
    assert (routine.name, routine.retired_at, routine.latest, Task.objects.count()) == ("Stock", None, version, 1)


def test_a_routine_is_tried_on_one_row_until_it_is_retired(console, phone, page):
    row = {"input_part": "{nails}", "device": phone.id}
    console.post(f"{page}versions/1/try/", row)
    assert phone.start().inputs == {"part": "{nails}"}
    phone.finish("agent_error")

    console.post(f"{page}retire/")
    assert "retired" in console.post(f"{page}versions/1/try/", row).context["form"].errors.as_text()
    assert phone.task is None


def test_a_run_is_shown_line_by_line_with_where_and_why_it_stopped(console, phone, reviewer, version, page):
    task = lifecycle.start_task(reviewer, routines.job_for(version, {"part": "nails"}), device_id=phone.id)
    phone.start()
    steps, end = reports("nails", button="Find")
    why = "The screen does not show “<Search>”."
    for line, step in enumerate(steps, 5):
        record = step["record"] | {"line": line, "stopped": why if line == 7 else ""}
        phone.step(**step | {"record": record}, replayed=line < 7, fell_back_at=7 if line == 7 else None)
    phone.finish(**end)

    shown = console.get(page)
    assert "Its only run stopped at line 7: <bdi>The screen does not show “&lt;Search&gt;”." in shown.text
    assert f'href="?run={task.pk}#line-7"' in shown.text
    assert not any(line.stops for line in shown.context["run"].lines)  # the example is shown first
    assert "/routines/save/" not in console.get(f"/tasks/{task.pk}/").text

    lines = console.get(page, {"run": task.pk}).context["run"].lines
    assert {line.number: line.stops for line in lines if line.stops} == {7: [why]}
    first, second = (links.screenshot_path(task.pk, number) for number in (1, 2))
    assert {line.number: line.pictures for line in lines if line.pictures} == {6: [first], 7: [second]}


@pytest.mark.parametrize("run", ["nonsense", "example-999", "01890000-0000-7000-8000-000000000000"])
def test_a_run_that_is_gone_gives_way_to_the_example(console, page, run):
    assert console.get(page, {"run": run}).context["chosen"].startswith("example-")
