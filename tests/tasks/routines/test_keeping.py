"""Learning a routine, its versions, and its file."""

import base64
import io
import json

import pytest
from django.core.management import CommandError, call_command

from config.backups import rows
from devices.models import Pool
from tasks import lifecycle, routines
from tasks.lifecycle import SYSTEM, Actor, Answer, Refusal, tidying
from tasks.models import Routine, RoutinePicture, Task
from tests.support.cast import jpeg, make_user, refused
from tests.support.routines import TEMPLATE, done_job, reports, taught

COUNT = {"type": "object", "properties": {"count": {"type": "number"}}}


@pytest.fixture
def version(phone, caller):
    return taught(phone, caller)


def test_a_routine_is_learnt_from_a_whole_chain_by_any_of_its_tasks(phone, caller):
    first = phone.running(caller, "Count the hinges in stock")
    steps, end = reports()
    phone.step(**steps[0])
    phone.step(**steps[1])
    phone.ask("captcha", "Solve it")
    lifecycle.answer_handoff(SYSTEM, first.pk, Answer("done"))
    phone.start()
    phone.step(**steps[2])
    phone.finish(**end)

    version = routines.save(caller, first.pk, "  Stock\n check ", TEMPLATE)
    assert (version.routine.name, version.number, version.inputs) == ("Stock check", 1, ["part"])
    assert [step.action for step in version.recipe.steps] == ["open_app", "type", "tap", "read"]


def test_each_step_keeps_the_picture_that_it_acted_on_when_the_job_is_long_gone(version, caller, settings, clock):
    lifecycle.end_session(caller, Task.objects.get().session_id)
    clock(10 * 365 * 24 * 3600)
    tidying.delete_old_sessions()
    assert not Task.objects.exists()
    pictures = [base64.b64decode(jpeg(colour=colour)) for colour in ("red", "green", "blue")]
    assert [version.picture(number) for number in range(6)] == [None, None, *pictures, None]


@pytest.mark.parametrize(
    ("end", "complaint"),
    [
        (lambda phone: None, "has not ended"),
        (lambda phone: phone.ask(), "has not ended"),
        (lambda phone: phone.finish("agent_error"), "ended as agent_error"),
        (lambda phone: phone.finish(declined=True), "ended as declined"),
        (lambda phone: phone.finish(), "an older agent makes none"),
    ],
)
def test_a_job_that_cannot_teach_says_why(phone, caller, end, complaint):
    task = phone.running(caller, "Count the hinges in stock")
    phone.step()
    end(phone)
    with pytest.raises(Refusal, match=complaint):
        routines.save(caller, task.pk, "Stock", TEMPLATE)
    assert not Routine.objects.exists()


def test_saving_twice_makes_one_version_and_a_taken_name_is_never_overwritten_unasked(version, phone, caller):
    assert routines.save(caller, version.task_id, "stock", TEMPLATE) == version
    other = done_job(phone, caller)
    with pytest.raises(Refusal, match="named 'Stock' already"):
        routines.save(caller, other.pk, "STOCK", TEMPLATE)
    assert routines.save(caller, other.pk, "Stock", TEMPLATE, new_version=True) == routines.find(caller, "Stock")
    assert version.routine.latest.number == 2


def test_marking_a_step_makes_a_version_that_shares_the_pictures(version, caller):
    marked = routines.mark_step(caller, version, 3, True)
    assert routines.mark_step(caller, version, 3, True) == marked
    assert [each.recipe.steps[2].for_model for each in version.routine.versions.order_by("number")] == [False, True]
    assert (marked.picture(3), RoutinePicture.objects.count()) == (version.picture(3), 3)
    with pytest.raises(Refusal, match="version 2 meanwhile"):
        routines.mark_step(caller, version, 2, True)
    with pytest.raises(Refusal, match="no step 9"):
        routines.mark_step(caller, marked, 9, True)


def test_a_stale_rename_undoes_nothing(version, phone, caller):
    routine = version.routine
    for _ in range(2):
        routines.rename(caller, routine, "Parts", was="Stock")
    with pytest.raises(Refusal, match="renamed it to 'Parts'"):
        routines.rename(caller, routine, "Counts", was="Stock")
    with pytest.raises(Refusal, match="named 'Parts' already"):
        routines.rename(caller, taught(phone, caller).routine, "parts")


def test_a_retired_routine_frees_its_name_and_can_come_back(version, phone, caller):
    routines.retire(caller, version.routine)
    newer = taught(phone, caller)
    assert routines.find(caller, "Stock") == newer
    with pytest.raises(Refusal, match="Rename one"):
        routines.restore(caller, version.routine)
    routines.rename(caller, version.routine, "Old stock")
    routines.restore(caller, version.routine)
    assert routines.find(caller, "Old stock") == version


def test_only_the_pools_operators_change_its_routines(version, pool, stranger):
    reviewer = Actor.for_user(make_user("rae", pool, role="reviewer"))
    for change in (
        lambda actor: routines.rename(actor, version.routine, "Mine"),
        lambda actor: routines.retire(actor, version.routine),
        lambda actor: routines.restore(actor, version.routine),
        lambda actor: routines.mark_step(actor, version, 1, True),
        lambda actor: routines.import_file(actor, pool, routines.export_file(version), "Mine"),
    ):
        with refused("operator_required"):
            change(reviewer)
        with refused("routine_not_found"):
            change(stranger)
    with refused("task_not_found"):
        routines.learn_from(stranger, version.task_id, TEMPLATE)
    with refused("routine_not_found"):
        routines.find(stranger, "Stock")


def test_a_file_carries_a_routine_to_another_pool(phone, caller):
    version = routines.save(caller, done_job(phone, caller).pk, "Stock", TEMPLATE, COUNT)
    elsewhere, file = Pool.objects.create(name="elsewhere"), routines.export_file(version)
    copy = routines.import_file(SYSTEM, elsewhere, file)
    assert routines.import_file(SYSTEM, elsewhere, file) == copy
    assert (copy.routine.name, copy.recipe, copy.output_schema) == ("Stock", version.recipe, COUNT)
    assert (routines.export_file(copy), copy.picture(2)) == (file, None)
    with pytest.raises(Refusal, match="'elsewhere', 'shop' each have"):
        routines.find(SYSTEM, "Stock")


@pytest.mark.parametrize(
    ("changes", "complaint"),
    [
        ({"steps": []}, "not valid: steps"),
        ({"output_schema": {"$ref": "other.json"}}, "Nothing is fetched"),
        ({"output_schema": [1]}, "must be a JSON object"),
        ({"name": " "}, "needs a name"),
    ],
)
def test_a_bad_file_stores_nothing(version, pool, caller, changes, complaint):
    file = json.dumps(json.loads(routines.export_file(version)) | {"name": "Other"} | changes).encode()
    with pytest.raises(Refusal, match=complaint):
        routines.import_file(caller, pool, file)
    assert Routine.objects.count() == 1


def test_the_commands_learn_export_and_import(phone, caller, capsys, tmp_path):
    task_id = str(done_job(phone, caller).pk)
    with pytest.raises(CommandError, match="The job's was: Count the hinges in stock"):
        call_command("createroutine", "Stock", "--from-task", task_id, "--prompt", "Weigh the {part}")
    call_command("createroutine", "Stock", "--from-task", task_id, "--prompt", TEMPLATE, "--result", "count:number")
    made = json.loads(capsys.readouterr().out)
    assert (made["inputs"], made["output_schema"]["required"], made["needs_model"]) == (["part"], ["count"], False)

    call_command("exportroutine", "Stock")
    (file := tmp_path / "stock.json").write_text(capsys.readouterr().out, encoding="utf-8")
    call_command("createroutine", "Copy", "--from-file", str(file), "--pool", "shop")
    assert json.loads(capsys.readouterr().out)["steps"] == made["steps"]
    with pytest.raises(CommandError, match="Cannot read"):
        call_command("createroutine", "Copy", "--from-file", str(tmp_path))


def test_a_backups_rows_hold_a_routine_with_its_pictures(version):
    rows.dump(lines := io.StringIO())
    before = version.recipe, version.picture(3)
    Routine.objects.all().delete()
    rows.load(io.StringIO("".join(line for line in io.StringIO(lines.getvalue()) if '"tasks.routine' in line)))
    restored = routines.find(SYSTEM, "Stock")
    assert (restored.recipe, restored.picture(3)) == before
