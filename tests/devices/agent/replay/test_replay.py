"""A routine does for other inputs what it was taught, with no model."""

import pytest

from devices.agent.actions import Read, Scroll
from devices.agent.planners.scripted import CONTACT_PROMPT
from devices.agent.run import Done, Failure, Question
from tests.support.chain import Chain, Plans
from tests.support.dumps import StillPhone, button, field, node
from tests.support.teaching import (
    Office,
    a_message,
    a_note,
    finish,
    index_of,
    replay,
    tap,
    teach,
    write,
)

SIZES = "Small", "Medium", "Large"
STAFF = [f"Person {letter}" for letter in "ABCDEFGHIJKLMNOPQRSTUVWX"]


@pytest.mark.parametrize("message", ['Say "hi" to {name} {#} {?}', "Send", "明天见\n.*"])
async def test_an_input_is_typed_as_it_is_and_the_guard_still_asks(message):
    chain = replay(await a_message(), message=message, name="Zoë")
    asked = await chain.start()
    assert (asked.guarded.kind, asked.guarded.recipient, chain.phone.effects) == ("send", "Zoë", [])
    chain.restart()
    assert isinstance(await chain.answer(text="Yes, send it", approved=True), Done)
    assert [effect.detail for effect in chain.phone.effects] == [f"Zoë: {message}"]
    assert [(step.replayed, step.fell_back_at, step.model_calls) for step in chain.steps] == [(True, None, None)] * 5


async def test_a_no_ends_it_as_declined():
    chain = replay(await a_message(), message="Hello", name="Ben")
    await chain.start()
    assert (await chain.answer(approved=False)).declined
    assert chain.phone.effects == []


async def test_results_are_read_from_the_screen():
    routine = await teach(CONTACT_PROMPT, "Look up the phone number of {name}")
    assert (await replay(routine, name="Chen").start()).data == {"name": "Chen", "phone": "+1 202 555 0163"}


async def test_a_value_that_was_pointed_at_on_an_earlier_screen_is_read_from_its_row():
    point = lambda seen: Read(element=index_of("Ana", seen))  # noqa: E731
    office = Office(("Ana", "Legal"), "Ben")
    routine = await teach("Team of Ana", "Team of {name}", office, point, tap("Ana"), finish({"team": "Legal"}))
    assert [step.action for step in routine.steps] == ["read", "tap"]
    assert (await replay(routine, Office("Ben", ("Cy", "Stores")), name="Cy").start()).data == {"team": "Stores"}


async def test_a_result_takes_the_type_of_its_shape_or_is_handed_over():
    plans = tap("Ana"), finish({"hours": "3.5 h", "team": "Sales"})
    routine = await teach("Hours of Ana", "Hours of {name}", Office("Ana", "Ben"), *plans)
    hours, team = ({"properties": {name: {"type": "number"}}} for name in ("hours", "team"))
    done = await replay(routine, Office("Ana", "Chen"), schema=hours, name="Chen").start()
    assert done.data == {"hours": 4.5, "team": "Sales"}

    chain = replay(routine, Office("Ana", ("Chen", "1,200")), schema=team, name="Chen")
    assert "which of its marks is the decimal one" in (await chain.start()).prompt
    assert (await chain.answer(text="1200")).data == {"hours": "4.5 h", "team": 1200}


@pytest.mark.parametrize("value", ["Ready", "Declined"])
async def test_a_value_that_a_person_gives_is_not_taken_for_done_or_no(value):
    plans = tap("Ana"), finish({"team": "Sales"})
    routine = await teach("Team of Ana", "Team of {name}", Office("Ana", "Ben"), *plans)
    schema = {"properties": {"team": {"type": "number"}}}
    chain = replay(routine, Office("Ana", ("Chen", "1,200")), schema=schema, name="Chen")
    assert "Reply with the value" in (await chain.start()).prompt
    assert f"“{value}”" in (await chain.answer(text=value)).prompt  # tried as the value, and it is no number


@pytest.mark.parametrize("name", ["Person A", "Person I", "Person X"])
async def test_a_row_is_found_anywhere_in_a_list_that_scrolls(name):
    office = Office(*STAFF)
    office.scrolled = 900
    assert isinstance(await replay(await a_note(), office, name=name, note="Hi").start(), Done)
    assert office.done == [("note", name, "Sales", "Hi")]


@pytest.mark.parametrize("gap", [1, 8, 22])
async def test_a_second_match_is_noticed_below_the_fold(gap):
    office = Office("Kim", *STAFF[: gap - 1], "Kim", *STAFF[gap:])
    asked = await replay(await a_note(), office, name="Kim", note="Hi").start()
    assert (asked.fell_back_at, office.opened) == (1, None)
    assert "More than one row matches" in asked.prompt


@pytest.mark.parametrize("name", ["An", "Anabel", "ana", "Sales", "Star", "People", " "])
async def test_only_an_exact_match_selects_a_row(name):
    office = Office("Ana", ("Ben", "Legal"))
    asked = await replay(await a_note(), office, name=name, note="Hi").start()
    assert (asked.fell_back_at, office.opened, office.done) == (1, None, [])


@pytest.mark.parametrize(
    ("people", "opened"),
    [
        (["Dora", "Donna", "Laura"], "Dora"),
        (["Dona", "Doris"], None),
        (["Dora", "Dominica Vera"], None),
        ([("Doug", "Opera")], None),
        ([*STAFF, "Dora"], "Dora"),
        (["Dora", *STAFF, "Dobra"], None),
    ],
)
async def test_an_input_that_the_prompt_calls_a_part_selects_the_one_row_that_has_it(people, opened):
    template = "Open whoever starts with “{first}” and ends in “{last}”"
    routine = await teach(template.format(first="Ke", last="in"), template, Office("Kevin"), tap("Kevin"), finish())
    assert routine.steps[0].words == "Tap “{first}…” and “…{last}”"
    office = Office(*people)
    await replay(routine, office, first="Do", last="ra").start()
    assert office.opened == (opened and (opened, "Sales"))


async def test_a_part_that_the_chosen_row_lacks_leaves_the_choice_to_the_model():
    template = "Open whoever starts with {first} and never ends with {last}"
    office = Office("Kevin", "Kelly")
    routine = await teach(template.format(first="Ke", last="ly"), template, office, tap("Kevin"), finish())
    assert routine.steps[0].decided


@pytest.mark.parametrize(("lines", "is_taken"), [(["Ben", "3 unread"], True), (["Cy", "Ben"], False)])
async def test_a_row_that_only_mentions_the_input_further_down_is_not_its_row(lines, is_taken):
    routine = await teach("Open Ana", "Open {name}", StillPhone(button(0, "Ana", kind="View")), tap("Ana"), finish())
    phone = StillPhone(button((0, 200, 1000, 400), "", *map(node, range(2), lines), kind="View"))
    await replay(routine, phone, name="Ben").start()
    assert bool(phone.actions) == is_taken


@pytest.mark.parametrize(
    ("cover", "taps"),
    [((100, 380, 700, 480), []), ((100, 300, 900, 380), []), ((850, 400, 980, 520), [(500, 400)])],
    ids=["a pop-up's button on its middle", "one just above its middle", "a floating button in its corner"],
)
async def test_a_row_is_not_touched_where_a_pop_up_could_take_the_touch(cover, taps):
    def row(name):
        return button((0, 300, 1000, 500), name, kind="View")

    routine = await teach("Open Ana", "Open {name}", StillPhone(row("Ana")), tap("Ana"), finish())
    phone = StillPhone(row("Ben"), button(cover, "Join"))
    await replay(routine, phone, name="Ben").start()
    assert phone.actions == taps


def suggesting(*towns, heights=(100,) * 9):
    """The list takes taps as a whole."""
    lines = (node((20, 300 + 100 * n, 900, 300 + 100 * n + heights[n]), town) for n, town in enumerate(towns))
    box = field(0, "Town", "Po", focused=True)
    hits = button((0, 300, 1000, 300 + 100 * len(towns)), "", *lines, kind="View", name="hits")
    return StillPhone(node((0, 200, 1000, 2000), "", box, hits, kind="WebView"))


@pytest.mark.parametrize(
    ("phone", "taps"),
    [
        (suggesting("Porto", "Poole", "Potsdam"), [(500, 550)]),
        (suggesting("Potsdam", "Porto", "Poole", "Poznan", "Pomona", "Portland"), [(500, 350)]),
        (suggesting("Potsdam", "Germany", heights=(100, 80)), []),
    ],
)
async def test_a_suggestion_is_touched_on_its_own_line(phone, taps):
    template = "Pick the town that ends with {end}"
    routine = await teach(template.format(end="le"), template, suggesting("Poole"), tap("Poole"), finish())
    await replay(routine, phone, end="dam").start()
    assert phone.actions == taps


async def test_a_rows_own_button_is_told_by_its_neighbour_and_taught_scrolls_are_not_steps():
    down = Scroll(direction="down")
    routine = await teach("Star Person J", "Star {name}", Office(*STAFF), down, tap("Star", 6), finish())
    assert [step.words for step in routine.steps] == ["Tap “Star” beside “{name}”"]
    office = Office(*reversed(STAFF))
    assert isinstance(await replay(routine, office, name="Person C").start(), Done)
    assert office.done == [("star", "Person C", "Sales")]


class LegalIsStarred(Office):
    def _row(self, top, person):
        row = super()._row(top, person)
        return row.replace("Star", "Undo") if person[1] == "Legal" else row


@pytest.mark.parametrize(("first", "second"), [("Sales", "Legal"), ("Legal", "Sales")])
@pytest.mark.parametrize("gap", [9, 20])
async def test_a_namesake_out_of_view_counts_even_if_its_button_is_another(first, second, gap):
    routine = await teach("Star Person B", "Star {name}", Office(*STAFF), tap("Star", 1), finish())
    office = LegalIsStarred(("Kim", first), *STAFF[:gap], ("Kim", second))
    asked = await replay(routine, office, name="Kim").start()
    assert office.done == []
    assert "More than one row matches" in asked.prompt


@pytest.mark.parametrize("turns", [0, 2])
async def test_pages_are_turned_as_often_as_a_row_needs(turns):
    name = STAFF[3 * turns]
    plans = *[tap("›")] * turns, tap("Star"), finish()
    routine = await teach(f"Star {name}", "Star {name}", Office(*STAFF[:9], per_page=3), *plans)
    office, twice = Office(*STAFF[:12], per_page=3), Office(*STAFF[:7], "Person E", per_page=3)
    assert isinstance(await replay(routine, office, name="Person E").start(), Done)
    assert isinstance(await replay(routine, twice, name="Person E").start(), Question)
    assert (office.done, twice.done) == ([("star", "Person E", "Sales")], [])


class Sizes(StillPhone):
    """A drop-down, which is labelled with its present choice."""

    def __init__(self, chosen):
        super().__init__()
        self.chosen, self.is_open = chosen, False

    async def observe(self):
        options = [node(n, size, checkable=True, checked=size == self.chosen) for n, size in enumerate(SIZES)]
        self.show(*(options if self.is_open else [node(0, "Size"), button(1, self.chosen, kind="Spinner")]))
        return await super().observe()

    async def tap(self, x, y):
        self.chosen, self.is_open = SIZES[y // 100 - 2] if self.is_open else self.chosen, not self.is_open


@pytest.mark.parametrize("size", ["Small", "Medium"])
async def test_a_drop_down_is_found_whatever_it_shows(size):
    routine = await teach("Pick Large", "Pick {size}", Sizes("Small"), tap("Small"), tap("Large"), finish())
    phone = Sizes("Medium")
    assert isinstance(await replay(routine, phone, size=size).start(), Done)
    assert phone.chosen == size


class Catalogue(Office):
    """A search whose results, one to a screen, each have a title and a button far below it."""

    def __init__(self, *titles):
        super().__init__(*titles)
        self.titles, self.at = titles, 0

    async def observe(self):
        title = self.titles[self.at]
        self._takers = []
        add = self._button((0, 1500, 1000, 1600), "Add", lambda: self.done.append(title))
        hits = node((0, 300, 1000, 1900), "", button(3, title, kind="View"), node(6, "In stock"), add, scrollable=True)
        self.show(field(0, "Search", self.draft, focused=True), hits if self.draft else "")
        return await StillPhone.observe(self)

    async def swipe(self, x, y, to_x, to_y):
        self.at = max(0, min(self.at + (1 if to_y < y else -1), len(self.titles) - 1))


@pytest.mark.parametrize(("titles", "added"), [(["Tea"], ["Tea"]), (["Teapot"], []), (["Teapot", "Tea cosy"], [])])
async def test_what_a_search_finds_is_acted_on_only_if_it_is_what_was_searched_for(titles, added):
    routine = await teach("Add Jam", "Add {what}", Catalogue("Jam"), write("Search", "Jam"), tap("Add"), finish())
    phone = Catalogue(*titles)
    await replay(routine, phone, what="Tea").start()
    assert phone.done == added


class Gallery(Catalogue):
    """A page that scrolls as a whole. Each result has a picture that is named as its title is."""

    async def observe(self):
        self._takers, parts = [], []
        for place, title in enumerate(self.titles):
            top = 700 + 900 * place - self.scrolled
            parts += [
                ((200, top, 800, top + 100), title, None),
                ((0, top + 100, 1000, top + 200), title, None),
                ((0, top + 200, 1000, top + 300), "Add", lambda title=title: self.done.append(title)),
            ]
        rows = [self._button(*part) if part[2] else node(*part[:2]) for part in parts if 200 <= part[0][1] < 1900]
        heading = "" if self.scrolled else node(0, "Results", name="heading")
        self.show(node((0, 200, 1000, 2000), "", heading, *rows, scrollable=True))
        return await StillPhone.observe(self)

    async def swipe(self, x, y, to_x, to_y):
        self.scrolled = max(0, min(self.scrolled + y - to_y, 900 * (len(self.titles) - 2)))


@pytest.mark.parametrize(
    ("last", "added", "why"),
    [("Tea", ["Tea"], ""), ("Teapot", [], "element is not on the screen")],
)
async def test_a_list_is_followed_when_every_text_in_it_shows_twice(last, added, why):
    routine = await teach("Add Jam", "Add {what}", Gallery("Jam", "Oil"), tap("Add", 0), finish())
    phone = Gallery("Oil", "Rye", "Fig", last)
    outcome = await replay(routine, phone, what="Tea").start()
    assert phone.done == added
    assert why in getattr(outcome, "prompt", "")


async def test_a_form_is_known_by_the_part_of_it_that_a_short_screen_shows():
    form = [field(n, hint, name=hint, focused=not n) for n, hint in enumerate(["Name", "Street", "Town"])]
    routine = await teach("Enter Ana", "Enter {name}", StillPhone(*form), write("Name", "Ana"), finish())
    phone = StillPhone(node((0, 200, 1000, 300), "", form[0], scrollable=True))
    assert isinstance(await replay(routine, phone, name="Ben").start(), Done)
    assert phone.actions == [("Ben",)]


async def test_it_waits_for_a_slow_screen():
    office = Office("Ana", "Ben")
    office.slow_looks = 3
    assert isinstance(await replay(await a_note(), office, name="Ben", note="Hi").start(), Done)


async def test_it_is_not_done_unless_the_final_screen_says_so():
    office = Office("Ana", "Ben")
    office.refuses = True
    chain = replay(await a_note(), office, name="Ben", note="Hi")
    assert (await chain.start()).fell_back_at == 4
    assert isinstance(await chain.answer(text="done"), Failure)


async def test_a_routine_that_cannot_be_read_fails_before_any_step():
    chain = Chain("Go", Plans(finish()), routine={"handrail_routine": 2})
    assert "cannot read the routine" in (await chain.start()).message
    assert chain.steps == []
