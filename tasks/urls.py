"""The HTTP routes of programs and phones. `/v1/mcp` and the sockets are routed ahead of Django."""

from django.urls import path

from tasks.gateway.results import post_result
from tasks.mcp.screenshots import screenshot

urlpatterns = [
    path("devices/<str:device_id>/mcp-result", post_result),
    path("screenshots/<uuid:task_id>/<int:moment>.jpg", screenshot),
    path("screenshots/<uuid:task_id>/handoff.jpg", screenshot, {"moment": "handoff"}),
]
