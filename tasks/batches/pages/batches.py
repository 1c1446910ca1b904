"""The pages of batches: the list, the form, the preview, a batch and a row."""

from collections.abc import Callable
from functools import partial
from uuid import UUID

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from devices.ids import parse_id
from tasks.batches import controls, offering, record, results
from tasks.batches.creating import create_preview
from tasks.batches.pages.forms import BatchForm
from tasks.batches.pages.lines import ROWS_A_PAGE, lines_of
from tasks.batches.pages.replies import approval_facts, batch_or_404, bound, go_to, show_form
from tasks.batches.pages.standing import BatchStanding, standings_of
from tasks.batches.progress import progress_of
from tasks.console.access import for_operators, for_reviewers
from tasks.lifecycle import Actor, BadInput, Refusal
from tasks.models import Batch, BatchState, RowState, Task
from tasks.signin.proof import ask_again_for_second_factor

BATCHES_A_PAGE = 20

CONTROLS: dict[str, Callable[[Actor, UUID], None]] = {
    "pause": controls.pause,
    "resume": controls.resume,
    "renew-cap": partial(controls.resume, renew_cap=True),
    "cancel": controls.cancel,
    "withdraw-approval": controls.withdraw_approval,
    "decline-offer": offering.decline,
}


@for_reviewers
def index(request: HttpRequest, actor: Actor) -> HttpResponse:
    batches = Batch.objects.filter(actor.reach("pool")).exclude(state=BatchState.DRAFT).select_related("pool")
    page = Paginator(batches.order_by("-created_at"), BATCHES_A_PAGE).get_page(request.GET.get("page"))
    standings = standings_of(list(page))
    lines = [{"batch": batch, "standing": standings[batch.pk]} for batch in page]
    return render(request, "batches/list.html", {"page": page, "lines": lines})


@for_operators
def new(request: HttpRequest, actor: Actor) -> HttpResponse:
    like = Batch.objects.filter(actor.reach("pool"), pk=parse_id(request.GET.get("like", ""))).first()  # type: ignore[misc]
    form = bound(BatchForm, request, like=like)
    if form.is_valid():
        return go_to(request, create_preview(form.instance, form.sheet).get_absolute_url())
    return show_form(request, "batches/new.html", form)


@for_reviewers
def detail(request: HttpRequest, actor: Actor, batch_id: UUID) -> HttpResponse:
    batch = batch_or_404(actor, batch_id)
    progress = progress_of(batch)
    state = RowState(request.GET["state"]) if request.GET.get("state") in RowState.values else None
    rows = batch.rows.filter(state=state) if state else batch.rows.all()
    # Pages of numbers, since an offset over whole rows would read all that come before.
    numbers = Paginator(rows.order_by("number").values_list("number", flat=True), ROWS_A_PAGE)
    page = numbers.get_page(request.GET.get("page"))
    context = {
        "batch": batch,
        "may_operate": actor.operates(batch.pool_id),
        "standing": BatchStanding(batch, progress.counts),
        "progress": progress,
        "offer": offering.offer_for(batch) if actor.operates(batch.pool_id) else None,
        "tally": record.tally_in_words(batch),
        "state": state,
        "page": page,
        "lines": lines_of(batch, page),
        "can_retry_all": state not in (None, RowState.QUEUED, RowState.ACTIVE),
        **approval_facts(batch),
    }
    return render(request, "batches/draft.html" if batch.state == BatchState.DRAFT else "batches/detail.html", context)


@for_reviewers
def row(request: HttpRequest, actor: Actor, batch_id: UUID, number: int) -> HttpResponse:
    batch = batch_or_404(actor, batch_id)
    found = get_object_or_404(batch.rows, number=number)
    attempts = found.attempts.select_related("device").prefetch_related("deeds").order_by("-number")
    kept = Task.objects.filter(actor.reach("job__pool"), pk__in=[attempt.task_id for attempt in attempts])
    context = {
        "batch": batch,
        "may_operate": actor.operates(batch.pool_id),
        "line": lines_of(batch, [number])[0],
        "cells": zip(batch.columns, found.cells, strict=True),
        "attempts": [(attempt, results.in_words(attempt)) for attempt in attempts],
        "kept_tasks": set(kept.values_list("pk", flat=True)),
    }
    return render(request, "batches/row.html", context)


@for_reviewers
def start(request: HttpRequest, actor: Actor, batch_id: UUID) -> HttpResponse:
    """Whoever comes back from giving their second factor is shown the preview again."""
    batch = batch_or_404(actor, batch_id)
    if request.method != "POST":
        return redirect(batch)
    actor.require_operator(batch.pool_id)
    if batch.state == BatchState.DRAFT and batch.approves_money and (reply := ask_again_for_second_factor(request)):
        return reply
    try:
        controls.start(actor, batch.pk)
    except BadInput as error:
        messages.error(request, str(error))
    return redirect(batch)


@require_POST
@for_reviewers
def control(request: HttpRequest, actor: Actor, batch_id: UUID, verb: str) -> HttpResponse:
    batch = batch_or_404(actor, batch_id)
    if verb not in CONTROLS:
        raise Http404
    try:
        CONTROLS[verb](actor, batch.pk)
    except BadInput as error:
        messages.error(request, str(error))
    return redirect(batch)


@require_POST
@for_reviewers
def accept_offer(request: HttpRequest, actor: Actor, batch_id: UUID) -> HttpResponse:
    batch = batch_or_404(actor, batch_id)
    try:
        offering.accept(actor, batch, request.POST.get("name", ""))
    except Refusal as refusal:
        messages.error(request, refusal.message)
    return redirect(batch)
