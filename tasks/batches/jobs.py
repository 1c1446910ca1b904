"""What Celery runs for batches and schedules. The tick only looks; whatever may take a while is a job of its own."""

import logging
import random
from collections.abc import Callable, Collection, Iterable
from uuid import UUID

from celery import shared_task
from django.db.models import QuerySet

from tasks.batches import dispatch, finishing, following, schedules
from tasks.lifecycle import wakeups
from tasks.models import Batch, Schedule
from tasks.models.batch import UNDER_WAY

logger = logging.getLogger(__name__)

CHORES_JOB = "handrail.batch_chores"
CHORES_A_JOB = 100
PHONES_AT_ONCE = 8


def queue_what_is_due() -> None:
    """For the tick: find what no change has announced, or whose announcement was lost."""
    for device_id in phones_due():
        wakeups.queue_turn(device_id)
    if any(found.exists() for found in (schedules.due(), finishing.overdue(), finishing.old(), finishing.old_runs())):
        do_chores.apply_async(expires=5, retry=False)


def phones_due() -> set[UUID]:
    if not Batch.objects.filter(UNDER_WAY).exists():
        return set()
    return {*following.phones_to_follow(), *(device_id for _, device_id in dispatch.offers())}


def take_turn(device_ids: Collection[str]) -> None:
    """Settle the row on each of these phones, and give those that are free their next."""
    if Batch.objects.filter(UNDER_WAY).exists():
        # When the workers fall behind, each tick queues the same phones again. Shuffled and looked at a few at a
        # time, those jobs share the work instead of queueing on the same locks to repeat it.
        phones = random.sample([UUID(pk) for pk in device_ids], len(device_ids))
        for first in range(0, len(phones), PHONES_AT_ONCE):
            few = phones[first : first + PHONES_AT_ONCE]
            _each(following.phones_to_follow(few), following.follow)
            dispatch.dispatch(few)


@shared_task(name=CHORES_JOB)  # type: ignore[untyped-decorator]
def do_chores() -> None:
    _each(_some(schedules.due().order_by("next_run_at")), schedules.fire)
    _each(_some(finishing.overdue()), finishing.expire)
    _each(_some(finishing.old()), finishing.delete_some)
    if runs := list(finishing.old_runs().values_list("pk", flat=True)[: finishing.DELETED_AT_ONCE]):
        finishing.old_runs().filter(pk__in=runs).delete()


def _some(found: QuerySet[Batch] | QuerySet[Schedule]) -> list[UUID]:
    return list(found.values_list("pk", flat=True)[:CHORES_A_JOB])


def _each(ids: Iterable[UUID], act: Callable[[UUID], None]) -> None:
    for pk in ids:
        try:
            act(pk)
        except Exception:
            logger.exception("%s failed for %s; the next tick tries again.", act.__name__, pk)
