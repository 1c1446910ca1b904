"""A draft finds its row's record however a list words it, filters it or spreads it over pages, and reads its values."""

from functools import partial

import pytest

from devices.agent.actions import Tap, Wait
from devices.agent.reports import Done, Question
from devices.routines.drafting import draft
from devices.routines.recordings import Marks
from tests.support.desk import BOTTOM, WIDTH, Desk, point_at, ran, tap, taught, write

NAMES = ["Ash", "Box", "Box Elder", *(f"Plot {letter}" for letter in "ABCDEFGHIJKLMNOPQRSTU")]


class Register(Desk):
    """Ten trees to a page. Its filter lies on a screen of its own. A tree's card has figures, and a form."""

    wording, names, first = "{name}", NAMES, 0

    def opened(self):
        super().opened()
        self.first = 0

    def entry(self, place, name):
        top = 450 + 120 * place
        words = self.wording.format(name=name, number=100 + self.names.index(name))
        link = self.button((0, top, 700, top + 110), words, self.setting(page=name), is_push_button=False)
        return self.text((0, top, WIDTH, top + 110), "", link, self.text((700, top, WIDTH, top + 110), "tree"))

    def draw(self):
        if self.page == "filter":
            return [self.field(1, "Called"), self.button(2, "Apply", self.setting(page="first"))]
        if self.page != "first":
            return [self.text(0, self.page, is_heading=True), *self.card(self.names.index(self.page))]
        found = [name for name in self.names if self.values.get("Called", "") in name]
        rows = [self.entry(*each) for each in enumerate(found[self.first : self.first + 10])]
        onward = self.button(13, "Weiter", self.setting(first=self.first + 10), enabled=self.first + 10 < len(found))
        listed = self.text((0, 450, WIDTH, BOTTOM - 200), "", *rows)
        return [self.button(0, "Filter", self.setting(page="filter")), listed, onward]

    def card(self, number):
        return [self.field(8, "Sum"), self.button(9, "Save", self.save)]

    def save(self):
        self.done.append((self.page, self.values.get("Sum", "")))
        self.opened()


def filtering(name):
    return tap("Filter"), write("Called", name), tap("Apply")


@pytest.mark.parametrize("wording", ["{name}", "{number}. {name}", "{name} ({number})", "{name} t{number}@example.org"])
@pytest.mark.parametrize(("name", "is_done"), [("Box", True), ("Box Elder", True), ("Bo", False)])
async def test_a_record_is_told_from_its_namesake_and_a_missing_one_is_skipped(wording, name, is_done):
    kind = type("Worded", (Register,), {"wording": wording})
    steps = *filtering("Ash"), tap(wording.format(name="Ash", number=100)), tap("Save")
    source, phone = draft([await taught("Keep Ash", kind(), *steps)], "Keep {name}").source, kind()
    outcome = await ran(source, phone, name=name)
    assert (phone.done, outcome.skipped) == ([(name, "")] if is_done else [], not is_done)


async def test_a_longer_name_is_neither_taken_for_the_record_nor_proof_that_there_is_none():
    kind = type("Worded", (Register,), {"wording": "{number}. {name}"})
    source = draft([await taught("Keep Ash", kind(), *filtering("Ash"), tap("100. Ash"), tap("Save"))], "Keep {name}")
    phone = kind()
    phone.names = ["Box Elder"]
    assert (type(await ran(source.source, phone, name="Box")), phone.done) == (Question, [])


@pytest.mark.parametrize(("name", "is_done"), [("Ash", True), ("Plot U", True), ("Plot Z", False)])
async def test_pages_are_turned_until_the_record_shows(name, is_done):
    example = await taught("Keep Plot K", Register(), tap("Weiter"), tap("Plot K"), tap("Save"))
    phone = Register()
    outcome = await ran(draft([example], "Keep {name}").source, phone, name=name)
    assert (phone.done, outcome.skipped) == ([(name, "")] if is_done else [], not is_done)


async def test_a_sum_that_the_example_typed_with_a_minus_is_negated():
    example = await taught("Waive 12.50 for Ash", Register(), tap("Ash"), write("Sum", "-12.50"), tap("Save"))
    phone = Register()
    await ran(draft([example], "Waive {sum} for {name}").source, phone, sum="7.25", name="Box")
    assert phone.done == [("Box", "-7.25")]


class Cards(Register):
    def card(self, number):
        keeper, month = ("Ana", "Ben", "Cleo")[number], ("March", "July", "May")[number]
        return [
            self.text(1, f"{1000 * number + 240:,}.50 €"),
            self.text(2, "Yearly fee"),
            self.text(4, f"{self.page} was planted by {keeper} on 1{number + 3} {month} 2024, in row {number}."),
            *super().card(number),
        ]


async def test_a_value_is_read_over_its_label_and_out_of_a_sentence_that_differs():
    examples = [
        await taught(f"Look up {name}", Cards(), tap(name), data={"fee": fee, "day": day})
        for name, fee, day in (("Ash", 240.5, "2024-03-13"), ("Box", 1240.5, "2024-07-14"))
    ]
    outcome = await ran(draft(examples, "Look up {name}").source, Cards(), name="Box Elder")
    assert outcome.data == {"fee": 2240.5, "day": "2024-05-15"}


async def test_a_sum_is_carried_to_a_field_that_writes_it_otherwise():
    steps = tap("Ash"), point_at("240.50 €"), write("Sum", "240,50"), tap("Save")
    source, phone = draft([await taught("Bill Ash", Cards(), *steps)], "Bill {name}").source, Cards()
    await ran(source, phone, name="Box")
    assert phone.done == [("Box", "1240,50")]


class Planting(Desk):
    kinds, kind = ("Ash", "Box Elder", "Fir"), ""

    def options(self):
        choose = self.setting
        return [
            self.button(
                (100, 600 + 150 * place, 900, 700 + 150 * place),
                kind,
                choose(kind=kind, dialog=None),
                is_push_button=False,
            )
            for place, kind in enumerate(self.kinds)
        ]

    def draw(self):
        box = self.button(1, "Kind", self.setting(dialog=self.options), is_drop_down=True, value=self.kind or "-")
        return [box, self.button(3, "Plant", lambda: self.done.append(self.kind)), self.text(5, f"{len(self.done)} in")]


@pytest.mark.slow
@pytest.mark.parametrize(("kind", "ending"), [("Fir", "done"), ("Yew", "skipped"), ("Box", "asked"), ("fir", "asked")])
async def test_a_row_is_skipped_only_if_a_list_has_nothing_like_its_option(kind, ending):
    example = await taught("Plant Ash", Planting(), tap("Kind"), tap("Ash"), tap("Plant"))
    phone = Planting()
    outcome = await ran(draft([example], "Plant {kind}").source, phone, kind=kind)
    ended = ("skipped" if outcome.skipped else "done") if isinstance(outcome, Done) else "asked"
    assert (ended, phone.done) == (ending, [kind] if ending == "done" else [])


class Folding(Register):
    """Its menu stays as it was left."""

    is_open = False

    def draw(self):
        if self.page != "first":
            return super().draw()
        trees = self.is_open and self.button(2, "Trees", self.setting(page="Ash"))
        return [self.button(1, "Menu", self.setting(is_open=not self.is_open)), trees]


@pytest.mark.parametrize("is_open", [False, True])
async def test_a_menu_that_one_example_found_open_is_opened_only_if_it_is_shut(is_open):
    was_open, phone = Folding(), Folding()
    was_open.is_open, phone.is_open = True, is_open
    steps = tap("Trees"), write("Sum", "Hi"), tap("Save")
    examples = [await taught("Say Hi", was_open, *steps), await taught("Say Hi", Folding(), tap("Menu"), *steps)]
    drafted = draft(examples, "Say {it}")
    await ran(drafted.source, phone, it="Ho")
    assert (phone.done, None in drafted.lines) == ([("Ash", "Ho")], False)


async def test_an_input_that_went_in_under_other_words_is_left_to_someone():
    example = await taught("Bill Ash twelve", Register(), tap("Ash"), write("Sum", "12"), tap("Save"), marks=Marks())
    phone = Register()
    outcome = await ran(draft([example], "Bill {name} {sum}").source, phone, name="Box", sum="nine")
    assert ("“sum”" in outcome.prompt, phone.done) == (True, [])


class Slow(Desk):
    """Its report takes so many looks, and nothing but plain words tells that it is under way."""

    takes, began = 8, None

    def draw(self):
        if self.began is None:
            return [self.button(1, "Make", self.setting(began=self.looks))]
        return [self.text(1, "Under way" if self.looks - self.began < self.takes else "Ready")]


async def test_a_commit_is_waited_for_as_long_as_in_the_example_and_checked_by_what_came_then():
    example = await taught("Report", Slow(), tap("Make"), *[Wait(seconds=5)] * 4)
    source, phone = draft([example], "Report").source, Slow()
    phone.takes = 14
    assert 'expect(find("Ready"), seconds=30)' in source
    assert isinstance(await ran(source, phone), Done)
    assert isinstance(await ran(source.replace(", seconds=30", ""), type("Slower", (Slow,), {"takes": 14})()), Question)


class Toolbar(Desk):
    def draw(self):
        icons = [
            self.button((200 * place, 200, 200 * place + 150, 300), "", lambda place=place: self.done.append(place))
            for place in range(3)
        ]
        return [*icons, self.text(2, "Overview"), self.text(3, f"Opened {len(self.done)} times")]


@pytest.mark.parametrize("place", range(3))
async def test_a_nameless_icon_is_counted_from_the_nearest_words(place):
    example, phone = await taught("Look", Toolbar(), Tap(element=place)), Toolbar()
    assert isinstance(await ran(draft([example], "Look").source, phone), Done)
    assert phone.done == [place]


class Naming(Register):
    def card(self, number):
        verbs = "Water", "Prune", "Feed"
        return [
            self.button(2 + n, f"{verb} {self.page}", partial(self.done.append, verb)) for n, verb in enumerate(verbs)
        ]


async def test_controls_that_all_name_the_record_are_told_apart_by_their_words():
    example, phone = await taught("Tend Ash", Naming(), tap("Ash"), tap("Prune Ash")), Naming()
    await ran(draft([example], "Tend {name}").source, phone, name="Box")
    assert (phone.page, phone.done) == ("Box", ["Prune"])
