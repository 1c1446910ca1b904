"""Editing, rehearsing, importing and going back: each new version is looked at before it goes live."""

import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from tasks import routines
from tasks.models import Job, Routine
from tests.support.cast import Phone
from tests.support.routines import taught
from tests.tasks.routines.pages.reviews import agreeing

SOURCE = '''"""Count the {part} in stock"""


def run(part: str):
    open_app("Stock")
    find("Part").type(part)
'''
LONGER = SOURCE + '    find("Search").tap()\n'
OTHER = SOURCE + '    press("enter")\n'


@pytest.fixture
def routine(reviewer, pool):
    return routines.keep(reviewer, "Stock", routines.draft_of(pool.pk, SOURCE)).routine


@pytest.fixture
def editor(routine):
    return f"{routine.get_absolute_url()}versions/1/edit/"


def save(console, page, **form):
    return console.post(page, form | agreeing(console.post(page, form)))


def sources(routine):
    return [version.source for version in routine.versions.order_by("number")]


def test_an_edit_goes_live_only_after_its_review(console, routine, editor):
    form = {"source": LONGER.replace("\n", "\r\n")}
    review = console.post(editor, form)
    assert re.search(r"<ins>.*Search", review.text)
    assert sources(routine) == [SOURCE]

    for _ in range(2):
        console.post(editor, form | agreeing(review))
    assert sources(routine) == [SOURCE, LONGER]


def test_a_review_does_not_hold_for_a_text_that_changed_after_it(console, routine, editor):
    review = console.post(editor, {"source": LONGER})
    assert "Nothing was saved" in console.post(editor, {"source": OTHER} | agreeing(review)).text
    assert sources(routine) == [SOURCE]


def test_a_colleagues_newer_version_is_shown_and_never_buried(console, colleagues_console, routine, editor):
    review = console.post(editor, {"source": LONGER})
    save(colleagues_console, editor, source=OTHER)

    again = console.post(editor, {"source": LONGER} | agreeing(review))
    assert "colleague</bdi> made version 2" in again.text
    assert re.search(r"<del>.*enter", again.text)
    assert sources(routine) == [SOURCE, OTHER]
    console.post(editor, {"source": LONGER} | agreeing(again))
    assert sources(routine) == [SOURCE, OTHER, LONGER]


def test_a_review_says_where_the_kept_runs_would_go_otherwise(console, phone, reviewer):
    version = taught(phone, reviewer)
    editor = f"{version.routine.get_absolute_url()}versions/1/edit/"
    assert "acts the same on the screens of 1" in console.post(editor, {"source": f"{version.source}# Checked\n"}).text

    review = console.post(editor, {"source": version.source.replace("Search", "Seek")}).text
    assert "acts differently on the screens of 1 of 1" in review
    assert "“Seek”" in review


@pytest.mark.parametrize("line", ["    find('Part').tip()", "    if part", "    x = '\0'"])
def test_a_mistake_is_told_with_its_line_and_is_never_saved(console, routine, editor, line):
    form = {"source": SOURCE + line}
    number = 1 if "\0" in line else 7
    assert f'data-line="{number}"' in console.post("/routines/check/", form).text
    assert f"Line {number}" in console.post(editor, form).text
    assert sources(routine) == [SOURCE]


def test_the_rehearsals_boxes_follow_the_inputs_and_keep_their_values(console, editor):
    drawn = {"signature": console.get(editor).context["rehearsal"].signature, "input_part": "nails"}
    assert "input_part" not in console.post("/routines/check/", drawn | {"source": LONGER}).text

    boxes = console.post("/routines/check/", drawn | {"source": SOURCE.replace("str)", "str, least: int)")}).text
    assert 'name="input_least"' in boxes
    assert 'value="nails"' in boxes


def test_unsaved_text_is_rehearsed_and_can_be_stopped(console, strangers_console, phone, routine):
    form = {"source": LONGER, "input_part": "nails", "device": phone.id}
    assert "Line 8" in console.post("/routines/rehearsals/", form | {"source": f"{LONGER}oops("}).text
    assert "every 1s" in console.post("/routines/rehearsals/", form).text
    assert "another job" in console.post("/routines/rehearsals/", form).text
    job = Job.objects.get()
    assert (job.rehearsal, job.inputs, sources(routine)) == (LONGER, {"part": "nails"}, [SOURCE])

    assert strangers_console.get(f"/routines/rehearsals/{job.pk}/").status_code == 404
    stopped = console.post(f"/routines/rehearsals/{job.pk}/stop/").text
    assert "Cancelled" in stopped
    assert "every 1s" not in stopped


def test_a_rehearsals_job_leads_to_its_lines(console, phone, caller):
    task = phone.running(caller, rehearsal=SOURCE)
    phone.finish(data={"ended": "stopped", "line": 7, "why": "No such button."})
    page, lines = console.get(f"/tasks/{task.pk}/").text, f"/routines/rehearsals/{task.pk}/"
    assert (lines in page, "Nothing more is needed" in page, "ended" in page.partition("<main")[2]) == (
        True,
        False,
        False,
    )
    assert "It stopped at line 7" in console.get(lines).text


def test_a_rehearsal_stays_within_the_operators_pools(strangers_console, pool):
    form = {"source": SOURCE, "input_part": "nails", "device": Phone(pool).connect(can_replay=True).id}
    assert "no such phone" in strangers_console.post("/routines/rehearsals/", form).text
    assert not Job.objects.exists()


def test_going_back_makes_the_older_program_the_next_version(console, routine, editor):
    save(console, editor, source=LONGER)
    page = f"{routine.get_absolute_url()}versions/1/go-back/"
    assert re.search(r"<del>.*Search", console.get(page).text)
    save(console, page)
    assert sources(routine) == [SOURCE, LONGER, SOURCE]

    changes = f"{routine.get_absolute_url()}versions/3/changes/"
    assert re.search(r"<del>.*Search", console.get(changes).text)
    assert "are the same" in console.get(changes, {"from": 1}).text


def test_a_retired_routine_is_not_edited_into_a_new_one(console, reviewer, routine, editor):
    review = console.post(editor, {"source": LONGER})
    routines.retire(reviewer, routine)
    assert "retired" in console.post(editor, {"source": LONGER} | agreeing(review)).text
    assert (Routine.objects.count(), sources(routine)) == (1, [SOURCE])


def test_a_routine_is_written_from_the_first_program(console, pool, routine):
    form = {"source": console.get("/routines/write/").context["source"], "pool": pool.pk}
    assert "Choose another name" in console.post("/routines/write/", form | {"name": "stock"}).text
    assert sources(routine) == [SOURCE]
    saved = console.post("/routines/write/", form | {"name": "Mine"})
    assert saved["HX-Redirect"] == Routine.objects.get(name="Mine").get_absolute_url()


def test_an_exported_file_comes_back_whole_and_replaces_nothing_unseen(console, pool, routine):
    def imported(content, **given):
        form = {"file": SimpleUploadedFile("Stock.py", content), "pool": pool.pk} | given
        return console.post("/routines/import/", form)

    export = console.get(f"{routine.get_absolute_url()}versions/1/export.py")
    assert 'filename="Stock.py"' in export["Content-Disposition"]
    imported(export.content, name="Copy")
    assert sources(Routine.objects.get(name="Copy")) == [SOURCE]

    assert "Line 6" in imported(export.content[:-3]).text
    assert "2 MiB" in imported(b" " * (routines.MAX_FILE_BYTES + 1)).text
    review = imported(LONGER.encode())
    assert sources(routine) == [SOURCE]
    imported(LONGER.encode(), **agreeing(review))
    assert sources(routine) == [SOURCE, LONGER]


def test_a_reviewer_reads_the_manual_and_edits_nothing(reviewers_console, strangers_console, routine, editor):
    assert "<code>skip(why: str)</code>" in reviewers_console.get("/routines/manual/").text
    for page in (editor, editor.replace("edit", "go-back"), f"{routine.get_absolute_url()}teach/"):
        assert reviewers_console.post(page, {"source": LONGER}).status_code == 403
        assert strangers_console.post(page, {"source": LONGER}).status_code == 404
    for page in ("write", "check", "rehearsals", "import"):
        assert reviewers_console.post(f"/routines/{page}/", {"source": LONGER}).status_code == 403
