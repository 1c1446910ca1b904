import json
from typing import Any

from django.core.management import CommandParser

from tasks.batches import cli, plans
from tasks.batches.creating import checked_rows, create_batch
from tasks.management.base import TasksCommand, find_pool
from tasks.models import Batch


class Command(TasksCommand):
    help = "Run a prompt or a routine for each row of a sheet, on the free phones of a pool."

    def add_arguments(self, parser: CommandParser) -> None:
        cli.add_plan_arguments(parser)
        parser.add_argument("--time-zone", default="UTC", help="in which {today} is today (default UTC)")
        parser.add_argument("--dry-run", action="store_true", help="store nothing, and print each row's prompt")

    def handle(self, *args: Any, **options: Any) -> None:
        plan = cli.fill_plan(Batch(), options)
        sheet = cli.read_rows(options, plan) if options["rows"] is not None else None
        # Trying a sheet out needs no pool, unless something depends on its phones or members.
        needs_pool = not options["dry_run"] or plan.approve or sheet is None or plans.names_phones(sheet)
        if needs_pool and plan.pool_id is None:
            plan.pool = find_pool()
        plans.check_plan(plan)
        if options["dry_run"]:
            for prompt in plans.prompts(plan, checked_rows(plan, sheet)[0]):
                self.stdout.write(json.dumps({"prompt": prompt}))
        else:
            self.stdout.write(json.dumps({"batch_id": str(create_batch(plan, sheet).pk)}))
