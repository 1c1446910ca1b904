"""The handoffs that wait for a reviewer, oldest first."""

from urllib.parse import urlencode

from django import forms
from django.core.paginator import Paginator
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone
from django.views.decorators.http import require_safe

from devices.ids import parse_id
from devices.models import Device
from tasks.commandline import server_command
from tasks.console.access import for_reviewers
from tasks.console.filters import PoolFilter
from tasks.lifecycle import Actor
from tasks.models import Batch, ControlType, Handoff, Task
from tasks.models.batch import UNDER_WAY
from tasks.models.handoff import OPEN
from tasks.models.task import LIVE

PAGE_SIZE = 25


def open_handoffs(actor: Actor) -> QuerySet[Handoff]:
    """Those that wait for a person, and not for a stored login."""
    return Handoff.objects.filter(OPEN, actor.reach(), held_for=None).order_by("opened_at", "pk")


def answerable(handoffs: QuerySet[Handoff]) -> QuerySet[Handoff]:
    """Those whose phone is online and has no other job."""
    working = Task.objects.filter(LIVE, device=OuterRef("device"))
    return handoffs.filter(~Exists(working), device__process_id__isnull=False)


class QueueFilter(PoolFilter):
    """Travels in the query string from the queue to each handoff, so "next" stays within it."""

    kind = forms.ChoiceField(choices=[("", "All kinds"), *ControlType.choices], required=False)
    batch = forms.ModelChoiceField(Batch.objects.none(), empty_label="All batches", required=False)

    def __init__(self, request: HttpRequest, actor: Actor) -> None:
        super().__init__(request, actor)
        chosen = Q(pk=parse_id(request.GET.get("batch", "")))
        self.offer("batch", Batch.objects.filter(actor.reach("pool"), UNDER_WAY | chosen).order_by("name"))

    @property
    def query(self) -> str:
        chosen = {name: self.data[name] for name in self.fields if self.data.get(name)}
        return f"?{urlencode(chosen)}" if chosen else ""

    def handoffs(self) -> QuerySet[Handoff]:
        if not self.is_valid():
            return Handoff.objects.none()
        pool, kind, batch = (self.cleaned_data[name] for name in ("pool", "kind", "batch"))
        wanted = {"device__pool": pool, "control_type": kind, "task__job__batch_id": batch and batch.pk}
        return open_handoffs(self.actor).filter(**{name: value for name, value in wanted.items() if value})

    def before(self, handoff: Handoff) -> QuerySet[Handoff]:
        earlier = self.handoffs().filter(opened_at__lte=handoff.opened_at)
        return earlier.exclude(opened_at=handoff.opened_at, pk__gte=handoff.pk).reverse()

    def after(self, handoff: Handoff) -> QuerySet[Handoff]:
        later = self.handoffs().filter(opened_at__gte=handoff.opened_at)
        return later.exclude(opened_at=handoff.opened_at, pk__lte=handoff.pk)

    def next_to_answer(self, done: Handoff) -> Handoff | None:
        """Passes over what colleagues have open, and comes back to what was skipped only at the end."""
        free = Q(claimed_until=None) | Q(claimed_until__lte=timezone.now()) | Q(claimed_by=self.actor.user_id)
        return answerable(self.after(done).filter(free)).first() or answerable(self.handoffs().filter(free)).first()


@require_safe
@for_reviewers
def queue(request: HttpRequest, actor: Actor) -> HttpResponse:
    filters = QueueFilter(request, actor)
    page = Paginator(filters.handoffs().values_list("pk", flat=True), PAGE_SIZE).get_page(request.GET.get("page"))
    # The ids come first, so the database never sorts thousands of wide, joined rows.
    handoffs = (
        open_handoffs(actor)
        .filter(pk__in=list(page))
        .select_related("task__job", "device__pool", "claimed_by", "joined_by")
    )
    context = {
        "filters": filters,
        "page": page,
        "handoffs": handoffs.defer("memo", "guarded", "task__guidance"),
        "can_start": actor.operates_any,
        "demo_command": server_command("up", "--demo"),
        "has_phones": Device.objects.filter(actor.reach("pool"), retired_at=None).exists,
    }
    return render(request, "console/queue.html", context)
