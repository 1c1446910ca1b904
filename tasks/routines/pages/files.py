"""A routine as one file: out, and in."""

import re
from pathlib import PurePath
from typing import Any
from uuid import UUID

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_safe

from tasks import routines
from tasks.console.access import for_operators, for_reviewers
from tasks.console.replies import form_problems, problems
from tasks.lifecycle import Actor, Refusal
from tasks.routines.pages.forms import name_field, pool_field
from tasks.routines.pages.reviewing import Review, keep_once_agreed, to_the_routine
from tasks.routines.pages.showing import version_of


@require_safe
@for_reviewers
def export(request: HttpRequest, actor: Actor, routine_id: UUID, number: int) -> HttpResponse:
    version = version_of(actor, routine_id, number)
    # Named as the routine is, so that importing it finds that name again.
    filename = re.sub(r'[\\/:*?"<>|]', "-", version.routine.name) + ".py"
    headers = {"Content-Disposition": content_disposition_header(True, filename)}
    return HttpResponse(routines.export_file(version), content_type="text/x-python; charset=utf-8", headers=headers)


class ImportForm(forms.Form):
    file = forms.FileField(
        label="File",
        widget=forms.FileInput({"accept": ".py,.json"}),
        help_text="A routine's Python file, or the JSON file that an earlier Handrail exported.",
    )
    name = name_field(
        "Name (optional)",
        required=False,
        help_text="Left empty, it is named after the file. With the name of a routine, it becomes its next version.",
    )

    def __init__(self, actor: Actor, *given: Any) -> None:
        super().__init__(*given)
        self.fields["pool"] = pool_field(actor)


@for_operators
def import_file(request: HttpRequest, actor: Actor) -> HttpResponse:
    """Posted by htmx, so that a refusal or a review leaves the chosen file in its input."""
    if request.method != "POST":
        return render(request, "routines/import.html", {"form": ImportForm(actor)})
    form = ImportForm(actor, request.POST, request.FILES)
    if not form.is_valid():
        return form_problems(request, form)
    file, pool = form.cleaned_data["file"], form.cleaned_data["pool"]
    try:
        draft, name_inside = routines.draft_in(pool.pk, file.read(routines.MAX_FILE_BYTES + 1))
        name = form.cleaned_data["name"] or name_inside or PurePath(file.name).stem
        if namesake := routines.named(pool.pk, name):
            return keep_once_agreed(request, actor, draft, Review(namesake.latest, draft.program))
        return to_the_routine(request, routines.keep(actor, name, draft))
    except Refusal as refusal:
        return problems(request, refusal.message)
