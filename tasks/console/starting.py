"""Starting a job from the console."""

from dataclasses import replace
from typing import Any
from uuid import UUID

from django import forms
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from devices.ids import parse_id
from devices.models import Device
from tasks import lifecycle
from tasks.console.access import for_operators
from tasks.lifecycle import MAX_PROMPT_CHARS, MAX_RUN_S, Actor, Code, JobSpec, Refusal
from tasks.models import Handoff, Job, RoutineVersion, Task
from tasks.models.handoff import OPEN
from tasks.models.task import LIVE

MOST_PHONES_OFFERED = 200


class StartForm(forms.Form):
    prompt = forms.CharField(
        label="What should the phone do?",
        max_length=MAX_PROMPT_CHARS,
        widget=forms.Textarea({"rows": 4}),
        help_text="Leave out passwords: the phone asks for them when it needs them.",
    )
    device = forms.ChoiceField(label="Phone")
    seconds = forms.IntegerField(label="Time limit, in seconds", min_value=1, max_value=MAX_RUN_S, initial=300)
    fresh_start = forms.BooleanField(
        label="Begin from the home screen",
        required=False,
        initial=True,
        help_text="This closes the last app, so the job does not carry on with what an earlier one left there.",
    )
    # What the operator was warned of, and agreed to.
    displace = forms.UUIDField(required=False)
    despite = forms.UUIDField(required=False)

    def __init__(self, actor: Actor, data: Any, initial: dict[str, Any]) -> None:
        super().__init__(data, initial=initial)
        self.fields["prompt"].widget.attrs["autofocus"] = not self.is_bound  # or it would hide a warning below
        offer_phones(self.fields["device"], Device.objects.filter(actor.reach("pool")), self["device"].value())

    def spec(self, earlier: Job | None) -> JobSpec:
        """With the same goal as an earlier job, it keeps that one's program and the shape of its result."""
        given = self.cleaned_data
        spec = JobSpec(given["prompt"].replace("\r\n", "\n"), given["seconds"], fresh_start=given["fresh_start"])
        if earlier is None or earlier.prompt.strip() != spec.prompt:
            return spec
        if version := _routine_of(earlier):
            spec = replace(spec, routine_version_id=version.pk, inputs=earlier.inputs)
        elif earlier.rehearsal is not None:
            spec = replace(spec, rehearsal=earlier.rehearsal, inputs=earlier.inputs)
        return replace(spec, output_schema=earlier.output_schema)

    def open_question(self) -> Handoff | None:
        """The newest on the chosen phone. A new job would leave the screen that it is about."""
        return Handoff.objects.filter(OPEN, device=self.cleaned_data["device"]).order_by("opened_at", "pk").last()


def _routine_of(job: Job) -> RoutineVersion | None:
    version = job.routine_version
    return version if version and not version.routine.retired_at else None


def offer_phones(field: forms.Field, phones: QuerySet[Device], chosen: UUID | str | None) -> None:
    """Make these phones a ChoiceField's choices: the chosen one first, then those that are free."""
    listed = (
        phones.filter(retired_at=None)
        .annotate(
            working=Exists(Task.objects.filter(LIVE, device=OuterRef("pk"))),
            asking=Exists(Handoff.objects.filter(OPEN, device=OuterRef("pk"))),
        )
        .alias(chosen=Q(pk=parse_id(str(chosen))), offline=Q(process_id=None))
        .order_by("-chosen", "offline", "paused", "working", "asking", "name")
    )
    offered = [(phone.pk, _label(phone, phone.working, phone.asking)) for phone in listed[:MOST_PHONES_OFFERED]]
    assert isinstance(field, forms.ChoiceField)
    field.choices = offered
    if chosen and offered and offered[0][0] != parse_id(str(chosen)):
        field.choices = [("", "That phone is gone. Choose another"), *offered]
    field.error_messages["invalid_choice"] = "There is no such phone in your pools."
    if len(offered) == MOST_PHONES_OFFERED:
        field.help_text = "For a phone that is not listed, find it in the overview and start from there."


def _label(phone: Device, working: bool, asking: bool) -> str:
    notes = {
        "simulated": phone.kind == Device.Kind.SIMULATED,
        "offline": not phone.online,
        "paused": phone.paused,
        "has a job": working,
        "needs a person": asking,
    }
    return " · ".join([phone.name, *(note for note, holds in notes.items() if holds)])


@for_operators
def start(request: HttpRequest, actor: Actor) -> HttpResponse:
    initial: dict[str, Any] = {name: request.GET[name] for name in ("prompt", "device") if name in request.GET}
    again = request.GET.get("again")
    earlier = lifecycle.read_task(actor, again).job if again else None
    if earlier:
        initial = {"prompt": earlier.prompt, "device": earlier.device_id, "seconds": round(earlier.per_call_timeout_s)}
    form = StartForm(actor, request.POST or None, initial)
    context = {"form": form, "earlier": earlier, "routine": earlier and _routine_of(earlier)}
    if not form.is_valid():
        return render(request, "console/start.html", context)
    given, question = form.cleaned_data, form.open_question()
    if question and question.pk != given["despite"]:
        return render(request, "console/start.html", context | {"unanswered": question})
    try:
        task = lifecycle.start_task(
            actor, form.spec(earlier), device_id=given["device"], displace=given["displace"] or False
        )
    except Refusal as refusal:
        is_busy = refusal.code == Code.DEVICE_BUSY
        in_the_way = Task.objects.filter(LIVE, device=given["device"]).first() if is_busy else None
        if in_the_way is None:
            form.add_error(None, refusal.message)
        return render(request, "console/start.html", context | {"in_the_way": in_the_way})
    return redirect("console:task", task.pk)
