"""A form that is sent twice does one thing. This holds for every logged-in form, with no work in its view.

A sending is known by its user, address and content, and by a random value of the page that it came from. The
first is carried out. A repeat gets the first's reply, since a browser shows only the reply to its last click.
"""

import base64
import hashlib
import json
import time
from collections.abc import Callable
from datetime import timedelta
from typing import Any

from cryptography.fernet import Fernet
from django.conf import settings
from django.contrib import messages
from django.db import connection
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import render
from django.template.response import SimpleTemplateResponse
from django.utils import timezone
from django.utils.deprecation import MiddlewareMixin

from tasks import sealing
from tasks.console.replies import problems
from tasks.models import Submission

REMEMBERED_FOR = timedelta(days=1)
PAGE_SHOWN_AGAIN_FOR = timedelta(minutes=1)  # it may hold a secret that is "never shown again"
LONGEST_WAIT_S = 10

_TOKEN, _ONCE = "csrfmiddlewaretoken", "_once"
_DONE_ONCE = "You had already sent that form, so nothing was done a second time."
_UNCONFIRMED = "You had already sent that form, and the server has not finished with it. Check before you repeat it."


class OnlyOnce(MiddlewareMixin):
    """Comes last, as it calls the view itself: a browser that hangs up then cannot part a change from its record."""

    def process_view(
        self, request: HttpRequest, view: Callable[..., HttpResponseBase], args: Any, kwargs: Any
    ) -> HttpResponseBase | None:
        if request.method != "POST" or getattr(view, "csrf_exempt", False) or not request.user.is_authenticated:
            return None
        if (identity := _identity(request)) is None:
            return None
        fingerprint = sealing.fingerprint(["submission", identity])
        cipher = Fernet(base64.urlsafe_b64encode(bytes.fromhex(sealing.fingerprint(["reply", identity]))))
        Submission.objects.filter(at__lt=timezone.now() - REMEMBERED_FOR).delete()
        give_up_at = time.monotonic() + LONGEST_WAIT_S
        while time.monotonic() < give_up_at:
            first, is_new = Submission.objects.get_or_create(fingerprint=fingerprint, defaults={"at": timezone.now()})
            if is_new:
                return _carry_out(first, cipher, lambda: view(request, *args, **kwargs))
            if first.reply is not None:
                return _repeat(request, first, json.loads(cipher.decrypt(bytes(first.reply))))
            # The one wait in a request's thread. It lasts as long as the first click takes, and holds no connection.
            connection.close()
            time.sleep(0.1)
        return _say(request, _UNCONFIRMED)


def _identity(request: HttpRequest) -> list[object] | None:
    """What tells this sending from any other."""
    # Django masks the CSRF token anew for each page. The script's value also outlasts Back and a reload.
    page = request.POST.get(_ONCE) or request.POST.get(_TOKEN)
    if not page or page == request.COOKIES.get(settings.CSRF_COOKIE_NAME):
        return None  # a program, which has loaded no page
    values = sorted((name, given) for name, given in request.POST.lists() if name != _TOKEN)
    files = []
    for name in request.FILES:
        for file in request.FILES.getlist(name):
            files.append((name, hashlib.file_digest(file, "sha256").hexdigest()))
            file.seek(0)
    return [request.user.pk, request.get_full_path(), page, values, files]


def _carry_out(submission: Submission, cipher: Fernet, view: Callable[[], HttpResponseBase]) -> HttpResponseBase:
    try:
        response = view()
        if isinstance(response, SimpleTemplateResponse):
            response.render()
    except Exception:
        submission.delete()
        raise
    if isinstance(response, HttpResponse) and "Content-Disposition" not in response:
        reply = {"content": response.text, "status": response.status_code, "headers": dict(response.headers)}
        submission.reply = cipher.encrypt(json.dumps(reply).encode())
        submission.save(update_fields=["reply"])
    else:
        submission.delete()  # a download may be repeated
    return response


def _repeat(request: HttpRequest, first: Submission, reply: dict[str, Any]) -> HttpResponse:
    response = HttpResponse(**reply)
    if "Location" in response or "HX-Redirect" in response:
        messages.info(request, _DONE_ONCE)
    elif timezone.now() - first.at > PAGE_SHOWN_AGAIN_FOR:
        return _say(request, _DONE_ONCE)
    return response


def _say(request: HttpRequest, sentence: str) -> HttpResponse:
    if "HX-Request" in request.headers:
        return problems(request, sentence)
    return render(request, "console/already_sent.html", {"sentence": sentence}, status=409)
