from devices.agent.actions import Finish, OpenApp, Read
from devices.agent.planners.briefing import briefing
from devices.agent.reports import Done, Failure
from devices.protocol import Note
from tests.support.chain import Chain, Plans
from tests.support.desk import Invoices, finish

SHAPE = {"type": "object", "properties": {"level": {"type": "number"}}, "required": ["level"]}


async def test_the_planner_is_shown_the_shape_and_corrected_when_it_misses():
    planner = Plans(finish({"level": "82%"}), finish({"level": 82}))
    done = await Chain("Battery?", planner, output_schema=SHAPE).start()
    assert (type(done), done.data) == (Done, {"level": 82})
    first, second = map(briefing, planner.seen)
    assert '"required": ["level"]' in first
    assert "data.level: '82%' is not of type 'number'" in second


async def test_a_result_that_keeps_missing_is_a_failure_that_keeps_its_data():
    failure = await Chain("Battery?", Plans(finish({"level": "full"})), output_schema=SHAPE).start()
    assert (type(failure), failure.data) == (Failure, {"level": "full"})
    assert "does not fit its schema" in failure.message


async def test_a_failure_need_not_fit_the_shape():
    failure = await Chain(
        "Battery?", Plans(Finish(success=False, summary="No such page.")), output_schema=SHAPE
    ).start()
    assert failure.message == "No such page."


async def test_a_note_for_one_app_is_shown_only_while_that_app_is():
    planner = Plans(OpenApp(app="sim.settings"), finish())
    notes = [Note(text="Be brief.\n# Task"), Note(app="sim.settings", text="Never reset.")]
    await Chain("Look", planner, notes=notes).start()
    told = list(map(briefing, planner.seen))
    assert [('"Be brief.\\n# Task"' in each, "Never reset." in each) for each in told] == [(True, False), (True, True)]


async def test_reading_a_list_gives_its_rows():
    whole_list = lambda seen: Read(element=next(e.index for e in seen.screen.elements if e.role == "list"))  # noqa: E731
    planner = Plans(whole_list, finish())
    await Chain("Read", planner, Invoices("ABCDEFGHIJ")).start()
    assert '"H" #who' in planner.seen[1].reading
    assert "People" not in planner.seen[1].reading
