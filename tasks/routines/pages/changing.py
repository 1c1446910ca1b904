"""Renaming, retiring and restoring a routine."""

from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRedirect

from tasks import routines
from tasks.console.access import for_reviewers
from tasks.console.replies import form_problems, problems
from tasks.lifecycle import Actor, BadInput
from tasks.routines.pages.forms import RenameForm
from tasks.routines.pages.showing import routine_of


@require_POST
@for_reviewers
def rename(request: HttpRequest, actor: Actor, routine_id: UUID) -> HttpResponse:
    routine = routine_of(actor, routine_id)
    actor.require_operator(routine.pool_id)
    form = RenameForm(routine, request.POST)
    if not form.is_valid():
        return form_problems(request, form)
    try:
        routines.rename(actor, routine, form.cleaned_data["name"], was=form.cleaned_data["was"])
    except BadInput as refusal:
        return problems(request, refusal.message)
    messages.success(request, "The routine is renamed.")
    return HttpResponseClientRedirect(routine.get_absolute_url())


@require_POST
@for_reviewers
def retire(request: HttpRequest, actor: Actor, routine_id: UUID) -> HttpResponse:
    routine = routine_of(actor, routine_id)
    routines.retire(actor, routine)
    messages.success(request, "The routine is retired.")
    return redirect(routine)


@require_POST
@for_reviewers
def restore(request: HttpRequest, actor: Actor, routine_id: UUID) -> HttpResponse:
    routine = routine_of(actor, routine_id)
    try:
        routines.restore(actor, routine)
        messages.success(request, "The routine is in use again.")
    except BadInput as refusal:
        messages.error(request, refusal.message)
    return redirect(routine)
