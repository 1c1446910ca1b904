import json
from typing import Any

from django.core.management import CommandParser

from tasks.batches import cli
from tasks.batches.schedules import give_sheet, why_no_run_is_coming
from tasks.management.base import TasksCommand


class Command(TasksCommand):
    help = "Give a schedule the rows for its next run, in place of any that it has."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("schedule", help="its name or id")
        parser.add_argument("--rows", required=True, metavar="FILE", help="CSV, TSV or xlsx; - reads standard input")
        cli.add_hidden_rows_argument(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        schedule = cli.find_schedule(options["schedule"])
        sheet = cli.read_rows(options, schedule)
        give_sheet(schedule.pk, sheet)
        if reason := why_no_run_is_coming(schedule):
            self.stderr.write(f"The sheet is stored. {reason}")
        self.stdout.write(json.dumps({"schedule_id": str(schedule.pk), "rows": len(sheet.rows)}))
