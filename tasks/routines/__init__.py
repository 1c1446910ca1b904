"""A pool's routines: learning one from a job, keeping its versions, and making a job of it.

Every function raises `lifecycle.Refusal`, having changed nothing. The formats and the learning itself are in
`devices.routines`.
"""

from tasks.routines.describing import in_short, with_steps
from tasks.routines.files import export_file, import_file
from tasks.routines.keeping import Draft, keep, mark_step, rename, restore, retire
from tasks.routines.learning import draft_from, learn_from, recording_of, save
from tasks.routines.repairs import fallbacks, save_repair
from tasks.routines.running import find, job_for, latest_versions, within_reach

__all__ = [
    "Draft",
    "draft_from",
    "export_file",
    "fallbacks",
    "find",
    "import_file",
    "in_short",
    "job_for",
    "keep",
    "latest_versions",
    "learn_from",
    "mark_step",
    "recording_of",
    "rename",
    "restore",
    "retire",
    "save",
    "save_repair",
    "with_steps",
    "within_reach",
]
