"""Teaching by hand: a person drives a task by clicking on its screen.

Every click names the turn that it was made on, and a turn takes one action. So neither a double click, nor an old
page, nor a second tab can act on a screen that the teacher has not seen.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Self
from uuid import UUID

from django import forms
from django.contrib import messages
from django.db import transaction
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.http import urlencode
from django.views.decorators.http import require_POST, require_safe
from django_htmx.http import HttpResponseClientRedirect

from devices.protocol import TurnElement, TurnScreen
from tasks import lifecycle
from tasks.console import wording
from tasks.console.access import for_operators
from tasks.console.replies import problems
from tasks.lifecycle import Actor, Code, Refusal
from tasks.models import JobOutcome, Lesson, Step, Task
from tasks.models.lesson import INPUT, POP_UP, SAVES
from tasks.routines.pages.moves import KINDS, MOVES, Action, MoveForm, OnElement, inputs_shown_by, name_of, values_in

MOVED_ON = "That screen has already had its step, so nothing more was done. Go on from the screen that shows now."

BUTTONS: dict[str, Action] = {
    **{key: {"name": "press", "key": key} for key in ("back", "home", "enter")},
    **{way: {"name": "scroll", "direction": way} for way in ("up", "down", "left", "right")},
    "look": {"name": "look"},
}
TOUCHES: dict[str, Action] = {
    "tap": {"name": "tap"},
    POP_UP: {"name": "tap"},
    SAVES: {"name": "tap"},
    "hold": {"name": "long_press"},
    "ask": {"name": "tap", "effect": "other"},
}


@dataclass(frozen=True)
class TaughtStep:
    """A step, and what the teacher meant by it. They say so as they click, and can correct it until it is saved."""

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


@dataclass(frozen=True)
class Moment:
    """A lesson as it stands. `screen` is there while the phone waits for a step."""

    lesson: Lesson
    task: Task
    screen: TurnScreen | None
    picture: str | None

    @classmethod
    def of(cls, actor: Actor, task_id: UUID) -> Self:
        task = lifecycle.read_newest(actor, task_id)
        lesson, turn = get_object_or_404(Lesson, pk=task_id), lifecycle.waiting_turn(task)
        if turn is None or turn.screen is None:
            return cls(lesson, task, None, None)
        return cls(lesson, task, TurnScreen.model_validate(turn.screen), turn.screenshot)

    @property
    def key(self) -> str:
        """A continuation counts its turns afresh, so the number alone would not do."""
        return f"{self.task.pk}.{self.task.turn_number}"

    def element(self, number: str | None) -> TurnElement | None:
        return next((e for e in self.screen.elements if str(e.number) == number), None) if self.screen else None

    def move_url(self, move: str, element: TurnElement | None = None) -> str:
        query = {"at": self.key} | ({"element": str(element.number)} if element else {})
        return f"{reverse('routines:move', args=[self.lesson.pk, move])}?{urlencode(query)}"

    def act(self, actor: Actor, action: Action, meaning: str = "", form: MoveForm | None = None) -> str | None:
        """Give the phone an action, and keep what was meant by it. Returns what prevented that, if anything.

        The guard judges it whatever effect it states. If it leads to no step, the next action's meaning replaces its.
        """
        try:
            with transaction.atomic():
                lifecycle.act_on_turn(actor, self.task.pk, self.task.turn_number, {"effect": "none"} | action)
                with changing_lesson(self.lesson) as lesson:
                    lesson.meanings[str(self.task.job.steps)] = meaning
                    lesson.not_found = False
                    if form:
                        form.write_down(lesson)
        except Refusal as refusal:
            return MOVED_ON if refusal.code == Code.TURN_OVER else refusal.message
        return None


@require_safe
@for_operators
def lesson(request: HttpRequest, actor: Actor, task_id: UUID) -> HttpResponse:
    """A live page reloads when it is redirected, so it follows the job to a question and to its end."""
    now = Moment.of(actor, task_id)
    task = now.task
    if task.job.outcome == JobOutcome.DONE:
        return redirect("routines:save", task_id)
    if task.job.user_id != actor.user_id:
        return redirect("console:task", task_id)
    if task.asked and task.asked.is_open:
        return redirect(f"{reverse('console:handoff', args=[task.pk])}?{urlencode({'next': request.path})}")
    if not task.live:
        return redirect("routines:lesson_over", task_id)
    return _show(request, now)


@require_safe
@for_operators
def over(request: HttpRequest, actor: Actor, task_id: UUID) -> HttpResponse:
    now = Moment.of(actor, task_id)
    task = now.task
    if task.live or task.job.outcome == JobOutcome.DONE or (task.asked and task.asked.is_open):
        return redirect(now.lesson)
    return render(request, "routines/lesson_over.html", {"lesson": now.lesson, "task": task})


def _show(request: HttpRequest, now: Moment, form: MoveForm | None = None) -> HttpResponse:
    spots = [Spot(element) for element in now.screen.elements if element.role != "list"] if now.screen else []
    context = {
        "now": now,
        "task": now.task,
        "device": now.task.device,
        "waiting_for": wording.waiting_for(now.task),
        "steps": steps_of(now.lesson, now.task),
        "spots": spots,
        "form": form,
    }
    return render(request, "routines/lesson.html", context)


@dataclass(frozen=True)
class Spot:
    """An element as a button over the picture."""

    element: TurnElement

    @property
    def name(self) -> str:
        return name_of(self.element)

    @property
    def box(self) -> dict[str, int]:
        left, top, right, bottom = self.element.bounds
        return {"x": left, "y": top, "width": max(right - left, 0), "height": max(bottom - top, 0)}


@require_POST
@for_operators
def click(request: HttpRequest, actor: Actor, task_id: UUID) -> HttpResponse:
    now, given = Moment.of(actor, task_id), request.POST
    if now.screen is None or given.get("at") != now.key:
        return problems(request, MOVED_ON)
    button, mode, element = given.get("button", ""), given.get("mode", "tap"), now.element(given.get("element"))
    if button in ("finish", "not-found") and not now.task.job.steps:
        return problems(request, "There is nothing to learn yet. Take the job's steps on the screen first.")
    if button in MOVES:
        return HttpResponseClientRedirect(now.move_url(button))
    if button == "finish":
        problem = _missing_results(now.lesson) or now.act(actor, _finish(now.lesson))
    elif button in BUTTONS:
        problem = now.act(actor, BUTTONS[button])
    elif element is None or mode not in (*TOUCHES, "choose", "result"):
        problem = "That is not on this screen. Reload the page."
    elif mode == "result" and not values_in(element):
        problem = "That has no text to bring back. Click on the value itself."
    elif name := _move_for(mode, element, now.screen, now.lesson):
        return HttpResponseClientRedirect(now.move_url(name, element))
    else:
        meaning = {POP_UP: POP_UP, SAVES: SAVES, "ask": SAVES}.get(mode, "")
        problem = now.act(actor, TOUCHES[mode] | {"element": element.number}, meaning)
    return problems(request, *filter(None, [problem]))


def _move_for(mode: str, element: TurnElement, screen: TurnScreen, lesson: Lesson) -> str | None:
    """The form that a click opens. A tap on an example's value may mean that input or not, so the teacher is asked."""
    if mode != "tap":
        return mode if mode in MOVES else None
    if element.role == "field":
        return "login" if element.password and not screen.secrets else "type"
    return "choose" if inputs_shown_by(element, lesson) else None


def _missing_results(lesson: Lesson) -> str | None:
    known = dict(lesson.routine.latest.program.results) if lesson.routine else {}
    pointed = {name for name, _, _ in lesson.results}
    if missing := [name for name, kind in known.items() if name not in pointed and kind in KINDS]:
        return f"The routine brings back {', '.join(missing)}. Point at that in this example too, then finish."
    return None


def _finish(lesson: Lesson) -> Action:
    data = {name: text for name, _, text in lesson.results}
    return {"name": "finish", "success": True, "summary": "Done.", "data": data or None}


@for_operators
def move(request: HttpRequest, actor: Actor, task_id: UUID, name: str) -> HttpResponse:
    """The lesson's page with a form open. It has an address, so Back closes it and a reload keeps it."""
    if name not in MOVES:
        raise Http404
    now = Moment.of(actor, task_id)
    element = now.element(request.GET.get("element"))
    is_stale = request.GET.get("at") != now.key or (issubclass(MOVES[name], OnElement) and element is None)
    if now.screen is None or is_stale or now.task.job.user_id != actor.user_id:
        if request.method == "POST":
            messages.info(request, MOVED_ON)
        return redirect(now.lesson)
    form = MOVES[name](request.POST or None, now.lesson, now.screen, element)
    if element and "only_tap" in request.POST:
        problem = now.act(actor, TOUCHES["tap"] | {"element": element.number})
    elif form.is_valid():
        problem = now.act(actor, form.action(), form.meaning(), form)
    else:
        return _show(request, now, form)
    if problem:
        messages.info(request, problem)
    return redirect(now.lesson)


@require_POST
@for_operators
def drop_result(request: HttpRequest, actor: Actor, task_id: UUID) -> HttpResponse:
    now = Moment.of(actor, task_id)
    if now.task.live and now.task.job.user_id == actor.user_id:
        with changing_lesson(now.lesson) as lesson:
            lesson.results = [result for result in lesson.results if result[0] != request.POST.get("name")]
    return redirect(now.lesson)


@require_POST
@for_operators
def stop(request: HttpRequest, actor: Actor, task_id: UUID) -> HttpResponse:
    now = Moment.of(actor, task_id)
    lifecycle.cancel_task(actor, task_id)
    return redirect(now.lesson)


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
