import contextlib
import csv
import io
import zipfile
from datetime import date, datetime, time, timedelta

import openpyxl
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from openpyxl.styles.numbers import BUILTIN_FORMATS

from tasks.batches import plans, sheets
from tasks.batches.sheets import HiddenRows, table, workbook
from tasks.batches.sheets.objects import read_objects
from tasks.batches.sheets.results_file import RESULT_COLUMNS, as_text, as_typed
from tasks.batches.template import Template
from tasks.lifecycle import BadInput
from tasks.models import Batch

pytestmark = pytest.mark.any_size

PROMPT = "{name}|{code}"
CLEAN = 'name,code\nZoë Müller,007\n"Smith, Jo",+49 170 123\n"two\nlines",12345678901234567890\n'
EXPECTED = ["Zoë Müller|007", "Smith, Jo|+49 170 123", "two\nlines|12345678901234567890"]


def prompts(data, prompt=PROMPT, hidden_rows=None):
    plan = Batch(prompt=prompt)
    file = io.BytesIO(data.encode() if isinstance(data, str) else data)
    sheet = sheets.read_file(file, plans.needed_columns(plan), hidden_rows)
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
    **{encoding: CLEAN.encode(encoding) for encoding in ("utf-8", "utf-8-sig", "utf-16")},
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
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\x81\x8d\x90", "Line 1 is not UTF-8"),
        (b"\xef\xbb\xbfname,code\r\nJos\xc3\xa9,1\r\n\xe9,2\r\n", "Line 3 is not UTF-8 text: it holds the byte 0xe9"),
        (CLEAN.replace("\n", "\r").encode("cp1252"), "Line 2 is not UTF-8 .* Save the file as CSV UTF-8"),
        (CLEAN.encode("utf-16")[:-1], "Line 5 is not UTF-16"),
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
        (12.5, '"€"#,##0.00', "€12.50"),
        (23.7881, "0.00", "23.79"),
        (100 / 3, "[$$-409]#,##0.00", "$33.33"),
        (1 / 3, "0%", "33%"),
        (1.005, "0.00", "1.01"),
        (1.1 * 1.15 * 100, "0", "127"),
        (-1234.5, r"#,##0.00\ [$€-407]", "-1,234.50 €"),
        (12.5, "[$-409]0.00", "12.50"),
        (12.5, BUILTIN_FORMATS[44], "$12.50"),
        (-12.5, BUILTIN_FORMATS[44], "$(12.50)"),
        (4917012345678, '"General "General', "General 4917012345678"),
        ("Lee", '"Dr "@', "Dr Lee"),
        (timedelta(hours=25, minutes=30), "[h]:mm", "25:30"),
        (datetime(2031, 5, 17, 9, 30, 5), "[$-F800]dddd, mmmm dd", "2031-05-17"),  # noqa: DTZ001
        (datetime(2031, 5, 17, 9, 30, 5), "h:mm AM/PM", "09:30"),  # noqa: DTZ001
        (datetime(2031, 5, 17, 9, 30, 5), "DD.MM.YY HH:MM:SS", "2031-05-17 09:30:05"),  # noqa: DTZ001
        (True, "General", "TRUE"),
        (date(2031, 5, 17), "dd.mm.yyyy", "2031-05-17"),
        (datetime(2031, 5, 17, 9, 30), "dd.mm.yyyy hh:mm", "2031-05-17 09:30"),  # noqa: DTZ001
        (time(9, 30), "hh:mm", "09:30"),
    ],
)
def test_a_workbook_cell_reads_as_it_is_shown_but_dates_are_iso(value, number_format, text):
    data = xlsx(["cell"], [value], edit=lambda tab: setattr(tab["A2"], "number_format", number_format))
    assert prompts(data, "{cell}") == [text]


@pytest.mark.parametrize(
    ("value", "number_format", "complaint"),
    [
        (-12.5, "0.00;[Red]0.00", "is -12.5, but its format shows no minus sign"),
        (12.5, ";;;", "is empty"),
        (12.5, "0." + "0" * 40, "has the format"),
    ],
)
def test_a_number_that_cannot_be_sent_as_it_is_shown_is_refused(value, number_format, complaint):
    data = xlsx(["cell", "n"], [value, 1], edit=lambda tab: setattr(tab["A2"], "number_format", number_format))
    with pytest.raises(BadInput, match=f"Row 2: 'cell' {complaint}"):
        prompts(data, "{cell}")
    assert prompts(data, "{n}") == ["1"]


def hiding(*numbers):
    def edit(tab):
        for number in numbers:
            tab.row_dimensions[number].hidden = True

    return edit


def test_a_filtered_workbook_asks_which_rows_are_meant():
    data = xlsx(["name"], *([name] for name in "abcde"), edit=hiding(2, 3, 5, 6))
    with pytest.raises(BadInput, match=r"4 of its 5 rows, starting with row 2\. Which are meant: the 1 visible, or"):
        prompts(data, "{name}")
    assert prompts(data, "{name}", HiddenRows.SKIP) == ["c"]
    assert prompts(data, "{name}", HiddenRows.INCLUDE) == list("abcde")


def test_hidden_lines_that_would_not_run_raise_no_question():
    assert prompts(xlsx(["Title"], *ROWS, edit=hiding(1, 9))) == EXPECTED


def exported(columns, cells, for_excel=True):
    results = ["done", "ok", "=Sent", "", "true", "", "Pixel", "", "", "1", "https://example.com/"]
    return [[as_text(cell, for_excel) for cell in line] for line in (columns + RESULT_COLUMNS, cells + results)]


def without(rows, place):
    return [row[:place] + row[place + 1 :] for row in rows]


RESULTS = exported(["name", "code", "state"], ["+49 170", "0041", "'007"])


@pytest.mark.parametrize(
    "data",
    [written(RESULTS), written(RESULTS, delimiter=";"), xlsx(*RESULTS), written(without(without(RESULTS, 13), 5))],
    ids=["as downloaded", "semicolons", "xlsx", "some results deleted"],
)
def test_a_results_file_reads_as_the_sheet_that_it_came_from(data):
    sheet = sheets.read_file(io.BytesIO(data.encode() if isinstance(data, str) else data), ["name"])
    assert (sheet.columns, sheet.rows) == (["name", "code", "state"], [(2, ["+49 170", "0041", "'007"])])


def test_a_results_file_keeps_its_own_pins_and_the_results_that_the_prompt_names():
    sheet = sheets.read_pasted(written(exported(["device"], ["Nokia"])), ["result"])
    assert (sheet.columns, sheet.rows) == (["device", "result"], [(2, ["Nokia", "=Sent"])])


def test_any_other_sheet_keeps_its_apostrophes_and_columns():
    assert prompts("name,state,device,error\n'07,a,,b", "{name}{state}{error}") == ["'07ab"]


@settings(max_examples=500)
@given(st.text("'=+07eE a;\t\n\"", max_size=6), st.booleans())
def test_whatever_the_export_marks_as_text_is_read_back_as_it_was(cell, for_excel):
    assert as_typed(as_text(cell, for_excel)) == cell


def test_the_tab_with_the_columns_is_the_one_that_is_read():
    data = xlsx(*ROWS, edit=lambda tab: tab.parent.create_sheet("Notes", 0).append(["Read me"]))
    assert prompts(data) == EXPECTED


@pytest.mark.slow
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


@pytest.mark.slow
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


def test_short_rows_under_a_wide_header_count_at_its_width():
    with pytest.raises(BadInput, match="more than 5,000,000 cells"):
        prompts(",".join(f"c{n}" for n in range(256)) + "\n1" * 20_000, "{c0}")


def test_a_template_only_substitutes():
    assert prompts("a,a.__class__,a!r\n{a!r},x,y\n", "{{{ A }}} {a.__class__} {a!r}") == ["{{a!r}} x y"]
    for text in ("{name", "name}", "{}"):
        with pytest.raises(BadInput, match="names no column"):
            Template(text)


def cells(alphabet):
    return st.text(alphabet, min_size=1, max_size=12).map(str.strip).filter(bool)


@st.composite
def saved_tables(draw):
    encoding = draw(st.sampled_from(["utf-8", "utf-8-sig"]))
    cell = cells("abcNÉéüßñç€’“– ,;\t\n\"'=+07Ж中ع😀")
    rows = draw(st.lists(st.tuples(cell, cell), min_size=1, max_size=5))
    text = draw(st.sampled_from(["", "A title\n", "\n"])) + written(
        [("Name", "code"), *rows], delimiter=draw(st.sampled_from(",;\t")), lineterminator="\n"
    )
    return rows, text.replace("\n", draw(st.sampled_from(["\n", "\r\n", "\r"]))), encoding


@settings(max_examples=200)
@given(saved_tables())
@example(([("€5", "Zoë Ann")], "name,code\n€5,Zoë Ann\n", "utf-8"))
@example(([("😀😀😀", "👍")], "name,code\n😀😀😀,👍", "utf-8"))
def test_any_table_survives_any_way_of_saving_it(saved):
    rows, text, encoding = saved
    assert prompts(text.encode(encoding)) == [f"{name}|{code}" for name, code in rows]


@settings(max_examples=200)
@given(st.sampled_from([CLEAN.encode(), CLEAN.encode("utf-16"), AS_PEOPLE_SAVE_IT["xlsx"]]), st.data())
def test_a_mangled_file_gives_storable_prompts_or_a_refusal(original, data):
    start = data.draw(st.integers(0, len(original)))
    mangled = original[:start] + data.draw(st.binary(max_size=8)) + original[start + data.draw(st.integers(0, 8)) :]
    with contextlib.suppress(BadInput):
        assert b"\0" not in "".join(prompts(mangled)).encode()


def test_a_merged_cell_is_named_as_one_if_the_prompt_needs_it():
    rows = [("name", "code"), ("Ann", "7"), ("Bo", None), ("Cy", "9")]
    data = xlsx(*rows, edit=lambda tab: tab.merge_cells("B2:B3"))
    assert prompts(data, "{name}") == ["Ann", "Bo", "Cy"]
    with pytest.raises(BadInput, match="Row 3: 'code' is one of the merged cells B2:B3"):
        prompts(data)


def test_a_programs_numbers_are_written_out_in_full():
    assert read_objects([{"a": 0.00005, "b": 1e21, "c": 19.99}]).rows == [(1, ["0.00005", "1" + "0" * 21, "19.99"])]
