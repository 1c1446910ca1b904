"""What an approval has spent, and which of its commits a person has checked. The batch's lock guards both."""

from datetime import datetime
from decimal import Decimal
from uuid import UUID

from django.db.models import Q, QuerySet

from tasks.batches.approval import terms
from tasks.models import Batch, FirstYes, Payment


def spent(batch: Batch) -> Decimal:
    latest = _payments(batch).order_by("-pk").values_list("spent", flat=True).first()
    return latest or Decimal(0)


def left(batch: Batch) -> Decimal:
    """What remains of the total. It is never below zero, though a person's own yes may have gone past the total."""
    assert batch.approve_total is not None
    return max(batch.approve_total - spent(batch), Decimal(0))


def spend(batch: Batch, question_id: UUID, amount: Decimal) -> None:
    """Count a payment. Nothing is ever given back: only the bank knows that a payment did not go through."""
    batch.payments.create(
        question_id=question_id, amount=amount, currency=batch.approve_currency, spent=spent(batch) + amount
    )


def has_first_yes(batch: Batch, place: str) -> bool:
    return _first_yeses(batch).filter(place=place).exists()


def note_first_yes(batch: Batch, place: str, now: datetime) -> None:
    batch.first_yeses.create(approval_id=batch.approval_id, place=place, at=now)


def forget_first_yeses(batch: Batch) -> None:
    _first_yeses(batch).delete()


def awaits_first_payment(batch: Batch) -> bool:
    """Whether no payment has had a yes yet. Till then one row runs at a time, or every phone would ask the same."""
    if not batch.approves_money or _payments(batch).exists() or _first_yeses(batch).exists():
        return False
    return terms.why_void(batch) is None


def withdraw_all_money(by: str) -> None:
    Batch.objects.filter(~Q(approve_total=None), withdrawn_by="").update(withdrawn_by=by)
    FirstYes.objects.all().delete()


def _payments(batch: Batch) -> QuerySet[Payment]:
    return batch.payments.filter(currency=batch.approve_currency)


def _first_yeses(batch: Batch) -> QuerySet[FirstYes]:
    """The runs of a schedule share theirs, until it is edited or given another sheet."""
    return FirstYes.objects.filter(approval_id=batch.approval_id)
