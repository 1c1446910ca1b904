"""What the teacher meant by each step of a lesson. They say it as they click, and can correct it until it is saved."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django import forms
from django.db import transaction
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from tasks import lifecycle
from tasks.console.access import for_operators
from tasks.lifecycle import Actor
from tasks.models import Lesson, Step, Task
from tasks.models.lesson import INPUT, POP_UP, SAVES


@dataclass(frozen=True)
class TaughtStep:
    place: int
    summary: str
    meaning: str
    choices: dict[str, str]  # what it can mean, each with its words

    @property
    def words(self) -> str:
        return self.choices.get(self.meaning, "") if self.meaning else ""


def steps_of(lesson: Lesson, newest: Task) -> list[TaughtStep]:
    """As many as `newest` has counted, so that none is newer than the screen that is shown with them."""
    steps = Step.of_job(newest.job_id).values_list("summary", "action")
    return [
        TaughtStep(place, summary, lesson.meanings.get(str(place), ""), _choices(lesson, action))
        for place, (summary, action) in enumerate(steps[: newest.job.steps])
    ]


def _choices(lesson: Lesson, action: str | None) -> dict[str, str]:
    """What was typed stays as it was said, since the text came from that choice."""
    if action == "type":
        return {f"{INPUT}{name}": f"Types the {name}" for name, _ in lesson.examples}
    if action not in ("tap", "long_press", "press"):
        return {}
    inputs = {f"{INPUT}{name}": f"Chooses the {name}" for name, _ in lesson.examples if action != "press"}
    return {"": "The same in every run", **inputs, POP_UP: "Closes a pop-up", SAVES: "Saves or sends"}


@contextmanager
def changing_lesson(lesson: Lesson) -> Iterator[Lesson]:
    """Read it afresh and save it, so that what was said in another tab stays."""
    with transaction.atomic():
        lesson = Lesson.objects.select_for_update().get(pk=lesson.pk)
        yield lesson
        lesson.save()


class MeaningForm(forms.Form):
    def __init__(self, step: TaughtStep, data: Any) -> None:
        super().__init__(data)
        self.fields["meaning"] = forms.ChoiceField(
            label="This step",
            choices=step.choices.items(),
            initial=step.meaning,
            required=False,
            widget=forms.RadioSelect,
        )


@for_operators
def correct(request: HttpRequest, actor: Actor, task_id: UUID, place: int) -> HttpResponse:
    task = lifecycle.read_newest(actor, task_id)
    lesson = get_object_or_404(Lesson, pk=task_id)
    step = next((each for each in steps_of(lesson, task) if each.place == place and "" in each.choices), None)
    if step is None or task.job.user_id != actor.user_id:
        raise Http404
    form = MeaningForm(step, request.POST if request.method == "POST" else None)
    if not form.is_valid():
        return render(request, "routines/meaning.html", {"lesson": lesson, "step": step, "form": form})
    with changing_lesson(lesson) as current:
        current.meanings[str(place)] = form.cleaned_data["meaning"]
    return redirect(lesson)
