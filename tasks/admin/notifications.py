"""Notification targets, which only superusers set, and their deliveries."""

from typing import Any

from django import forms
from django.contrib import admin, messages
from django.contrib.auth.models import User
from django.db.models import OuterRef, QuerySet, Subquery
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.html import format_html

from tasks import sealing
from tasks.admin import cells
from tasks.admin.base import PoolFilter, PoolScopedAdmin
from tasks.admin.long_lists import LongListAdmin
from tasks.admin.reveal import Copyable, RevealingAdmin
from tasks.lifecycle import Actor
from tasks.notifications import sending, services, webhooks
from tasks.notifications.messages import queue_test
from tasks.notifications.models import Delivery, Target, Topic

State = Delivery.State
WEBHOOKS_ONLY = ["on_job_ended", "on_row_ended"]
WHAT_TO_SEND = ["remind_after_minutes", *WEBHOOKS_ONLY, "on_batch_ended"]
EDITED = ["name", *WHAT_TO_SEND]


class TargetForm(forms.ModelForm):  # type: ignore[type-arg]
    address = forms.CharField(
        label="URL",
        max_length=2000,
        widget=forms.TextInput(
            {"autocomplete": "off", "spellcheck": "false", "data-secret": True, "class": "vURLField"}
        ),
        help_text="Such as ntfys://ntfy.example.com/topic, or https://… for a webhook. It is never shown again.",
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if self.instance.pk and (address := self.fields.get("address")):
            address.required, address.label, address.help_text = False, "New URL", "Empty keeps the present one."

    def clean_address(self) -> str:
        url: str = self.cleaned_data["address"]
        if not url:
            return url
        hint = webhooks.describe(url) if self._is_webhook else services.describe(url)
        if hint is None:
            raise forms.ValidationError(self._what_is_wrong_with(url))
        self.cleaned_data["hint"] = hint[:300]
        return url

    def clean(self) -> None:
        super().clean()
        for name in WEBHOOKS_ONLY:
            if self.cleaned_data.get(name) and not self._is_webhook:
                self.add_error(name, "Only a signed webhook can be told of this. Untick it, or add a webhook.")

    @property
    def _is_webhook(self) -> bool:
        return bool(self.cleaned_data.get("kind", self.instance.kind) == Target.Kind.WEBHOOK)

    def _what_is_wrong_with(self, url: str) -> str:
        if self._is_webhook:
            return "A webhook's URL starts with https:// or http:// and names a host. Its port, if any, is 1 to 65535."
        if url.partition("://")[0].lower() in webhooks.SCHEMES:
            way_out = "add a new target of" if self.instance.pk else "choose"
            return f"This looks like a webhook's URL. If it is one, {way_out} the kind “Signed webhook”."
        return "Apprise cannot use this URL. Check its scheme, its port and its tokens."


@admin.register(Target)
class TargetAdmin(RevealingAdmin, PoolScopedAdmin):
    staff_may = {"view"}
    superusers_may_also = {"add", "change", "delete", "operate"}
    form = TargetForm
    radio_fields = {"kind": admin.VERTICAL}
    list_display = ["name", "pool", "hint", "remind_after_minutes", "deliveries"]
    list_filter = [PoolFilter]
    list_select_related = ["pool"]
    ordering = ["name"]
    actions = ["send_a_test", "rotate_secret"]

    def get_queryset(self, request: HttpRequest) -> Any:
        tried = Delivery.objects.filter(target=OuterRef("pk"), last_attempt_at__isnull=False)
        newest = tried.order_by("-last_attempt_at").values("error")[:1]
        return super().get_queryset(request).annotate(last_error=Subquery(newest))

    def get_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        if obj is None:
            return ["name", "pool", "kind", "address", *WHAT_TO_SEND]
        address = ["address"] if self.has_change_permission(request) else []
        return ["name", "pool", "hint", *address, *WHAT_TO_SEND, "deliveries"]

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        # Its deliveries quote its pool's tasks, so it cannot move to another.
        return ["pool", "hint", "deliveries"] if obj else []

    def create(self, user: User, values: dict[str, Any]) -> tuple[Target, list[Copyable]]:
        plain = {name: values[name] for name in [*EDITED, "pool", "kind", "hint"]}
        target = Target.objects.create(**plain, sealed_url=sealing.seal(values["address"]))
        return target, [self.new_secret(target)] if target.kind == Target.Kind.WEBHOOK else []

    def new_secret(self, target: Target) -> Copyable:
        secret = webhooks.new_secret()
        Target.objects.filter(pk=target.pk).update(sealed_secret=sealing.seal(secret))
        return Copyable(f"Signing secret of {target}, for any Standard Webhooks library", secret)

    def save_model(self, request: HttpRequest, obj: Target, form: Any, change: bool) -> None:
        # Only these columns: a whole save would undo a worker's claim.
        changes = {name: getattr(obj, name) for name in EDITED}
        if url := form.cleaned_data["address"]:
            changes |= {"sealed_url": sealing.seal(url), "hint": form.cleaned_data["hint"]}
        Target.objects.filter(pk=obj.pk).update(**changes)

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        return [f"{target}, with its deliveries" for target in objs], {"targets": len(objs)}, set(), []

    def deliveries(self, target: Any) -> str:
        if target.last_error is None:
            health = cells.badge("Not tried yet", "quiet")
        else:
            health = cells.badge("Failing", "bad") if target.last_error else cells.badge("Working", "good")
        return format_html("{} {}", health, cells.link(cells.list_url(Delivery, target=target.pk), "List"))

    def offers(self, action: str, row: Target) -> bool:
        return action != "rotate_secret" or row.kind == Target.Kind.WEBHOOK

    @admin.action(permissions=["operate"])
    def send_a_test(self, request: HttpRequest, targets: QuerySet[Target]) -> HttpResponse:
        tests = [queue_test(target) for target in targets]
        if len(tests) == 1:
            return redirect("admin:notifications_delivery_change", tests[0].pk)
        return redirect(cells.list_url(Delivery, topic__exact=Topic.TEST))

    @admin.action(permissions=["operate"])
    def rotate_secret(self, request: HttpRequest, targets: QuerySet[Target]) -> HttpResponse | None:
        targets = targets.filter(kind=Target.Kind.WEBHOOK)
        warning = "From now on only the new secret signs. What the receiver refuses meanwhile is tried again."
        if question := self.ask_first(request, targets, "Rotate the secret of", warning):
            return question
        shown: list[Copyable] = []

        def rotate(actor: Actor, target: Target) -> None:
            shown.append(self.new_secret(target))

        self.apply(request, targets, rotate, "Rotated the secret of")
        return self.reveal(request, "New secret", shown) if shown else None


@admin.register(Delivery)
class DeliveryAdmin(LongListAdmin):
    pool_path = "target__pool"
    list_display = ["title", "status", "target", "attempts", "error", "created_at"]
    list_filter = ["state", "topic", PoolFilter]
    ordering = ["-created_at"]
    fields = [
        "status",
        "error",
        "target",
        "topic",
        "body",
        "url",
        "attempts",
        "last_attempt_at",
        "next_attempt_at",
        "id",
    ]
    actions = ["retry_now"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Delivery]:
        return super().get_queryset(request).prefetch_related("target")

    def render_change_form(self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any) -> Any:
        response = super().render_change_form(request, context, *args, **kwargs)
        if context["original"].topic == Topic.TEST and context["original"].state == State.WAITING:
            response["Refresh"] = "1"
        return response

    def status(self, delivery: Delivery) -> str:
        if delivery.state == State.WAITING and delivery.error:
            return cells.badge("Retrying", "warn")
        tones: dict[str, cells.Tone] = {State.SENT: "good", State.GAVE_UP: "bad"}
        return cells.badge(delivery.get_state_display(), tones.get(delivery.state, "quiet"))

    def offers(self, action: str, row: Delivery) -> bool:
        return bool(row.error) and row.state != State.DROPPED

    @admin.action(permissions=["operate"])
    def retry_now(self, request: HttpRequest, deliveries: QuerySet[Delivery]) -> None:
        messages.success(request, f"Queued {self.counted(sending.retry(deliveries))} again.")
