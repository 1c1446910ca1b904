"""What a browser may load, run and keep."""

import re
from collections.abc import Callable
from urllib.parse import urlsplit

from django.http import HttpRequest, HttpResponseBase

HEADER = "Content-Security-Policy"
POLICY = (
    "default-src 'self'; img-src 'self' data:; object-src 'none'; base-uri 'none'; frame-ancestors 'none'; "
    "form-action 'self'"
)

_PLAIN_HOST = re.compile(r"[a-z0-9.-]+(:\d+)?", re.IGNORECASE)

View = Callable[[HttpRequest], HttpResponseBase]


def content_policy(get_response: View) -> View:
    def middleware(request: HttpRequest) -> HttpResponseBase:
        response = get_response(request)
        response.headers.setdefault(HEADER, POLICY)
        # Or the Back button would show private pages after a logout.
        response.headers.setdefault("Cache-Control", "private, no-store")
        return response

    return middleware


def allow_form_action(response: HttpResponseBase, url: str) -> None:
    """Let this page's forms end at another site. Browsers apply `form-action` to redirects too."""
    target = urlsplit(url)
    # A policy cannot name an IPv6 address, and any other odd host could smuggle in a directive.
    host = f"//{target.netloc}" if _PLAIN_HOST.fullmatch(target.netloc) else ""
    if target.scheme:
        response.headers[HEADER] = f"{POLICY} {target.scheme}:{host}"
