"""What the tick settles with nobody calling. Each sweep is bounded, and safe to run twice at once."""

from datetime import timedelta
from uuid import UUID

from django.utils import timezone

from devices.models import Device
from tasks.lifecycle import connections, forgetting
from tasks.lifecycle.actors import SYSTEM
from tasks.lifecycle.chores import delete_some, each, kept_since, some
from tasks.lifecycle.locking import changing_device, changing_session
from tasks.lifecycle.logins.answering import settle_held_questions
from tasks.models import Event, Lease, PhoneRequest, Session, Task


def settle_overdue_tasks() -> None:
    overdue = Task.objects.filter(deadline__lte=timezone.now()).order_by("deadline")
    each(some(overdue, "device"), _settle_device)


def release_abandoned_phones() -> None:
    holders = Device.objects.exclude(process_id=None).values_list("process_id", flat=True).distinct()
    alive = Lease.objects.filter(expires_at__gt=timezone.now()).values_list("pk", flat=True)
    abandoned = Device.objects.filter(process_id__in=set(holders).difference(alive))
    each(some(abandoned), connections.abandon)


def expire_sessions() -> None:
    overdue = Session.objects.filter(ended_at__isnull=True, expires_at__lte=timezone.now()).order_by("expires_at")
    each(some(overdue), _settle_session)


def delete_what_is_old() -> None:
    now = timezone.now()
    cutoff = kept_since()
    delete_some(Event.objects.filter(session__isnull=True, at__lte=cutoff))
    # A second's margin lets a caller collect a result that came in at the last moment.
    delete_some(PhoneRequest.objects.filter(expires_at__lte=now - timedelta(seconds=1)))
    delete_some(Lease.objects.filter(expires_at__lte=cutoff))


SWEEPS = (
    release_abandoned_phones,
    settle_overdue_tasks,
    expire_sessions,
    settle_held_questions,
    forgetting.forget_secrets,
    delete_what_is_old,
)


def _settle_device(device_id: UUID) -> None:
    with changing_device(SYSTEM, device_id):
        pass


def _settle_session(session_id: UUID) -> None:
    with changing_session(SYSTEM, session_id):
        pass
