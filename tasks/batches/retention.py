"""When batches, drafts and the runs of schedules are forgotten."""

from datetime import timedelta
from uuid import UUID

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from tasks.lifecycle import kept_since
from tasks.models import Batch, BatchState, Row, ScheduleRun

KEEP_DRAFTS = timedelta(days=1)
DRAFTS_A_USER = 10
DELETED_AT_ONCE = 500


def old_batches() -> QuerySet[Batch]:
    abandoned = Q(state=BatchState.DRAFT, created_at__lte=timezone.now() - KEEP_DRAFTS)
    return Batch.objects.filter(Q(finished_at__lte=kept_since()) | abandoned)


def abandon(draft_ids: list[UUID]) -> None:
    """Have these drafts deleted now, as if their day were over."""
    Batch.objects.filter(pk__in=draft_ids, state=BatchState.DRAFT).update(created_at=timezone.now() - KEEP_DRAFTS)


def abandon_surplus_drafts(author_id: int | None) -> None:
    drafts = Batch.objects.filter(state=BatchState.DRAFT, author=author_id, row_count__gt=0).order_by("-created_at")
    abandon(list(drafts.values_list("pk", flat=True)[DRAFTS_A_USER:]))


def old_runs() -> QuerySet[ScheduleRun]:
    return ScheduleRun.objects.filter(due_at__lte=kept_since(), batch=None)


@transaction.atomic
def delete_some_of(batch_id: UUID) -> None:
    """A little at a time, so that a large batch holds nothing up."""
    batch = old_batches().select_for_update(skip_locked=True).filter(pk=batch_id).first()
    if batch is None:
        return
    if some := list(batch.rows.values_list("pk", flat=True)[:DELETED_AT_ONCE]):
        Row.objects.filter(pk__in=some).only("pk").delete()
    if len(some) < DELETED_AT_ONCE:
        batch.delete()
