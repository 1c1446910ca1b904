import json
from typing import Any

from tasks.batches import timetable
from tasks.management.base import TasksCommand
from tasks.models import Schedule


class Command(TasksCommand):
    help = "Print one line for each schedule: when it runs next, and what became of its last run."

    def handle(self, *args: Any, **options: Any) -> None:
        for schedule in Schedule.objects.select_related("pool").order_by("name"):
            line = {
                "schedule_id": schedule.pk,
                "name": schedule.name,
                "pool": schedule.pool.name,
                "when": timetable.in_words(schedule),
                "paused": schedule.paused,
                "next_runs": timetable.next_runs(schedule),
                "last_run": schedule.runs.order_by("-due_at").values("due_at", "outcome", "note", "batch_id").first(),
            }
            self.stdout.write(json.dumps(line, default=str))
