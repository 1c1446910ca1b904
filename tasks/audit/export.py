"""One line of CSV for each job, in which no cell can become a formula."""

from collections import defaultdict
from collections.abc import Iterator
from uuid import UUID

from django.db.models import Q

from devices.models import Pool
from tasks import links
from tasks.batches.export import BOM, csv_lines, in_utc
from tasks.console import wording
from tasks.models import CloseReason, Event, EventKind, Handoff, Job, StopReason, Task
from tasks.models.deed import describe
from tasks.models.handoff import OPEN
from tasks.models.task import LIVE

COLUMNS = [
    "started_at", "ended_at", "device", "asked_by", "prompt", "outcome", "result", "approved_by", "sensitive_steps",
    "interventions", "url",
]  # fmt: skip
JOBS_A_CHUNK = 200

_INTERVENTIONS: dict[str, str] = {
    EventKind.PAUSE_REQUESTED: "paused it",
    EventKind.RESUMED: "resumed it",
    EventKind.GUIDANCE_SENT: "steered it",
    EventKind.TAKEN_OVER: "took over the phone",
}
# By the reason for which a task was stopped, or its question closed.
_ENDINGS: dict[str, str] = {
    StopReason.CANCELLED: "cancelled it",
    StopReason.DISPLACED: "displaced it with another job",
    StopReason.SESSION_ENDED: "ended its session",
    CloseReason.DISMISSED: "dismissed its question",
}


def csv_chunks(pool: Pool) -> Iterator[str]:
    """Oldest first."""
    yield BOM + csv_lines([COLUMNS])
    jobs, later = pool.jobs.select_related("device").order_by("created_at", "pk"), Q()
    while chunk := list(jobs.filter(later)[:JOBS_A_CHUNK]):
        standing, interventions = _standing(chunk), _interventions(chunk)
        yield csv_lines(_line(job, standing.get(job.pk, ""), interventions[job.pk]) for job in chunk)
        last = chunk[-1]
        later = Q(created_at__gte=last.created_at) & ~Q(created_at=last.created_at, pk__lte=last.pk)


def _line(job: Job, standing: str, interventions: list[str]) -> list[str]:
    steps = [describe(deed) for deed in job.deeds]
    if job.outcome and (unused := job.unused_approval):
        steps.append(f"Approved, but not carried out: {unused['what']}")
    return [
        in_utc(job.created_at),
        in_utc(job.ended_at),
        job.device.name,
        job.asked_by,
        job.prompt,
        job.outcome or standing,
        job.summary,
        ", ".join(job.approved_by),
        "\n".join(steps),
        "\n".join(interventions),
        links.task_url(job.pk),
    ]


def _standing(jobs: list[Job]) -> dict[UUID, str]:
    """For those that have no outcome yet: their task's status, or that they wait at a question."""
    newest = [job.newest_task_id for job in jobs if job.outcome is None]
    live = Task.objects.filter(LIVE, pk__in=newest).values_list("job", "status")
    waiting = Handoff.objects.filter(OPEN, pk__in=newest).values_list("task__job", flat=True)
    return dict(live) | dict.fromkeys(waiting, "waiting")


def _interventions(jobs: list[Job]) -> defaultdict[UUID, list[str]]:
    job_of = dict(Task.objects.filter(job__in=jobs).values_list("pk", "job"))
    events = Event.objects.filter(task__in=job_of).exclude(kind__in=[EventKind.CREATED, EventKind.STARTED])
    answered = Handoff.objects.filter(pk__in=job_of, continuation__isnull=False).select_related("continuation")
    questions = answered.defer("memo", "guarded").in_bulk()
    found = defaultdict(list)
    for event in events.order_by("pk"):
        assert event.task_id
        if did := _what_was_done(event, questions.get(event.task_id)):
            found[job_of[event.task_id]].append(f"{in_utc(event.at)} {event.actor_name} {did}")
    return found


def _what_was_done(event: Event, question: Handoff | None) -> str | None:
    if event.kind == EventKind.ANSWERED and question:
        answer = question.continuation
        words = f" They wrote: {answer.text}" if answer.text else ""
        return f"{wording.verdict_in_history(answer)}: {question.headline}{words}"
    did = _INTERVENTIONS.get(event.kind) or _ENDINGS.get(event.detail.get("reason"))
    text = event.detail.get("text")
    return f"{did}: {text}" if did and text else did
