"""Operators make, list and remove the guard's rules."""

from uuid import UUID

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import F
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST, require_safe

from tasks.console.access import for_operators
from tasks.lifecycle import Actor, Refusal
from tasks.models import GuardRule, Handoff, Step
from tasks.rules import keeping

RULES_A_PAGE = 50


@require_safe
@for_operators
def index(request: HttpRequest, actor: Actor) -> HttpResponse:
    rules = GuardRule.objects.filter(actor.reach("pool")).select_related("pool")
    rules = rules.order_by(F("removed_at").desc(nulls_first=True), "app", "name", "pk")
    return render(
        request, "rules/list.html", {"page": Paginator(rules, RULES_A_PAGE).get_page(request.GET.get("page"))}
    )


@for_operators
def from_question(request: HttpRequest, actor: Actor, task_id: UUID) -> HttpResponse:
    handoff = get_object_or_404(Handoff, actor.reach("task__job__pool"), pk=task_id)
    return _choose(request, actor, keeping.subject_of_question(handoff), reverse("console:handoff", args=[task_id]))


@for_operators
def from_step(request: HttpRequest, actor: Actor, task_id: UUID, number: int) -> HttpResponse:
    step = get_object_or_404(Step, actor.reach("task__job__pool"), task=task_id, number=number)
    return _choose(request, actor, keeping.subject_of_step(step), reverse("console:task", args=[task_id]))


def _choose(request: HttpRequest, actor: Actor, subject: keeping.Subject | None, way_back: str) -> HttpResponse:
    context = {"subject": subject, "way_back": way_back}
    if request.method != "POST" or subject is None:
        return render(request, "rules/choose.html", context)
    if (ask := request.POST.get("ask")) not in GuardRule.Ask.values:
        return render(request, "rules/choose.html", context | {"problem": "Choose Always ask or Never ask."})
    try:
        keeping.make(actor, subject, GuardRule.Ask(ask))
    except Refusal as refusal:
        return render(request, "rules/choose.html", context | {"problem": refusal.message})
    # A message travels in a cookie, so it quotes no screen.
    messages.success(request, "The rule is saved. It holds from each phone’s next job or answer.")
    return redirect(way_back)


@require_POST
@for_operators
def remove(request: HttpRequest, actor: Actor, rule_id: int) -> HttpResponse:
    if keeping.remove(actor, get_object_or_404(GuardRule, actor.reach("pool"), pk=rule_id)):
        messages.success(request, "The rule is removed. A job under way keeps it until its next question.")
    else:
        messages.warning(request, "That rule had already been removed.")
    return redirect("rules:list")
