"""Outcomes, cost and time to answer, over the newest jobs."""

from bisect import bisect_right
from collections import Counter
from dataclasses import dataclass
from datetime import timedelta
from statistics import median
from typing import NamedTuple
from uuid import UUID

from django.db.models import Q
from django.utils import timezone

from tasks.console import recent, wording
from tasks.models import ActorKind, Continuation, Handoff, Job
from tasks.models.handoff import OPEN

DAYS = 7
MOST_JOBS = 1000

_WAITS = {"Under 10 s": 10, "10–60 s": 60, "1–5 min": 300, "5–30 min": 1800, "Longer": float("inf")}
_USAGE = ("steps", "tokens", "model_calls", "replayed_steps")


class Bar(NamedTuple):
    label: str
    value: int
    tone: str = ""


@dataclass(frozen=True)
class Charts:
    outcomes: list[Bar]
    usage: dict[str, int]
    waits: list[Bar]
    median_wait_s: float | None

    @property
    def job_count(self) -> int:
        return sum(bar.value for bar in self.outcomes)

    @property
    def answered(self) -> int:
        return sum(bar.value for bar in self.waits)


def charts_of(wanted: Q) -> Charts:
    this_week = Job.objects.filter(created_at__gte=timezone.now() - timedelta(days=DAYS))
    ids = recent.newest_jobs(this_week, wanted, MOST_JOBS).ids
    jobs = list(Job.objects.filter(pk__in=ids).values_list("pk", "newest_task_id", "outcome", *_USAGE, named=True))
    unfinished = [job.newest_task_id for job in jobs if job.outcome is None]
    questions = Handoff.objects.filter(OPEN, pk__in=unfinished).only("state", "held_for")
    asking = {question.pk: wording.asking(question) for question in questions}
    outcomes = Counter(
        wording.ending(job.outcome) if job.outcome else asking.get(job.newest_task_id, wording.UNDER_WAY)
        for job in jobs
    )
    waits = _waits([job.pk for job in jobs if job.newest_task_id != job.pk])
    buckets = Counter(bisect_right(list(_WAITS.values()), wait) for wait in waits)
    return Charts(
        outcomes=[Bar(label, count, tone) for (label, tone), count in outcomes.most_common()],
        usage={name: sum(getattr(job, name) for job in jobs) for name in _USAGE},
        waits=[Bar(label, buckets[index], "info") for index, label in enumerate(_WAITS)],
        median_wait_s=median(waits) if waits else None,
    )


def _waits(job_ids: list[UUID]) -> list[float]:
    """How long each question of these jobs waited. What is answered in advance does not wait."""
    answers = Continuation.objects.filter(handoff__task__job__in=job_ids).exclude(actor_kind=ActorKind.BATCH)
    return [(at - asked_at).total_seconds() for at, asked_at in answers.values_list("at", "handoff__opened_at")]
