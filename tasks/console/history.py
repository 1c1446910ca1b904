"""Searching and filtering past and present jobs."""

from datetime import UTC, datetime
from typing import Any

from django import forms
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone
from django.views.decorators.http import require_safe

from devices.ids import parse_id
from devices.models import Device
from tasks.console import recent, wording
from tasks.console.access import for_reviewers
from tasks.console.filters import PoolFilter
from tasks.lifecycle import Actor
from tasks.models import Handoff, Job, JobOutcome, Task
from tasks.models.handoff import HELD, OPEN
from tasks.models.task import LIVE

PAGE_SIZE = 30

# By their names in the address: the label of the badge, and the few jobs that have it.
_UNFINISHED: dict[str, tuple[str, QuerySet[Any]]] = {
    "live": (wording.UNDER_WAY.label, Task.objects.filter(LIVE).values("job")),
    "needs_user_control": (wording.ASKING.label, Handoff.objects.filter(OPEN, held_for=None).values("task__job")),
    "held": (wording.HELD.label, Handoff.objects.filter(HELD).values("task__job")),
}
_EPOCH = datetime.fromtimestamp(0, UTC)


class HistoryFilter(PoolFilter):
    q = forms.CharField(
        label="Search",
        required=False,
        max_length=200,
        widget=forms.SearchInput({"placeholder": "Search goals, results, phones or an id"}),
    )
    state = forms.ChoiceField(
        choices=[("", "All states"), *((name, label) for name, (label, _) in _UNFINISHED.items()), *JobOutcome.choices],
        required=False,
    )
    phone = forms.ModelChoiceField(Device.objects.none(), required=False, widget=forms.HiddenInput)
    until = forms.DateTimeField(required=False, validators=[MinValueValidator(_EPOCH), MaxValueValidator(timezone.now)])

    def __init__(self, request: HttpRequest, actor: Actor) -> None:
        super().__init__(request, actor)
        self.offer("phone", Device.objects.filter(actor.reach("pool")))

    def find(self) -> recent.Found:
        if not self.is_valid():
            return recent.Found([], None)
        given, among, wanted = self.cleaned_data, Job.objects.all(), self.actor.reach("pool")
        if given["until"]:
            among = among.filter(created_at__lte=given["until"])
        place = Q()
        if given["phone"]:
            place &= Q(device=given["phone"])
        if given["pool"]:
            place &= Q(pool=given["pool"])
        if task_id := parse_id(given["q"]):
            among = among.filter(pk__in=Task.objects.filter(pk=task_id).values("job"))
        else:
            for word in given["q"].split():
                wanted &= Q(prompt__icontains=word) | Q(summary__icontains=word) | Q(device__name__icontains=word)
        if given["state"] in _UNFINISHED:
            # The database must begin with these few. Shown a pool or phone, SQLite would begin with all of its jobs.
            among = among.filter(pk__in=_UNFINISHED[given["state"]][1])
            wanted = Q(Exists(Job.objects.filter(wanted, place, pk=OuterRef("pk"))))
        elif given["state"] and not given["phone"]:
            among, wanted = among.filter(outcome=given["state"]), wanted & place
        else:
            among = among.filter(place)
            wanted &= Q(outcome=given["state"]) if given["state"] else Q()
        return recent.newest_jobs(among, wanted, PAGE_SIZE)


@require_safe
@for_reviewers
def history(request: HttpRequest, actor: Actor) -> HttpResponse:
    filters = HistoryFilter(request, actor)
    found = filters.find()
    newest = Task.objects.filter(pk__in=Job.objects.filter(pk__in=found.ids).values("newest_task_id"))
    newest = newest.select_related("job__device", "handoff").defer("data", "guidance", "handoff__memo")
    context = {
        "filters": filters,
        "jobs": [(task.job, wording.job_state(task)) for task in newest.order_by("-job__created_at")],
        "can_start": actor.operates_any,
        "older": found.go_on_from and found.go_on_from.isoformat(),
    }
    return render(request, "console/history.html", context)
