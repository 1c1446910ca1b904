import sys
from typing import Any

from django.core.management import CommandParser

from tasks import routines
from tasks.lifecycle import SYSTEM
from tasks.management.base import TasksCommand, find_pool


class Command(TasksCommand):
    help = "Print a routine's latest version as a Python file, for `createroutine --from-file`."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name")
        parser.add_argument("--pool", help="if several have a routine of that name")

    def handle(self, *args: Any, **options: Any) -> None:
        pool_id = find_pool(options["pool"]).pk if options["pool"] else None
        version = routines.find(SYSTEM, options["name"], pool_id)
        sys.stdout.buffer.write(routines.export_file(version))
