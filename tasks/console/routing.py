"""The addresses of the console's sockets."""

from typing import Any

from channels.security.websocket import OriginValidator
from channels.sessions import CookieMiddleware
from django.conf import settings
from django.urls import URLPattern, path

from tasks.console import live, takeover
from tasks.console.adding.checks import ChecksSocket
from tasks.console.sockets import ReviewerSocket


def _from_our_pages(consumer: type[ReviewerSocket]) -> Any:
    # A browser sends its cookies with any site's socket, so the origin is what stands in for a CSRF token.
    return OriginValidator(CookieMiddleware(consumer.as_asgi()), settings.TRUSTED_ORIGINS)


socket_patterns: list[URLPattern] = [
    path("live/", _from_our_pages(live.CountSocket)),
    path("live/pools", _from_our_pages(live.PoolsSocket)),
    path("live/tasks/<uuid:task_id>", _from_our_pages(live.TaskSocket)),
    path("live/handoffs/<uuid:task_id>", _from_our_pages(live.HandoffSocket)),
    path("live/phones/<uuid:device_id>", _from_our_pages(ChecksSocket)),
    path("live/takeover/<uuid:task_id>", _from_our_pages(takeover.TakeoverSocket)),
]
