"""Where screenshots are kept: one folder a task, in Django's default storage.

Storage may be slow, so nothing here that touches it runs in a change or on a database thread.
"""

import asyncio
import logging
from concurrent.futures import ThreadPoolExecutor
from typing import Literal, NamedTuple
from uuid import UUID

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from tasks.models import Task

logger = logging.getLogger(__name__)

Moment = int | Literal["handoff"]  # a step's number, or the question

STORE_WITHIN_S = 5

executor = ThreadPoolExecutor(32, thread_name_prefix="screenshots")


class Picture(NamedTuple):
    task_id: UUID
    moment: Moment
    jpeg: bytes


def name_of(task_id: UUID, moment: Moment) -> str:
    return f"{task_id}/{moment}.jpg"


def save(picture: Picture) -> None:
    default_storage.save(name_of(picture.task_id, picture.moment), ContentFile(picture.jpeg))


async def store(picture: Picture) -> bool:
    """Try to save a picture. Its report is worth more, so storage that is full or stuck does not hold that back."""
    try:
        await asyncio.wait_for(asyncio.wrap_future(executor.submit(save, picture)), STORE_WITHIN_S)
    except Exception:
        logger.exception("A screenshot could not be stored. task=%s", picture.task_id)
        return False
    return True


def attach(task: Task, moment: Moment, stored: Picture | None) -> bool:
    """Within a change: whether what was stored ahead of it is this moment's picture. It then counts for the budget."""
    if stored is None or (stored.task_id, stored.moment) != (task.pk, moment):
        return False
    count(task, len(stored.jpeg))
    return True


def count(task: Task, size: int) -> None:
    """Charge a picture, or the record of a screen's text, to the budget that they share."""
    if task.screenshot_bytes is not None:
        task.screenshot_bytes += size


def read(task_id: UUID, moment: Moment) -> bytes | None:
    try:
        with default_storage.open(name_of(task_id, moment)) as file:
            return bytes(file.read())
    except FileNotFoundError:
        return None


def size_of_all(task_id: UUID) -> int:
    return sum(map(default_storage.size, _names(task_id)))


def delete_all(task_id: UUID) -> None:
    for name in (*_names(task_id), str(task_id)):
        default_storage.delete(name)


def _names(task_id: UUID) -> list[str]:
    try:
        return [f"{task_id}/{name}" for name in default_storage.listdir(str(task_id))[1]]
    except FileNotFoundError:
        return []
