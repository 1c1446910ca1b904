"""The steps and events of a job, as one story."""

from dataclasses import dataclass, replace
from datetime import datetime
from uuid import UUID

from django.urls import reverse

from tasks import links
from tasks.console import wording
from tasks.models import CloseReason, Event, EventKind, Job, Step, Task
from tasks.rules.keeping import TOUCHES

SHOWN = 100

_SENTENCES: dict[str, str] = {
    EventKind.CREATED: "{} gave the job",
    EventKind.PAUSE_REQUESTED: "{} asked for a pause",
    EventKind.PAUSED: "The phone paused",
    EventKind.RESUMED: "{} resumed it",
    EventKind.GUIDANCE_SENT: "{} steered it",
    EventKind.GUIDANCE_RECEIVED: "The phone received the guidance",
    EventKind.LATE_STEP: "One more step happened as the job ended",
    EventKind.TAKEN_OVER: "{} took over the phone",
}


@dataclass(frozen=True)
class Entry:
    id: str
    at: datetime
    title: str
    text: str = ""
    aside: str = ""
    tone: str = ""
    screenshot: str = ""
    handoff_id: UUID | None = None
    is_step: bool = False
    replayed: bool = False
    rule_url: str = ""  # where an operator says always or never to ask before it


class Timeline:
    """The newest entries unless `whole`, oldest first."""

    def __init__(self, task: Task, *, whole: bool = False, up_to_its_question: bool = False) -> None:
        chain = task.chain().select_related("handoff__continuation").defer("data", "handoff__memo")
        if up_to_its_question:
            chain = chain.filter(created_at__lte=task.created_at)
        self._job = task.job
        self.tasks = {link.pk: link for link in chain}

        most = None if whole else SHOWN + 1
        steps = Step.objects.filter(task__in=self.tasks).defer("record").order_by("-at", "-pk")
        events = Event.objects.filter(task__in=self.tasks).order_by("-pk")
        # A continuation's birth is already told by the answer, and a start by the first step.
        events = events.exclude(kind=EventKind.STARTED).exclude(kind=EventKind.CREATED, task__parent__isnull=False)
        if up_to_its_question:
            events = events.exclude(task=task, kind=EventKind.COMPLETED)
        entries = [*map(self._event, events[:most]), *map(_step, steps[:most])][::-1]
        entries.sort(key=lambda entry: entry.at)
        self.is_cut = not whole and len(entries) > SHOWN
        self.entries = entries[-SHOWN:] if self.is_cut else entries

    @property
    def screenshot(self) -> str:
        return next((entry.screenshot for entry in reversed(self.entries) if entry.screenshot), "")

    def _event(self, event: Event) -> Entry:
        assert event.task_id is not None
        task, who = self.tasks[event.task_id], event.actor_name
        entry = Entry(
            f"event-{event.pk}",
            event.at,
            title=_SENTENCES.get(event.kind, event.get_kind_display()).format(who),
            text=event.detail.get("text") or event.detail.get("summary") or "",
        )
        if event.kind == EventKind.CREATED:
            return replace(entry, text=self._job.prompt)
        if event.kind == EventKind.HANDOFF_CLOSED:
            cause = CloseReason(event.detail["reason"]).sentence(who)
            return replace(entry, title="Closed with no answer", text=cause, aside=entry.text)
        # The tasks were read first, so an event can be newer than its task. The next refresh fills it in.
        if event.kind == EventKind.ANSWERED and task.continuation_id:
            answer = task.handoff.continuation
            given = f"Gave {', '.join(answer.field_names)} (never shown)" if answer.field_names else ""
            title = f"{who} {wording.verdict_in_history(answer)}"
            return replace(entry, title=title, text=answer.text or "", aside=given)
        if event.kind == EventKind.COMPLETED and not task.live:
            return _ending(entry, task, self._job, who)
        return entry


def _step(step: Step) -> Entry:
    picture = links.screenshot_path(step.task_id, step.number) if step.has_screenshot else ""
    return Entry(
        f"step-{step.pk}",
        step.at,
        step.summary,
        aside=step.thought or "",
        screenshot=picture,
        is_step=True,
        replayed=step.replayed,
        rule_url=reverse("rules:from_step", args=[step.task_id, step.number]) if step.action in TOUCHES else "",
    )


def _ending(entry: Entry, task: Task, job: Job, who: str) -> Entry:
    if task.asked is None:
        state = wording.ending(job.outcome) if job.outcome else wording.UNDER_WAY
        title = f"Stopped by {who}" if task.stop_reason else state.label
        return replace(entry, title=title, text=task.message, tone=state.tone)
    if task.asked.was_answered_from_the_store:
        return replace(entry, title="Asked for a login", text=task.asked.headline)
    return replace(
        entry,
        title=f"Asked for a person: {task.asked.get_control_type_display()}",
        text=task.asked.headline,
        tone="warn",
        screenshot=links.screenshot_path(task.pk, "handoff") if task.asked.has_screenshot else "",
        handoff_id=task.pk,
    )
