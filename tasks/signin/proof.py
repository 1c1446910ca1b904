"""What a browser has proved of its user, and the one gate at which every page and socket asks for it.

allauth asks for the second factor at a login. The gate also stops a login that is older than the user's second factor,
and a user who must have one and has none.
"""

import time
from collections.abc import Callable
from functools import wraps
from typing import Any, Literal

from allauth.mfa.models import Authenticator
from allauth.mfa.signals import authenticator_added, authenticator_used
from django.contrib import messages
from django.contrib.auth.models import User
from django.contrib.auth.views import redirect_to_login
from django.dispatch import receiver
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import render
from django.urls import reverse
from django.utils.deprecation import MiddlewareMixin

from devices.models import Pool
from tasks.signin.factors import factors, has_second_factor, lacking_a_required_factor

FRESH_FOR_S = 300

View = Callable[..., HttpResponseBase]
Owed = Literal["give", "set up"]
Proof = Literal["logged in", "gave factor", "gave factor again"]

_ALWAYS_OPEN = {"console:login", "console:logout", "openid_connect_login", "openid_connect_callback"}
_OPEN_WHILE_OWING: dict[Owed, set[str]] = {
    "give": {*_ALWAYS_OPEN, "mfa_reauthenticate", "mfa_reauthenticate_webauthn"},
    "set up": {*_ALWAYS_OPEN, "mfa_index", "mfa_activate_totp", "mfa_add_webauthn"},
}


def ask_again_for_second_factor(request: HttpRequest) -> HttpResponse | None:
    """For a step such as approving money in advance. Return the reply, if there is one, in place of taking the step.

    There is none if the user has no second factor, or gave it in the last five minutes, other than to log in. A form
    that htmx sent keeps what was typed. Any other request leaves its page, so ask before showing such a form too.
    """
    assert isinstance(request.user, User)
    if not has_second_factor(request.user) or _is_fresh(request, "gave factor again"):
        return None
    return _send_to(request, _page_that_asks(request.user), "This needs your second factor again.")


def changes_sign_in(view: View) -> View:
    """For a view that adds or removes a way in. Someone who finds a browser logged in must not get through."""

    @wraps(view)
    def checked(request: HttpRequest, **arguments: Any) -> HttpResponseBase:
        back_to = request.get_full_path() if request.method == "GET" else reverse("mfa_index")
        if not isinstance(request.user, User):
            return redirect_to_login(back_to)
        has_one = has_second_factor(request.user)
        if _is_fresh(request, "gave factor" if has_one else "logged in"):
            return view(request, **arguments)
        first = "Give your second factor" if has_one else "Log in again"
        messages.info(request, f"Nothing has changed yet. {first} before you change how you log in.")
        return redirect_to_login(back_to, _page_that_asks(request.user) if has_one else None)

    return checked


def owed_by(request: HttpRequest, user: User) -> Owed | None:
    """What this browser must do about a second factor before it sees anything."""
    if has_second_factor(user):
        return None if _proved_at(request, user, "gave factor") else "give"
    if not Pool.objects.filter(requires_second_factor=True).exists():
        return None  # each open page asks every second, and the query below is slow to build
    return "set up" if lacking_a_required_factor().filter(pk=user.pk).exists() else None


class SecondFactorGate(MiddlewareMixin):
    """Every view is behind it, unless it is named above."""

    def process_request(self, request: Any) -> None:
        request.owes_second_factor = owed_by(request, request.user) if request.user.is_authenticated else None

    def process_view(self, request: Any, *view_and_arguments: object) -> HttpResponse | None:
        owed = request.owes_second_factor
        if owed is None or request.resolver_match.view_name in _OPEN_WHILE_OWING[owed]:
            return None
        page = _page_that_asks(request.user) if owed == "give" else reverse("mfa_index")
        return _send_to(request, page, f"You must first {owed} a second factor.")


def note(request: HttpRequest, user: User, proof: Proof) -> None:
    request.session[f"{proof} as {user.pk}"] = time.time()


@receiver([authenticator_used, authenticator_added])
def _gave_a_factor(request: HttpRequest, user: User, reauthenticated: bool = False, **details: Any) -> None:
    note(request, user, "gave factor")
    if reauthenticated:
        note(request, user, "gave factor again")


def _proved_at(request: HttpRequest, user: User, proof: Proof) -> float:
    return float(request.session.get(f"{proof} as {user.pk}", 0))


def _is_fresh(request: HttpRequest, proof: Proof) -> bool:
    assert isinstance(request.user, User)
    return abs(time.time() - _proved_at(request, request.user, proof)) < FRESH_FOR_S


def _page_that_asks(user: User) -> str:
    has_a_passkey = factors().filter(user=user, type=Authenticator.Type.WEBAUTHN).exists()
    return reverse("mfa_reauthenticate_webauthn" if has_a_passkey else "mfa_reauthenticate")


def _send_to(request: HttpRequest, page: str, why: str) -> HttpResponse:
    if "HX-Request" in request.headers:
        return render(request, "signin/in_another_tab.html", {"page": page, "why": why})
    if request.method == "POST":
        messages.warning(request, f"Nothing was done. {why} Then do it again.")
    return redirect_to_login(request.get_full_path(), page)
