"""What Celery runs for batches and schedules. The tick only looks; whatever may take a while is a job of its own."""

import random
from collections.abc import Collection
from uuid import UUID

from celery import shared_task

from tasks.batches import dispatch, finishing, firing, following, retention
from tasks.lifecycle import delete_some, each, some, wakeups
from tasks.models import Batch, RecentCommit
from tasks.models.batch import UNDER_WAY

CHORES_JOB = "handrail.batch_chores"
PHONES_AT_ONCE = 8


def queue_what_is_due() -> None:
    """For the tick: find what no change has announced, or whose announcement was lost."""
    for device_id in phones_due():
        wakeups.queue_follow_up(device_id)
    chores = (firing.due(), finishing.winding_down(), retention.old_batches(), retention.old_runs(), RecentCommit.old())
    if any(found.exists() for found in chores):
        do_chores.apply_async(expires=5, retry=False)


def phones_due() -> set[UUID]:
    if not Batch.objects.filter(UNDER_WAY).exists():
        return set()
    followed = following.attempts_to_follow().values_list("device", flat=True)
    return {*followed, *(device_id for _, device_id in dispatch.offers())}


def follow_up(device_ids: Collection[str]) -> None:
    """Settle the row on each of these phones, and give those that are free their next."""
    if Batch.objects.filter(UNDER_WAY).exists():
        # When the workers fall behind, each tick queues the same phones again. Shuffled and looked at a few at a
        # time, those jobs share the work instead of queueing on the same locks to repeat it.
        phones = random.sample([UUID(pk) for pk in device_ids], len(device_ids))
        for first in range(0, len(phones), PHONES_AT_ONCE):
            few = phones[first : first + PHONES_AT_ONCE]
            each(some(following.attempts_to_follow().filter(device__in=few), "job_id"), following.follow)
            dispatch.dispatch(few)


@shared_task(name=CHORES_JOB)  # type: ignore[untyped-decorator]
def do_chores() -> None:
    each(some(firing.due().order_by("next_run_at")), firing.fire)
    each(some(finishing.winding_down()), finishing.wind_down)
    each(some(retention.old_batches()), retention.delete_some_of)
    delete_some(retention.old_runs())
    delete_some(RecentCommit.old())
