"""Finding the jobs that have ended, for the targets that want to know. The lifecycle does nothing for it."""

from datetime import timedelta

from django.db.models import Exists, OuterRef

from tasks import links
from tasks.mcp.views import task_view
from tasks.models import Job, Task
from tasks.notifications.messages import excerpt
from tasks.notifications.models import Delivery, Target, Topic

# A job's end is dated before it commits, so each search overlaps the last by far longer than a change can take.
OVERLAP = timedelta(minutes=2)
JOBS_AT_ONCE = 50  # each may hold a megabyte of result

_TOLD = ("task_id", "job_id", "device_id", "prompt", "terminal", "result", "error", "deeds", "usage")


def announce(target: Target) -> bool:
    """Returns whether that was all of them. A batch's jobs are left to `row.ended`."""
    told = Delivery.objects.filter(target=target, about=OuterRef("newest_task_id"))
    lately = Job.objects.filter(batch_id=None, ended_at__gte=max(target.scanned_at - OVERLAP, target.created_at))
    # The database must begin with the time. Shown the pool, SQLite would begin with all of its jobs.
    in_pool = Job.objects.filter(pk=OuterRef("pk"), pool=target.pool_id)
    news = lately.filter(Exists(in_pool), ~Exists(told)).order_by("ended_at")
    found = list(news.values_list("newest_task_id", flat=True)[:JOBS_AT_ONCE])
    tasks = Task.objects.filter(pk__in=found).select_related("job", "device", "handoff").order_by("job__ended_at")
    # A rival that found the same jobs loses to the unique constraint.
    Delivery.objects.bulk_create((_delivery(target, task) for task in tasks), ignore_conflicts=True)
    return len(found) < JOBS_AT_ONCE


def _delivery(target: Target, task: Task) -> Delivery:
    view = dict(task_view(task))
    return Delivery(
        target=target,
        topic=Topic.JOB_ENDED,
        about=task.pk,
        title=f"A job has ended on {excerpt(task.device.name)}",
        body=f"Goal: {excerpt(task.job.prompt)}",
        url=links.task_url(task.pk),
        data={
            **{name: view[name] for name in _TOLD},
            "outcome": task.job.outcome,
            "summary": task.job.summary,
            "asked_by": task.job.asked_by,
            "approved_by": task.job.approved_by,
            "may_have_acted": task.job.may_have_acted,
            "first_task_id": str(task.job_id),
            "close_reason": task.asked and task.asked.close_reason,
            "device": task.device.name,
            "pool": target.pool.name,
        },
    )
