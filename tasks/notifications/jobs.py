"""Finding what is to be sent, and queueing a job for each target that has some. Only that job sends."""

from collections.abc import Collection
from datetime import timedelta
from uuid import UUID

from celery import shared_task
from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from tasks.lifecycle.chores import delete_some, kept_since
from tasks.models import Handoff
from tasks.models.handoff import OPEN
from tasks.notifications import messages, sending
from tasks.notifications.models import Delivery, Target, Topic

NOTIFY_JOB = "handrail.notify"

SCAN_EVERY = timedelta(seconds=10)
SCANS_A_TICK = 10
ROWS_AT_ONCE = 200


def turn(device_ids: Collection[str]) -> None:
    """The quick way: these devices have just changed, so announce any handoff that opened on them."""
    handoffs = Handoff.objects.filter(OPEN, device__in=[UUID(pk) for pk in device_ids])
    for target in Target.objects.filter(pool__in=handoffs.values("device__pool")).select_related("pool"):
        if _announce(target, handoffs):
            notify.apply_async([target.pk], retry=False)


def tick() -> None:
    scan()
    now = timezone.now()
    due = Delivery.objects.filter(target=OuterRef("pk"), next_attempt_at__lte=now)
    for pk in Target.objects.filter(Exists(due), free_at__lte=now).order_by("free_at").values_list("pk", flat=True):
        notify.apply_async([pk], retry=False)
    delete_old_deliveries()


@shared_task(name=NOTIFY_JOB)  # type: ignore[untyped-decorator]
def notify(target_id: int) -> None:
    """On a queue of its own, so that no endpoint can hold up other jobs."""
    sending.send_due(target_id)


def scan() -> None:
    """The sure way, for when a turn was lost. It keeps no cursor, so a late commit cannot slip behind one."""
    now = timezone.now()
    for target in Target.objects.filter(next_scan_at__lte=now).order_by("next_scan_at")[:SCANS_A_TICK]:
        found = 0
        try:
            found = _announce(target, Handoff.objects.filter(OPEN))
        finally:
            next_scan_at = now if found == ROWS_AT_ONCE else now + SCAN_EVERY
            Target.objects.filter(pk=target.pk).update(next_scan_at=next_scan_at)


def delete_old_deliveries() -> None:
    """Those about a handoff go with its session instead: while it is open, they keep it from being announced again."""
    delete_some(Delivery.objects.filter(handoff=None, created_at__lte=kept_since(), next_attempt_at=None))


def _announce(target: Target, handoffs: QuerySet[Handoff]) -> int:
    told = Delivery.objects.filter(handoff=OuterRef("pk"), target=target, topic=Topic.HANDOFF_OPENED)
    news = handoffs.filter(~Exists(told), device__pool=target.pool_id, opened_at__gte=target.created_at)
    found = list(news.select_related("task", "device")[:ROWS_AT_ONCE])
    messages.announce(target, found)
    return len(found)
