"""A routine as one Python file. It has no examples or pictures, which may show other people's data."""

import json

from devices.models import Pool
from devices.routines import released
from tasks.lifecycle import Actor, BadInput
from tasks.models import RoutineVersion
from tasks.routines.drafts import Draft, draft_of
from tasks.routines.keeping import keep
from tasks.routines.running import as_refusals

MAX_FILE_BYTES = 2 * 1024 * 1024


def export_file(version: RoutineVersion) -> bytes:
    return version.source.encode()


def import_file(actor: Actor, pool: Pool, content: bytes, name: str = "", new_version: bool = False) -> RoutineVersion:
    draft, its_name = draft_in(pool.pk, content)
    return keep(actor, name or its_name, draft, new_version)


def draft_in(pool_id: int, content: bytes) -> tuple[Draft, str]:
    """Read a program, or the JSON that earlier versions exported. Only the JSON has the routine's name."""
    text = _decoded(content)
    if not text.lstrip().startswith("{"):
        return draft_of(pool_id, text, "Imported from a file"), ""
    try:
        written = json.loads(text)
    except json.JSONDecodeError as error:
        raise BadInput(f"The file is not a routine: its JSON is not valid at line {error.lineno}.") from None
    except (ValueError, RecursionError):
        raise BadInput("The file is not a routine: its JSON is nested too deeply, or has too long a number.") from None
    with as_refusals():
        definition = released.read_definition(written)
    if not isinstance(schema := definition.output_schema, dict | None):
        raise BadInput("The file's output_schema must be a JSON object.")
    draft = draft_of(pool_id, released.as_program(definition, schema).source, "Converted from a JSON file")
    draft.output_schema = schema or draft.output_schema
    return draft, definition.name


def _decoded(content: bytes) -> str:
    if len(content) > MAX_FILE_BYTES:
        raise BadInput(f"The file is larger than {MAX_FILE_BYTES // 1024**2} MiB.")
    if not content:
        raise BadInput("The file is empty.")
    try:
        return content.decode(json.detect_encoding(content))  # by its mark, or by where its first zeros are
    except UnicodeDecodeError as error:
        line = error.object[: error.start].decode(error.encoding, errors="replace").count("\n") + 1
        raise BadInput(f"Line {line} is not UTF-8 or UTF-16 text. Save the file as UTF-8.") from None
