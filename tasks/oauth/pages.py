"""The consent page, and the page on which a user takes consent back."""

from typing import Any, cast
from urllib.parse import urlencode, urlsplit

from django.conf import settings
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods, require_POST, require_safe
from oauth2_provider.exceptions import OAuthToolkitError
from oauth2_provider.models import Application
from oauth2_provider.oauth2_backends import get_oauthlib_core

from devices.models import may_hold_keys, pools_operated_by
from tasks.console import policy
from tasks.links import mcp_url
from tasks.oauth import tokens
from tasks.oauth.endpoints import is_plain
from tasks.oauth.registration import EDITOR_SCHEMES, LOOPBACK_HOSTS


class BadRequest(Exception):
    pass


@login_required
@require_http_methods(["GET", "POST"])
def consent(request: HttpRequest) -> HttpResponse:
    """The form posts to this same URL, so what is granted is checked again, and is what was shown."""
    try:
        asked = _read_request(request)
        if not may_hold_keys(cast(User, request.user)):
            raise BadRequest("Only an operator may connect an app. Ask an admin to make you one.")
        if request.method == "POST":
            return HttpResponse(status=302, headers={"Location": _decide(request, asked)})
    except BadRequest as cause:
        # Not sent back to the client: anyone can register one, and could use us to redirect anywhere.
        return render(request, "oauth/refused.html", {"cause": cause}, status=400)
    context = {
        "app": Application.objects.get(client_id=asked["client_id"]),
        "destination": _destination(asked["redirect_uri"]),
        "pools": pools_operated_by(cast(User, request.user)),
    }
    response = render(request, "oauth/consent.html", context)
    policy.allow_form_action(response, asked["redirect_uri"])
    response.headers[policy.HEADER] += " https:"  # a hosted client's callback may redirect onward
    return response


def _read_request(request: HttpRequest) -> dict[str, Any]:
    query = request.GET
    if not is_plain(query):
        raise BadRequest("A parameter is too long, or holds a control character.")
    if not Application.objects.filter(client_id=query.get("client_id", "")).exists():
        raise BadRequest("The app is not registered here. Remove this server from the app, and add it again.")
    if query.get("response_type") != "code":
        raise BadRequest("response_type must be code.")
    if query.get("code_challenge_method") != "S256" or len(query.get("code_challenge", "")) != 43:
        raise BadRequest("The app must use PKCE, with the method S256.")
    audiences = query.getlist("resource") or [mcp_url()]
    if not all(map(tokens.is_this_server, audiences)):
        raise BadRequest(f"The app asks for access to another server. This one is {mcp_url()}.")
    try:
        _, asked = get_oauthlib_core().validate_authorization_request(request)
    except OAuthToolkitError as error:
        raise BadRequest(error.oauthlib_error.description or error.oauthlib_error.error) from None
    except ValueError:
        raise BadRequest("Its address is malformed.") from None
    names = ("client_id", "redirect_uri", "response_type", "state", "code_challenge", "code_challenge_method")
    return {name: asked.get(name) for name in names} | {"resource": audiences}


def _decide(request: HttpRequest, asked: dict[str, Any]) -> str:
    """Where the browser goes next."""
    if request.POST.get("decision") == "allow":
        location, *_ = get_oauthlib_core().create_authorization_response(request, [tokens.SCOPE], asked, allow=True)
        return str(location)
    denial = {"error": "access_denied", "state": asked["state"], "iss": settings.BASE_URL}
    uri = str(asked["redirect_uri"])
    return uri + ("&" if "?" in uri else "?") + urlencode({name: value for name, value in denial.items() if value})


def _destination(redirect_uri: str) -> str:
    """Where an app's code is sent, in words. That is what identifies it, since it can call itself anything."""
    parts = urlsplit(redirect_uri)
    if parts.scheme in EDITOR_SCHEMES:
        return f"{parts.scheme}://{parts.hostname}, on this computer"
    return "a program on this computer" if parts.hostname in LOOPBACK_HOSTS else str(parts.hostname)


@login_required
@require_safe
def apps(request: HttpRequest) -> HttpResponse:
    rows = [
        {"app": app, "destinations": dict.fromkeys(map(_destination, app.redirect_uris.split()))}
        for app in tokens.connected_apps(cast(User, request.user))
    ]
    return render(request, "oauth/apps.html", {"rows": rows, "resource": mcp_url()})


@login_required
@require_POST
def disconnect(request: HttpRequest, application_id: int) -> HttpResponse:
    tokens.disconnect(cast(User, request.user), application_id)
    messages.success(request, "The app is disconnected. Any task that it started goes on until you cancel it.")
    return redirect("oauth:apps")
