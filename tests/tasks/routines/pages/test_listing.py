"""A program as people read it."""

import html
import re

import pytest

from devices.routines.program import read_program
from tasks.routines.pages.listing import coloured_lines, differences, summary_of


def text_of(line):
    return html.unescape(re.sub("<[^>]*>", "", line))


@pytest.mark.parametrize(
    "source",
    [
        '\n\n"""Two\nlines"""\n\n\nx = 1\n',
        "x = '<b id=planted>'  # & so on",
        "x = '\u2028\x0c'\ny = (\n",
        "if x:\n\ty\n",
    ],
)
def test_each_line_keeps_its_number_and_its_text(source):
    lines = coloured_lines(source)
    assert [text_of(line) for line in lines] == source.removesuffix("\n").split("\n")
    assert "<b " not in "".join(lines)


def test_a_difference_shows_each_changed_passage_with_its_surroundings():
    older = [f"x = {number}" for number in range(1, 21)]
    newer = ["x = 0", *older[:14], "y = 15", *older[15:]]
    first, second = differences("\n".join(older), "\n".join(newer))
    assert [(line.change, line.number) for line in first] == [("added", 1), ("same", 2), ("same", 3), ("same", 4)]
    changed = [(line.change, line.number, text_of(line.code)) for line in second if line.change != "same"]
    assert changed == [("removed", 15, "x = 15"), ("added", 16, "y = 15")]
    assert differences("x = 1\n", "x = 1\n") == []


def test_what_a_program_takes_brings_back_commits_and_leaves_is_put_in_words():
    summary = summary_of(
        read_program('''"""Pay {amount} on {day}"""
RESULTS = {"references": "list"}
def run(amount: Decimal, day: date, note: str = ""):
    commit("save", find("Keep"))
    for bill in find("Bill").all():
        commit("pay", find("Pay").row(bill), amount=find("Total"), recipient=bill)
    return {"references": decide("List the references")}
''')
    )
    assert summary.takes == [("amount", "a number"), ("day", "a date"), ("note", "text, or blank")]
    assert summary.brings_back == [("references", "a list")]
    assert summary.decisions == [7]
    assert dict(summary.commits) == {
        4: "Saves a change with “Keep”. It needs approval only if the guard finds it sensitive.",
        6: "Pays with “Pay”, perhaps several times in a run. "
        "It needs approval, which shows the amount and whom it is for.",
    }
