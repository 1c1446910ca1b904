"""Devices. Once one exists, every write to it is a lifecycle call."""

from typing import Any

from django import forms
from django.conf import settings
from django.contrib import admin
from django.contrib.auth.models import User
from django.db.models import Exists, OuterRef, Prefetch, QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.urls import reverse
from django.utils.html import format_html, format_html_join

from devices.models import Device, Pool
from tasks import lifecycle
from tasks.admin import cells
from tasks.admin.base import PoolFilter, PoolScopedAdmin, actor_of
from tasks.admin.reveal import Copyable, RevealingAdmin
from tasks.commandline import command
from tasks.console.adding.forms import check_name_is_free
from tasks.console.tags import local
from tasks.lifecycle import Actor
from tasks.links import portal_url
from tasks.models import Event, Handoff, Task
from tasks.models.handoff import OPEN
from tasks.models.task import LIVE


class StatusFilter(admin.SimpleListFilter):
    title = parameter_name = "status"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [(name, name.capitalize()) for name in ("online", "offline", "paused", "retired")]

    def choices(self, changelist: Any) -> Any:
        everything, *others = super().choices(changelist)
        return [{**everything, "display": "In service"}, *others]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Device]) -> QuerySet[Device]:
        devices = queryset.filter(retired_at__isnull=self.value() != "retired")
        if self.value() in ("online", "offline"):
            return devices.filter(process_id__isnull=self.value() == "offline")
        return devices.filter(paused=True) if self.value() == "paused" else devices


def instructions(device: Device, token: str) -> list[Copyable]:
    """For a phone that has connected, only its own way: another would turn it into another kind of phone."""

    def run(*words: str) -> str:
        return command(words[0], "--server", settings.BASE_URL, *words[1:], HANDRAIL_DEVICE_TOKEN=token)

    ways = {
        "adb": Copyable("Run this beside the phone, adding --model unless callers will drive it", run("phone")),
        "portal": Copyable("For the Portal app, give this address with the token", portal_url()),
        "relay": Copyable("For a hosted phone, run this with its service's address", run("relay", "--upstream", "URL")),
        "browser": Copyable("For a browser, run this with the options that it needs", run("phone", "--browser")),
        "simulated": Copyable("For a simulated phone, run this", run("phone", "--simulated")),
    }
    return [Copyable(f"Token of {device}", token), *([ways[device.kind]] if device.kind in ways else ways.values())]


class DeviceForm(forms.ModelForm):  # type: ignore[type-arg]
    def clean(self) -> None:
        if self.has_changed() and not self.errors:
            check_name_is_free(self.cleaned_data["name"], self.cleaned_data["pool"].name, self.instance)

    def clean_pool(self) -> Pool:
        pool: Pool = self.cleaned_data["pool"]
        if "pool" in self.changed_data and (why := lifecycle.why_it_cannot_move(self.instance.pk)):
            raise forms.ValidationError(why)
        return pool


@admin.register(Device)
class DeviceAdmin(RevealingAdmin, PoolScopedAdmin):
    form = DeviceForm
    staff_may = {"view", "add", "change", "operate"}
    list_display = ["name", "status", "current_task", "last_seen", "pool", "phone"]
    list_filter = [StatusFilter, PoolFilter]
    list_select_related = ["pool"]
    search_fields = ["name", "model"]
    ordering = ["name"]
    actions = ["pause", "resume", "rotate_token", "retire"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Device]:
        live = Prefetch("tasks", Task.objects.filter(LIVE).select_related("job"), to_attr="live_tasks")
        is_asking = Exists(Handoff.objects.filter(OPEN, device=OuterRef("pk")))
        devices: QuerySet[Device] = super().get_queryset(request).annotate(is_asking=is_asking)
        return devices.prefetch_related(live)

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        return ["status", "current_task", "last_seen", "phone", "id", "activity"] if obj else []

    def create(self, user: User, values: dict[str, Any]) -> tuple[Device, list[Copyable]]:
        device, token = Device.register(values["name"], values["pool"])
        return device, instructions(device, token)

    def save_model(self, request: HttpRequest, obj: Device, form: Any, change: bool) -> None:
        try:
            lifecycle.edit_device(actor_of(request), obj.pk, obj.name, obj.pool)
        except lifecycle.Refusal as refusal:  # it has just left the user's pools
            raise Http404(refusal.message) from None

    def status(self, device: Any) -> str:
        if device.retired_at:
            return cells.badge("Retired", "quiet")
        parts = [cells.badge("Online", "good") if device.online else cells.badge("Offline", "bad")]
        if device.how_to_reconnect:
            parts.append(device.how_to_reconnect)
        if device.is_asking:
            parts.append(cells.badge("Waiting for a person", "warn"))
        if device.paused:
            parts.append(cells.badge("Paused", "warn"))
        elif device.online and device.busy:
            parts.append(cells.badge("In local use", "warn"))
        return format_html_join(" ", "{}", ([part] for part in parts))

    def current_task(self, device: Any) -> str | None:
        if not device.live_tasks:
            return None
        task = device.live_tasks[0]
        return cells.link(reverse("admin:tasks_task_change", args=[task.pk]), task)

    def last_seen(self, device: Device) -> str:
        if device.online:
            return "now"
        return local(device.offline_since) if device.offline_since else "never"

    def phone(self, device: Device) -> str:
        return f"{device.model} ({device.get_kind_display().lower()})" if device.kind else device.model or "-"

    def activity(self, device: Device) -> str:
        tasks, events = cells.list_url(Task, device=device.pk), cells.list_url(Event, device=device.pk)
        return format_html("{} · {}", cells.link(tasks, "Tasks"), cells.link(events, "Events"))

    def offers(self, action: str, row: Device) -> bool:
        return row.retired_at is None and action != ("pause" if row.paused else "resume")

    @admin.action(permissions=["operate"])
    def pause(self, request: HttpRequest, devices: QuerySet[Device]) -> None:
        devices = devices.filter(retired_at=None)
        self.apply(request, devices, lambda actor, device: lifecycle.pause_device(actor, device.pk), "Paused")

    @admin.action(permissions=["operate"])
    def resume(self, request: HttpRequest, devices: QuerySet[Device]) -> None:
        devices = devices.filter(retired_at=None)
        self.apply(request, devices, lambda actor, device: lifecycle.resume_device(actor, device.pk), "Resumed")

    @admin.action(permissions=["operate"])
    def rotate_token(self, request: HttpRequest, devices: QuerySet[Device]) -> HttpResponse | None:
        devices = devices.filter(retired_at=None)
        warning = "The old token stops working at once. The phone stays offline until it is started with the new one."
        if question := self.ask_first(request, devices, "Rotate the token of", warning):
            return question
        shown: list[Copyable] = []

        def rotate(actor: Actor, device: Device) -> None:
            shown.extend(instructions(device, lifecycle.rotate_token(actor, device.pk)))

        self.apply(request, devices, rotate, "Rotated the token of")
        return self.reveal(request, "New token", shown) if shown else None

    @admin.action(permissions=["operate"])
    def retire(self, request: HttpRequest, devices: QuerySet[Device]) -> HttpResponse | None:
        devices = devices.filter(retired_at=None)
        warning = "This cannot be undone. Its token stops working, and its tasks and handoffs end. Its history stays."
        if question := self.ask_first(request, devices, "Retire", warning):
            return question
        self.apply(request, devices, lambda actor, device: lifecycle.retire_device(actor, device.pk), "Retired")
        return None
