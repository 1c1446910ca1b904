"""Retrying rows. The warning has an address of its own, so that Back and reload bring it again."""

from uuid import UUID

from django.contrib import messages
from django.db.models import Q
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.template.defaultfilters import pluralize
from django.utils.http import urlencode

from tasks.batches import record, retrying
from tasks.batches.pages.forms import ShownForm
from tasks.batches.pages.lines import ROWS_A_PAGE, lines_of
from tasks.batches.pages.replies import batch_or_404
from tasks.console.access import for_reviewers
from tasks.lifecycle import Actor, BadInput
from tasks.models import Batch, RowState


class Choice:
    """Every row in one state, or the rows with these numbers."""

    def __init__(self, given: QueryDict) -> None:
        self.state = next((state for state in RowState.values if state == given.get("state")), None)
        self.numbers = [int(text) for text in given.getlist("row") if text.isdecimal() and len(text) < 9]
        self.rows = Q(state=self.state) if self.state else Q(number__in=self.numbers)
        self.query = urlencode({"state": self.state}) if self.state else urlencode({"row": self.numbers}, doseq=True)


@for_reviewers
def retry(request: HttpRequest, actor: Actor, batch_id: UUID) -> HttpResponse:
    batch = batch_or_404(actor, batch_id)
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
        none = (
            "Those rows have been retried already." if confirmed else "Tick the finished rows that you want to retry."
        )
        messages.info(request, f"Queued {count:,} row{pluralize(count)} again." if count else none)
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
