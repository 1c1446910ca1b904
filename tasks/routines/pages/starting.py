"""Putting a routine's job on a phone: to teach it, to teach another example, or to run one row."""

from typing import Any
from uuid import UUID

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from devices.ids import lookup_id, parse_id
from devices.models import Device
from devices.routines.template import Template
from tasks import lifecycle, routines
from tasks.console.access import for_operators
from tasks.lifecycle import MAX_PROMPT_CHARS, MAX_RUN_S, Actor, JobSpec
from tasks.models import Job, Lesson, RoutineVersion
from tasks.routines.pages.forms import InputsForm, OnAPhone, RowForm, as_initial, name_field, phones_of
from tasks.routines.pages.showing import version_of


class OnATeachablePhone(OnAPhone):
    def clean_device(self) -> str:
        device = Device.objects.get(pk=self.cleaned_data["device"])
        if not device.online:
            raise forms.ValidationError("That phone is offline. Connect it, or choose another.")
        if not (device.can_be_driven and device.can_replay):
            raise forms.ValidationError("That phone cannot be taught: another service plans its steps. Choose another.")
        return str(device.pk)


class TeachForm(OnATeachablePhone, InputsForm):
    name = name_field()
    prompt = forms.CharField(
        label="The job, with example values",
        max_length=MAX_PROMPT_CHARS,
        widget=forms.Textarea({"rows": 2, "dir": "auto", "placeholder": "Look up the phone number of Ana"}),
        help_text="Include every name and figure that you will type or choose. Leave out passwords.",
    )

    def example_prompt(self) -> str:
        return str(self.cleaned_data["prompt"]).replace("\r\n", "\n")


@for_operators
def teach(request: HttpRequest, actor: Actor) -> HttpResponse:
    initial = {"device": request.GET.get("device")}
    if "again" in request.GET:
        initial = _like_lesson(actor, request.GET["again"])
    elif "routine" in request.GET:
        initial = _like_routine(version_of(actor, lookup_id(request.GET["routine"]), None))
    form = TeachForm(Device.objects.filter(actor.reach("pool")), request.POST or None, initial)
    if form.is_valid() and (task := form.start(actor, _lesson_job(form.example_prompt()))):
        name, examples = form.cleaned_data["name"], list(form.examples.items())
        return redirect(Lesson.objects.create(task_id=task.pk, name=name, examples=examples))
    return render(request, "routines/teach.html", {"form": form})


def _lesson_job(prompt: str) -> JobSpec:
    return JobSpec(prompt, per_call_timeout_s=MAX_RUN_S, fresh_start=True, driven=True)


def _like_lesson(actor: Actor, lesson_id: str) -> dict[str, Any]:
    lesson = get_object_or_404(Lesson, actor.reach("task__job__pool"), pk=lookup_id(lesson_id))
    given = {"name": lesson.name, "prompt": lesson.task.job.prompt, "device": lesson.task.device_id}
    return given | as_initial(lesson.examples)


def _like_routine(version: RoutineVersion) -> dict[str, Any]:
    """With the values of its latest run, or else with stand-ins to replace."""
    run = Job.objects.filter(routine_version=version).order_by("-created_at").first()
    examples = {name: ((run and run.inputs) or {}).get(name) or name.upper() for name in version.inputs}
    phone = run.device if run else Device.objects.filter(pool=version.routine.pool_id, retired_at=None).first()
    given = {
        "name": version.routine.name,
        "prompt": Template(version.prompt).fill(examples),
        "device": phone and phone.pk,
    }
    return given | as_initial(examples.items())


@for_operators
def try_once(request: HttpRequest, actor: Actor, routine_id: UUID, number: int) -> HttpResponse:
    version = version_of(actor, routine_id, number)
    form = RowForm(version.program, phones_of(version.routine), request.POST or None)
    if task := form.run(actor, lambda row: routines.job_for(version, row, fresh_start=True)):
        return redirect("console:task", task.pk)
    return render(request, "routines/try.html", {"form": form, "version": version, "routine": version.routine})


class ExampleForm(OnATeachablePhone, RowForm):
    pass


@for_operators
def teach_another(request: HttpRequest, actor: Actor, routine_id: UUID) -> HttpResponse:
    version = version_of(actor, routine_id, None)
    routine = version.routine

    def lesson_for(row: dict[str, str]) -> JobSpec:
        if routine.retired_at:
            raise lifecycle.routine_is_retired(routine.name)
        routines.job_for(version, row)  # refuses what a run would refuse
        return _lesson_job(Template(version.prompt).fill(row))

    form = ExampleForm(version.program, phones_of(routine), request.POST or None)
    if earlier := routine.lesson_set.filter(pk=parse_id(request.GET.get("again", ""))).first():
        values = dict(earlier.examples)
        form.initial = {key: values.get(each.name) for key, each in form.inputs.items()}
    if task := form.run(actor, lesson_for):
        examples = [[name, value] for name, value in form.row().items() if value]
        return redirect(Lesson.objects.create(task_id=task.pk, name=routine.name, routine=routine, examples=examples))
    return render(request, "routines/teach_another.html", {"form": form, "version": version, "routine": routine})
