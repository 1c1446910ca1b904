"""A routine as one file: out, and in."""

import re
from pathlib import PurePath
from typing import Any
from uuid import UUID

from django import forms
from django.core.files.uploadedfile import UploadedFile
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_safe

from devices.models import Pool
from tasks import routines
from tasks.console.access import for_operators, for_reviewers
from tasks.console.replies import form_problems
from tasks.lifecycle import Actor, Refusal
from tasks.routines.pages.forms import name_field, pool_field
from tasks.routines.pages.reviewing import Review, to_the_routine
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
    if form.is_valid():
        try:
            return _imported(request, actor, **form.cleaned_data)
        except Refusal as refusal:
            form.add_error(None, refusal.message)
    return form_problems(request, form)


def _imported(request: HttpRequest, actor: Actor, file: "UploadedFile[bytes]", name: str, pool: Pool) -> HttpResponse:
    draft, name_inside = routines.draft_in(pool.pk, file.read(routines.MAX_FILE_BYTES + 1))
    name = name or name_inside or PurePath(file.name or "").stem
    if (namesake := routines.named(pool.pk, name)) is None:
        return to_the_routine(request, routines.keep(actor, name, draft))
    review = Review(namesake.latest, draft.program)
    if not review.is_agreed_in(request):
        return review.reply(request)
    return to_the_routine(
        request, routines.keep(actor, name, draft, True, after=review.live.number, despite_losses=True)
    )
