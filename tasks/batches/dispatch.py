"""Giving rows to free phones."""

import logging
from collections import defaultdict
from collections.abc import Collection, Iterator
from datetime import datetime
from uuid import UUID

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from devices.models import Device
from tasks.batches import inputs, replaying
from tasks.batches.approval import ledger
from tasks.batches.template import values_of
from tasks.lifecycle import DEFAULT_TTL_S, Actor, JobSpec, changing_device, unattended
from tasks.models import ActorKind, Attempt, Batch, BatchState, Handoff, Row, RowState, Streak
from tasks.models.batch import QUEUED, UNDER_WAY, UNSETTLED
from tasks.models.handoff import HELD, OPEN

logger = logging.getLogger(__name__)

MONITOR_LOOP = Actor(ActorKind.BATCH, "the batch")


def waits_for_a_reviewer() -> Q:
    """Of an attempt: its question has been looked at, and is still open. A held one has no deadline of the batch's."""
    asking = Handoff.objects.filter(OPEN, pk=OuterRef("task_id"))
    in_time = Q(Exists(asking), wait_until__isnull=False, wait_until__gt=timezone.now())
    return in_time | Q(Exists(asking.filter(HELD)))


def free_phones() -> QuerySet[Device]:
    """The phones that may take a row. One whose last row is not settled may not, as that row may bench it.

    A row that waits for a reviewer holds its phone only as long as any other question does.
    """
    unsettled = Attempt.objects.filter(UNSETTLED, ~waits_for_a_reviewer(), device=OuterRef("pk"))
    return unattended.free_devices().filter(~Exists(unsettled))


def offers(among: Collection[UUID] | None = None) -> Iterator[tuple[Batch, UUID]]:
    """Pairs of a batch and a free phone that it has a row for. It takes no lock, so `start_row` checks again."""
    now = timezone.now()
    free = free_phones() if among is None else free_phones().filter(pk__in=among)
    by_pool: defaultdict[int, dict[UUID, bool]] = defaultdict(dict)
    for pk, pool_id, can_replay in free.values_list("pk", "pool", "can_replay"):
        by_pool[pool_id][pk] = can_replay
    if not by_pool:
        return
    for batch in Batch.objects.filter(UNDER_WAY, state=BatchState.RUNNING, finish_by__gt=now, pool__in=by_pool):
        if is_full(batch):
            continue
        phones = {pk for pk, can_replay in by_pool[batch.pool_id].items() if can_run(batch, can_replay)}
        phones.difference_update(_benched(batch))
        if phones and _next_row(batch, None, now) is None:
            pinned = _due(batch, now).filter(pinned_to__isnull=False, pinned_to=OuterRef("pk"))
            phones = set(Device.objects.filter(Exists(pinned), pk__in=phones).values_list("pk", flat=True))
        yield from ((batch, pk) for pk in phones)


def dispatch(device_ids: Collection[UUID]) -> None:
    """Start a row on each of these phones that is free, for the batch that has waited longest."""
    wanted_by = defaultdict(list)
    for batch, device_id in offers(device_ids):
        wanted_by[device_id].append(batch)
    exhausted: set[Batch] = set()  # or a batch with room for one row would lock every idle phone in turn
    for device_id, batches in wanted_by.items():
        for batch in sorted(set(batches) - exhausted, key=lambda batch: (batch.served_at, batch.pk)):
            try:
                if start_row(batch.pk, device_id):
                    batch.served_at = timezone.now()
                    break
            except Exception:
                logger.exception("Batch %s could not start a row; the next tick tries again.", batch.pk)
            if is_full(batch) or not _due(batch, timezone.now()).exists():
                exhausted.add(batch)


def start_row(batch_id: UUID, device_id: UUID) -> bool:
    """Start the next row on this phone, if it may. A worker that dies leaves both attempt and task, or neither."""
    with changing_device(MONITOR_LOOP, device_id) as change:
        if change.task or not free_phones().filter(pk=device_id).exists():
            return False
        open_for_rows = Batch.objects.filter(state=BatchState.RUNNING, finish_by__gt=change.now)
        batch = open_for_rows.select_for_update(no_key=True).filter(pk=batch_id, pool=change.device.pool_id).first()
        if batch is None or not can_run(batch, change.device.can_replay):
            return False
        if is_full(batch) or _benched(batch).filter(device=device_id).exists():
            return False
        row = _next_row(batch, device_id, change.now) or _next_row(batch, None, change.now)
        if row is None:
            return False

        # The job's history names whoever started the batch.
        change.actor = Actor(ActorKind.BATCH, f"{batch.author or 'Handrail'} (batch {batch.name})")
        task = unattended.start_job(change, _job_for(batch, row), DEFAULT_TTL_S + batch.wait_minutes * 60)
        row.latest = Attempt.objects.create(
            row=row,
            batch=batch,
            device_id=device_id,
            number=row.latest.number + 1 if row.latest else 1,
            session_id=task.session_id,
            job_id=task.pk,
            task_id=task.pk,
            created_at=change.now,
        )
        row.state, row.due_at = RowState.ACTIVE, None
        row.save(update_fields=["latest", "state", "due_at"])
        batch.served_at = timezone.now()
        batch.save(update_fields=["served_at"])
        return True


def _job_for(batch: Batch, row: Row) -> JobSpec:
    values = values_of(batch, row)
    return JobSpec(
        inputs.prompt_for(batch, batch.notations, values),
        row.timeout_s or batch.timeout_s,
        fresh_start=True,
        batch_id=batch.pk,
        routine_version_id=batch.routine_version_id,
        inputs=inputs.plain(batch, batch.notations, values) if batch.routine_version_id else None,
        note_stops=batch.note_stops,
        output_schema=replaying.output_schema(batch),
    )


def can_run(batch: Batch, can_replay: bool) -> bool:
    return can_replay or batch.routine_version_id is None


def is_full(batch: Batch) -> bool:
    most = 1 if ledger.awaits_first_payment(batch) else batch.max_phones
    return most is not None and batch.attempts.filter(UNSETTLED).count() >= most


def _benched(batch: Batch) -> "QuerySet[Streak, UUID]":
    return Streak.objects.filter(batch=batch, benched=True).values_list("device", flat=True)


def _due(batch: Batch, now: datetime) -> QuerySet[Row]:
    return Row.objects.filter(QUEUED, batch=batch, due_at__lte=now)


def _next_row(batch: Batch, pinned_to: UUID | None, now: datetime) -> Row | None:
    rows = _due(batch, now).filter(pinned_to=pinned_to, pinned_to__isnull=pinned_to is None)
    return rows.order_by("due_at", "number").first()
