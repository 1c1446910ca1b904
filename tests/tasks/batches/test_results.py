"""Result columns, from the task's schema to the exported file."""

import csv
import io
import shutil
import subprocess
from datetime import datetime
from xml.etree import ElementTree

import openpyxl
import pytest
from django.core.management import CommandError, call_command

from tasks import result_columns
from tasks.batches import export, plans, sheets
from tasks.batches.sheets.results_file import RESULT_COLUMNS
from tasks.lifecycle import BadInput
from tasks.models import Batch
from tests.support.batches import batch_of, live_task, states, tick, work

pytestmark = pytest.mark.any_size

RESULTS = result_columns.parse(["note", "balance:number", "due:date", "paid:boolean"])
FOUND = [
    {"note": "=1+1", "balance": -12.5, "due": "2031-05-17", "paid": False},
    {"note": "#N/A", "balance": 12345678901234567890, "due": "1850-01-02", "paid": True},
    {"note": "007 _x0041_ \x07", "balance": 0, "due": "2031-01-01", "paid": True},
]
NAMES = ["007", "'=2", "+49 170", "Dee"]


@pytest.fixture
def batch(pool, phone):
    """Three rows are done, and the fourth brought back a figure in words."""
    batch = batch_of(pool, *NAMES, results=RESULTS)
    tick()
    for data in [*FOUND, FOUND[0] | {"balance": "about 12"}]:
        work(phone, data=data)
    return batch


def workbook(batch):
    export.write_workbook(batch, file := io.BytesIO())
    return file.getvalue()


def as_csv(batch):
    return "".join(export.csv_chunks(batch, for_excel=True)).encode()


def test_the_columns_are_each_tasks_schema(pool, phone):
    batch_of(pool, "Ann", results=RESULTS)
    tick()
    assert live_task(phone).job.output_schema == result_columns.schema_for(RESULTS)


def test_a_result_that_does_not_fit_needs_attention_and_is_kept(batch):
    assert states(batch) == ["done", "done", "done", "needs_attention"]
    misfit = batch.rows.get(number=5)
    assert ("does not fit" in misfit.error, misfit.latest.data["balance"]) == (True, "about 12")


def test_csv_has_them_before_the_last_eleven_and_marks_only_text(batch):
    header, *lines = csv.reader(io.StringIO(as_csv(batch).decode("utf-8-sig")))
    assert header == ["name", "note", "balance", "due", "paid", *RESULT_COLUMNS]
    assert [line[1:6] for line in lines] == [
        ["'=1+1", "-12.5", "2031-05-17", "false", "done"],
        ["#N/A", "'12345678901234567890", "1850-01-02", "true", "done"],
        ["007 _x0041_ �", "0", "2031-01-01", "true", "done"],
        ["", "", "", "", "needs_attention"],
    ]


def test_a_workbook_has_cells_of_their_types_and_no_formula(batch, tmp_path):
    call_command("exportbatch", str(batch.pk), "--xlsx", str(tmp_path / "results.xlsx"))
    tab = openpyxl.load_workbook(tmp_path / "results.xlsx").active
    assert [cell.value for cell in tab[2][:6]] == [
        "007",
        "=1+1",
        -12.5,
        datetime.fromisoformat("2031-05-17"),
        False,
        "done",
    ]
    assert [cell.value for cell in tab[3][:4]] == ["'=2", "#N/A", "12345678901234567890", "1850-01-02"]
    assert {cell.data_type for row in tab for cell in row} == {"s", "n", "d", "b"}


@pytest.mark.skipif(not shutil.which("soffice"), reason="needs LibreOffice")
@pytest.mark.slow
def test_libreoffice_reads_the_workbook_as_it_was_meant(batch, tmp_path):
    (tmp_path / "results.xlsx").write_bytes(workbook(batch))
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    subprocess.run(["soffice", profile, "--headless", "--convert-to", "fods", "results.xlsx"], cwd=tmp_path, check=True)
    rows = ElementTree.parse(tmp_path / "results.fods").findall(".//{*}table-row")

    def seen(cell):
        kind = cell.get("{urn:oasis:names:tc:opendocument:xmlns:office:1.0}value-type")
        return kind, "".join(cell.find("{*}p").itertext())

    assert [[seen(cell) for cell in row[:4]] for row in rows[1:4]] == [
        [("string", "007"), ("string", "=1+1"), ("float", "-12.5"), ("date", "2031-05-17")],
        [("string", "'=2"), ("string", "#N/A"), ("string", "12345678901234567890"), ("string", "1850-01-02")],
        [("string", "+49 170"), ("string", "007 _x0041_ �"), ("float", "0"), ("date", "2031-01-01")],
    ]
    assert seen(rows[1][4]) in (("boolean", "FALSE"), ("float", "FALSE"))  # it keeps one as a formatted number


def test_text_too_long_for_a_cell_says_that_it_was_cut(pool, phone):
    batch = batch_of(pool, "Ann", results=[["note", "text"]])
    tick()
    work(phone, data={"note": "x" * 40_000})
    note = openpyxl.load_workbook(io.BytesIO(workbook(batch))).active["B2"].value
    assert (len(note), note.endswith("the CSV has the whole)")) == (32_767, True)


@pytest.mark.parametrize("written", [as_csv, workbook])
def test_an_export_reads_back_as_the_sheet_that_it_came_from(batch, written):
    sheet = plans.without_old_results(batch, sheets.read_file(io.BytesIO(written(batch)), ["name"]))
    assert (sheet.columns, [cells for _, cells in sheet.rows]) == (["name"], [[name] for name in NAMES])


@pytest.mark.parametrize("written", [as_csv, workbook])
def test_one_batchs_results_can_be_the_next_ones_inputs(batch, written):
    plan = Batch(prompt="Ask {name} for {balance} by {due}")
    sheet = sheets.read_file(io.BytesIO(written(batch)), plans.needed_columns(plan))
    assert next(plans.prompts(plan, sheet)) == "Ask 007 for -12.5 by 2031-05-17"


@pytest.mark.parametrize(
    ("name", "complaint"), [("State", "Every export has a column 'state'"), ("NAME", "both a column of the sheet")]
)
def test_a_result_cannot_take_another_columns_name(pool, name, complaint):
    with pytest.raises(BadInput, match=complaint):
        batch_of(pool, "Ann", results=[[name, "text"]])


def test_a_workbook_that_cannot_be_saved_says_why(batch, tmp_path):
    with pytest.raises(CommandError, match=r"Cannot write .* No such file"):
        call_command("exportbatch", str(batch.pk), "--xlsx", str(tmp_path / "nowhere" / "results.xlsx"))
