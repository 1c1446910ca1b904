"""Operators add, replace and delete stored logins. No page ever unseals one."""

from uuid import UUID

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Exists, F, OuterRef, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST, require_safe
from django_htmx.http import HttpResponseClientRedirect

from devices.ids import parse_id
from tasks import lifecycle
from tasks.console.access import for_operators
from tasks.console.replies import form_problems, problems
from tasks.lifecycle import Actor, Refusal
from tasks.logins.forms import LoginForm, ReplacementForm
from tasks.models import StoredLogin, Task

LOGINS_A_PAGE = 50
GONE = "That login has been replaced or deleted since the page was opened, so nothing was changed."


def _within_reach(actor: Actor) -> QuerySet[StoredLogin]:
    return StoredLogin.objects.filter(actor.reach("pool")).select_related("pool", "device")


@require_safe
@for_operators
def index(request: HttpRequest, actor: Actor) -> HttpResponse:
    can_see_job = Exists(Task.objects.filter(actor.reach(), pk=OuterRef("failed_in")))
    logins = _within_reach(actor).annotate(can_see_job=can_see_job)
    logins = logins.order_by(F("failed_in").asc(nulls_last=True), "name", "pk")
    page = Paginator(logins, LOGINS_A_PAGE).get_page(request.GET.get("page"))
    return render(request, "logins/list.html", {"page": page})


@for_operators
def add(request: HttpRequest, actor: Actor) -> HttpResponse:
    if request.method != "POST":
        return render(request, "logins/form.html", {"form": LoginForm(actor)})
    form = LoginForm(actor, request.POST)
    return _store(request, actor, form, form.login()) if form.is_valid() else form_problems(request, form)


@for_operators
def replace(request: HttpRequest, actor: Actor, login_id: UUID) -> HttpResponse:
    old = _within_reach(actor).filter(pk=login_id).first()
    if old is None:
        return problems(request, GONE) if request.method == "POST" else _gone(request)
    if request.method != "POST":
        return render(request, "logins/form.html", {"form": ReplacementForm(initial={"name": old.name}), "old": old})
    form = ReplacementForm(request.POST)
    if not form.is_valid():
        return form_problems(request, form)
    new = StoredLogin(name=form.cleaned_data["name"], pool=old.pool, device=old.device, app=old.app, site=old.site)
    return _store(request, actor, form, new, old.pk)


@require_POST
@for_operators
def delete(request: HttpRequest, actor: Actor, login_id: UUID) -> HttpResponse:
    if (login := _within_reach(actor).filter(pk=login_id).first()) is None:
        return _gone(request)
    lifecycle.delete_login(actor, login)
    messages.success(request, f"“{login}” is deleted.")
    return redirect("logins:list")


@require_POST
@for_operators
def retry(request: HttpRequest, actor: Actor, login_id: UUID) -> HttpResponse:
    if (login := _within_reach(actor).filter(pk=login_id).first()) is None:
        return _gone(request)
    if lifecycle.retry_login(actor, login, parse_id(request.POST.get("failed_in", ""))):
        messages.success(request, f"“{login}” will be used again.")
    else:
        messages.warning(request, f"“{login}” has been tried again since the page was opened, so nothing was changed.")
    return redirect("logins:list")


def _store(
    request: HttpRequest, actor: Actor, form: ReplacementForm, login: StoredLogin, replacing: UUID | None = None
) -> HttpResponse:
    try:
        lifecycle.store_login(actor, login, form.cleaned_data["values"], replacing)
    except Refusal as refusal:
        return problems(request, refusal.message)
    messages.success(request, f"“{login}” is stored for {login.asker}.")
    return HttpResponseClientRedirect(reverse("logins:list"))


def _gone(request: HttpRequest) -> HttpResponse:
    messages.warning(request, GONE)
    return redirect("logins:list")
