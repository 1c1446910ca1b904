"""Renaming, retiring and restoring a routine."""

from collections.abc import Iterator
from contextlib import contextmanager
from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRedirect

from tasks import routines
from tasks.console.access import for_reviewers
from tasks.console.replies import form_problems
from tasks.lifecycle import Actor, Code, Refusal
from tasks.routines.pages.forms import RenameForm
from tasks.routines.pages.showing import routine_of


@contextmanager
def _telling(request: HttpRequest, success: str) -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
        if refusal.code == Code.OPERATOR_REQUIRED:
            raise
        messages.error(request, refusal.message)
    else:
        messages.success(request, success)


@require_POST
@for_reviewers
def rename(request: HttpRequest, actor: Actor, routine_id: UUID) -> HttpResponse:
    routine = routine_of(actor, routine_id)
    actor.require_operator(routine.pool_id)
    form = RenameForm(routine, request.POST)
    if form.is_valid():
        try:
            routines.rename(actor, routine, form.cleaned_data["name"], was=form.cleaned_data["was"])
        except Refusal as refusal:
            form.add_error(None, refusal.message)
        else:
            messages.success(request, "The routine is renamed.")
            return HttpResponseClientRedirect(routine.get_absolute_url())
    return form_problems(request, form)


@require_POST
@for_reviewers
def retire(request: HttpRequest, actor: Actor, routine_id: UUID) -> HttpResponse:
    routine = routine_of(actor, routine_id)
    with _telling(request, "The routine is retired."):
        routines.retire(actor, routine)
    return redirect(routine)


@require_POST
@for_reviewers
def restore(request: HttpRequest, actor: Actor, routine_id: UUID) -> HttpResponse:
    routine = routine_of(actor, routine_id)
    with _telling(request, "The routine is in use again."):
        routines.restore(actor, routine)
    return redirect(routine)
