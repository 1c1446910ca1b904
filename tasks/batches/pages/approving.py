"""The page on which an operator, asked about one row, approves the whole batch."""

from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from devices.kinds import MONEY
from tasks import lifecycle
from tasks.batches.approval import offer, terms
from tasks.batches.pages.forms import TermsForm, go_to
from tasks.console import wording
from tasks.console.access import for_operators
from tasks.console.replies import problems
from tasks.lifecycle import Actor, Refusal
from tasks.signin.proof import ask_again_for_second_factor


@for_operators
def the_rest(request: HttpRequest, actor: Actor, task_id: UUID) -> HttpResponse:
    task = lifecycle.read_task(actor, task_id)
    actor.require_operator(task.job.pool_id)
    if (case := offer.case_on_offer(actor, task)) is None:
        if request.method == "POST":
            return problems(request, offer.LAPSED)
        return redirect(reverse("console:handoff" if task.asked else "console:task", args=[task.pk]))
    batch = case.batch
    if request.method != "POST":
        if case.kind in MONEY and (reply := ask_again_for_second_factor(request)):
            return reply
        form = TermsForm(initial=offer.suggested_terms(case), instance=batch)
        kinds: Any = form.fields["approve"]
        kinds.choices = [choice for choice in kinds.choices if choice[0] in terms.kinds_for(batch)]
        context = {"batch": batch, "row": case.row, "handoff": task.handoff, "form": form}
        return render(request, "batches/approve.html", context | {"question": wording.question(task.handoff)})

    form = TermsForm(request.POST, instance=batch)
    if not form.is_valid():
        return problems(request, *form.problems())
    form.take_terms()
    if batch.approves_money and (reply := ask_again_for_second_factor(request)):
        return reply
    try:
        offer.accept(actor, task, batch)
    except Refusal as refusal:
        return problems(request, *refusal.message.splitlines())
    messages.success(request, "You approved this row, and the rest in advance.")
    return go_to(request, batch.get_absolute_url())
