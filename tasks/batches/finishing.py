"""How a batch ends."""

from datetime import datetime
from uuid import UUID

from django.conf import settings
from django.db import transaction
from django.db.models import Count, Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from tasks.batches import record, reporting
from tasks.models import Batch, BatchState, Row, RowState
from tasks.models.batch import ROWS_AT_ONCE, UNDER_WAY
from tasks.notifications.messages import notify_pool
from tasks.notifications.models import Topic


def counts(batch: Batch) -> dict[RowState, int]:
    found = dict(batch.rows.values_list("state").annotate(count=Count("*")))
    return {state: found[state] for state in RowState if state in found}


def in_words(batch: Batch) -> str:
    states = ", ".join(f"{state.label}: {count:,}" for state, count in counts(batch).items())
    return f"{states}. {record.tally_in_words(batch)}".strip()


def notify(batch: Batch, topic: Topic, verb: str, body: str = "") -> None:
    notify_pool(
        batch.pool_id,
        topic,
        title=f"Batch {verb}: {batch.name}",
        body=f"{body} {in_words(batch)}".strip(),
        url=settings.BASE_URL + batch.get_absolute_url(),
        data={
            "batch_id": str(batch.pk),
            "name": batch.name,
            "state": batch.state,
            "counts": counts(batch),
            "usage": Batch.total(batch),
        },
    )


def finish_if_done(batch: Batch, now: datetime) -> bool:
    """End the batch if no row is queued or active. The caller holds its lock, so this happens once."""
    if any(first_row(batch, state) for state in (RowState.QUEUED, RowState.ACTIVE)):
        return False
    if batch.state != BatchState.CANCELLED:
        batch.state, batch.note = BatchState.FINISHED, ""
    batch.finished_at = now
    batch.save(update_fields=["state", "note", "finished_at"])
    notify(batch, Topic.BATCH_ENDED, batch.state)
    return True


def first_row(batch: Batch, state: RowState) -> int | None:
    # Not `exists`, for which PostgreSQL would walk the table past every finished row. The order picks the index.
    return _numbers(batch.pk, state).first()


def _numbers(batch_id: UUID, state: RowState) -> "QuerySet[Row, int]":
    return Row.objects.filter(batch=batch_id, state=state).order_by("number").values_list("number", flat=True)


def winding_down() -> QuerySet[Batch]:
    """Those that are cancelled or past their finish-by time, and still have rows queued."""
    queued = Row.objects.filter(batch=OuterRef("pk"), state=RowState.QUEUED)
    over = Q(state=BatchState.CANCELLED) | Q(finish_by__lte=timezone.now())
    return Batch.objects.filter(UNDER_WAY, over, Exists(queued))


def wind_down(batch_id: UUID) -> None:
    """Finish its queued rows, a few at a time. Those on a phone are the monitor loop's."""
    while numbers := list(_numbers(batch_id, RowState.QUEUED)[:ROWS_AT_ONCE]):
        with transaction.atomic():
            batch = winding_down().select_for_update(no_key=True).filter(pk=batch_id).first()
            if batch is None:
                return
            now = timezone.now()
            queued = batch.rows.filter(state=RowState.QUEUED, number__in=numbers)
            # The others are only counted, in `batch.ended`: a cancel must not queue 100,000 messages.
            tried = list(queued.exclude(latest=None).values_list("number", flat=True))
            _withdraw(batch, queued, now)
            reporting.announce_rows(batch, tried)
            finish_if_done(batch, now)


def _withdraw(batch: Batch, queued: QuerySet[Row], now: datetime) -> None:
    if batch.state == BatchState.CANCELLED:
        record.withdraw(queued, RowState.CANCELLED, batch.note, now)
        return
    # One that was waiting for an automatic retry has run, and keeps its error.
    failed = queued.filter(started_at__isnull=False).exclude(error="")
    failed.update(state=RowState.NEEDS_ATTENTION, due_at=None, finished_at=now)
    record.withdraw(queued, RowState.NOT_RUN, "The batch's time ran out first.", now)
