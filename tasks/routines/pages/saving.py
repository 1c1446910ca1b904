"""Save as routine: for a lesson that is finished, and for any other job that is done."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_safe
from pydantic import ValidationError

from devices.routines.records import RecordedStep
from devices.routines.template import column_key
from tasks import lifecycle, result_columns, routines
from tasks.console.access import for_operators
from tasks.lifecycle import Actor, Refusal
from tasks.models import JobOutcome, Lesson, Step, Task
from tasks.routines.pages.examples import MAX_INPUT_NAME_CHARS, MOST_INPUTS, InputsForm, as_initial, template_of
from tasks.routines.pages.naming import name_field


class JobsInputs(InputsForm):
    def __init__(self, task: Task, data: Any, initial: dict[str, str] | None = None) -> None:
        super().__init__(data, initial=initial)
        self.task = task
        self.lesson = Lesson.objects.filter(pk=task.job_id).first()

    def example_prompt(self) -> str:
        return self.task.job.prompt

    def learning(self) -> dict[str, Any]:
        return {"prompt": self.template, "inputs": self.examples, "by_hand": self.lesson is not None}


class SaveForm(JobsInputs):
    name = name_field()


@for_operators
def save(request: HttpRequest, actor: Actor, task_id: UUID) -> HttpResponse:
    task = lifecycle.read_newest(actor, task_id)
    if task.job.outcome != JobOutcome.DONE:
        messages.info(request, "Only a job that is done can be saved as a routine.")
        return redirect("console:task", task_id)
    form = SaveForm(task, request.POST or None)
    form.initial = _initial(task, form.lesson)
    namesake = None
    if form.is_valid():
        name, in_pool = form.cleaned_data["name"], routines.within_reach(actor).filter(pool=task.job.pool_id)
        namesake = in_pool.filter(retired_at=None, name__iexact=name).first()
        # The button names the version that its presser saw, so it cannot bury a newer one.
        agreed = namesake is not None and request.POST.get("after") == str(namesake.latest.pk)
        if namesake is None or agreed:
            try:
                version = routines.save(
                    actor, task.pk, name, output_schema=_shape(form.lesson), new_version=agreed, **form.learning()
                )
            except Refusal as refusal:
                form.add_error(None, refusal.message)
                namesake = None
            else:
                messages.success(request, "The routine is saved. Try it on one row before you give it a sheet.")
                return redirect(version.routine)
    saved_as = routines.within_reach(actor).filter(versions__task_id__in=[task.job_id, task.pk]).first()
    context = {"form": form, "task": task, "namesake": namesake, "saved_as": saved_as}
    return render(request, "routines/save.html", context)


@require_safe
@for_operators
def preview(request: HttpRequest, actor: Actor, task_id: UUID) -> HttpResponse:
    """What would be learnt with the form as it is filled in now."""
    form, recipe = JobsInputs(lifecycle.read_newest(actor, task_id), request.GET), None
    if form.is_valid():
        try:
            recipe = routines.learn_from(actor, form.task.pk, **form.learning())
        except Refusal as refusal:
            form.add_error(None, refusal.message)
    obstacles = [error for errors in form.errors.values() for error in errors]
    return render(request, "routines/preview.html", {"recipe": recipe, "obstacles": obstacles})


def _shape(lesson: Lesson | None) -> dict[str, Any] | None:
    return result_columns.schema_for([[name, kind] for name, kind, _ in lesson.results]) if lesson else None


def _initial(task: Task, lesson: Lesson | None) -> dict[str, str]:
    if lesson:
        return {"name": lesson.name} | as_initial(lesson.examples)
    return as_initial((task.job.inputs or suggested_inputs(task)).items())


def suggested_inputs(task: Task) -> dict[str, str]:
    """The parts of the prompt that the job typed, or chose from a list."""
    found: dict[str, str] = {}
    for about, value in _typed_and_chosen(task):
        name = column_key(about.replace("_", " ").strip(":*"))[: MAX_INPUT_NAME_CHARS - 3]
        if not name or name in found or set(name) & set("{}") or column_key(value) in name:
            name = f"value {len(found) + 1}"
        with_it = found | {name: value}
        if len(value) > 1 and len(template_of(task.job.prompt, with_it)[1]) == len(with_it) <= MOST_INPUTS:
            found = with_it
    return dict(sorted(found.items(), key=lambda pair: task.job.prompt.find(pair[1])))


def _typed_and_chosen(task: Task) -> Iterator[tuple[str, str]]:
    """Each with what the screen calls it."""
    records = Step.objects.filter(task__in=task.chain()).order_by("at", "pk").values_list("record", flat=True)
    for record in records:
        with suppress(ValidationError):
            step = RecordedStep.model_validate(record)
            if (item := step.screen.item(step.target)) is None:
                continue
            if step.action == "type":
                yield next(iter(item.texts), item.id), str(step.arguments.get("text") or "").strip()
            elif step.action == "tap" and item.role == "button" and not item.push and not step.sensitive:
                yield from ((item.id, text) for text in item.names)
