"""Finding what is to be sent, and queueing a job for each target that has some. Only that job sends."""

from collections.abc import Collection
from datetime import timedelta
from uuid import UUID

from celery import shared_task
from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from tasks.lifecycle import delete_some, kept_since
from tasks.models import Handoff
from tasks.models.handoff import OPEN
from tasks.notifications import ended_jobs, messages, sending
from tasks.notifications.models import Delivery, Target, Topic

NOTIFY_JOB = "handrail.notify"

SCAN_EVERY = timedelta(seconds=10)
SCAN_FOR_JOBS_EVERY = timedelta(seconds=2)
SCANS_A_TICK = 10
ROWS_AT_ONCE = 200


def follow_up(device_ids: Collection[str]) -> None:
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
    """The sure way to handoffs, for when a follow-up was lost, and the only way to jobs that have ended."""
    now = timezone.now()
    for target in Target.objects.filter(next_scan_at__lte=now).order_by("next_scan_at")[:SCANS_A_TICK]:
        changes = {"next_scan_at": now + (SCAN_FOR_JOBS_EVERY if target.on_job_ended else SCAN_EVERY)}
        try:
            all_handoffs = _announce(target, Handoff.objects.filter(OPEN)) < ROWS_AT_ONCE
            all_jobs = not target.on_job_ended or ended_jobs.announce(target)
            if all_handoffs and all_jobs:
                changes["scanned_at"] = now
            else:
                changes["next_scan_at"] = now
        finally:
            Target.objects.filter(pk=target.pk).update(**changes)


def delete_old_deliveries() -> None:
    """Those about a handoff go with its session instead: while it is open, they keep it from being announced again."""
    old = min(kept_since(), timezone.now() - 2 * ended_jobs.OVERLAP)  # or a job would be found again
    delete_some(Delivery.objects.filter(handoff=None, created_at__lte=old, next_attempt_at=None))


def _announce(target: Target, handoffs: QuerySet[Handoff]) -> int:
    told = Delivery.objects.filter(handoff=OuterRef("pk"), target=target, topic=Topic.HANDOFF_OPENED)
    news = handoffs.filter(~Exists(told), held_for=None, device__pool=target.pool_id, opened_at__gte=target.created_at)
    found = list(news.select_related("task__job", "device")[:ROWS_AT_ONCE])
    # A rival that found the same handoffs loses to the unique constraint.
    Delivery.objects.bulk_create((messages.notice_of(target, handoff) for handoff in found), ignore_conflicts=True)
    return len(found)
