"""What people do to a batch. Repeating any of these is harmless. The next tick carries them to the phones."""

from collections.abc import Iterator
from contextlib import contextmanager
from uuid import UUID

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from tasks.batches import finishing, plans, retention
from tasks.batches.errors import BadInput
from tasks.lifecycle import Actor
from tasks.models import Batch, BatchState, RowState
from tasks.models.batch import UNSETTLED

ACTED = Q(finished_at__isnull=False, started_at__isnull=False)


@contextmanager
def _changing(actor: Actor, batch_id: UUID) -> Iterator[Batch]:
    with transaction.atomic():
        yield Batch.objects.select_for_update(no_key=True).get(actor.reach("pool"), pk=batch_id)


def _require_all_rows(batch: Batch) -> None:
    if retention.old_batches().filter(pk=batch.pk).exists():
        raise BadInput("The batch is too old to keep, and is being deleted.")


def start(actor: Actor, batch_id: UUID) -> None:
    """Start a draft. Whoever does so gives its approval in advance."""
    with _changing(actor, batch_id) as batch:
        if batch.state == BatchState.DRAFT:
            _require_all_rows(batch)
            batch.author_id = actor.user_id
            plans.check_plan(batch)
            batch.start_clock(timezone.now())
            batch.save()


def pause(actor: Actor, batch_id: UUID) -> None:
    """No row starts and nothing is approved in advance. Rows on a phone carry on."""
    with _changing(actor, batch_id) as batch:
        if batch.state == BatchState.RUNNING:
            batch.state, batch.note = BatchState.PAUSED, f"Paused by {actor.name}."
            batch.save()


def resume(actor: Actor, batch_id: UUID) -> None:
    """Carry on, with the benched phones too."""
    with _changing(actor, batch_id) as batch:
        if batch.state in (BatchState.RUNNING, BatchState.PAUSED):
            batch.state, batch.note = BatchState.RUNNING, ""
            batch.save()
            batch.streaks.all().delete()
            batch.attempts.filter(UNSETTLED).update(wait_until=None)  # their questions may be approved now


def cancel(actor: Actor, batch_id: UUID) -> None:
    with _changing(actor, batch_id) as batch:
        if batch.state in (BatchState.RUNNING, BatchState.PAUSED):
            now = timezone.now()
            batch.state, batch.note = BatchState.CANCELLED, f"The batch was cancelled by {actor.name}."
            batch.save()
            queued = batch.rows.filter(state=RowState.QUEUED)
            queued.update(state=RowState.CANCELLED, due_at=None, finished_at=now, error=batch.note)
            finishing.finish_if_done(batch, now)


class MayHaveActed(Exception):
    def __init__(self, count: int) -> None:
        super().__init__(f"{count} of these rows may have acted already.")
        self.count = count


def retry(actor: Actor, batch_id: UUID, chosen: Q, *, even_if_acted: bool = False) -> int:
    """Queue the chosen rows that are finished, and give the batch its hours anew. Returns how many."""
    with _changing(actor, batch_id) as batch:
        if batch.state == BatchState.CANCELLED and batch.finished_at is None:
            raise BadInput("The batch is still being cancelled. Try again in a moment.")
        _require_all_rows(batch)
        rows = batch.rows.filter(chosen, finished_at__isnull=False)
        if not even_if_acted and (acted := rows.filter(ACTED).count()):
            raise MayHaveActed(acted)
        now = timezone.now()
        if count := rows.update(state=RowState.QUEUED, due_at=now, finished_at=None, retries=0):
            held = (batch.state, batch.note) if batch.state == BatchState.PAUSED else None
            if batch.finished_at is not None:
                batch.streaks.all().delete()
            batch.start_clock(now)
            if held:
                batch.state, batch.note = held
            batch.save()
        return count
