"""A pool's routines: drafting a program, keeping its versions and their runs, and making a job of it.

Every function raises `lifecycle.Refusal`, having changed nothing. Those that check or compare a program wait for the
sandbox, so call them under no lock. Programs themselves are the subject of `devices.routines`.
"""

from tasks.routines.describing import in_short, with_steps
from tasks.routines.drafts import Draft, draft_from, draft_of, losses
from tasks.routines.files import MAX_FILE_BYTES, draft_in, export_file, import_file
from tasks.routines.keeping import go_back, keep, rename, restore, retire, save
from tasks.routines.running import find, job_for, latest_versions, named, rehearsal_for, within_reach
from tasks.routines.runs import compare, examples, pictures_by_line, recording_of, stops

__all__ = [
    "MAX_FILE_BYTES",
    "Draft",
    "compare",
    "draft_from",
    "draft_in",
    "draft_of",
    "examples",
    "export_file",
    "find",
    "go_back",
    "import_file",
    "in_short",
    "job_for",
    "keep",
    "latest_versions",
    "losses",
    "named",
    "pictures_by_line",
    "recording_of",
    "rehearsal_for",
    "rename",
    "restore",
    "retire",
    "save",
    "stops",
    "with_steps",
    "within_reach",
]
