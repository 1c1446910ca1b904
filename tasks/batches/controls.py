"""What people do to a batch. Repeating any of these is harmless. The next tick carries them to the phones."""

from collections.abc import Iterator
from contextlib import contextmanager
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from tasks.batches import finishing, plans, retention
from tasks.batches.approval import ledger
from tasks.lifecycle import Actor, BadInput
from tasks.models import Batch, BatchState


@contextmanager
def changing(actor: Actor, batch_id: UUID) -> Iterator[Batch]:
    with transaction.atomic():
        batch = Batch.objects.select_for_update(no_key=True).get(actor.reach("pool"), pk=batch_id)
        actor.require_operator(batch.pool_id)
        yield batch


def require_all_rows(batch: Batch) -> None:
    if retention.old_batches().filter(pk=batch.pk).exists():
        raise BadInput("The batch is too old to keep, and is being deleted.")
    if not batch.row_count:
        raise BadInput("Not all of its rows have been stored.")


def start(actor: Actor, batch_id: UUID) -> None:
    """Start a draft. Whoever does so gives its approval in advance."""
    with changing(actor, batch_id) as batch:
        if batch.state == BatchState.DRAFT:
            require_all_rows(batch)
            batch.author_id = actor.user_id
            plans.check_plan(batch)
            batch.start_clock(timezone.now())
            batch.save()


def pause(actor: Actor, batch_id: UUID) -> None:
    """No row starts and nothing is approved in advance. Rows on a phone carry on."""
    with changing(actor, batch_id) as batch:
        if batch.state == BatchState.RUNNING:
            batch.state, batch.note = BatchState.PAUSED, f"Paused by {actor.name}."
            batch.save()


def resume(actor: Actor, batch_id: UUID, renew_cap: bool = False) -> None:
    """Carry on, with the benched phones too. One that is at its cap needs `renew_cap`: as many tokens again."""
    with changing(actor, batch_id) as batch:
        if batch.state == BatchState.PAUSED and batch.is_at_cap:
            if not renew_cap:
                raise BadInput("The batch has reached its cap. On its page, resume it with more tokens.")
            batch.tokens_forgiven = batch.tokens
        if batch.is_under_way:
            batch.state, batch.note = BatchState.RUNNING, ""
            batch.save()
            batch.streaks.all().delete()
            batch.reconsider_questions()


def withdraw_approval(actor: Actor, batch_id: UUID) -> None:
    """From now on a person is asked. A schedule's next run needs its first yes again."""
    with changing(actor, batch_id) as batch:
        if batch.approve and not batch.withdrawn_by:
            batch.withdrawn_by = actor.name
            batch.save()
            ledger.forget_first_yeses(batch)


def cancel(actor: Actor, batch_id: UUID) -> None:
    with changing(actor, batch_id) as batch:
        if batch.is_under_way:
            batch.state, batch.note = BatchState.CANCELLED, f"The batch was cancelled by {actor.name}."
            batch.cancelled_by = actor.name
            batch.save()
    finishing.wind_down(batch_id)
