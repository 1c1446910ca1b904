"""Replies to the long forms. They are posted by htmx, so that a refusal leaves the chosen file in its input."""

from typing import Any
from uuid import UUID

from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django_htmx.http import HttpResponseClientRedirect

from devices.ids import parse_id
from tasks.batches import dates
from tasks.batches.approval import ledger, sums, terms
from tasks.batches.pages.forms import PlanForm
from tasks.console.replies import problems
from tasks.lifecycle import Actor
from tasks.models import Batch, BatchPlan


def batch_or_404(actor: Actor, batch_id: UUID) -> Batch:
    return get_object_or_404(Batch.objects.select_related("pool", "author"), actor.reach("pool"), pk=batch_id)


def bound(form_class: type[PlanForm], request: HttpRequest, **options: Any) -> PlanForm:
    assert isinstance(request.user, User)
    routine_id = parse_id(request.GET.get("routine", ""))
    return form_class(request.POST or None, request.FILES or None, user=request.user, routine_id=routine_id, **options)


def show_form(request: HttpRequest, template: str, form: PlanForm, **context: object) -> HttpResponse:
    if "HX-Request" in request.headers:
        return problems(request, *form.problems())
    return render(request, template, {"form": form, "zones": dates.zone_names(), **context})


def go_to(request: HttpRequest, url: str) -> HttpResponse:
    return HttpResponseClientRedirect(url) if "HX-Request" in request.headers else redirect(url)


def approval_facts(plan: BatchPlan) -> dict[str, object]:
    """What `plan.html` says of an approval in advance."""
    if not plan.approve:
        return {}
    facts: dict[str, object] = {
        "approved_message": terms.approved_message(plan),
        "approval_is_void": terms.why_void(plan),
    }
    amounts = {"at_most": plan.approve_at_most, "total": plan.approve_total}
    if isinstance(plan, Batch) and plan.approves_money:
        amounts |= {"spent": ledger.spent(plan), "left": ledger.left(plan)}
        facts["awaits_first_payment"] = ledger.awaits_first_payment(plan)
    written = {name: sums.written(value, plan.approve_currency) for name, value in amounts.items() if value is not None}
    return facts | {"sums": written}
