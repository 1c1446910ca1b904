"""A routine as one file. It has no pictures, which may show other people's data."""

from devices.models import Pool
from devices.routines import read_routine
from tasks.lifecycle import Actor, BadInput
from tasks.models import RoutineVersion
from tasks.routines.errors import as_refusals
from tasks.routines.keeping import Draft, keep


def export_file(version: RoutineVersion) -> bytes:
    whole = {"name": version.routine.name, "output_schema": version.output_schema}
    return version.recipe.model_copy(update=whole).to_file()


def import_file(actor: Actor, pool: Pool, content: bytes, name: str = "", new_version: bool = False) -> RoutineVersion:
    """Without a `name`, it keeps the one in the file."""
    with as_refusals():
        read = read_routine(content)
    if not isinstance(schema := read.output_schema, dict | None):
        raise BadInput("The file's output_schema must be a JSON object.")
    recipe = read.model_copy(update={"name": "", "output_schema": None})
    return keep(actor, name or read.name, Draft(pool.pk, recipe, schema, "Imported from a file"), new_version)
