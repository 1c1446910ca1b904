"""Choose a way, name the phone, and set it up.

Each attempt has a random address, from which the phone's id and token are derived. So however often the form is sent,
or the page reloaded, there is one phone, and its token can be shown again without ever being stored.
"""

import base64
import hashlib
from datetime import timedelta
from uuid import UUID, uuid4

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.utils.crypto import salted_hmac
from django.views.decorators.http import require_safe

from devices import credentials
from devices.models import Device
from tasks.console.access import for_operators
from tasks.console.adding.forms import PhoneForm, SitesForm, UpstreamForm
from tasks.console.adding.ways import WAYS, Instructions, ThisServer
from tasks.lifecycle import Actor

TOKEN_SHOWN_FOR = timedelta(hours=1)


@require_safe
@for_operators
def choose(request: HttpRequest, actor: Actor) -> HttpResponse:
    return render(request, "console/adding/choose.html", {"ways": WAYS, "attempt": uuid4()})


@for_operators
def set_up(request: HttpRequest, actor: Actor, way: str, attempt: UUID) -> HttpResponse:
    if way not in WAYS:
        raise Http404
    # With the way in it, a token that was made for a simulated phone is never offered to a real one.
    seed = f"{way} {attempt}"
    device_id = UUID(bytes=hashlib.sha256(seed.encode()).digest()[:16], version=4)
    secret = salted_hmac("adding a phone", f"{request.session.session_key} {seed}", algorithm="sha256")
    token = credentials.TOKEN_PREFIX + base64.urlsafe_b64encode(secret.digest()).decode().rstrip("=")

    device = Device.objects.filter(pk=device_id).select_related("pool").first()
    if device is None:
        return _name(request, actor, device_id, way, token)
    if request.method == "POST":
        return redirect(request.path)
    if not actor.reaches(device.pool_id) or device.retired_at:
        raise Http404
    return _instruct(request, device, way, token)


def _name(request: HttpRequest, actor: Actor, device_id: UUID, way: str, token: str) -> HttpResponse:
    form = PhoneForm(actor, request.POST or None, WAYS[way].usual_name)
    if form.is_valid():
        made = {"name": form.cleaned_data["name"], "pool": form.chosen_pool(), "token_hash": credentials.digest(token)}
        Device.objects.get_or_create(pk=device_id, defaults=made)
    elif not Device.objects.filter(pk=device_id).exists():  # it does at a second click, whose first took the name
        return render(request, "console/adding/name.html", {"way": WAYS[way], "form": form, "server": ThisServer()})
    return redirect(request.path)


def _instruct(request: HttpRequest, device: Device, way: str, token: str) -> HttpResponse:
    upstream_form = UpstreamForm(request.GET or None)
    upstream = upstream_form.cleaned_data["upstream"] if upstream_form.is_valid() else ""
    sites_form = SitesForm(request.GET)
    sites = sites_form.cleaned_data["sites"] if sites_form.is_valid() else ()
    is_shown = device.token_hash == credentials.digest(token) and timezone.now() - device.created_at < TOKEN_SHOWN_FOR
    context = {
        "device": device,
        "way": WAYS[way],
        "server": ThisServer(),
        "steps": f"console/adding/{way}.html",
        "to": Instructions(token, upstream, sites) if is_shown else None,
        "upstream_form": upstream_form,
        "sites_form": sites_form,
    }
    return render(request, "console/adding/set_up.html", context)
