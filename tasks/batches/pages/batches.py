"""The pages of batches: the list, the form, the preview, a batch, a row, the downloads and the retry."""

import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from typing import IO
from uuid import UUID

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Q
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase, QueryDict
from django.shortcuts import get_object_or_404, redirect, render
from django.template.defaultfilters import pluralize
from django.utils.http import urlencode
from django.views.decorators.http import require_POST

from devices.ids import parse_id
from tasks import downloads
from tasks.batches import controls, export, offering, record, results, retrying
from tasks.batches.creating import create_preview
from tasks.batches.pages.forms import BatchForm, bound, go_to, show_form
from tasks.batches.pages.showing import BatchStanding, approval_facts, lines_of, standings_of
from tasks.batches.progress import progress_of
from tasks.console.access import for_operators, for_reviewers
from tasks.lifecycle import Actor, BadInput, Refusal
from tasks.models import Batch, BatchState, RowState, Task
from tasks.signin.proof import ask_again_for_second_factor

BATCHES_A_PAGE = 20
ROWS_A_PAGE = 50

XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
PIECE_BYTES = 256 * 1024

CONTROLS: dict[str, Callable[[Actor, UUID], None]] = {
    "pause": controls.pause,
    "resume": controls.resume,
    "renew-cap": partial(controls.resume, renew_cap=True),
    "cancel": controls.cancel,
    "withdraw-approval": controls.withdraw_approval,
    "decline-offer": offering.decline,
}


def _batch(actor: Actor, batch_id: UUID) -> Batch:
    return get_object_or_404(Batch.objects.select_related("pool", "author"), actor.reach("pool"), pk=batch_id)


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
    batch = _batch(actor, batch_id)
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
    batch = _batch(actor, batch_id)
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
    batch = _batch(actor, batch_id)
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
    batch = _batch(actor, batch_id)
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
    batch = _batch(actor, batch_id)
    try:
        offering.accept(actor, batch, request.POST.get("name", ""))
    except Refusal as refusal:
        messages.error(request, refusal.message)
    return redirect(batch)


@for_reviewers
def as_csv(request: HttpRequest, actor: Actor, batch_id: UUID) -> HttpResponseBase:
    batch = _batch(actor, batch_id)
    return downloads.attachment(batch.name, "csv", downloads.CSV, export.csv_chunks(batch, for_excel=True))


@for_reviewers
def as_workbook(request: HttpRequest, actor: Actor, batch_id: UUID) -> HttpResponseBase:
    batch = _batch(actor, batch_id)
    file = tempfile.TemporaryFile()  # noqa: SIM115 - `_pieces` closes it
    export.write_workbook(batch, file)
    return downloads.attachment(batch.name, "xlsx", XLSX, _pieces(file))


def _pieces(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        file.seek(0)
        while piece := file.read(PIECE_BYTES):
            yield piece


class ShownForm(forms.Form):
    """What the retry warning sends back of itself."""

    as_of = forms.DateTimeField()
    digest = forms.CharField()


class Choice:
    """Every row in one state, or the rows with these numbers."""

    def __init__(self, given: QueryDict) -> None:
        self.state = next((state for state in RowState.values if state == given.get("state")), None)
        self.numbers = [int(text) for text in given.getlist("row") if text.isdecimal() and len(text) < 9]
        self.rows = Q(state=self.state) if self.state else Q(number__in=self.numbers)
        self.query = urlencode({"state": self.state}) if self.state else urlencode({"row": self.numbers}, doseq=True)


@for_reviewers
def retry(request: HttpRequest, actor: Actor, batch_id: UUID) -> HttpResponse:
    """Retry rows, or warn of what they did. The warning has an address, so that Back and reload bring it again."""
    batch = _batch(actor, batch_id)
    actor.require_operator(batch.pool_id)
    return _retry(request, actor, batch) if request.method == "POST" else _warn(request, batch)


def _retry(request: HttpRequest, actor: Actor, batch: Batch) -> HttpResponse:
    choice, form = Choice(request.POST), ShownForm(request.POST)
    confirmed = retrying.Shown(**form.cleaned_data) if form.is_valid() else None
    try:
        count = retrying.retry(actor, batch.pk, choice.rows, confirmed=confirmed)
    except retrying.MayHaveActed:
        if confirmed:
            messages.warning(
                request, "Nothing was retried: these rows have changed since the warning that you confirmed."
            )
        return redirect(f"{request.path}?{choice.query}")
    except BadInput as error:
        messages.error(request, error.message)
    else:
        if count:
            messages.info(request, f"Queued {count:,} row{pluralize(count)} again.")
        elif confirmed:
            messages.info(request, "Those rows have been retried already.")
        else:
            messages.info(request, "Tick the finished rows that you want to retry.")
    return redirect(batch)


def _warn(request: HttpRequest, batch: Batch) -> HttpResponse:
    choice = Choice(request.GET)
    context: dict[str, object] = {"batch": batch, "choice": choice}
    if (found := retrying.choose(batch, choice.rows)) and found.started:
        context |= {
            "warning": found,
            "acted": found.rows.filter(Q(acted=True) | Q(state=RowState.DONE)).count(),
            "lines": lines_of(batch, found.started[:ROWS_A_PAGE]),
            "unlisted": max(len(found.started) - ROWS_A_PAGE, 0),
            "tally": record.tally_in_words(batch, found.rows),
        }
    return render(request, "batches/retry.html", context)
