"""The list of routines, and a routine's page. Any member of the pool may look."""

from itertools import zip_longest
from uuid import UUID

from django.core.paginator import Paginator
from django.db.models import F
from django.db.models.functions import Lower
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from tasks import routines
from tasks.console.access import for_reviewers
from tasks.lifecycle import Actor
from tasks.models import Batch, Lesson, Schedule, Task
from tasks.models.task import LIVE
from tasks.routines.pages.changing import RenameForm
from tasks.routines.pages.finding import version_of
from tasks.routines.pages.starting import TryForm

PAGE_SIZE = 50
USES_SHOWN = 5


@require_safe
@for_reviewers
def index(request: HttpRequest, actor: Actor) -> HttpResponse:
    versions = routines.latest_versions(routines.within_reach(actor))
    versions = versions.order_by(F("routine__retired_at").desc(nulls_first=True), Lower("routine__name"), "pk")
    page = Paginator(versions, PAGE_SIZE).get_page(request.GET.get("page"))
    teaching = Task.objects.filter(LIVE, actor.reach(), job__driven=True, job__user=actor.user_id).values("job")
    context = {"page": page, "lessons": Lesson.objects.filter(pk__in=teaching)}
    return render(request, "routines/list.html", context)


@require_safe
@for_reviewers
def detail(request: HttpRequest, actor: Actor, routine_id: UUID, number: int | None = None) -> HttpResponse:
    version = version_of(actor, routine_id, number)
    routine, recipe = version.routine, version.recipe
    versions = list(routine.versions.order_by("-number").defer("definition"))
    may_use = actor.operates(routine.pool_id) and routine.retired_at is None
    fallbacks = routines.fallbacks(version)
    context = {
        "routine": routine,
        "version": version,
        "recipe": recipe,
        "versions": versions,
        "is_latest": version == versions[0],
        "may_use": may_use,
        "may_change": may_use and version == versions[0],
        "lines": zip_longest(recipe.steps, version.picture_ids),
        "runs": fallbacks.runs,
        "fallbacks": [(each, (*recipe.steps, recipe.end)[each.step - 1]) for each in fallbacks.steps],
        "batches": Batch.objects.filter(routine_version__routine=routine).order_by("-created_at")[:USES_SHOWN],
        "schedules": Schedule.objects.filter(routine_version__routine=routine).order_by("name"),
        "form": TryForm(version) if may_use else None,
        "rename_form": RenameForm(routine),
    }
    return render(request, "routines/detail.html", context)


@require_safe
@for_reviewers
def picture(request: HttpRequest, actor: Actor, routine_id: UUID, number: int, step: int) -> HttpResponse:
    if (jpeg := version_of(actor, routine_id, number).picture(step)) is None:
        raise Http404
    return HttpResponse(jpeg, content_type="image/jpeg")
