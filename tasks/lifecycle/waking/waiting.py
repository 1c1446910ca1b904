"""The long waits: for a task's outcome, a confirmation of guidance, a phone's result."""

import asyncio
from collections.abc import Callable
from datetime import datetime
from typing import Any

from django.utils import timezone

from tasks.lifecycle import deadlines, requests
from tasks.lifecycle.sql.threads import in_thread
from tasks.lifecycle.unlocked import without_lock
from tasks.lifecycle.waking.wakeups import Weight
from tasks.lifecycle.waking.watching import watch_device
from tasks.models import PhoneRequest, Task


async def wait_for_task(
    task: Task, reread: Callable[[Task], Task], done: Callable[[Task], bool], timeout_s: float
) -> Task:
    """Reread the task at each change and deadline until it is done or time is up; returns the last read."""
    clock = asyncio.get_running_loop().time
    give_up_at = clock() + timeout_s
    with watch_device(task.device_id, task.device.version, Weight.STATE) as watch:
        while not done(task) and (left := give_up_at - clock()) > 0:
            deadline = deadlines.next_deadline(task)
            await watch.changed(min(left, _seconds_until(deadline)) if deadline else left)
            task = await without_lock(reread, task)
            watch.version = task.device.version
    return task


async def wait_for_result(request: PhoneRequest) -> dict[str, Any]:
    with watch_device(request.device_id, request.device.version) as watch:
        while True:
            await watch.changed(_seconds_until(request.expires_at))
            if (result := await in_thread(requests.collect_result, request)) is not None:
                return result


def _seconds_until(moment: datetime) -> float:
    # The floor keeps a timer that fires a hair early from spinning.
    return max((moment - timezone.now()).total_seconds(), 0.005)
