"""Operators add, replace and delete stored logins. No page ever unseals one."""

from typing import Any
from uuid import UUID

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Exists, F, OuterRef, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST, require_safe
from django_htmx.http import HttpResponseClientRedirect

from devices.ids import parse_id
from devices.models import Device, Pool
from tasks import lifecycle
from tasks.console.access import for_operators
from tasks.console.answers import UNREMEMBERED
from tasks.console.replies import form_problems, problems
from tasks.lifecycle import Actor, LoginValues, Refusal, app_or_site
from tasks.models import StoredLogin, Task

LOGINS_A_PAGE = 50
GONE = "That login has been replaced or deleted since the page was opened, so nothing was changed."


def _secret(label: str, help_text: str = "", *, strip: bool = True) -> forms.CharField:
    widget = forms.PasswordInput(UNREMEMBERED)
    return forms.CharField(label=label, help_text=help_text, widget=widget, required=False, strip=strip)


class ReplacementForm(forms.Form):
    """A login's name and values. Once bound it holds secrets, so only its errors may be shown."""

    name = forms.CharField(max_length=100, help_text="History shows it, so put no secret in it.")
    username = _secret("User name or email")
    password = _secret("Password", strip=False)
    pin = _secret("PIN", "If the app asks for one, in place of a password or after it.")
    totp = _secret(
        "Authenticator seed",
        "If the app asks for a one-time code: the setup key shown beside its QR code, or the otpauth:// link.",
    )

    def clean(self) -> dict[str, Any]:
        parts = "username", "password", "pin", "totp"
        given = {name: text for name in parts if (text := self.cleaned_data.get(name))}
        if not given:
            raise forms.ValidationError("Give at least one of a user name, a password, a PIN and a seed.")
        try:
            return self.cleaned_data | {"values": LoginValues.from_fields(given)}
        except Refusal as refusal:
            raise forms.ValidationError(refusal.message) from None


class LoginForm(ReplacementForm):
    bound_to = forms.CharField(
        label="App or site",
        help_text="A package, such as com.example.bank, or an address, such as https://example.com.",
        widget=forms.TextInput({"autocapitalize": "off", "spellcheck": "false"}),
    )
    place = forms.ChoiceField(label="For which phones")
    field_order = ["name", "bound_to", "place"]

    def __init__(self, actor: Actor, *args: Any) -> None:
        super().__init__(*args)
        self._places: dict[str, dict[str, Pool | Device]] = {}
        groups = {}
        for pool in Pool.objects.filter(actor.reach("pk")):
            self._places[str(pool.pk)] = {"pool": pool}
            groups[pool] = [(str(pool.pk), f"Every phone of {pool}")]
        in_service = Device.objects.filter(pool__in=groups, retired_at=None).select_related("pool")
        for device in in_service.order_by("name"):
            self._places[str(device.pk)] = {"pool": device.pool, "device": device}
            groups[device.pool].append((str(device.pk), f"Only {device}"))
        place = self.fields["place"]
        assert isinstance(place, forms.ChoiceField)
        no_default = [("", "Choose the phones")] if len(groups) > 1 else []
        place.choices = [*no_default, *((pool.name, choices) for pool, choices in groups.items())]

    def clean_bound_to(self) -> dict[str, str]:
        try:
            return app_or_site(self.cleaned_data["bound_to"])
        except Refusal as refusal:
            raise forms.ValidationError(refusal.message) from None

    def login(self) -> StoredLogin:
        given = self.cleaned_data
        return StoredLogin(name=given["name"], **self._places[given["place"]], **given["bound_to"])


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
    return redirect("console:stored_logins")


@require_POST
@for_operators
def retry(request: HttpRequest, actor: Actor, login_id: UUID) -> HttpResponse:
    if (login := _within_reach(actor).filter(pk=login_id).first()) is None:
        return _gone(request)
    if lifecycle.retry_login(actor, login, parse_id(request.POST.get("failed_in", ""))):
        messages.success(request, f"“{login}” will be used again.")
    else:
        messages.warning(request, f"“{login}” has been tried again since the page was opened, so nothing was changed.")
    return redirect("console:stored_logins")


def _store(
    request: HttpRequest, actor: Actor, form: ReplacementForm, login: StoredLogin, replacing: UUID | None = None
) -> HttpResponse:
    try:
        lifecycle.store_login(actor, login, form.cleaned_data["values"], replacing)
    except Refusal as refusal:
        return problems(request, refusal.message)
    messages.success(request, f"“{login}” is stored for {login.asker}.")
    return HttpResponseClientRedirect(reverse("console:stored_logins"))


def _gone(request: HttpRequest) -> HttpResponse:
    messages.warning(request, GONE)
    return redirect("console:stored_logins")
