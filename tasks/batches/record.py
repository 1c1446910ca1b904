"""What a row has done, over all its attempts. A step that happened is never shown as one that did not."""

from collections import Counter
from datetime import datetime

from django.db.models import Count, Exists, F, OuterRef, Prefetch, Q, QuerySet, Subquery
from django.db.models.functions import Coalesce
from django.template.defaultfilters import pluralize

from tasks.models import Attempt, Batch, Row, RowDeed, RowState
from tasks.models.batch import UNSETTLED

# For `prefetch_related`, on rows whose `labels` or `account` are wanted.
ATTEMPTS = Prefetch("attempts", Attempt.objects.order_by("number").defer("message", "data").prefetch_related("deeds"))

RESTORED = "It may have run since the backup that was restored."

_VERBS = {
    "send": "Sent", "post": "Posted", "pay": "Paid", "transfer": "Transferred", "order": "Ordered", "delete": "Deleted",
    "save": "Saved",
}  # fmt: skip


def acted_before(row: Row) -> bool:
    """Whether an attempt before its latest did the job, or may have taken a sensitive step."""
    return _acting().filter(row=row).exclude(pk=F("row__latest")).exists()


def final_state(attempt: Attempt, state: RowState) -> RowState:
    """The state of a row whose last attempt came to this. Cancelled, declined and the like must not hide a deed."""
    if state == RowState.DONE:
        return state
    if attempt.deeds.filter(confirmed=False).exists() or acted_before(attempt.row):
        return RowState.NEEDS_ATTENTION
    if state in (RowState.CANCELLED, RowState.SKIPPED) and attempt.account:
        return RowState.NEEDS_ATTENTION
    return state


def withdraw(queued: QuerySet[Row], state: RowState, error: str, now: datetime) -> None:
    """Finish these queued rows. One that was done before someone retried it is done still."""
    tried = queued.filter(started_at__isnull=False)
    done = Attempt.objects.filter(pk=OuterRef("latest"), state=RowState.DONE)
    tried.filter(Exists(done)).update(state=RowState.DONE, due_at=None, finished_at=Subquery(done.values("ended_at")))
    queued.filter(error=RESTORED).update(state=RowState.NEEDS_ATTENTION, due_at=None, finished_at=now)
    acted = tried.filter(Exists(_acting().filter(row=OuterRef("pk"))))
    acted.update(state=RowState.NEEDS_ATTENTION, due_at=None, finished_at=now, error=error)
    queued.update(state=state, due_at=None, finished_at=now, error=error)


def account(row: Row) -> str:
    return " ".join(filter(None, (attempt.account for attempt in row.attempts.all())))


def needs_explaining(row: Row) -> bool:
    """Whether a phone started it, and it has ended as something other than done or skipped."""
    return bool(row.started_at and row.finished_at) and row.state not in (RowState.DONE, RowState.SKIPPED)


def why_not_done(row: Row) -> str:
    if not needs_explaining(row):
        return row.error
    started = "A phone had started it." if row.state == RowState.CANCELLED and row.acted else ""
    return f"{row.error} {account(row) or started}".strip()


def labels(row: Row) -> list[str]:
    """What its attempts did, such as "Sent once", to stand beside its state."""
    attempts = list(row.attempts.all())
    deeds = [deed for attempt in attempts for deed in attempt.deeds.all()]
    verbs = Counter(_verb(deed.kind) for deed in deeds if deed.confirmed)
    found = [f"{verb} {_times(count)}" for verb, count in verbs.items()]
    # An attempt that reported no deed is told by its ending, unless the row's state says as much.
    silent = [attempt for attempt in attempts if not any(deed.confirmed for deed in attempt.deeds.all())]
    done = [attempt for attempt in silent if attempt.state == RowState.DONE]
    not_done = [attempt for attempt in silent if attempt.ended_at and attempt.state != RowState.DONE]
    if any(row.state != RowState.DONE or attempt != attempts[-1] for attempt in done):
        found.append("Done before")
    if any(not deed.confirmed for deed in deeds) or any(attempt.let_through for attempt in not_done):
        found.append("May have acted")
    return found


def tally_in_words(batch: Batch, rows: QuerySet[Row] | None = None) -> str:
    """How many rows have taken each kind of step, whatever their state is now."""
    deeds = batch.deeds.filter(Q() if rows is None else Q(attempt__row__in=rows), confirmed=True)
    tallies = []
    for kind, count in deeds.values_list("kind").annotate(Count("attempt__row", distinct=True)).order_by("kind"):
        repeated = deeds.filter(kind=kind).values("attempt__row").annotate(times=Count("*")).filter(times__gt=1).count()
        more = f", {repeated:,} more than once" if repeated else ""
        tallies.append(f"{_verb(kind)}: {count:,} row{pluralize(count)}{more}.")
    return " ".join(tallies)


def doubt_unfinished_rows(now: datetime) -> None:
    """For a restored backup, which does not know what became of the rows that were queued or on a phone."""
    Row.objects.filter(state=RowState.QUEUED).update(acted=True, error=RESTORED)
    Attempt.objects.filter(UNSETTLED).update(let_through=True)
    Row.objects.filter(state=RowState.ACTIVE).update(
        started_at=Coalesce("started_at", now), never_repeat=True, acted=True
    )


def _acting() -> QuerySet[Attempt]:
    """Those that have an `account`."""
    return Attempt.objects.filter(
        Q(state=RowState.DONE) | Q(let_through=True) | Exists(RowDeed.objects.filter(attempt=OuterRef("pk")))
    )


def _verb(kind: str) -> str:
    return _VERBS.get(kind, f"Acted ({kind})")


def _times(count: int) -> str:
    return {1: "once", 2: "twice"}.get(count, f"{count} times")
