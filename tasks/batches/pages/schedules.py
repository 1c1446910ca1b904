"""The pages of schedules."""

from uuid import UUID

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from tasks.batches import plans, replaying, schedules, timetable
from tasks.batches.pages.forms import TIMING, ScheduleForm, bound, go_to, show_form
from tasks.batches.pages.showing import approval_facts, standings_of
from tasks.batches.sheets import Sheet
from tasks.console.access import for_operators, for_reviewers
from tasks.console.replies import problems
from tasks.lifecycle import Actor, BadInput, Refusal
from tasks.models import Schedule, ScheduledSheet
from tasks.signin.proof import ask_again_for_second_factor

A_PAGE = 20
PROMPTS_SHOWN = 5


@for_reviewers
def index(request: HttpRequest, actor: Actor) -> HttpResponse:
    found = _within_reach(actor).order_by("name", "pk")
    page = Paginator(found, A_PAGE).get_page(request.GET.get("page"))
    lines = [
        {
            "schedule": schedule,
            "when": timetable.in_words(schedule),
            "next": schedule.next_run_at and timetable.spell(schedule, schedule.next_run_at),
            "last": schedule.runs.order_by("-due_at").first(),
        }
        for schedule in page
    ]
    return render(request, "batches/schedules.html", {"page": page, "lines": lines})


@for_operators
def edit(request: HttpRequest, actor: Actor, schedule_id: UUID | None = None) -> HttpResponse:
    if schedule_id and "HX-Request" in request.headers and not _within_reach(actor).filter(pk=schedule_id).exists():
        return problems(request, schedules.DELETED)
    form = bound(ScheduleForm, request, instance=_schedule(actor, schedule_id) if schedule_id else None)
    if form.is_valid():
        if form.instance.approves_money and (reply := ask_again_for_second_factor(request)):
            return reply
        try:
            schedules.save_schedule(form.instance, form.sheet, drop_sheet=form.cleaned_data["every_phone"])
            return go_to(request, form.instance.get_absolute_url())
        except Refusal as error:
            form.refuse(error)
    return show_form(request, "batches/schedule_form.html", form, editing=schedule_id)


@for_reviewers
def next_runs(request: HttpRequest, actor: Actor) -> HttpResponse:
    """What the times in the form mean, as they are typed."""
    schedule = Schedule(**{name: request.GET.get(name, "").strip() for name in TIMING})
    try:
        timetable.check_timing(schedule)
        schedule.next_run_at = schedules.first_run(schedule)
    except BadInput as error:
        return render(request, "batches/next_runs.html", {"problem": error})
    return render(request, "batches/next_runs.html", _timing(schedule))


@for_reviewers
def detail(request: HttpRequest, actor: Actor, schedule_id: UUID) -> HttpResponse:
    schedule = _schedule(actor, schedule_id)
    page = Paginator(schedule.runs.select_related("batch").order_by("-due_at"), A_PAGE).get_page(
        request.GET.get("page")
    )
    standings = standings_of([run.batch for run in page if run.batch])
    sheet = ScheduledSheet.objects.defer("rows").filter(schedule=schedule).first()
    replaying.move_to_latest(schedule)
    is_ready = sheet is None or schedules.is_ready(schedule, sheet)
    trouble = schedules.why_a_run_would_fail(schedule, sheet) if is_ready else None
    context = {
        "schedule": schedule,
        "trouble": trouble,
        "is_ready": is_ready,
        "may_operate": actor.operates(schedule.pool_id),
        "sheet": sheet,
        "prompts": _first_prompts(schedule, sheet) if sheet and is_ready and not trouble else [],
        "page": page,
        "runs": [(run, timetable.spell(schedule, run.due_at), run.batch and standings[run.batch.pk]) for run in page],
        "is_over": schedules.is_over(schedule),
        "no_run": schedules.why_no_run_is_coming(schedule),
        **approval_facts(schedule),
    }
    return render(request, "batches/schedule.html", context | _timing(schedule))


@require_POST
@for_reviewers
def control(request: HttpRequest, actor: Actor, schedule_id: UUID, verb: str) -> HttpResponse:
    schedule = _schedule(actor, schedule_id)
    actor.require_operator(schedule.pool_id)
    if verb == "delete":
        schedule.delete()
        messages.success(request, f"“{schedule}” is deleted. The batches that it started are kept.")
        return redirect("batches:schedules")
    if verb not in ("pause", "resume"):
        raise Http404
    schedules.set_paused(schedule.pk, verb == "pause")
    return redirect(schedule)


def _schedule(actor: Actor, schedule_id: UUID) -> Schedule:
    return get_object_or_404(_within_reach(actor), pk=schedule_id)


def _within_reach(actor: Actor) -> QuerySet[Schedule]:
    return Schedule.objects.filter(actor.reach("pool")).select_related("pool", "author")


def _timing(schedule: Schedule) -> dict[str, object]:
    return {"when": timetable.in_words(schedule), "next_runs": timetable.next_runs(schedule)}


def _first_prompts(schedule: Schedule, sheet: ScheduledSheet) -> list[str]:
    """With the cells as they are written, since how they are understood depends on all the rest."""
    # Picked out by the database, which spares sending the whole sheet.
    places = [f"rows__{place}" for place in range(min(sheet.row_count, PROMPTS_SHOWN))]
    rows = ScheduledSheet.objects.values_list(*places).get(pk=sheet.pk)
    return list(plans.as_written(schedule, Sheet(sheet.columns, list(rows)), schedule.next_run_at))
