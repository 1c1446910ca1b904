"""One match across a list that scrolls."""

import pytest

from devices.agent.reports import Done, Question
from tests.support.desk import BOTTOM, TOP, WIDTH, Desk, Invoices, program, ran, running

NAMES = ["Alder", "Birch", *(f"Plot {number}" for number in range(1, 33)), "Alder Farm", "Birch", "Yew"]
REMOVE = program(
    """
    expect(find("Invoices"))
    invoice = find(name)
    if not invoice.exists():
        skip(f"No invoice is for {name}")
    commit("delete", find("Remove").row(invoice), recipient=invoice)
    expect(find("1 removed"))
    """,
    "name: str",
)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("name", ["Alder", "Plot 2", "Plot 23", "Yew"])
async def test_the_named_row_is_acted_on_however_the_list_flings(name, seed):
    phone = Invoices(NAMES, fling=0.5, seed=seed, row=150 + 25 * seed, sticky=seed % 2)
    phone.scrolled = 700 * seed
    assert isinstance(await ran(REMOVE, phone, name=name), Done)
    assert phone.done == [name]


async def test_a_row_that_is_not_there_is_skipped_once_the_whole_list_has_been_seen():
    phone = Invoices(NAMES, fling=0.3)
    done = await ran(REMOVE, phone, name="Plot 33")
    assert (done.skipped, done.summary, phone.done) == (True, "No invoice is for Plot 33", [])
    assert phone.scrolled == len(NAMES) * phone.row - (BOTTOM - TOP)


@pytest.mark.parametrize(
    ("name", "why"),
    [
        ("Birch", "2 matches for “Birch”"),
        ("yew", "differs from “yew” only in case"),
        ("Plot 5", "does not show “Remove” in the row of “Plot 5”"),
    ],
)
async def test_a_row_that_is_in_doubt_stops_the_run(name, why):
    phone = Invoices(NAMES, fling=0.3, locked_rows=["Plot 5"])
    asked = await ran(REMOVE, phone, name=name)
    assert why in asked.prompt
    assert phone.done == []


async def test_a_list_that_jumps_past_its_own_rows_is_not_believed():
    phone = Invoices([f"Plot {number}" for number in range(400)])
    phone.slide = lambda across, down: setattr(phone, "scrolled", max(0, phone.scrolled + down // abs(down) * 2500))
    assert "cannot be followed" in (await ran(REMOVE, phone, name="Nobody")).prompt


async def test_a_fixed_label_is_taken_from_the_first_screen_that_has_it():
    phone = Invoices(NAMES)
    await ran(program('commit("delete", find("Remove").row(find("Plot 1")))'), phone)
    assert (phone.done, phone.swipes) == (["Plot 1"], 0)


async def test_a_whole_list_is_read_once_and_in_order():
    source = program('return [[each.text(), find().right_of(each).number()] for each in find(id="who").all()]')
    names = [f"Plot {number}" for number in range(30)]
    done = await ran(source, Invoices(names, fling=0.5))
    assert done.data == [[name, 10 + place % 3] for place, name in enumerate(names)]


async def test_each_of_all_keeps_to_its_row_while_others_are_removed():
    source = program(
        """
        for each in find("Remove").all():
            if find().left_of(each).number() == 11:
                commit("delete", each)
        """
    )
    phone = Invoices([f"Plot {number}" for number in range(14)], fling=0.3)
    assert isinstance(await ran(source, phone), Done)
    assert phone.done == ["Plot 1", "Plot 4", "Plot 7", "Plot 10", "Plot 13"]


class Sheet(Desk):
    """A table that is three screens wide, with each row's button at its far end."""

    across = 0

    def slide(self, across, down):
        self.across = max(0, min(2000, self.across + round(across * 1.3)))

    def cell(self, line, column, words, on_tap=None):
        left, top = column * 300 - self.across, TOP + 150 * line
        box = (max(0, left), top, min(WIDTH, left + 280), top + 140)
        return box[0] < box[2] and (self.button(box, words, on_tap) if on_tap else self.text(box, words))

    def line(self, line, name):
        cells = [self.cell(line, column, f"{name} {column}" if column else name) for column in range(9)]
        last = self.cell(line, 9, "Pin", lambda: self.done.append(name))
        return self.text((0, TOP + 150 * line, WIDTH, TOP + 150 * line + 140), "", *cells, last)

    def draw(self):
        rows = (self.line(*each) for each in enumerate(["Ash", "Box", "Fir", "Oak"]))
        return [self.text((0, TOP, WIDTH, 900), "", *rows, role="list", scrolls=("horizontal",))]


async def test_a_button_beyond_the_right_edge_is_reached_in_its_own_row():
    phone = Sheet()
    assert isinstance(await ran(program('find("Pin").row(find(name)).tap()', "name"), phone, name="Fir"), Done)
    assert phone.done == ["Fir"]


async def test_a_skip_needs_a_sign_that_the_screen_is_the_right_one():
    source = program('if not find(name).exists():\n    skip("None")', "name")
    asked = await running(source, Invoices(["Alder"]), name="Yew").start()
    assert isinstance(asked, Question)
    assert "nothing shows that this is the right screen" in asked.prompt
