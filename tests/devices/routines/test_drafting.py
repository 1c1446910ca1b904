"""A program is drafted from examples, and is right for other rows."""

import pytest

from devices.agent.actions import Ask, Press
from devices.agent.reports import Done
from devices.protocol import AskedField
from devices.routines.comparing import differences
from devices.routines.drafting import draft, took_same_steps
from devices.routines.errors import RoutineError
from devices.routines.program import checked_program
from devices.routines.recordings import Marks
from tests.support.chain import Chain
from tests.support.desk import (
    WIDTH,
    Desk,
    Directory,
    Invoices,
    point_at,
    ran,
    recording_of,
    scroll,
    tap,
    taught,
    through,
    write,
)

NOTE = "Note {note} for {name}"
LOG_IN = Ask(
    control_type="need_login_details", question="Log in", fields=[AskedField(name=n) for n in ("identity", "password")]
)


def noting(name="Ana", note="Owes a call", phone=None, first=(), **more):
    steps = write("Search", name), Press(key="enter"), tap("Open"), write("Note", note), tap("Save")
    return taught(NOTE.format(name=name, note=note), phone or Directory(), *first, *steps, **more)


async def test_a_draft_searches_skips_checks_its_record_commits_and_confirms():
    drafted = draft([await noting()], NOTE)
    assert drafted.source == (
        '"""Note {note} for {name}"""\n\n\n'
        "def run(note: str, name: str):\n"
        '    open_app("Desk")\n'
        "    login()\n"
        '    find("Search", role="field").type(name)\n'
        '    press("enter")\n'
        '    expect(find("Search", role="field"))\n'
        "    if not find(name).exists():\n"
        '        skip(f"Nothing was found for {name}")\n'
        '    find("Open").row(find(name)).tap()\n'
        '    expect(find(name, role="heading"))\n'
        '    find("Note", role="field").type(note)\n'
        '    commit("save", find("Save"))\n'
        '    expect(find("Your note was saved"))\n'
        '    expect(find("Save"), gone=True)\n'
    )
    assert drafted.lines == [5, 7, 8, 12, 14, 15]


@pytest.mark.parametrize(("name", "done"), [("Ben", [("Ben", "Paid")]), ("Okri", []), ("Zed", [])])
async def test_it_takes_the_rows_own_record_and_no_near_namesake(name, done):
    phone = Directory()
    outcome = await ran(draft([await noting()], NOTE).source, phone, name=name, note="Paid")
    assert (phone.done, outcome.skipped) == (done, not done)


@pytest.mark.parametrize("signed_in", [False, True])
async def test_a_taught_login_is_taken_only_when_the_app_asks(signed_in):
    first = LOG_IN, write("Email", secret="identity"), write("Password", secret="password"), tap("Sign in")
    source = draft([await noting(phone=Directory(signed_in=False), first=first)], NOTE).source
    assert (source.count("login()"), "Password" in source) == (1, False)
    assert isinstance(await ran(source, Directory(signed_in=signed_in), name="Cleo", note="Hi"), Done)


async def test_what_was_stopped_when_it_was_taught_always_stops():
    example = await taught("Drop Box", Invoices(["Ash", "Box", "Fir"]), tap("Remove", 1))
    program = checked_program(draft([example], "Drop {name}").source)
    assert [(commit.kind, commit.facts) for commit in program.commits] == [("delete", ("recipient",))]


async def test_a_row_that_was_scrolled_to_is_found_wherever_it_lies():
    names = [f"Plot {number}" for number in range(25)]
    example = await taught("Drop Plot 12", Invoices(names), scroll("down"), lambda seen: tap("Remove", 8)(seen))
    phone = Invoices(names, fling=0.4)
    await ran(draft([example], "Drop {name}").source, phone, name="Plot 2")
    assert phone.done == ["Plot 2"]


class Tickets(Desk):
    """Each row has a short number and a title that opens it. Nothing but their height groups them."""

    titles = {"21": "Leaking tap", "23": "Broken lift", "7": "Ticket 23 again"}

    def draw(self):
        if self.page != "first":
            heading = self.text(0, f"#{self.page} {self.titles[self.page]}", is_heading=True)
            return [heading, self.button(2, "Resolve", lambda: (self.done.append(self.page), self.opened()))]
        return [
            each
            for line, (number, title) in enumerate(self.titles.items())
            for each in (
                self.text((0, 300 + 150 * line, 200, 400 + 150 * line), f"#{number}"),
                self.button(
                    (250, 300 + 150 * line, WIDTH, 400 + 150 * line),
                    title,
                    self.setting(page=number),
                    is_push_button=False,
                ),
            )
        ]


@pytest.mark.parametrize("number", ["21", "7", "2"])
async def test_a_short_number_names_its_own_record_and_the_examples_title_is_not_kept(number):
    source = draft(
        [await taught("Resolve 23", Tickets(), tap("Broken lift"), tap("Resolve"))], "Resolve {number}"
    ).source
    phone = Tickets()
    await ran(source, phone, number=number)
    assert ("Broken lift" in source, phone.done) == (False, [number] if number in phone.titles else [])


async def test_a_result_is_read_from_its_place_and_not_by_its_value():
    steps = tap("Open"), point_at("555 0100")
    example = await taught("Ring Ana", Directory(), *steps, data={"who": "Ana", "phone": "555 0100"})
    source = draft([example], "Ring {name}").source
    assert ("555" in source, checked_program(source).commits) == (False, ())
    assert (await ran(source, Directory(), name="Cleo")).data == {"who": "Cleo", "phone": "555 0103"}


class Expense(Desk):
    def draw(self):
        return [
            self.field(0, "Cost"),
            self.field(1, "Due"),
            self.button(3, "Add", lambda: self.done.append(self.values)),
        ]


async def test_a_sum_and_a_date_become_typed_inputs_in_the_apps_own_format():
    steps = write("Cost", "12,50"), write("Due", "18.12.2026"), tap("Add")
    drafted = draft([await taught("Add 12.50 by 2026-12-18", Expense(), *steps)], "Add {cost} by {due}")
    assert [each.type for each in checked_program(drafted.source).inputs] == ["Decimal", "date"]
    phone = Expense()
    await ran(drafted.source, phone, cost="7.25", due="2027-03-04")
    assert phone.done == [{"Cost": "7,25", "Due": "04.03.2027"}]


async def test_words_that_a_model_made_up_are_left_to_a_model_and_a_teachers_are_kept():
    steps = tap("Open"), write("Note", "Seems well"), tap("Save")
    by_model, by_hand = [await taught("Greet Ana", Directory(), *steps, marks=marks) for marks in (None, Marks())]
    assert checked_program(draft([by_model], "Greet {name}").source).decisions
    assert '.type("Seems well")' in draft([by_hand], "Greet {name}").source


async def test_a_second_example_settles_what_one_left_open():
    steps = write("Note", "Seen"), tap("Save")
    examples = [
        await taught(f"Greet {name}", Directory(), tap("Open", nth), *steps) for name, nth in (("Ana", 0), ("Cleo", 3))
    ]
    assert not took_same_steps(examples[:1], "Greet {name}")
    assert took_same_steps(examples, "Greet {name}")


async def test_an_example_that_took_another_course_is_left_out():
    other = await taught("Note Hi for Ben", Directory(), tap("Open", 1), data="555 0101")
    assert draft([await noting(), other], NOTE).examples_used == 1


async def test_the_teacher_says_what_is_a_pop_up_and_what_means_not_found():
    phone = Directory()
    phone.dialog = lambda: [phone.button((100, 800, 900, 900), "Got it", phone.setting(dialog=None))]
    steps = tap("Got it"), tap("Open"), write("Note", "Hi"), tap("Save")
    found = await taught("Note Hi for Ana", phone, *steps, marks=Marks(pop_ups=frozenset({1})))
    missing = await taught("Note Hi for Zed", Directory(), marks=Marks(not_found=True))
    source = draft([found, missing], NOTE).source
    assert 'whenever(find("Got it"), find("Got it"))' in source
    assert (await ran(source, Directory(), name="Yan", note="Hi")).skipped


@pytest.mark.parametrize("prompt", ['Say "{it}"', "Say \\n {it}\nand {{stop}}", "Say '''{E-Mail №}\"\"\""])
async def test_any_prompt_and_input_name_gives_a_valid_program(prompt):
    name = prompt.partition("{")[2].partition("}")[0]
    said = prompt.replace(f"{{{name}}}", "Hello").replace("{{stop}}", "{stop}")
    example = await taught(said, Directory(), write("Search", "Hello"))
    assert checked_program(draft([example], prompt).source).prompt == prompt


async def test_a_prompt_that_is_not_the_jobs_is_refused():
    with pytest.raises(RoutineError, match="word for word"):
        draft([await noting()], "Write {note} to {name}")


@pytest.mark.parametrize(
    ("example", "prompt", "inputs"),
    [
        ('Send "On my way" to Ana', 'Send "{message}" to {name}', {"message": "Hello", "name": "Ben"}),
        ("Look up the phone number of Ben", "Look up the phone number of {name}", {"name": "Ana"}),
    ],
)
async def test_the_simulated_phones_jobs_become_routines(example, prompt, inputs):
    await through(chain := Chain(example))
    done = await ran(draft([recording_of(chain)], prompt).source, Chain("").phone, **inputs)
    await through(driven := Chain(prompt.format(**inputs)))
    assert (type(done), done.data) == (Done, driven.outcomes[-1].data)


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        (("", ""), None),
        (('find("Note", ', 'find("Remark", '), "It would stop. The screen does not show the field “Remark”."),
        ((".type(note)", '.type(note + "!")'), "It would now: Type “Owes a call!”"),
        (('    commit("save", find("Save"))\n', "    return\n"), "It would end, where the run tapped “Save”."),
        (("if not find(name)", "if find(name)"), "It would skip the row"),
    ],
)
async def test_a_new_version_is_run_over_the_kept_screens(edit, words):
    example = await noting(inputs={"name": "Ana", "note": "Owes a call"})
    found = differences(checked_program(draft([example], NOTE).source.replace(*edit)), example)
    assert [each.words[: len(words)] for each in found] == ([words] if words else [])


class Staff(Desk):
    """A table with one search result, whose first link is the person's own name."""

    people = {"ana": "Ana Ruiz", "ben": "Ben Okri"}

    def draw(self):
        if self.page != "first":
            return [
                *self.pair(0, "Desk", f"D-{self.page}-4"),
                self.field(2, "Locker"),
                self.button(4, "Save", self.save),
            ]
        login = self.values.get("Search", "")
        row = login in self.people and self.text(
            (0, 600, WIDTH, 700),
            "",
            self.button((0, 600, 300, 700), self.people[login], self.setting(page=login), is_push_button=False),
            self.text((300, 600, 600, 700), login),
            self.button((600, 600, WIDTH, 700), "More", self.opened, is_push_button=False),
        )
        return [self.field(0, "Search"), row]

    def save(self):
        self.done.append((self.page, self.values["Locker"]))
        self.opened()


async def test_a_rows_title_is_not_kept_and_a_value_is_carried_from_one_screen_to_a_field():
    steps = write("Search", "ana"), tap("Ana Ruiz"), point_at("D-ana-4"), write("Locker", "D-ana-4"), tap("Save")
    source = draft([await taught("Give ana a locker", Staff(), *steps)], "Give {login} a locker").source
    phone = Staff()
    await ran(source, phone, login="ben")
    assert ("Ana Ruiz" in source, phone.done) == (False, [("ben", "D-ben-4")])
