"""Starting a job on a routine, and what its runs show."""

import pytest

from devices.models import Pool
from devices.routines.recordings import read_record
from tasks import lifecycle, routines
from tasks.lifecycle import SYSTEM, Answer, Refusal
from tasks.models import KeptRun, Session
from tasks.routines import runs
from tests.support.cast import Phone, fresh, refused
from tests.support.routines import SOURCE, reports, written

TYPED = '''"""Pay {amount} on {day}"""


def run(amount: Decimal, day: date, urgent: bool = False):
    press("home")
'''
SEARCH = 9  # the line of SOURCE that taps it


@pytest.fixture
def version(phone, pool):
    phone.connect(can_replay=True)
    return written(pool)


def start(phone, version, **inputs):
    return lifecycle.start_task(SYSTEM, routines.job_for(version, inputs or {"part": "bolts"}), device_id=phone.id)


def run(phone, version, part="bolts", button="Search"):
    """If the button has another name, the program stops there and a model taps it."""
    task, (steps, end) = start(phone, version, part=part), reports(part, button)
    phone.start()
    for line, step in enumerate(steps, SEARCH - 2):
        stops = line == SEARCH and button != "Search"
        record = read_record(step["record"]).to_json() | {"line": line, "stopped": "No “Search”." * stops}
        phone.step(**step | {"record": record}, replayed=not stops, fell_back_at=line if stops else None)
    phone.finish(**end)
    return fresh(task)


def test_every_task_of_the_chain_is_offered_the_version_that_it_began_with(phone, pool, version, caller):
    task = start(phone, version, **{" Part": 'the "{big}" bolts'})
    first = phone.start()
    phone.ask("captcha", "Solve it")
    written(pool, SOURCE + "# Newer\n")
    routines.retire(caller, version.routine)
    lifecycle.answer_handoff(SYSTEM, task.pk, Answer("done"))
    for offer in (first, phone.start()):
        assert (offer.prompt, offer.inputs) == ('Count the the "{big}" bolts in stock', {"part": 'the "{big}" bolts'})
        assert dict(offer.routine) == {"source": SOURCE, "rehearse": False, "note_stops": False}
    assert phone.task.routine is None


@pytest.mark.parametrize(
    ("inputs", "complaint"),
    [
        ({"size": "4"}, "needs a value for {part}"),
        ({"part": "bolts", "size": "4"}, "no input {size}. It takes {part}"),
        ({"part": "bo\0lts"}, "NUL"),
        ({"part": "x" * 20_000}, "longer than 20,000"),
    ],
)
def test_wrong_inputs_are_named(version, inputs, complaint):
    with pytest.raises(Refusal, match=complaint):
        routines.job_for(version, inputs)


def test_a_routine_starts_only_in_its_pool_on_a_phone_that_can_replay_until_it_is_retired(phone, pool, version, caller):
    elsewhere = Pool.objects.create(name="elsewhere")
    with pytest.raises(Refusal, match="belongs to the pool 'shop'"):
        start(Phone(elsewhere).connect(can_replay=True), version)
    with pytest.raises(Refusal, match="belongs to the pool 'shop'"):
        routines.find(SYSTEM, "Stock", elsewhere.pk)
    with pytest.raises(Refusal, match="another service plans"):
        start(Phone(pool).connect(), version)
    routines.retire(caller, version.routine)
    for attempt in (lambda: start(phone, version), lambda: routines.find(caller, "Stock")):
        with pytest.raises(Refusal, match="is retired"):
            attempt()


def test_an_older_agent_that_connects_is_never_given_the_job(phone, version):
    phone.disconnect()
    task = start(phone, version)
    assert phone.connect().task is None
    assert "cannot replay" in fresh(task).message


def test_typed_inputs_are_understood_as_people_write_them(pool):
    version = written(pool, TYPED)
    spec = routines.job_for(version, {"Amount": "1.234,50", "day": "31 Jan 2027"})
    assert spec.inputs == {"amount": "1234.50", "day": "2027-01-31", "urgent": ""}
    with pytest.raises(Refusal, match=r"The input \{day\}: “03/04/2027” .*2027-01-31"):
        routines.job_for(version, {"amount": "1", "day": "03/04/2027"})


def test_a_routine_has_the_steps_to_scroll_a_long_list_unless_its_caller_sets_a_limit(phone, version):
    start(phone, version)
    assert phone.start().max_steps == 2000
    phone.finish()
    lifecycle.start_task(SYSTEM, routines.job_for(version, {"part": "x"}, max_steps=9), device_id=phone.id)
    assert phone.start().max_steps == 9


def test_a_rehearsal_counts_as_driven_and_teaches_nothing(phone, pool, version, caller):
    spec = routines.rehearsal_for(SOURCE, {"part": "bolts"})
    with pytest.raises(Refusal, match="another service plans"):
        lifecycle.start_task(caller, spec, device_id=Phone(pool).connect().id)
    task = lifecycle.start_task(caller, spec, device_id=phone.id)
    offer = phone.start()
    assert (dict(offer.routine), offer.output_schema) == (
        {"source": SOURCE, "rehearse": True, "note_stops": False},
        None,
    )
    phone.ask(guarded={"kind": "send", "app": "sim.messages"})
    lifecycle.mark_shown(caller, lifecycle.read_task(caller, task.pk))
    with refused("reviewer_required"):
        lifecycle.answer_handoff(caller, task.pk, Answer(approved=True))
    with pytest.raises(Refusal, match="A rehearsal cannot teach"):
        routines.draft_from(caller, task.pk, "Count")


def test_it_tells_where_runs_stop_with_the_latest_ones_screen(phone, version):
    run(phone, version)
    run(phone, version, button="Find")
    taken_over = run(phone, version, "nails", button="Look")
    lifecycle.cancel_task(SYSTEM, start(phone, version).pk)
    asking = start(phone, version)
    phone.start()
    record = read_record(reports()[1]["record"]).to_json() | {"line": 8, "stopped": "No “Part”."}
    phone.ask("message_user", "Type it", fell_back_at=8, record=record)

    count, (often, once) = routines.stops(version)
    assert (count, often[:3], once[:3]) == (4, (SEARCH, 2, "No “Search”."), (8, 1, "No “Part”."))
    assert (often.job_id, often.inputs, once.job_id) == (taken_over.pk, {"part": "nails"}, asking.pk)
    assert ("Look" in "".join(often.screen), "In stock" in "".join(once.screen)) == (True, True)


def test_a_few_runs_of_a_replaced_version_are_kept_and_later_programs_are_held_against_them(phone, pool, version):
    for number in range(3):
        for part in "abcd":
            run(phone, version, f"{part}{number}")
        version = written(pool, f"{SOURCE}# {number}\n")
    assert KeptRun.objects.count() == runs.KEPT_RUNS
    Session.objects.all().delete()

    def compared(source):
        return routines.compare(version.routine, routines.draft_of(pool.pk, source).program)

    assert [(run.words[-11:-9], run.differences) for run in compared(SOURCE)] == [
        (part, []) for part in ("d2", "c2", "b2", "d1", "c1", "b1")
    ]
    assert {run.differences[0].line for run in compared(SOURCE.replace("Search", "Order"))} == {SEARCH}
    assert "is not just a number" in compared(SOURCE.replace("part: str", "part: int"))[0].differences[0].words
