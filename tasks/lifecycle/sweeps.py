"""What the tick settles with nobody calling. Each sweep is bounded, and safe to run twice at once."""

import contextlib
import logging
import time
from collections.abc import Callable, Iterable
from datetime import timedelta
from typing import Any
from uuid import UUID

from django.conf import settings
from django.db.models import QuerySet
from django.utils import timezone

from devices.models import Device
from tasks.lifecycle import connections, screenshots
from tasks.lifecycle.actors import SYSTEM
from tasks.lifecycle.locking import changing_device, changing_session
from tasks.lifecycle.refusals import Refusal
from tasks.models import Event, Lease, PhoneRequest, Session, Task

logger = logging.getLogger(__name__)

ROWS_A_SWEEP = 1000
SECONDS_A_SWEEP = 1.0

# Long enough that a process which was only frozen cannot leave phones behind that name no lease.
KEEP_LAPSED_LEASES = timedelta(days=1)


def settle_overdue_tasks() -> None:
    overdue = Task.objects.filter(deadline__lte=timezone.now()).order_by("deadline")
    _each(overdue.values_list("device", flat=True)[:ROWS_A_SWEEP], _settle_device)


def release_abandoned_phones() -> None:
    lapsed = list(Lease.objects.filter(expires_at__lte=timezone.now()).values_list("pk", flat=True))
    abandoned = Device.objects.filter(process_id__in=lapsed)
    _each(abandoned.values_list("pk", flat=True)[:ROWS_A_SWEEP], connections.abandon)


def expire_sessions() -> None:
    overdue = Session.objects.filter(ended_at__isnull=True, expires_at__lte=timezone.now()).order_by("expires_at")
    _each(overdue.values_list("pk", flat=True)[:ROWS_A_SWEEP], _settle_session)


def delete_what_is_old() -> None:
    now = timezone.now()
    cutoff = now - timedelta(days=settings.RETENTION_DAYS)
    old = Session.objects.filter(ended_at__lte=cutoff).order_by("ended_at")
    _each(old.values_list("pk", flat=True)[:ROWS_A_SWEEP], _delete_session)
    _delete_some(Event.objects.filter(session__isnull=True, at__lte=cutoff))
    # A second's margin lets a caller collect a result that came in at the last moment.
    _delete_some(PhoneRequest.objects.filter(expires_at__lte=now - timedelta(seconds=1)))
    _delete_some(Lease.objects.filter(expires_at__lte=now - KEEP_LAPSED_LEASES))


SWEEPS = (release_abandoned_phones, settle_overdue_tasks, expire_sessions, delete_what_is_old)


def _each(ids: Iterable[UUID], settle: Callable[[UUID], None]) -> None:
    stop_at = time.monotonic() + SECONDS_A_SWEEP
    for pk in ids:
        try:
            with contextlib.suppress(Refusal):  # a rival tick has deleted it
                settle(pk)
        except Exception:
            logger.exception("%s failed for %s; the sweep goes on.", settle.__name__, pk)
        if time.monotonic() > stop_at:
            return


def _settle_device(device_id: UUID) -> None:
    with changing_device(SYSTEM, device_id):
        pass


def _settle_session(session_id: UUID) -> None:
    with changing_session(SYSTEM, session_id):
        pass


def _delete_session(session_id: UUID) -> None:
    # Pictures go first: if this is cut short, the rows that lead to the rest are still there.
    for task_id in Task.objects.filter(session=session_id).values_list("pk", flat=True):
        screenshots.delete_all(task_id)
    with changing_session(SYSTEM, session_id):
        Session.objects.filter(pk=session_id).delete()


def _delete_some(rows: QuerySet[Any]) -> None:
    # Looking first spares an idle server a write transaction each second.
    if ids := list(rows.values_list("pk", flat=True)[:ROWS_A_SWEEP]):
        rows.filter(pk__in=ids).delete()
