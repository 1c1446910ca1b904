"""Batches and schedules in the admin. They are changed in the console."""

from functools import partialmethod
from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from tasks import result_columns
from tasks.admin import cells
from tasks.admin.base import PoolFilter, PoolScopedAdmin, user_of
from tasks.batches import controls, finishing, schedules, timetable
from tasks.batches.approval.terms import FIELDS as APPROVAL
from tasks.batches.creating import create_preview
from tasks.batches.pages.forms import LIMITS, ROWS, WORK, BatchForm
from tasks.models import Batch, BatchState, Schedule

# To be read, with words in place of the two fields that hold JSON.
_WORK = ["columns_found" if name == "results" else name for name in WORK]
_APPROVAL = ["kinds_approved" if name == "approve" else name for name in APPROVAL]


class PlanAdmin(PoolScopedAdmin):
    staff_may = {"view", "add", "operate"}
    search_fields = ["name", "prompt"]
    list_select_related = ["pool"]
    view_on_site = False

    @admin.display(description="author")
    def made_by(self, plan: Batch | Schedule) -> str:
        """With no link, since only a superuser may open a user's page."""
        return plan.author.username if plan.author else "-"

    @admin.display(description="result columns")
    def columns_found(self, plan: Batch | Schedule) -> str:
        return ", ".join(result_columns.spell(plan.results)) or "-"

    @admin.display(description="approve in advance")
    def kinds_approved(self, plan: Batch | Schedule) -> str:
        return ", ".join(plan.approve) or "-"

    @admin.display(description="In the console")
    def console(self, plan: Batch | Schedule) -> str:
        return cells.link(plan.get_absolute_url(), "Open")


@admin.register(Batch)
class BatchAdmin(PlanAdmin):
    list_display = ["name", "pool", "state", "outcomes", "created_at", "finished_at", "console"]
    list_filter = ["state", PoolFilter]
    ordering = ["-created_at"]
    list_per_page = 20  # each line counts its rows
    actions = ["pause", "resume", "cancel"]

    def get_fieldsets(self, request: HttpRequest, obj: Batch | None = None) -> Any:
        rows = ["state", "note", "outcomes", "made_by", "created_at", "finish_by", "finished_at", "console"]
        return [
            (None, {"fields": [*_WORK, "routine_version", "time_zone"] if obj else [*WORK, "routine", "time_zone"]}),
            ("Rows", {"fields": rows if obj else ROWS}),
            ("Limits", {"fields": LIMITS}),
            ("Approval in advance", {"fields": _APPROVAL if obj else APPROVAL}),
        ]

    def get_form(self, request: HttpRequest, obj: Batch | None = None, change: bool = False, **kwargs: Any) -> Any:
        if obj:
            return super().get_form(request, obj, change, **kwargs)
        form = super().get_form(request, form=BatchForm, **kwargs)
        return type("Form", (form,), {"__init__": partialmethod(form.__init__, user=user_of(request))})

    def add_view(self, request: HttpRequest, form_url: str = "", extra_context: Any = None) -> HttpResponse:
        # Django's own would read the file within a transaction, for which on SQLite every phone waits.
        return self._changeform_view(request, None, form_url, extra_context)  # type: ignore[attr-defined,no-any-return]

    def save_model(self, request: HttpRequest, obj: Batch, form: Any, change: bool) -> None:
        obj.pk = create_preview(obj, form.sheet).pk

    def response_add(self, request: HttpRequest, obj: Batch, post_url_continue: str | None = None) -> HttpResponse:
        return redirect(obj)  # to the preview, where it is started

    @admin.display
    def outcomes(self, batch: Batch) -> str:
        return finishing.in_words(batch)

    def offers(self, action: str, row: Batch) -> bool:
        under_way = row.state in (BatchState.RUNNING, BatchState.PAUSED)
        return under_way and action != ("pause" if row.state == BatchState.PAUSED else "resume")

    @admin.action(description="Pause", permissions=["operate"])
    def pause(self, request: HttpRequest, batches: QuerySet[Batch]) -> None:
        self.apply(request, batches, lambda actor, batch: controls.pause(actor, batch.pk), "Paused")

    @admin.action(description="Resume", permissions=["operate"])
    def resume(self, request: HttpRequest, batches: QuerySet[Batch]) -> None:
        self.apply(request, batches, lambda actor, batch: controls.resume(actor, batch.pk), "Resumed")

    @admin.action(description="Cancel", permissions=["operate"])
    def cancel(self, request: HttpRequest, batches: QuerySet[Batch]) -> None:
        self.apply(request, batches, lambda actor, batch: controls.cancel(actor, batch.pk), "Cancelled")


@admin.register(Schedule)
class ScheduleAdmin(PlanAdmin):
    list_display = ["name", "pool", "when", "status", "next_run_at", "console"]
    list_filter = ["paused", PoolFilter]
    fields = [*_WORK, "routine_version", "when", "status", "next_run_at", "made_by", "console", *LIMITS, *_APPROVAL]
    ordering = ["name"]
    actions = ["pause", "resume"]

    def add_view(self, request: HttpRequest, form_url: str = "", extra_context: Any = None) -> HttpResponse:
        return redirect("batches:new_schedule")

    @admin.display
    def when(self, schedule: Schedule) -> str:
        return timetable.in_words(schedule)

    def status(self, schedule: Schedule) -> str:
        return cells.badge("Paused", "warn") if schedule.paused else cells.badge("Active", "good")

    def offers(self, action: str, row: Schedule) -> bool:
        return action != ("pause" if row.paused else "resume")

    @admin.action(description="Pause", permissions=["operate"])
    def pause(self, request: HttpRequest, chosen: QuerySet[Schedule]) -> None:
        self.apply(request, chosen, lambda _, schedule: schedules.set_paused(schedule.pk, True), "Paused")

    @admin.action(description="Resume", permissions=["operate"])
    def resume(self, request: HttpRequest, chosen: QuerySet[Schedule]) -> None:
        self.apply(request, chosen, lambda _, schedule: schedules.set_paused(schedule.pk, False), "Resumed")
