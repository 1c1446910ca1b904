"""Who is asking: behind a page, and behind a socket."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib import auth
from django.contrib.auth.models import User
from django.contrib.auth.views import redirect_to_login
from django.contrib.sessions.backends.db import SessionStore
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import render

from tasks.console.replies import problems
from tasks.lifecycle import Actor, Code, Refusal, operator_required
from tasks.signin.proof import owed_by

View = Callable[..., HttpResponseBase]


def for_reviewers(view: View) -> View:
    """Needs a login and no permission. The view gets the actor after the request; what is out of reach is a 404."""

    @wraps(view)
    def checked(request: HttpRequest, **arguments: Any) -> HttpResponseBase:
        if not isinstance(request.user, User):
            if "HX-Request" in request.headers:
                return problems(request, "You are logged out. Log in again in another tab, then reload this page.")
            return redirect_to_login(request.get_full_path())
        try:
            return view(request, Actor.for_user(request.user), **arguments)
        except Refusal as refusal:
            if refusal.code in (Code.TASK_NOT_FOUND, Code.DEVICE_NOT_FOUND):
                raise Http404 from None
            if refusal.code == Code.OPERATOR_REQUIRED:
                return _forbidden(request, refusal.message)
            raise

    return checked


def for_operators(view: View) -> View:
    """For those who operate some pool. The view gets an actor who reaches only the pools that they operate."""

    @wraps(view)
    def checked(request: HttpRequest, actor: Actor, **arguments: Any) -> HttpResponseBase:
        if not actor.operates_any:
            raise operator_required()
        return view(request, actor.as_operator(), **arguments)

    return for_reviewers(checked)


def _forbidden(request: HttpRequest, reason: str) -> HttpResponse:
    if "HX-Request" in request.headers:
        return problems(request, reason)
    return render(request, "console/for_operators.html", {"reason": reason}, status=403)


def actor_in_session(session_key: str | None) -> Actor | None:
    """Read afresh, so a logout, a new password, a lost pool or a second factor that is owed shows at the next call."""
    request = HttpRequest()
    request.session = SessionStore(session_key)
    user = auth.get_user(request)
    return Actor.for_user(user) if isinstance(user, User) and not owed_by(request, user) else None
