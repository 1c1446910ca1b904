"""Tasks and events. Their rows are read-only; actions call the lifecycle."""

from collections.abc import Collection
from typing import Any

from django.contrib import admin
from django.db.models import Exists, OuterRef, Prefetch, Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.utils.html import format_html, format_html_join

from devices.ids import parse_id
from devices.models import Device
from tasks import lifecycle, links
from tasks.admin import cells
from tasks.admin.base import PoolFilter
from tasks.admin.long_lists import LongListAdmin
from tasks.console import wording
from tasks.models import ActorKind, Event, Handoff, JobOutcome, Status, Task, Terminal
from tasks.models.deed import describe
from tasks.models.handoff import OPEN
from tasks.models.task import LIVE

WAITING = Q(pk__in=Handoff.objects.filter(OPEN).values("pk"))

STATES = {
    # As subqueries, these start from a small partial index instead of walking all history.
    "live": Q(pk__in=Task.objects.filter(LIVE).values("pk")),
    "waiting": WAITING,
    "ok": Q(terminal=Terminal.OK, job__outcome=JobOutcome.DONE),
    "declined": Q(terminal=Terminal.OK, job__outcome=JobOutcome.DECLINED),
}


_TONES: dict[str, cells.Tone] = {"good": "good", "warn": "warn", "bad": "bad"}


def _unfinished(tasks: QuerySet[Task]) -> QuerySet[Task]:
    """Those whose job is live or waits for a person, in whichever of its tasks."""
    live, waiting = (Task.objects.filter(state).values("job") for state in (LIVE, WAITING))
    return tasks.filter(Q(job__in=live) | Q(job__in=waiting))


class StateFilter(admin.SimpleListFilter):
    title = parameter_name = "state"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[Any]:
        return [("live", "Live"), ("waiting", "Waiting for a person"), *Terminal.choices, ("declined", "Declined")]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Task]) -> QuerySet[Task]:
        if (state := self.value()) is None:
            return queryset
        return queryset.filter(STATES.get(state, Q(terminal=state)))


@admin.register(Task)
class TaskAdmin(LongListAdmin):
    pool_path = "job__pool"
    list_display = ["goal", "state", "device", "step_count", "created_at"]
    list_filter = [StateFilter, PoolFilter]
    ordering = ["-created_at"]
    search_fields = ["id"]
    search_help_text = "Paste the id of a task, session or device. The console searches by words."
    actions = ["pause", "resume", "cancel", "dismiss_handoff"]
    fieldsets = [
        (None, {"fields": ["prompt", "state", "question", "message", "sensitive_steps", "device", "see_also"]}),
        ("Run", {"fields": ["created_at", "started_at", "finished_at", "step_count", "tokens", "parent", "id"]}),
    ]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Task]:
        return super().get_queryset(request).defer("data").prefetch_related("job", "device", "handoff")

    def get_search_results(self, request: HttpRequest, queryset: Any, search_term: str) -> tuple[Any, bool]:
        if not search_term:
            return queryset, False
        pk = parse_id(search_term.strip())
        return queryset.filter(Q(pk=pk) | Q(session=pk) | Q(device=pk)) if pk else queryset.none(), False

    def goal(self, task: Task) -> str:
        return str(task)

    def prompt(self, task: Task) -> str:
        return task.job.prompt

    def state(self, task: Task) -> str:
        if task.live:
            pausing = task.pause_requested and task.status != Status.PAUSED
            return cells.badge("Pausing" if pausing else task.get_status_display(), "warn")
        if task.is_asking:
            return cells.badge("Waiting for a person", "warn")
        if task.asked:
            return cells.badge(f"Handoff {task.asked.state}", "quiet")
        label, tone = wording.job_state(task)
        return cells.badge(label, _TONES.get(tone, "quiet"))

    def question(self, task: Task) -> str:
        return task.asked.prompt if task.asked else "-"

    def sensitive_steps(self, task: Task) -> str:
        return format_html_join("", "<div>{}</div>", ([describe(deed)] for deed in task.job.deeds)) or "-"

    def see_also(self, task: Task) -> str:
        timeline = cells.link(links.task_url(task.pk), "Timeline in the console")
        return format_html("{} · {}", timeline, cells.link(cells.list_url(Event, task=task.pk), "Events"))

    def offers(self, action: str, row: Task) -> bool:
        if action == "dismiss_handoff":
            return row.is_asking
        if action == "cancel":
            return _unfinished(Task.objects.filter(pk=row.pk)).exists()
        return row.live and action != ("pause" if row.pause_requested else "resume")

    @admin.action(permissions=["operate"])
    def pause(self, request: HttpRequest, tasks: QuerySet[Task]) -> None:
        self.apply(request, tasks.filter(LIVE), lambda actor, task: lifecycle.pause_task(actor, task.pk), "Paused")

    @admin.action(permissions=["operate"])
    def resume(self, request: HttpRequest, tasks: QuerySet[Task]) -> None:
        self.apply(request, tasks.filter(LIVE), lambda actor, task: lifecycle.resume_task(actor, task.pk), "Resumed")

    @admin.action(permissions=["operate"])
    def cancel(self, request: HttpRequest, tasks: QuerySet[Task]) -> HttpResponse | None:
        tasks = _unfinished(tasks)
        if question := self.ask_first(request, tasks, "Cancel", "What the phone has already done stays done."):
            return question
        self.apply(request, tasks, lambda actor, task: lifecycle.cancel_task(actor, task.pk), "Cancelled")
        return None

    @admin.action(permissions=["operate"])
    def dismiss_handoff(self, request: HttpRequest, tasks: QuerySet[Task]) -> HttpResponse | None:
        tasks = tasks.filter(WAITING)
        if question := self.ask_first(request, tasks, "Dismiss", "The question closes with no answer."):
            return question
        self.apply(request, tasks, lambda actor, task: lifecycle.close_handoff(actor, task.pk), "Dismissed")
        return None


@admin.register(Event)
class EventAdmin(LongListAdmin):
    list_display = ["kind", "at", "device", "task", "by"]
    ordering = ["-pk"]
    fields = ["kind", "at", "device", "task", "by", "detail"]
    actions = None

    def get_queryset(self, request: HttpRequest) -> QuerySet[Event]:
        task = Prefetch("task", Task.objects.only("job"))
        return super().get_queryset(request).prefetch_related("device", task, "task__job")

    def within(self, rows: QuerySet[Any], pool_ids: Collection[int]) -> QuerySet[Any]:
        """A task's events stay with the pool in which they happened."""
        theirs = Task.objects.filter(pk=OuterRef("task"), job__pool__in=pool_ids)
        phones = Device.objects.filter(pk=OuterRef("device"), pool__in=pool_ids)
        return rows.filter(Exists(theirs) | Q(Exists(phones), task=None))

    def get_list_filter(self, request: HttpRequest) -> list[Any]:
        # No index leads to a kind, so it is offered only within one device's or task's events.
        return ["kind", "actor_kind"] if {"device", "task"} & set(request.GET) else [PoolFilter]

    def by(self, event: Event) -> str:
        says_its_kind = event.actor_kind in (ActorKind.PHONE, ActorKind.SYSTEM)
        return event.actor_name if says_its_kind else f"{event.actor_name} ({event.actor_kind})"
