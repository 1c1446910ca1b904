"""Save as routine: for a lesson that is finished, and for any other job that is done."""

from collections.abc import Iterator
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_safe

from devices.routines.page import names_of
from devices.routines.recordings import read_record
from devices.routines.template import column_key
from tasks import lifecycle, routines
from tasks.console.access import for_operators
from tasks.lifecycle import Actor, Refusal
from tasks.models import JobOutcome, Lesson, Step, Task
from tasks.routines.pages.forms import (
    MAX_INPUT_NAME_CHARS,
    MOST_INPUTS,
    InputsForm,
    as_initial,
    name_field,
    template_of,
)
from tasks.routines.pages.lessons import steps_of
from tasks.routines.pages.reviewing import Review, saved_words
from tasks.routines.pages.runs import without_a_run


class SaveForm(InputsForm):
    """A lesson's inputs were named before it began, and its steps refer to them, so they are not asked for again."""

    name = name_field()

    def __init__(self, task: Task, data: Any) -> None:
        self.task, self.lesson = task, Lesson.objects.filter(pk=task.job_id).first()
        self.routine = self.lesson.routine if self.lesson else None
        super().__init__(data)
        if self.routine:
            self.fields["name"].disabled = True
        if self.lesson:
            self.initial = {"name": self.routine.name if self.routine else self.lesson.name}
        elif data is None:
            self.initial = as_initial((task.job.inputs or suggested_inputs(task)).items())

    def example_prompt(self) -> str:
        return self.task.job.prompt

    def clean(self) -> dict[str, Any]:
        if self.lesson is None:
            return super().clean()
        self.examples = dict(self.lesson.examples)
        self.template = (
            self.routine.latest.prompt if self.routine else template_of(self.example_prompt(), self.examples)[0]
        )
        return self.cleaned_data

    def draft(self, actor: Actor) -> tuple[routines.Draft, Review | None] | None:
        """The program and, if a routine has its name, how it differs from that. Or else the form says why not."""
        if not self.is_valid():
            return None
        name, marks = self.cleaned_data["name"], self.lesson.marks if self.lesson else None
        # A lesson that was begun afresh, as when the app has changed, does not join the examples of its namesake.
        joins = "" if self.lesson and not self.routine else name
        try:
            draft = routines.draft_from(
                actor, self.task.pk, self.template, inputs=self.examples, marks=marks, name=joins
            )
        except Refusal as refusal:
            self.add_error(None, refusal.message)
            return None
        namesake = routines.named(draft.pool_id, name)
        return draft, Review(namesake.latest, draft.program) if namesake else None


@for_operators
def save(request: HttpRequest, actor: Actor, task_id: UUID) -> HttpResponse:
    task = lifecycle.read_newest(actor, task_id)
    if task.job.outcome != JobOutcome.DONE:
        messages.info(request, "Only a job that is done can be saved as a routine.")
        return redirect("console:task", task_id)
    form = SaveForm(task, request.POST or None)
    if drafted := form.draft(actor):
        draft, review = drafted
        if review and not review.is_agreed_in(request):
            form.add_error(None, _not_agreed(request, review))
        else:
            draft.read_pictures()
            after = review.live.number if review else None
            try:
                version = routines.keep(
                    actor, form.cleaned_data["name"], draft, bool(review), after=after, despite_losses=True
                )
            except Refusal as refusal:
                form.add_error(None, refusal.message)
            else:
                messages.success(request, saved_words(version))
                return redirect(version.routine)
    context = {
        "form": form,
        "task": task,
        "steps": steps_of(form.lesson, task) if form.lesson else [],
        "saved_as": routines.within_reach(actor).filter(versions__task_id=task.job_id).first(),
    }
    return render(request, "routines/save.html", context)


def _not_agreed(request: HttpRequest, review: Review) -> str:
    if "agreed" in request.POST:
        return "Nothing was saved, because the program or the live version changed after you looked. Look again."
    return (
        f"Nothing was saved, because there is a routine named “{review.live.routine.name}” already. Choose another "
        "name, or look at the changes and make this its next version."
    )


@require_safe
@for_operators
def preview(request: HttpRequest, actor: Actor, task_id: UUID) -> HttpResponse:
    """What would be saved with the form as it is filled in now."""
    form = SaveForm(lifecycle.read_newest(actor, task_id), request.GET)
    form.fields["name"].required = False
    context: dict[str, Any] = {}
    if drafted := form.draft(actor):
        draft, review = drafted
        context = {"draft": draft, "review": review, "run": without_a_run(draft.program.source)}
    obstacles = [error for errors in form.errors.values() for error in errors]
    return render(request, "routines/preview.html", context | {"obstacles": obstacles})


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
    stored = Step.of_job(task.job_id).values_list("record", flat=True)
    for step in filter(None, map(read_record, stored)):
        if (target := step.at(step.target)) is None:
            continue
        if step.action == "type":
            yield next(iter(names_of(target)), target.id), str(step.arguments.get("text") or "").strip()
        elif step.action == "tap" and target.role == "button" and not target.is_push_button and not step.sensitive:
            yield from ((target.id, text) for text in target.names)
