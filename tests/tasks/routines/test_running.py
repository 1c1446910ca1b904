"""Starting a job on a routine, and what its runs show."""

import pytest

from devices.models import Pool
from devices.routines import Routine as Recipe
from tasks import lifecycle, routines
from tasks.lifecycle import SYSTEM, Answer, Refusal
from tests.support.cast import Phone, fresh
from tests.support.routines import reports, taught


@pytest.fixture
def version(phone, caller):
    return taught(phone.connect(can_replay=True), caller)


def start(phone, version, **inputs):
    return lifecycle.start_task(SYSTEM, routines.job_for(version, inputs or {"part": "bolts"}), device_id=phone.id)


def run(phone, version, fell_back=None, terminal="ok", **differences):
    """`fell_back` maps the place of a step that the model took to the routine's step that it stood in for."""
    task, (steps, end) = start(phone, version), reports("bolts", **differences)
    phone.start()
    for place, step in enumerate(steps):
        at = (fell_back or {}).get(place)
        phone.step(**step, replayed=at is None, fell_back_at=at)
    phone.finish(terminal, **end)
    return fresh(task)


def test_every_task_of_the_chain_is_offered_the_version_that_it_began_with(phone, version, caller):
    task = start(phone, version, **{" Part": 'the "{big}" bolts'})
    first = phone.start()
    phone.ask("captcha", "Solve it")
    routines.mark_step(caller, version, 2, True)
    routines.retire(caller, version.routine)
    lifecycle.answer_handoff(SYSTEM, task.pk, Answer("done"))
    for offer in (first, phone.start()):
        assert (offer.prompt, offer.inputs) == ('Count the the "{big}" bolts in stock', {"part": 'the "{big}" bolts'})
        assert Recipe.model_validate(offer.routine) == version.recipe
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


def test_it_says_where_runs_fall_back_and_which_one_got_through(phone, version):
    run(phone, version)
    run(phone, version, {2: 3})
    repaired = run(phone, version, {2: 3})
    run(phone, version, {1: 2, 2: 3}, "agent_error")
    lifecycle.cancel_task(SYSTEM, start(phone, version).pk)
    assert routines.fallbacks(version) == (4, [(3, 3, repaired.pk), (2, 1, None)])


def test_a_step_that_is_left_to_the_model_is_no_fallback_and_no_repair(phone, version, caller):
    marked = routines.mark_step(caller, version, 3, True)
    task = run(phone, marked, {2: 3})
    assert routines.fallbacks(marked) == (1, [])
    with pytest.raises(Refusal, match="repairs nothing"):
        routines.save_repair(caller, marked, task.pk)


def test_a_repaired_run_becomes_a_version_that_keeps_a_persons_marks(phone, version, caller):
    marked = routines.mark_step(caller, routines.mark_step(caller, version, 2, True), 4, True)
    task = run(phone, marked, {1: 2, 2: 3}, button="Find")
    repair = routines.save_repair(caller, marked, task.pk)
    assert routines.save_repair(caller, marked, task.pk) == repair == routines.find(caller, "Stock")
    assert "Find" in repair.recipe.steps[2].words
    assert [step.for_model for step in repair.recipe.steps] == [False, True, False, True]
    assert repair.picture(3)


@pytest.mark.parametrize(("fell_back", "is_replayed"), [({2: 3}, True), ({1: 2}, False)])
def test_a_repair_keeps_the_routines_own_words_and_trusts_none_of_the_models(phone, caller, fell_back, is_replayed):
    phone.connect(can_replay=True)
    steps, end = reports("bolts")

    def do(task, at):
        phone.start()
        for place, step in enumerate(steps):
            phone.step(**step, replayed=place not in at, fell_back_at=at.get(place))
        phone.finish(**end)
        return task.pk

    version = routines.save(caller, do(phone.given(caller, "Count them"), {}), "Stock", "Count them", by_hand=True)
    task_id = do(lifecycle.start_task(caller, routines.job_for(version, {}), device_id=phone.id), fell_back)
    assert routines.save_repair(caller, version, task_id).recipe.steps[1].decided != is_replayed
