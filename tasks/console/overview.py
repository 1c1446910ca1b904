"""Every phone at a glance."""

from typing import NamedTuple
from uuid import UUID

from django import forms
from django.core.paginator import Paginator
from django.db.models import Max, OuterRef, Q, Subquery
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from devices.models import Device
from tasks import links
from tasks.console import wording
from tasks.console.access import for_reviewers
from tasks.console.charts import charts_of
from tasks.console.filters import PoolFilter
from tasks.console.queue import open_handoffs
from tasks.lifecycle import Actor
from tasks.models import Handoff, Step, Task, Terminal
from tasks.models.handoff import OPEN
from tasks.models.task import LIVE

PAGE_SIZE = 24


class PhoneFilter(PoolFilter):
    q = forms.CharField(
        label="Search", required=False, max_length=100, widget=forms.SearchInput({"placeholder": "Find a phone"})
    )


class Tile(NamedTuple):
    device: Device
    task: Task | None
    state: wording.State
    screenshot: str | None
    can_start: bool


@require_safe
@for_reviewers
def overview(request: HttpRequest, actor: Actor) -> HttpResponse:
    filters = PhoneFilter(request, actor)
    phones = Device.objects.filter(actor.reach("pool"), retired_at=None)
    in_pool = of_pool = Q()
    if not filters.is_valid():
        phones, in_pool, of_pool = phones.none(), Q(pk__in=[]), Q(pk__in=[])
    elif pool := filters.cleaned_data["pool"]:
        phones, in_pool, of_pool = phones.filter(pool=pool), Q(device__pool=pool), Q(pool=pool)
    named = phones.filter(name__icontains=filters.cleaned_data.get("q", "")).order_by("name", "pk")
    page = Paginator(named.values_list("pk", flat=True), PAGE_SIZE).get_page(request.GET.get("page"))
    context = {
        "filters": filters,
        "page": page,
        "tiles": _tiles(actor, list(page)),
        "phone_count": phones.count(),
        "online": phones.exclude(process_id=None).count(),
        "under_way": Task.objects.filter(LIVE, actor.reach(), in_pool).count(),
        "waiting": open_handoffs(actor).filter(in_pool).count(),
        "can_add": actor.operates_any,
        "charts": charts_of(actor.reach("pool") & of_pool),
    }
    return render(request, "console/overview.html", context)


def _tiles(actor: Actor, device_ids: list[UUID]) -> list[Tile]:
    theirs = Task.objects.filter(device=OuterRef("pk"), job__pool=OuterRef("pool")).order_by("-created_at").values("pk")
    with_screens = theirs.filter(Q(step_count__gt=0) | Q(terminal=Terminal.NEEDS_USER_CONTROL))
    phones = (
        Device.objects.filter(pk__in=device_ids)
        .annotate(newest=Subquery(theirs[:1]), pictured=Subquery(with_screens[:1]))
        .order_by("name", "pk")
    )
    tasks = Task.objects.select_related("job").defer("data").in_bulk([phone.newest for phone in phones if phone.newest])
    questions = Handoff.objects.filter(OPEN, device__in=device_ids).only("device", "state", "held_for")
    newest_question = {question.device_id: question for question in questions.order_by("opened_at")}
    screens = _last_screens([phone.pictured for phone in phones if phone.pictured])
    return [
        Tile(
            phone,
            task := tasks.get(phone.newest),
            wording.phone_state(phone, task, newest_question.get(phone.pk)),
            screens.get(phone.pictured),
            actor.operates(phone.pool_id),
        )
        for phone in phones
    ]


def _last_screens(task_ids: list[UUID]) -> dict[UUID, str]:
    steps = Step.objects.filter(task__in=task_ids, has_screenshot=True).values_list("task").annotate(Max("number"))
    asked = Handoff.objects.filter(pk__in=task_ids, has_screenshot=True).values_list("pk", flat=True)
    screens = {pk: links.screenshot_path(pk, number) for pk, number in steps}
    return screens | {pk: links.screenshot_path(pk, "handoff") for pk in asked}
