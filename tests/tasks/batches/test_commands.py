import csv
import io
import json

import pytest
from django.core.management import CommandError, call_command
from hypothesis import given
from hypothesis import strategies as st

from tasks.batches.sheets.results_file import RESULT_COLUMNS, as_text
from tasks.models import Batch, Schedule
from tests.support.batches import tick, work


def run(*words):
    printed = io.StringIO()
    call_command(*words, stdout=printed)
    return printed.getvalue()


@pytest.fixture
def rows(tmp_path):
    path = tmp_path / "rows.csv"
    path.write_text("Name;code;phone\nZoë;007;+49170123\n=1+1;12345678901234567890;x\n", "utf-8")
    return str(path)


def test_a_dry_run_prints_the_prompts_and_needs_no_pool(db, rows):
    printed = run("createbatch", "Codes", "--prompt", "{name} {code}", "--rows", rows, "--dry-run")
    assert list(map(json.loads, printed.splitlines())) == [
        {"prompt": "Zoë 007"},
        {"prompt": "=1+1 12345678901234567890"},
    ]
    assert not Batch.objects.exists()


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        (["--pool", "nowhere"], "No pool is named 'nowhere'"),
        (["--prompt", "{nickname}"], "no column named 'nickname'"),
        (["--prompt", " "], "Give a name and a prompt"),
        (["--rows", "missing.csv"], "Cannot read 'missing.csv'"),
        (["--timeout-s", "901"], "timeout_s: .* 900"),
        (["--approve", "send"], "needs --user"),
    ],
)
def test_a_refusal_names_its_cause_and_starts_nothing(pool, rows, options, complaint):
    with pytest.raises(CommandError, match=complaint):
        run("createbatch", "Codes", "--prompt", "{name}", "--rows", rows, "--pool", "shop", *options)
    assert not Batch.objects.exists()


def test_an_export_has_the_input_then_the_results(pool, phone, rows):
    batch_id = json.loads(run("createbatch", "Codes", "--prompt", "{name}", "--rows", rows, "--pool", "shop"))[
        "batch_id"
    ]
    tick()
    task_id = phone.task.task_id
    work(phone, summary='=HYPERLINK("x")', data={"n": "é"})

    printed = run("exportbatch", batch_id)
    header, first, second = csv.reader(io.StringIO(printed))
    assert header == ["\ufeffName", "code", "phone", *RESULT_COLUMNS]
    assert first[:10] == [
        "Zoë", "007", "'+49170123", "done", "ok", '\'=HYPERLINK("x")\n{"n": "é"}', "", "false", "", "Pixel",
    ]  # fmt: skip
    assert (first[10] <= first[11], first[12], first[13].endswith(f"/tasks/{task_id}/")) == (True, "1", True)
    assert second[:4] == ["'=1+1", "12345678901234567890", "x", "active"]

    _, first, second = csv.reader(io.StringIO(run("exportbatch", batch_id, "--excel")))
    assert (first[1], second[1]) == ("'007", "'12345678901234567890")


def test_an_unknown_batch_cannot_be_exported(db):
    with pytest.raises(CommandError, match="no batch with the id 'nonsense'"):
        run("exportbatch", "nonsense")


@given(st.lists(st.text('=+-@＝a1 ",;\t\r\n\x1b', max_size=8), min_size=1, max_size=3), st.sampled_from(",;\t"))
def test_no_cell_is_a_formula_whichever_separator_the_spreadsheet_expects(cells, separator):
    file = io.StringIO()
    csv.writer(file).writerow(map(as_text, cells))
    for line in csv.reader(io.StringIO(file.getvalue(), newline=""), delimiter=separator):
        assert not any(cell.lstrip(" ").startswith(tuple("=+-@＝")) or "\x1b" in cell for cell in line)


@pytest.mark.parametrize("cell", ["007", "a-b = c", "ann@example.com", "two\nlines; or more", "2031-05-17"])
def test_a_harmless_cell_is_exported_as_it_is(cell):
    assert as_text(cell) == cell


def test_a_schedule_is_made_given_a_sheet_and_listed(pool, rows, tmp_path):
    options = ["--prompt", "{name}", "--rows", rows, "--pool", "shop", "--time-zone", "Asia/Tokyo"]
    made = json.loads(run("createschedule", "Nightly", "--cron", "0 21 * * *", *options))
    assert [words[-12:] for words in made["next_runs"]] == ["at 21:00 JST"] * 5

    (tmp_path / "new.csv").write_text("name\nBo\n")
    run("givesheet", "Nightly", "--rows", str(tmp_path / "new.csv"))
    assert Schedule.objects.get().sheet.rows == [[2, ["Bo"]]]
    assert json.loads(run("listschedules"))["schedule_id"] == made["schedule_id"]
