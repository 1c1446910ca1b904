import json
from typing import Any

from django.core.management import CommandParser

from tasks.batches import cli, timetable
from tasks.batches.schedules import save_schedule
from tasks.management.base import TasksCommand, find_pool
from tasks.models import Schedule


class Command(TasksCommand):
    help = "Start a batch once at a given time, or by cron."

    def add_arguments(self, parser: CommandParser) -> None:
        cli.add_plan_arguments(parser)
        when = parser.add_mutually_exclusive_group(required=True)
        when.add_argument("--cron", default="", help="such as '30 9 * * mon-fri'")
        when.add_argument("--at", default="", help="such as '2031-05-17 09:30'")
        parser.add_argument("--time-zone", required=True, help="such as Europe/Berlin or UTC")
        parser.add_argument("--repeat-sheet", action="store_true", help="run the same rows every time")

    def handle(self, *args: Any, **options: Any) -> None:
        schedule = Schedule(
            cron=options["cron"],
            once_at=options["at"].strip().replace(" ", "T"),
            repeat_sheet=options["repeat_sheet"],
        )
        cli.fill_plan(schedule, options)
        if schedule.pool_id is None:
            schedule.pool = find_pool()
        save_schedule(schedule, cli.read_rows(options, schedule) if options["rows"] is not None else None)
        self.stdout.write(json.dumps({"schedule_id": str(schedule.pk), "next_runs": timetable.next_runs(schedule)}))
