"""How far a batch has come, and why nothing is moving if nothing is."""

from collections import Counter
from dataclasses import dataclass
from datetime import timedelta

from django.db.models import Min
from django.template.defaultfilters import pluralize
from django.utils import timezone

from devices.models import Device
from tasks.batches import dispatch, finishing
from tasks.batches.approval import ledger
from tasks.lifecycle import unattended
from tasks.models import Batch, BatchState, Handoff, Installation, RowState, Status, Task
from tasks.models.batch import QUEUED, UNSETTLED
from tasks.models.handoff import OPEN
from tasks.models.task import LIVE

PACE_FROM_LAST = 100  # attempts
SLOW_START = timedelta(seconds=5)


@dataclass(frozen=True)
class Progress:
    counts: dict[RowState, int]
    finished: int
    seconds_left: float | None
    waiting_for_reviewers: int
    benched: list[str]
    hold_ups: list[str]


def progress_of(batch: Batch) -> Progress:
    counts = finishing.counts(batch)
    left = counts.get(RowState.QUEUED, 0) + counts.get(RowState.ACTIVE, 0)
    running = batch.state == BatchState.RUNNING
    held_for = list(Handoff.objects.filter(OPEN, task__job__batch_id=batch.pk).values_list("held_for", flat=True))
    asking = held_for.count(None)
    benched = list(batch.streaks.filter(benched=True).values_list("device__name", flat=True)) if left else []
    hold_ups = _hold_ups(batch, asking, len(held_for) - asking, RowState.QUEUED in counts) if running else []
    seconds_left = _seconds_left(batch, left) if running and not hold_ups else None
    return Progress(counts, batch.row_count - left, seconds_left, asking, benched, hold_ups)


def _seconds_left(batch: Batch, left: int) -> float | None:
    settled = batch.attempts.filter(ended_at__isnull=False).order_by("-ended_at")
    if not (began := list(settled.values_list("created_at", flat=True)[:PACE_FROM_LAST])):
        return None
    return left * (timezone.now() - min(began)).total_seconds() / len(began)


def _hold_ups(batch: Batch, asking: int, held: int, has_queue: bool) -> list[str]:
    """Empty while any row is moving."""
    now = timezone.now()
    if not Installation.is_ticking():
        return ["No worker or no beat is running, so nothing starts. Start `handrail worker` and `handrail beat`."]
    live = list(Task.objects.filter(LIVE, job__batch_id=batch.pk).values_list("status", "created_at"))
    if any(status == Status.RUNNING or (status == Status.PENDING and now - at < SLOW_START) for status, at in live):
        return []
    paused = sum(status == Status.PAUSED for status, _ in live)
    reasons = _counted(
        "row",
        {
            "waiting for a reviewer": asking,
            "waiting for a turn with a stored login": held,
            "paused by a person": paused,
            "waiting for a phone to begin": len(live) - paused,
        },
    )
    return reasons + (_why_the_queue_waits(batch) if has_queue else [])


def _why_the_queue_waits(batch: Batch) -> list[str]:
    if any(offered.pk == batch.pk for offered, _ in dispatch.offers()):
        return []
    if dispatch.is_full(batch):
        if ledger.awaits_first_payment(batch):
            return ["The other rows wait for a yes to the first payment."]
        return [f"The batch may use only {batch.max_phones} phone{pluralize(batch.max_phones)} at once."]
    now = timezone.now()
    queued = batch.rows.filter(QUEUED)
    if not queued.filter(due_at__lte=now).exists():
        due_at = queued.aggregate(first=Min("due_at"))["first"] or now
        return [f"The queued rows are backing off: the next try is in {(due_at - now).seconds + 1} s."]

    phones = Device.objects.filter(pool=batch.pool_id, retired_at=None)
    if not phones.exists():
        return ["The pool has no phones."]
    benched = set(batch.streaks.filter(benched=True).values_list("device", flat=True))
    free = set(dispatch.free_phones().filter(pool=batch.pool_id).values_list("pk", flat=True))
    asking = set(unattended.holding_questions().filter(device__pool=batch.pool_id).values_list("device", flat=True))
    ours = set(batch.attempts.filter(UNSETTLED).values_list("device", flat=True))
    why_not = Counter[str]()
    for phone in phones.exclude(pk__in=ours):
        causes = (
            (phone.pk in benched, "benched"),
            (phone.online and not dispatch.can_run(batch, phone.can_replay), "unable to replay routines"),
            (phone.pk in free, "free, but the rows that are due are pinned to others"),
            (not phone.online, "offline"),
            (phone.paused, "paused"),
            (phone.busy, "in use at the phone itself"),
            (phone.pk in asking, "waiting for a reviewer for other work"),
            (True, "doing other work"),
        )
        why_not[next(words for applies, words in causes if applies)] += 1
    return _counted("phone", why_not)


def _counted(noun: str, counts: dict[str, int]) -> list[str]:
    return [f"{count} {noun}{pluralize(count, ' is,s are')} {words}." for words, count in counts.items() if count]
