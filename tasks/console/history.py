"""Searching and filtering past and present jobs."""

from datetime import UTC, datetime

from django import forms
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db.models import Exists, OuterRef, Q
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
from tasks.models import CloseReason, Handoff, HandoffState, JobOutcome, Task, Terminal
from tasks.models.handoff import OPEN
from tasks.models.task import LIVE

PAGE_SIZE = 30

_CANCELLED = Q(handoff__close_reason=CloseReason.CANCELLED)
# By the name in the address: the label that a job's badge has, and what gives it that.
_STATES: dict[str, tuple[str, Q]] = {
    "live": (wording.UNDER_WAY.label, LIVE),
    **{terminal.value: (terminal.label, Q(terminal=terminal)) for terminal in Terminal},
    Terminal.OK: (Terminal.OK.label, Q(outcome=JobOutcome.DONE)),
    Terminal.NEEDS_USER_CONTROL: (
        wording.ASKING.label,
        Q(pk__in=Handoff.objects.filter(OPEN, held_for=None).values("pk")),
    ),
    Terminal.STOPPED_BY_USER: (Terminal.STOPPED_BY_USER.label, Q(terminal=Terminal.STOPPED_BY_USER) | _CANCELLED),
    "declined": ("Declined", Q(outcome=JobOutcome.DECLINED)),
    "unanswered": ("Not answered", Q(handoff__state=HandoffState.CLOSED) & ~_CANCELLED),
}
_FEW = ("live", Terminal.NEEDS_USER_CONTROL)

_EPOCH = datetime.fromtimestamp(0, UTC)


class HistoryFilter(PoolFilter):
    q = forms.CharField(
        label="Search",
        required=False,
        max_length=200,
        widget=forms.SearchInput({"placeholder": "Search goals, results, phones or an id"}),
    )
    state = forms.ChoiceField(
        choices=[("", "All states"), *((name, label) for name, (label, _) in _STATES.items())], required=False
    )
    phone = forms.ModelChoiceField(Device.objects.none(), required=False, widget=forms.HiddenInput)
    until = forms.DateTimeField(required=False, validators=[MinValueValidator(_EPOCH), MaxValueValidator(timezone.now)])

    def __init__(self, request: HttpRequest, actor: Actor) -> None:
        super().__init__(request, actor)
        self.offer("phone", Device.objects.filter(actor.reach("pool")))

    def find(self) -> recent.Found:
        if not self.is_valid():
            return recent.Found([], None)
        given, among, wanted = self.cleaned_data, Task.objects.all(), self.actor.reach()
        if given["until"]:
            among = among.filter(created_at__lte=given["until"])
        on_phone = Q(device=given["phone"]) if given["phone"] else Q()
        if given["pool"]:
            wanted &= Q(device__pool=given["pool"])
        if task_id := parse_id(given["q"]):
            named = Task.objects.filter(pk=task_id).first()
            among &= named.chain() if named else Task.objects.none()
        else:
            for word in given["q"].split():
                wanted &= Q(prompt__icontains=word) | Q(message__icontains=word) | Q(device__name__icontains=word)
        _, in_state = _STATES.get(given["state"], ("", Q()))
        if given["state"] in _FEW:
            # The database must begin with these few. Shown a pool or phone, SQLite would begin with all of its tasks.
            among = among.filter(pk__in=Task.objects.filter(in_state).values("pk"))
            wanted = Q(Exists(Task.objects.filter(wanted, on_phone, pk=OuterRef("pk"))))
        else:
            among, wanted = among.filter(on_phone), wanted & in_state
        return recent.newest_jobs(among, wanted, PAGE_SIZE)


@require_safe
@for_reviewers
def history(request: HttpRequest, actor: Actor) -> HttpResponse:
    filters = HistoryFilter(request, actor)
    found = filters.find()
    jobs = Task.objects.filter(pk__in=found.ids).select_related("device", "handoff").order_by("-created_at")
    context = {
        "filters": filters,
        "jobs": jobs.defer("data", "guidance", "handoff__memo"),
        "can_start": actor.operates_any,
        "older": found.go_on_from and found.go_on_from.isoformat(),
    }
    return render(request, "console/history.html", context)
