"""The editor. Every button posts by htmx, so the text never leaves its box until it is saved."""

from functools import cache
from typing import Any
from uuid import UUID

from django import forms
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.safestring import SafeString
from django.views.decorators.http import require_POST, require_safe
from django_htmx.http import retarget
from markdown import markdown

from devices.models import Device
from devices.routines.manual import manual
from devices.routines.program import Program, mistakes_in, read_program
from tasks import lifecycle, routines
from tasks.console.access import for_operators, for_reviewers
from tasks.console.replies import form_problems, problems
from tasks.lifecycle import Actor, Refusal
from tasks.routines.pages.forms import RowForm, name_field, phones_of, pool_field
from tasks.routines.pages.reviewing import Review, keep_once_agreed, to_the_routine
from tasks.routines.pages.runs import Rehearsed, run_of
from tasks.routines.pages.showing import version_of
from tasks.routines.running import tidy_source

SHOWN_MISTAKES = 20
FIRST_PROGRAM = '''"""Look up {name}"""

RESULTS = {"found": "boolean"}


def run(name: str):
    open_app("Contacts")
    return {"found": find(name).exists()}
'''


class NewForm(forms.Form):
    name = name_field()

    def __init__(self, actor: Actor, data: Any) -> None:
        super().__init__(data)
        self.fields["pool"] = pool_field(actor)


def _source_in(request: HttpRequest) -> str:
    return tidy_source(request.POST.get("source", ""))


def _phones(actor: Actor) -> QuerySet[Device]:
    return Device.objects.filter(actor.reach("pool"))


def _editor(request: HttpRequest, program: Program, phones: QuerySet[Device], **context: Any) -> HttpResponse:
    context |= {"source": program.source, "rehearsal": RowForm(program, phones, None), "manual": _manual_html()}
    return render(request, "routines/edit.html", context)


@for_operators
def write(request: HttpRequest, actor: Actor) -> HttpResponse:
    form = NewForm(actor, request.POST or None)
    if request.method != "POST":
        return _editor(request, read_program(FIRST_PROGRAM), _phones(actor), form=form)
    if not form.is_valid():
        return form_problems(request, form)
    try:
        draft = routines.draft_of(form.cleaned_data["pool"].pk, _source_in(request), "Written by hand")
        if routines.named(draft.pool_id, form.cleaned_data["name"]):
            return problems(request, "This pool has a routine of that name already. Choose another name.")
        return to_the_routine(request, routines.keep(actor, form.cleaned_data["name"], draft))
    except Refusal as refusal:
        return problems(request, refusal.message)


@for_operators
def edit(request: HttpRequest, actor: Actor, routine_id: UUID, number: int) -> HttpResponse:
    """The address names the version that the text began from, so a reload after a colleague's save keeps the text."""
    version = version_of(actor, routine_id, number)
    routine = version.routine
    if request.method != "POST":
        return _editor(request, version.program, phones_of(routine), version=version, routine=routine)
    try:
        draft = routines.draft_of(routine.pool_id, _source_in(request))
        if routine.retired_at:
            raise lifecycle.routine_is_retired(routine.name)
        return keep_once_agreed(request, actor, draft, Review(routine.latest, draft.program, began_from=version))
    except Refusal as refusal:
        return problems(request, refusal.message)


@for_operators
def go_back(request: HttpRequest, actor: Actor, routine_id: UUID, number: int) -> HttpResponse:
    version = version_of(actor, routine_id, number)
    review = Review(version.routine.latest, version.program)
    if request.method != "POST":
        return render(request, "routines/go_back.html", {"version": version, "review": review})
    if not review.is_agreed_in(request):
        return review.reply(request)
    try:
        return to_the_routine(request, routines.go_back(actor, version, review.live.number))
    except Refusal as refusal:
        return problems(request, refusal.message)


@require_POST
@for_operators
def check(request: HttpRequest, actor: Actor) -> HttpResponse:
    """The mistakes in a text and, if its inputs have changed, the rehearsal's boxes for them."""
    source, rehearsal = _source_in(request), None
    mistakes = mistakes_in(source)
    if not mistakes:
        rehearsal = RowForm(read_program(source), Device.objects.none(), None, request.POST.dict())
    is_redrawn = rehearsal is not None and rehearsal.signature != request.POST.get("signature")
    context = {"mistakes": mistakes[:SHOWN_MISTAKES], "rehearsal": rehearsal if is_redrawn else None}
    return render(request, "routines/mistakes.html", context)


@require_POST
@for_operators
def rehearse(request: HttpRequest, actor: Actor) -> HttpResponse:
    source = _source_in(request)
    if mistakes := mistakes_in(source):
        return problems(request, f"Mend the program first. {mistakes[0]}")
    form = RowForm(read_program(source), _phones(actor), request.POST)
    task = form.run(actor, lambda row: routines.rehearsal_for(source, row, fresh_start=True))
    if task is None:
        return form_problems(request, form)
    return retarget(_rehearsal(request, actor, task.pk), "#rehearsal")


@require_safe
@for_operators
def rehearsal(request: HttpRequest, actor: Actor, task_id: UUID) -> HttpResponse:
    return _rehearsal(request, actor, task_id)


def _rehearsal(request: HttpRequest, actor: Actor, task_id: UUID) -> HttpResponse:
    task = lifecycle.read_newest(actor, task_id)
    if not task.job.rehearsal:
        raise Http404
    ending = Rehearsed.of(task)
    run = run_of(task.job, task.job.rehearsal, ending) if task.job.outcome else None
    in_editor = "HX-Request" in request.headers
    template = "routines/rehearsal.html" if in_editor else "routines/rehearsal_page.html"
    return render(request, template, {"task": task, "ending": ending, "run": run, "in_editor": in_editor})


@require_POST
@for_operators
def stop_rehearsal(request: HttpRequest, actor: Actor, task_id: UUID) -> HttpResponse:
    if lifecycle.read_newest(actor, task_id).job.rehearsal:
        lifecycle.cancel_task(actor, task_id)
    return _rehearsal(request, actor, task_id)


@require_safe
@for_reviewers
def show_manual(request: HttpRequest, actor: Actor) -> HttpResponse:
    return render(request, "routines/manual.html", {"manual": _manual_html()})


@cache
def _manual_html() -> SafeString:
    """The manual is the product's own text."""
    return SafeString(markdown(manual(), extensions=["fenced_code", "codehilite", "tables"]))
