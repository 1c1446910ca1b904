import contextlib
import csv
import io
import zipfile
from datetime import date, datetime, time

import openpyxl
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from tasks.batches import plans, sheets
from tasks.batches.errors import BadInput
from tasks.batches.sheets import table, workbook
from tasks.batches.template import Template
from tasks.models import Batch

pytestmark = pytest.mark.any_size

PROMPT = "{name}|{code}"
CLEAN = 'name,code\nZoë Müller,007\n"Smith, Jo",+49 170 123\n"two\nlines",12345678901234567890\n'
EXPECTED = ["Zoë Müller|007", "Smith, Jo|+49 170 123", "two\nlines|12345678901234567890"]


def prompts(data, prompt=PROMPT):
    plan = Batch(prompt=prompt)
    sheet = sheets.read_file(io.BytesIO(data.encode() if isinstance(data, str) else data), plans.needed_columns(plan))
    plans.check_rows(plan, sheet)
    return list(plans.prompts(plan, sheet))


def written(rows, **dialect):
    file = io.StringIO()
    csv.writer(file, **dialect).writerows(rows)
    return file.getvalue()


def xlsx(*rows, edit=lambda tab: None):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    edit(book.active)
    book.save(file)
    return file.getvalue()


ROWS = list(csv.reader(io.StringIO(CLEAN)))
AS_PEOPLE_SAVE_IT = {
    **{encoding: CLEAN.encode(encoding) for encoding in ("utf-8", "utf-8-sig", "utf-16", "cp1252")},
    "utf-16 big-endian": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "utf-16 without a mark": CLEAN.encode("utf-16-le"),
    "semicolons": written(ROWS, delimiter=";"),
    "tabs": written(ROWS, delimiter="\t"),
    "a sep line": "sep=;\n" + written(ROWS, delimiter=";"),
    "all quoted": written(ROWS, quoting=csv.QUOTE_ALL),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "empty rows": "\n,\n" + CLEAN.replace("007\n", "007\n\n , \n") + ",\n\n",
    "a title": "Customers, May 2031\nBy name\n\n" + CLEAN,
    "header case and spaces": CLEAN.replace("name,code", " NAME\xa0, Code "),
    "spaces around cells": CLEAN.replace(",007", " , 007 ").replace('"Smith, Jo"', ' "Smith, Jo" '),
    "empty columns": written([["", *row, "", ""] for row in ROWS]),
    "two files joined": CLEAN.replace("007\n", "007\nname,code\n"),
    "copied from a chat": f"```csv\n{CLEAN}```\n",
    "xlsx": xlsx(*ROWS),
    "xlsx with a title": xlsx(["Customers"], [], *([None, *row] for row in ROWS)),
}


@pytest.mark.parametrize("form", AS_PEOPLE_SAVE_IT)
def test_a_file_as_people_save_it_reads_like_a_clean_one(form):
    assert prompts(AS_PEOPLE_SAVE_IT[form]) == EXPECTED


def test_a_single_column_keeps_its_commas_semicolons_and_spaces():
    assert prompts('Title\ntext\nHello, you; all\n"a, b"\nAnn Lee\n', "{text}") == [
        "Hello, you; all",
        "a, b",
        "Ann Lee",
    ]


def test_the_header_decides_the_separator_however_many_commas_the_rows_hold():
    assert prompts("name;code\na,b,c,d;1,5\n") == ["a,b,c,d|1,5"]


def test_a_prompt_with_no_columns_runs_for_each_row():
    assert prompts("Title\na;b\n1;2\n3;4\n", "Hello") == ["Hello", "Hello"]


@pytest.mark.parametrize(
    ("data", "complaint"),
    [
        ("", "is empty"),
        ("\n \n", "no rows, and no header"),
        ("name,code\n", "no rows below the header in row 1"),
        ("Title\nname,kode\nAnn,1\n", "no column named 'code'. The header in row 2 has 'name', 'kode'"),
        ("name,code,Name \nAnn,1,Bo\n", "row 1 names the column 'name' twice"),
        ('name,code\n\n"A\nnn",1\nBo, \n', "Row 4: 'code' is empty"),
        ("name,code\nAnn\n", "Row 2: 'code' is empty"),
        ("name,code\nSmith, Jo,1\n", "Row 2 has more cells than the header: '1'"),
        ('name,code\nAnn,1\n"Bo,2\nCy,3\n', "Row 3 has a cell that opens with a quote"),
        ('name,code\n"Big" Bo,2\n', "Row 2 has a cell that opens with a quote"),
        (f"name,code\n{'x' * 20_000},1\n", "Row 2: its prompt is longer than 20,000"),
        ("name,code\n" + "Ann,\n" * 25, "And 15 more"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\x81\x8d\x90", "not text"),
        ("name,code\nAnn\0,1", "Line 2 holds a NUL"),
        (b"\xd0\xcf\x11\xe0" + bytes(100), "old .xls"),
        (xlsx(*ROWS)[:-200], "damaged"),
        (xlsx(["name", "code"], ["Ann", "#N/A"]), "Row 2: 'code' holds the error '#N/A'"),
        (xlsx(["name", "code"], ["Ann", 1.2345678901234567e19]), "Row 2: 'code' is a number too long"),
        (xlsx(*ROWS, edit=lambda tab: tab.parent.copy_worksheet(tab)), "'Sheet' and 'Sheet Copy' both have"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "bytes",
)
def test_a_bad_file_is_refused_with_its_row_and_cause(data, complaint):
    with pytest.raises(BadInput, match=complaint):
        prompts(data)


def test_a_title_that_could_be_the_header_is_not_guessed_at():
    with pytest.raises(BadInput, match="Row 1 and row 2 both look like the header"):
        prompts("Name\nname,code\nAnn,1\n", "{name}")


@pytest.mark.parametrize(
    ("value", "number_format", "text"),
    [
        (42.0, "General", "42"),
        (4917012345678, "General", "4917012345678"),
        (0.1 + 0.2, "General", "0.3"),
        (0.00001, "General", "0.00001"),
        (-3, "0", "-3"),
        (7, "000", "007"),
        (4917012345, r"\+0", "+4917012345"),
        (5550123, "000-0000", "555-0123"),
        (0.15, "0%", "15%"),
        (True, "General", "TRUE"),
        (date(2031, 5, 17), "dd.mm.yyyy", "2031-05-17"),
        (datetime(2031, 5, 17, 9, 30), "dd.mm.yyyy hh:mm", "2031-05-17 09:30"),  # noqa: DTZ001
        (time(9, 30), "hh:mm", "09:30"),
    ],
)
def test_a_workbook_cell_reads_as_it_was_typed(value, number_format, text):
    data = xlsx(["cell"], [value], edit=lambda tab: setattr(tab["A2"], "number_format", number_format))
    assert prompts(data, "{cell}") == [text]


def test_the_tab_with_the_columns_is_the_one_that_is_read():
    data = xlsx(*ROWS, edit=lambda tab: tab.parent.create_sheet("Notes", 0).append(["Read me"]))
    assert prompts(data) == EXPECTED


def test_a_cell_in_the_far_corner_is_refused_without_filling_the_sheet_in():
    with pytest.raises(BadInput, match="Row 1048576"):
        prompts(xlsx(*ROWS, edit=lambda tab: tab.cell(1_048_576, 16_384, "stray")))


def test_the_row_limit_is_exact():
    assert len(prompts("n\n" + "1\n" * 100_000, "{n}")) == 100_000
    with pytest.raises(BadInput, match="more than 100,000 rows"):
        prompts("n\n" + "1\n" * 100_001, "{n}")


def test_a_workbook_of_too_many_rows_is_refused_before_it_is_parsed(monkeypatch):
    data = xlsx(["n"], *[[1]] * 50)
    monkeypatch.setattr(table, "MAX_ROWS", 10)
    monkeypatch.delattr(openpyxl, "load_workbook")
    with pytest.raises(BadInput, match="more than 10 rows"):
        prompts(data, "{n}")


def test_size_is_bounded_packed_and_unpacked():
    with pytest.raises(BadInput, match="larger than 20 MB"):
        prompts(bytes(sheets.MAX_BYTES + 1))
    with pytest.raises(BadInput, match="more than 20 MB of text"):
        prompts(xlsx(["name", "code", "note"], *[["Ann", "1", "x" * 32_000]] * 700))
    file = io.BytesIO(xlsx(*ROWS))
    with zipfile.ZipFile(file, "a", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("xl/padding.xml", bytes(workbook.MAX_UNPACKED_BYTES))
    with pytest.raises(BadInput, match="unpacks to more than"):
        prompts(file.getvalue())


def test_a_template_only_substitutes():
    assert prompts("a,a.__class__,a!r\n{a!r},x,y\n", "{{{ A }}} {a.__class__} {a!r}") == ["{{a!r}} x y"]
    for text in ("{name", "name}", "{}"):
        with pytest.raises(BadInput, match="names no column"):
            Template(text)


def cells(alphabet):
    return st.text(alphabet, min_size=1, max_size=12).map(str.strip).filter(bool)


@st.composite
def saved_tables(draw):
    encoding = draw(st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]))
    western = "abcNÉéüßñç€’“– ,;\t\n\"'=+07"
    cell = cells(western if encoding == "cp1252" else western + "Ж中ع😀")
    rows = draw(st.lists(st.tuples(cell, cell), min_size=1, max_size=5))
    text = draw(st.sampled_from(["", "A title\n", "\n"])) + written(
        [("Name", "code"), *rows], delimiter=draw(st.sampled_from(",;\t")), lineterminator="\n"
    )
    return rows, text.replace("\n", draw(st.sampled_from(["\n", "\r\n", "\r"]))), encoding


@settings(max_examples=200)
@given(saved_tables())
@example(([("€5", "Zoë Ann")], "name,code\n€5,Zoë Ann\n", "utf-8"))
@example(([("é", "1")], "name,code\né,1", "cp1252"))
@example(([("😀😀😀", "👍")], "name,code\n😀😀😀,👍", "utf-8"))
def test_any_table_survives_any_way_of_saving_it(saved):
    rows, text, encoding = saved
    data = text.encode(encoding)
    if encoding == "cp1252" and not data.isascii() and data.decode(errors="ignore").encode() == data:
        return  # these very bytes are also UTF-8
    assert prompts(data) == [f"{name}|{code}" for name, code in rows]


@settings(max_examples=200)
@given(st.sampled_from([CLEAN.encode(), CLEAN.encode("utf-16"), AS_PEOPLE_SAVE_IT["xlsx"]]), st.data())
def test_a_mangled_file_gives_storable_prompts_or_a_refusal(original, data):
    start = data.draw(st.integers(0, len(original)))
    mangled = original[:start] + data.draw(st.binary(max_size=8)) + original[start + data.draw(st.integers(0, 8)) :]
    with contextlib.suppress(BadInput):
        assert b"\0" not in "".join(prompts(mangled)).encode()
