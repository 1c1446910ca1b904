"""Where screenshots are kept: one folder a task, in Django's default storage."""

import base64
import contextlib
import logging
from typing import Literal
from uuid import UUID

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

logger = logging.getLogger(__name__)

Moment = int | Literal["handoff"]  # a step's number, or the question


def name_of(task_id: UUID, moment: Moment) -> str:
    return f"{task_id}/{moment}.jpg"


def store(task_id: UUID, moment: Moment, encoded: str | None) -> bool:
    """Whether there now is one. A report is worth more than its picture, so a full disk does not refuse it."""
    if encoded is None:
        return False
    try:
        default_storage.save(name_of(task_id, moment), ContentFile(base64.b64decode(encoded)))
    except Exception:
        logger.exception("A screenshot could not be stored. task=%s", task_id)
        return False
    return True


def delete_all(task_id: UUID) -> None:
    with contextlib.suppress(FileNotFoundError):
        for name in default_storage.listdir(str(task_id))[1]:
            default_storage.delete(f"{task_id}/{name}")
        default_storage.delete(str(task_id))
