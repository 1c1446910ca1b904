"""A routine as a file, and the commands."""

import json

import pytest
from django.core.management import CommandError, call_command

from devices.models import Pool
from tasks import routines
from tasks.lifecycle import SYSTEM, Refusal
from tasks.models import Routine
from tests.support.routines import RELEASED, SOURCE, TEMPLATE, done_job, written

ACCENTED = SOURCE.replace("Search", "Rechercher…")
PHONE = {"type": "object", "properties": {"phone": {"type": "string", "pattern": "[0-9]"}}}


def as_released(**changes):
    return json.dumps(RELEASED["contact"] | {"name": "Look up"} | changes).encode()


def test_a_file_carries_a_routine_to_another_pool(pool):
    elsewhere, file = Pool.objects.create(name="elsewhere"), routines.export_file(written(pool))
    copy = routines.import_file(SYSTEM, elsewhere, file, "Stock")
    assert (routines.import_file(SYSTEM, elsewhere, file, "Stock"), file) == (copy, SOURCE.encode())
    with pytest.raises(Refusal, match="'elsewhere', 'shop' each have"):
        routines.find(SYSTEM, "Stock")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_a_program_reads_the_same_however_it_was_saved(pool, encoding, line_end):
    assert routines.draft_in(pool.pk, ACCENTED.replace("\n", line_end).encode(encoding))[0].source == ACCENTED


def test_a_released_file_of_nearly_2_mib_is_converted_with_its_name_and_schema(pool):
    file = as_released(output_schema=PHONE).ljust(routines.MAX_FILE_BYTES)
    version = routines.import_file(SYSTEM, pool, file)
    assert (version.routine.name, version.inputs, version.output_schema) == ("Look up", ["name"], PHONE)
    with pytest.raises(Refusal, match=r"^The file is larger than 2 MiB\.$"):
        routines.import_file(SYSTEM, pool, file + b" ")


@pytest.mark.parametrize(
    ("file", "complaint"),
    [
        (b"", "is empty"),
        (SOURCE.encode(), "needs a name"),
        (ACCENTED.encode("cp1252"), "Line 9 is not UTF-8"),
        (b"name,part\nAna,bolts", "needs a function `run`"),
        (as_released()[:-1], "JSON is not valid at line 1"),
        (b'{"a":' * 100_000, "nested too deeply"),
        (as_released(steps=[]), "not valid: steps"),
        (as_released(output_schema={"$ref": "other.json"}), "Nothing is fetched"),
        (as_released(output_schema=[1]), "must be a JSON object"),
    ],
    ids=range(9),
)
def test_a_bad_file_stores_nothing(pool, file, complaint):
    with pytest.raises(Refusal, match=complaint):
        routines.import_file(SYSTEM, pool, file)
    assert not Routine.objects.exists()


def test_the_commands_draft_export_and_import(phone, caller, capsys, tmp_path):
    drafting = ["createroutine", "Stock", "--from-task", str(done_job(phone, caller).pk), "--prompt"]
    with pytest.raises(CommandError, match="word for word"):
        call_command(*drafting, "Weigh the {part}")
    with pytest.raises(CommandError, match="did not bring back 'weight'"):
        call_command(*drafting, TEMPLATE, "--result", "weight")
    call_command(*drafting, TEMPLATE, "--result", "count:number")
    made = json.loads(capsys.readouterr().out)
    assert (made["inputs"], made["needs_model"]) == (["part"], False)
    assert made["output_schema"]["properties"] == {"count": {"type": "number"}}

    call_command("exportroutine", "Stock")
    (file := tmp_path / "stock.py").write_text(capsys.readouterr().out, encoding="utf-8")
    call_command("createroutine", "Copy", "--from-file", str(file), "--pool", "shop")
    assert json.loads(capsys.readouterr().out)["steps"] == made["steps"]
    with pytest.raises(CommandError, match="Cannot read"):
        call_command("createroutine", "Copy", "--from-file", str(tmp_path))
