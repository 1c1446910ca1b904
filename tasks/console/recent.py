"""The newest jobs that match a condition, at a cost that does not grow with history.

A rare word or a quiet pool would otherwise send the database through every job that it holds.
"""

from datetime import datetime
from typing import NamedTuple
from uuid import UUID

from django.db.models import Q, QuerySet

from tasks.models import Job

# How many jobs to look through. Most pages are full after the first.
WINDOWS = (2_000, 8_000, 50_000)


class Found(NamedTuple):
    ids: list[UUID]
    go_on_from: datetime | None  # None: there is nothing older


def newest_jobs(among: QuerySet[Job], wanted: Q, most: int) -> Found:
    """An index must give `among` in order of age; `wanted` may be anything."""
    among = among.order_by("-created_at")
    for window in WINDOWS:
        floor = next(iter(among.values_list("created_at", flat=True)[window : window + 1]), None)
        within = among.filter(created_at__gt=floor) if floor else among
        rows = list(within.filter(wanted).values_list("pk", "created_at")[: most + 1])
        if len(rows) > most:
            return Found([pk for pk, _ in rows[:most]], rows[most][1])
        if floor is None:
            break
    return Found([pk for pk, _ in rows], floor)
