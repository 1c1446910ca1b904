"""What periodic work shares. Each run does a bounded amount, and leaves the rest to a later tick."""

import contextlib
import logging
import time
from collections.abc import Callable, Iterable
from datetime import datetime, timedelta
from typing import Any
from uuid import UUID

from django.conf import settings
from django.db.models import QuerySet
from django.utils import timezone

from tasks.lifecycle.refusals import Refusal

logger = logging.getLogger(__name__)

ROWS_A_RUN = 1000
SECONDS_A_RUN = 1.0


def some(rows: QuerySet[Any], column: str = "pk") -> list[Any]:
    return list(rows.values_list(column, flat=True)[:ROWS_A_RUN])


def each(ids: Iterable[UUID], act: Callable[[UUID], None], seconds: float | None = None) -> None:
    """Act on each id until time is up. One that fails does not hold up the others."""
    stop_at = time.monotonic() + (seconds or SECONDS_A_RUN)
    for pk in ids:
        try:
            with contextlib.suppress(Refusal):  # a rival has deleted it
                act(pk)
        except Exception:
            logger.exception("%s failed for %s; the next tick tries again.", act.__name__, pk)
        if time.monotonic() > stop_at:
            return


def delete_some(rows: QuerySet[Any]) -> None:
    # Looking first spares an idle server a write transaction each second.
    if ids := some(rows):
        rows.filter(pk__in=ids).delete()


def kept_since() -> datetime:
    """Whatever ended before this is deleted."""
    return timezone.now() - timedelta(days=settings.RETENTION_DAYS)
