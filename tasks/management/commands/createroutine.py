import json
from pathlib import Path
from typing import Any

from django.core.management import CommandError, CommandParser

from tasks import result_columns, routines
from tasks.lifecycle import SYSTEM
from tasks.management.base import TasksCommand, find_pool
from tasks.models import RoutineVersion


class Command(TasksCommand):
    help = "Import a routine from a file, or draft one from a job that is done."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name")
        source = parser.add_mutually_exclusive_group(required=True)
        source.add_argument("--from-task", metavar="TASK_ID", help="any task of the job; the pool is its phone's")
        source.add_argument("--from-file", metavar="FILE", type=Path, help="a Python file, or an older JSON export")
        parser.add_argument("--prompt", metavar="TEMPLATE", help="the job's prompt, with {input} for what varies")
        parser.add_argument("--result", action="append", default=[], metavar="NAME[:TYPE]", help=result_columns.HELP)
        parser.add_argument("--pool", help="for a file (default: default)")
        parser.add_argument("--new-version", action="store_true", help="of the routine that has this name already")

    def handle(self, *args: Any, **options: Any) -> None:
        version = _import(options) if options["from_file"] else _draft(options)
        self.stdout.write(json.dumps(routines.with_steps(version)))


def _draft(options: dict[str, Any]) -> RoutineVersion:
    if not options["prompt"] or options["pool"]:
        raise CommandError("--from-task needs --prompt, and takes no --pool: the routine goes into its phone's.")
    results, is_new = result_columns.parse(options["result"]), options["new_version"]
    return routines.save(
        SYSTEM, options["from_task"], options["name"], options["prompt"], results=results, new_version=is_new
    )


def _import(options: dict[str, Any]) -> RoutineVersion:
    if options["prompt"] or options["result"]:
        raise CommandError("The file has its own prompt and results. Leave out --prompt and --result.")
    try:
        with options["from_file"].open("rb") as file:
            content = file.read(routines.MAX_FILE_BYTES + 1)
    except OSError as error:
        raise CommandError(f"Cannot read {str(options['from_file'])!r}: {error.strerror}.") from None
    return routines.import_file(SYSTEM, find_pool(options["pool"]), content, options["name"], options["new_version"])
