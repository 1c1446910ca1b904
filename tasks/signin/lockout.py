"""How many wrong passwords django-axes lets pass.

Behind a proxy that is not named, or an office's router, everyone has one address. So an address is never locked as a
whole, and a browser in which a user has logged in before has a count of its own for that user.
"""

import math
import secrets
from datetime import datetime
from ipaddress import ip_network
from typing import Any

from axes.models import AccessAttempt
from django.conf import settings
from django.contrib.auth.models import User
from django.db.models import Max, Sum
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone

FOR_A_NAME = 5
FOR_AN_ADDRESS = 50

KNOWN_BROWSER = "known_browser"
KNOWN_FOR_S = 365 * 86_400
BROWSERS = ip_network("100::/64")  # django-axes counts by address, and no real caller has one of these (RFC 6666)


def failure_limit(request: Any, credentials: object) -> int:
    """For this name at this address: a single one, once the address has tried many names."""
    recent = AccessAttempt.objects.filter(
        ip_address=request.axes_ip_address, attempt_time__gt=request.axes_attempt_time - settings.AXES_COOLOFF_TIME
    )
    return FOR_A_NAME if recent.aggregate(all=Sum("failures_since_start", default=0))["all"] < FOR_AN_ADDRESS else 1


def locked_out(request: Any, response: object, credentials: object) -> HttpResponse:
    failures = AccessAttempt.objects.filter(username=_name_in(request), ip_address=request.axes_ip_address)
    now = timezone.now()
    ends_at = failures.aggregate(last=Max("attempt_time", default=now))["last"] + settings.AXES_COOLOFF_TIME
    left = math.ceil((ends_at - now).total_seconds())
    context = {"seconds_left": left, "minutes_left": math.ceil(left / 60), "next": request.POST.get("next", "")}
    page = render(request, "console/locked_out.html", context, status=429)
    page.headers["Retry-After"] = left
    return page


def locked_until(user: User) -> datetime | None:
    """When the last of the user's lockouts ends, from whichever address or browser."""
    locks = AccessAttempt.objects.filter(
        username=user.username,
        failures_since_start__gte=FOR_A_NAME,
        attempt_time__gt=timezone.now() - settings.AXES_COOLOFF_TIME,
    )
    last: datetime | None = locks.aggregate(last=Max("attempt_time"))["last"]
    return last and last + settings.AXES_COOLOFF_TIME


def lift(user: User) -> None:
    AccessAttempt.objects.filter(username=user.username).delete()


def _name_in(request: HttpRequest) -> str:
    return request.POST.get("username", "").replace("\0", "")


def address_of(request: HttpRequest) -> str | None:
    user = User.objects.filter(username=_name_in(request)).first()
    known = user and request.get_signed_cookie(KNOWN_BROWSER, None, user.get_session_auth_hash(), KNOWN_FOR_S)
    return known or request.META.get("REMOTE_ADDR")


def remember_browser(response: HttpResponse, user: User) -> None:
    response.set_signed_cookie(
        KNOWN_BROWSER,
        str(BROWSERS[secrets.randbelow(BROWSERS.num_addresses)]),
        salt=user.get_session_auth_hash(),  # so that a new password forgets every browser
        max_age=KNOWN_FOR_S,
        secure=settings.SESSION_COOKIE_SECURE,
        httponly=True,
        samesite="Lax",
    )
