"""Deleting old sessions, and the screenshots and records of screens that are past their budget.

Storage may be slow, so the tick leaves this to a job.
"""

import time
from collections.abc import Iterator
from uuid import UUID

from django.conf import settings
from django.db.models import Count, Sum

from tasks.lifecycle import screenshots
from tasks.lifecycle.actors import SYSTEM
from tasks.lifecycle.chores import ROWS_A_RUN, each, kept_since, some
from tasks.lifecycle.locking import changing_session, changing_task
from tasks.models import FinalScreen, HandoffState, Session, Task
from tasks.models.task import LIVE, PICTURED, UNMEASURED

SECONDS_A_RUN = 5
TASKS_ADDED_UP_A_SECOND = 25_000  # on average, so a long history is added up less often

_add_up_again_at = 0.0


def delete_old_sessions() -> None:
    old = Session.objects.filter(ended_at__lte=kept_since()).order_by("ended_at")
    each(some(old), _delete_session, SECONDS_A_RUN)


def keep_screenshots_in_budget() -> None:
    # Newest first, so that whatever is dropped meanwhile would have been dropped in the end.
    unmeasured = some(Task.objects.filter(UNMEASURED).exclude(LIVE).order_by("-created_at"))
    each(unmeasured, _measure, SECONDS_A_RUN)
    each(_oldest_over_budget(), _drop_screenshots, SECONDS_A_RUN)


def _oldest_over_budget() -> Iterator[UUID]:
    """The tasks whose screenshots must go. Work under way and questions that wait keep theirs."""
    global _add_up_again_at
    if time.monotonic() < _add_up_again_at:
        return
    pictured = Task.objects.filter(PICTURED)
    stored = pictured.aggregate(size=Sum("screenshot_bytes", default=0), tasks=Count("*"))
    excess = stored["size"] - settings.SCREENSHOTS_BYTES
    if excess > 0:
        spare = pictured.exclude(LIVE).exclude(handoff__state=HandoffState.OPEN).order_by("created_at")
        for task_id, size in spare.values_list("pk", "screenshot_bytes")[:ROWS_A_RUN]:
            yield task_id
            if (excess := excess - size) <= 0:
                break
    if excess <= 0:
        _add_up_again_at = time.monotonic() + stored["tasks"] // TASKS_ADDED_UP_A_SECOND


def _measure(task_id: UUID) -> None:
    Task.objects.filter(UNMEASURED, pk=task_id).update(screenshot_bytes=screenshots.size_of_all(task_id))


# In both, pictures go first: if the work is cut short, the rows that lead to the rest are still there.


def _drop_screenshots(task_id: UUID) -> None:
    screenshots.delete_all(task_id)
    with changing_task(SYSTEM, task_id) as (_, task):
        task.screenshot_bytes = 0
        task.steps.update(has_screenshot=False, record=None)
        FinalScreen.objects.filter(task=task).delete()
        if task.asked:
            task.asked.has_screenshot = False


def _delete_session(session_id: UUID) -> None:
    for task_id in Task.objects.filter(session=session_id).values_list("pk", flat=True):
        screenshots.delete_all(task_id)
    with changing_session(SYSTEM, session_id):
        Session.objects.filter(pk=session_id).delete()
