"""One line of CSV for each job, in which no cell can become a formula."""

from collections import defaultdict
from collections.abc import Iterator
from uuid import UUID

from devices.models import Pool
from tasks import links
from tasks.batches.export import BOM, csv_lines, in_utc
from tasks.console import wording
from tasks.models import ActorKind, Event, EventKind, Task
from tasks.models.deed import describe

COLUMNS = [
    "started_at", "ended_at", "device", "asked_by", "prompt", "outcome", "result", "approved_by", "sensitive_steps",
    "interventions", "url",
]  # fmt: skip
TASKS_A_CHUNK = 200

_INTERVENTIONS: dict[str, str] = {
    EventKind.PAUSE_REQUESTED: "paused it",
    EventKind.RESUMED: "resumed it",
    EventKind.GUIDANCE_SENT: "steered it",
    EventKind.TAKEN_OVER: "took over the phone",
    EventKind.HANDOFF_CLOSED: "closed its question",
}


def csv_chunks(pool: Pool) -> Iterator[str]:
    """Oldest first. It walks every task by id, since any narrower query would sort the pool's anew for each chunk."""
    yield BOM + csv_lines([COLUMNS])
    phones, after = dict(pool.devices.values_list("pk", "name")), UUID(int=0)
    tasks = Task.objects.order_by("pk").values_list("pk", "parent", "device", "session")
    while chunk := list(tasks.filter(pk__gt=after)[:TASKS_A_CHUNK]):
        sessions = {pk: session for pk, parent, device, session in chunk if parent is None and device in phones}
        yield csv_lines(_line(chain, events, phones) for chain, events in _jobs(sessions))
        after = chunk[-1][0]


def _jobs(sessions: dict[UUID, UUID]) -> Iterator[tuple[list[Task], list[Event]]]:
    stored = Task.objects.filter(session__in=sessions.values(), chain_id__in=sessions)
    whole = stored.select_related("handoff__continuation").defer("data", "handoff__memo", "handoff__guarded")
    tasks = {task.pk: task for task in whole.order_by("created_at", "pk")}
    chains: dict[UUID, list[Task]] = {pk: [] for pk in sessions}
    for task in tasks.values():
        chains[task.chain_id].append(task)
    events = defaultdict(list)
    for event in Event.objects.filter(task__in=tasks).exclude(kind=EventKind.STARTED).order_by("pk"):
        assert event.task_id
        events[tasks[event.task_id].chain_id].append(event)
    return ((chain, events[pk]) for pk, chain in chains.items() if chain)  # retention may have just deleted one


def _line(chain: list[Task], events: list[Event], phones: dict[UUID, str]) -> list[str]:
    first, last, by_id = chain[0], chain[-1], {task.pk: task for task in chain}
    answers = [task.handoff.continuation for task in chain if task.continuation_id]
    outcome, ended_at, result = last.outcome or last.terminal or last.status, last.finished_at, last.message
    if handoff := last.asked:
        outcome, ended_at, result = handoff.close_reason or "waiting", handoff.ended_at, handoff.prompt
    return [
        in_utc(first.created_at),
        in_utc(ended_at),
        phones[first.device_id],
        next((_who(event) for event in events if event.kind == EventKind.CREATED), ""),
        first.prompt,
        outcome,
        result,
        ", ".join(dict.fromkeys(answer.actor_name for answer in answers if answer.approved)),
        "\n".join(map(describe, last.deeds)),
        "\n".join(filter(None, (_intervention(event, by_id[event.task_id]) for event in events if event.task_id))),
        links.task_url(first.pk),
    ]


def _intervention(event: Event, task: Task) -> str | None:
    if event.kind == EventKind.ANSWERED and task.continuation_id:
        did = f"{wording.verdict(task.handoff.continuation)}: {wording.question(task.handoff).headline}"
    elif event.kind == EventKind.COMPLETED and task.stop_reason:
        did = f"stopped it ({task.stop_reason})"
    elif event.kind in _INTERVENTIONS:
        did = ": ".join(filter(None, [_INTERVENTIONS[event.kind], event.detail.get("text")]))
    else:
        return None
    return f"{in_utc(event.at)} {event.actor_name} {did}"


def _who(event: Event) -> str:
    return f"the batch {event.actor_name}" if event.actor_kind == ActorKind.BATCH else event.actor_name
