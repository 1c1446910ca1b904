"""The list of routines, and a routine's page. Any member of the pool may look."""

from typing import Any
from uuid import UUID

from django.core.paginator import Paginator
from django.db.models import F
from django.db.models.functions import Lower
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_safe

from devices.ids import lookup_id
from tasks import lifecycle, routines
from tasks.console.access import for_reviewers
from tasks.lifecycle import Actor
from tasks.models import Batch, Lesson, Routine, RoutinePicture, RoutineVersion, Schedule, Task
from tasks.models.task import LIVE
from tasks.routines.pages.forms import RenameForm, RowForm, phones_of
from tasks.routines.pages.listing import differences
from tasks.routines.pages.runs import example_of, run_of, without_a_run

PAGE_SIZE = 50
USES_SHOWN = 5
RUNS_OFFERED = 20


def routine_of(actor: Actor, routine_id: UUID) -> Routine:
    return get_object_or_404(routines.within_reach(actor).select_related("pool"), pk=routine_id)


def version_of(actor: Actor, routine_id: UUID, number: int | None) -> RoutineVersion:
    """With no number, the latest."""
    routine = routine_of(actor, routine_id)
    return routine.latest if number is None else get_object_or_404(routine.versions, number=number)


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
    routine = version.routine
    versions = list(routine.versions.order_by("-number").defer("source"))
    may_use = actor.operates(routine.pool_id) and routine.retired_at is None
    context = {
        "routine": routine,
        "version": version,
        "versions": versions,
        "is_latest": version == versions[0],
        "may_use": may_use,
        "may_change": may_use and version == versions[0],
        "stops": routines.stops(version),
        "batches": Batch.objects.filter(routine_version__routine=routine).order_by("-created_at")[:USES_SHOWN],
        "schedules": Schedule.objects.filter(routine_version__routine=routine).order_by("name"),
        "form": RowForm(version.program, phones_of(routine), None) if may_use else None,
        "rename_form": RenameForm(routine),
    }
    return render(request, "routines/detail.html", context | _runs(actor, version, request.GET.get("run", "")))


def _runs(actor: Actor, version: RoutineVersion, wanted: str) -> dict[str, Any]:
    """Those that the reader can choose among, and the one that is shown: by default the newest example or run."""
    examples = {f"example-{each.pk}": each for each in routines.examples(version)}
    its_jobs = version.jobs.filter(actor.reach("pool"))
    jobs = {str(job.pk): job for job in its_jobs.order_by("-created_at")[:RUNS_OFFERED]}
    jobs |= {str(job.pk): job for job in its_jobs.filter(pk=lookup_id(wanted))}
    chosen = wanted if wanted in examples or wanted in jobs else next(iter([*examples, *jobs]), "")
    context: dict[str, Any] = {"examples": examples, "jobs": jobs, "chosen": chosen}
    if chosen in jobs:
        task = lifecycle.read_newest(actor, chosen)
        return context | {"task": task, "run": run_of(task.job, version.source)}
    return context | {"run": example_of(version, examples[chosen]) if chosen else without_a_run(version.source)}


@require_safe
@for_reviewers
def changes(request: HttpRequest, actor: Actor, routine_id: UUID, number: int) -> HttpResponse:
    version = version_of(actor, routine_id, number)
    numbers = list(version.routine.versions.order_by("-number").values_list("number", flat=True))
    wanted = next((each for each in numbers if str(each) == request.GET.get("from")), max(number - 1, 1))
    other = version.routine.versions.get(number=wanted)
    passages = differences(other.source, version.source)
    context = {"version": version, "other": other, "numbers": numbers, "passages": passages}
    return render(request, "routines/changes.html", context)


@require_safe
@for_reviewers
def picture(request: HttpRequest, actor: Actor, routine_id: UUID, picture_id: int) -> HttpResponse:
    kept = get_object_or_404(RoutinePicture, routine=routine_of(actor, routine_id), pk=picture_id)
    return HttpResponse(bytes(kept.jpeg), content_type="image/jpeg")
