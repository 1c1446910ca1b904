"""A program goes on after whatever stops it, and makes each commit once."""

import pytest

from devices.agent.actions import Finish
from devices.agent.reports import Done, Failure, Question
from devices.protocol import Guidance
from tests.support.chain import Plans
from tests.support.desk import LOGIN, Directory, Invoices, program, ran, running, tap, through, write

NOTE = program(
    """
    find("Open").row(find(name)).tap()
    expect(find(name, role="heading"))
    find("Note").type(note)
    commit("save", find("Save"))
    expect(find("Your note was saved"))
    """,
    "name: str, note: str",
    "Note {note} for {name}",
)
ROW = {"name": "Ben", "note": "Call back"}
REMOVE_ALL = program(
    'for each in find(id="who").all():\n    commit("delete", find("Remove").row(each), recipient=each)'
)


async def test_a_save_needs_no_question_and_is_on_record():
    chain = running(NOTE, Directory(), **ROW)
    assert isinstance(await chain.start(), Done)
    assert chain.phone.done == [("Ben", "Call back")]
    assert [step.deed and step.deed.kind for step in chain.steps] == [None, None, None, "save"]
    assert [(step.record["line"], step.replayed) for step in chain.steps] == [
        (4, True),
        (5, True),
        (7, True),
        (8, True),
    ]


async def test_a_loop_makes_each_commit_once_though_the_agent_restarts_at_every_question():
    chain = running(REMOVE_ALL, Invoices(["Ash", "Box", "Fir"]))
    asked, recipients = await chain.start(), []
    while isinstance(asked, Question):
        recipients.append(asked.guarded.commit.recipient)
        chain.restart()
        asked = await chain.answer(approved=True)
    assert recipients == chain.phone.done == ["Ash", "Box", "Fir"]


async def test_a_no_ends_the_loop():
    chain = running(REMOVE_ALL, Invoices(["Ash", "Box", "Fir"]))
    await chain.start()
    await chain.answer(approved=True)
    assert (await chain.answer(approved=False)).declined
    assert chain.phone.done == ["Ash"]


async def test_a_commit_that_a_person_made_by_hand_is_not_made_again():
    chain = running(REMOVE_ALL, Invoices(["Ash", "Box"]))
    await chain.start()
    chain.phone.remove(0)
    assert (await chain.answer(text="done")).guarded.commit.recipient == "Box"


async def test_a_yes_is_not_used_on_a_screen_that_another_job_has_left():
    chain = running(NOTE.replace('"save"', '"send"'), Directory(), **ROW)
    await chain.start()
    chain.phone.person = "Ana"
    again = await chain.answer(approved=True)
    assert (again.control_type, chain.phone.person, chain.phone.done) == ("needs_confirmation", "Ben", [])
    assert isinstance(await chain.answer(approved=True), Done)
    assert chain.phone.done == [("Ben", "Call back")]


async def test_after_a_commit_a_changed_screen_goes_to_a_person_and_not_back_to_the_top():
    chain = running(REMOVE_ALL, Invoices(["Ash", "Box", "Fir"]))
    await chain.start()
    await chain.answer(approved=True)
    chain.phone.names.reverse()
    assert "The screen has changed" in (await chain.answer(approved=True)).prompt
    assert chain.phone.done == ["Ash"]


@pytest.mark.parametrize("kind", ["pay", "send", "other"])
async def test_a_commit_of_a_kind_always_asks_whatever_the_screen_says(kind):
    chain = running(NOTE.replace('"save"', f'"{kind}"'), Directory(), **ROW)
    assert ((await chain.start()).guarded.kind, chain.phone.done) == (kind, [])


@pytest.mark.parametrize("call", ['find("Remove").tap()', 'commit("save", find("Remove"))'])
async def test_the_guard_judges_what_a_program_does_not_declare(call):
    chain = running(program(call), Invoices(["Ash"]))
    assert ((await chain.start()).guarded.kind, chain.phone.done) == ("delete", [])
    assert isinstance(await chain.answer(approved=True), Done)
    assert chain.phone.done == ["Ash"]


@pytest.mark.parametrize("source", [NOTE, NOTE.rpartition("    expect")[0]])
async def test_a_commit_that_cannot_be_confirmed_says_so_and_is_never_repeated(source):
    model, phone = Plans(tap("Save")), Directory()
    phone.refuses = True
    chain = running(source, phone, model, **ROW)
    asked = await chain.start()
    assert asked.prompt.startswith("This was sent; I could not confirm it: Tap “Save”.")
    assert "Do not send it again" in asked.prompt
    assert isinstance(await chain.answer(text="done"), Done)
    assert (model.seen, [step.summary for step in chain.steps].count("Tapped “Save”")) == ([], 1)


async def test_a_person_takes_one_part_with_the_rows_values_and_the_program_goes_on():
    chain = running(NOTE.replace('find("Note")', 'find("Remark")'), Directory(), **ROW)
    asked = await chain.start()
    assert "line 7: Type “Call back” into “Remark”" in asked.prompt
    assert (asked.fell_back_at, asked.record["stopped"]) == (7, "The screen does not show “Remark”.")
    assert "It still looks undone" in (await chain.answer(text="done")).prompt
    chain.phone.values["Note"] = "Call back"
    assert isinstance(await chain.answer(text="done"), Done)
    assert chain.phone.done == [("Ben", "Call back")]


async def test_a_person_can_stop_it_there():
    chain = running(NOTE, Directory(), name="Zed", note="")
    await chain.start()
    failure = await chain.answer(text="no")
    assert (failure.own_fault, "does not show “Zed”" in failure.message) == (True, True)


async def test_a_stop_can_be_noted_instead():
    failure = await ran(NOTE, Directory(), note_stops=True, name="Zed", note="")
    assert (type(failure), failure.own_fault, failure.fell_back_at) == (Failure, True, 5)


async def test_the_model_takes_one_part_and_hands_back():
    model = Plans(write("Note", "Call back"), Finish(success=True, summary="Typed."))
    chain = running(NOTE.replace('find("Note")', 'find("Remark")'), Directory(), model, **ROW)
    assert isinstance(await chain.start(), Done)
    assert "Type “Call back” into “Remark”" in model.seen[0].routine[1]
    assert [step.fell_back_at for step in chain.steps] == [None, None, 7, None]
    assert chain.phone.done == [("Ben", "Call back")]


async def test_the_model_may_not_make_the_programs_commit():
    chain = running(NOTE.replace('find("Note")', 'find("Remark")'), Directory(), Plans(tap("Save")), **ROW)
    assert ((await chain.start()).control_type, chain.phone.done) == ("message_user", [])


async def test_decide_gives_the_models_or_the_persons_value():
    source = program('return decide("Say which is best") + "!"')
    model = Plans(Finish(success=True, summary="Chose.", data="Ana"))
    assert (await ran(source, Directory(), model=model)).data == "Ana!"
    chain = running(source, Directory())
    await chain.start()
    assert (await chain.answer(text="Cleo")).data == "Cleo!"


@pytest.mark.parametrize(("answer", "value"), [("done", "555 0101"), ("555 0199", "555 0199")])
async def test_done_at_a_reading_reads_again_and_is_never_the_value(answer, value):
    chain = running(program('return find().right_of(find("Phone")).text()'), Directory())
    await chain.start()
    chain.phone.setting(page="card", person="Ben")()
    assert (await chain.answer(text=answer)).data == value


async def test_words_from_a_person_hold_the_program():
    chain = running(NOTE, Directory(), **ROW)
    assert "cannot follow" in (await chain.start(guidance=[Guidance(id=1, text="Not for Ben")])).prompt
    assert chain.steps == []
    assert isinstance(await chain.answer(text="done"), Done)


@pytest.mark.parametrize("approved", [True, False])
async def test_a_note_beside_a_verdict_does_not_hold_the_program(approved):
    chain = running(REMOVE_ALL, Invoices(["Ash"]))
    await chain.start()
    ending = await chain.answer(text="As agreed with accounts", approved=approved)
    assert (type(ending), ending.declined, len(chain.phone.done)) == (Done, not approved, int(approved))


async def test_a_pause_between_any_two_steps_neither_repeats_nor_drops_one():
    chain = running(NOTE, Directory(), **ROW)

    class Pausing(list):
        def append(self, step):
            super().append(step)
            chain.run.steer(pause=True)
            chain.run.steer(pause=False)

    chain.steps = Pausing()
    assert isinstance(await chain.start(), Done)
    assert (len(chain.steps), chain.phone.done) == (4, [("Ben", "Call back")])


@pytest.mark.parametrize("spoil", [lambda memo: memo.pop("journal"), lambda memo: memo["journal"].update(course="x")])
async def test_a_place_that_cannot_be_taken_up_is_a_safe_stop(spoil):
    chain = running(REMOVE_ALL, Invoices(["Ash"]))
    spoil((await chain.start()).memo)
    assert (type(await chain.answer(approved=True)), chain.phone.done) == (Failure, [])


@pytest.mark.parametrize("signed_in", [False, True])
@pytest.mark.parametrize("source", [NOTE, NOTE.replace('("Desk")\n', '("Desk")\n    login()\n')])
async def test_it_signs_in_only_where_the_app_asks(source, signed_in):
    chain = running(source, Directory(signed_in=signed_in), **ROW)
    assert isinstance(await through(chain), Done)
    assert (chain.phone.logins, len(chain.phone.done)) == ([] if signed_in else [LOGIN["password"]], 1)
    assert LOGIN["password"] not in repr([(step.record, step.summary) for step in chain.steps])


async def test_a_signed_out_app_is_no_proof_that_a_record_is_missing():
    source = program('expect(find())\nif not find(name).exists():\n    skip("None")\nreturn "there"', "name")
    assert (await ran(source, Directory(signed_in=False), name="Ben")).data == "there"


async def test_a_wrong_password_is_tried_twice_at_most():
    chain = running(NOTE, Directory(signed_in=False), **ROW)
    asked = await chain.start()
    while asked.control_type == "need_login_details":
        asked = await chain.answer(identity="kim", password=f"wrong-{len(chain.outcomes)}")
    assert len(chain.phone.logins) == 2


async def test_a_rehearsal_stops_before_its_first_commit():
    phone = Directory()
    report = (await ran(NOTE, phone, rehearse=True, **ROW)).data
    assert (report["ended"], report["line"], phone.done) == ("commit", 8, [])
    assert report["trace"][-1] == "7: Type “Call back” into “Note”"


async def test_a_rehearsal_that_stops_shows_the_nearest_elements():
    report = (await ran(NOTE.replace('find("Note")', 'find("Notes")'), Directory(), rehearse=True, **ROW)).data
    assert (report["ended"], report["line"]) == ("stopped", 7)
    assert report["nearest"][0].startswith('field "Note"')
    assert any('"555 0101"' in line for line in report["screen"])


@pytest.mark.parametrize(
    ("body", "why"),
    [
        ('commit("delete", find("Remove"))\nskip("Never mind")', "line 6: a row cannot be skipped after a commit"),
        ('whenever(find("Ash"), lambda: commit("delete", find("Remove")))\npress("back")', "cannot commit"),
        ('open_link("file:///etc/passwd")', "line 5: url: file: links are never opened"),
        ("return 1 / len([])", "line 5: ZeroDivisionError"),
    ],
)
async def test_a_programs_own_mistake_is_its_rows_fault_and_names_the_line(body, why):
    failure = await ran(program(body), Invoices(["Ash"]))
    assert (why in failure.message, failure.own_fault) == (True, True)
