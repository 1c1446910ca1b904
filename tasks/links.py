"""Absolute links. They come from the base URL, never from a request, so they hold behind a proxy."""

from uuid import UUID

from django.conf import settings

from devices.protocol import portal_address
from tasks.lifecycle import Moment

MCP_PATH = "/v1/mcp"


def mcp_url() -> str:
    return settings.BASE_URL + MCP_PATH


def portal_url() -> str:
    return portal_address(settings.BASE_URL)


def task_url(task_id: UUID) -> str:
    return f"{settings.BASE_URL}/tasks/{task_id}/"


def screenshot_path(task_id: UUID, moment: Moment) -> str:
    return f"/v1/screenshots/{task_id}/{moment}.jpg"


def screenshot_url(task_id: UUID, moment: Moment) -> str:
    return f"{settings.BASE_URL}{screenshot_path(task_id, moment)}"
