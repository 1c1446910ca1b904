"""The pictures behind `screenshot_url`, for a key or a logged-in user who can reach the job."""

import base64
import io
from concurrent.futures import Future
from uuid import UUID

from django.contrib.auth.models import User
from django.http import Http404, HttpRequest, HttpResponse
from django.views.decorators.http import require_safe
from PIL import Image

from devices import credentials
from tasks.lifecycle import Actor, screenshots
from tasks.mcp.callers import challenge, find_caller
from tasks.models import Task

THUMBNAIL_SIZE = (160, 360)  # twice what the console's lists draw
MAX_PIXELS = 16_000_000  # a small file can claim any size


@require_safe
def screenshot(request: HttpRequest, task_id: UUID, moment: screenshots.Moment) -> HttpResponse:
    if credential := credentials.bearer(request.headers.get("Authorization")):
        actor = find_caller(credential)
    else:
        actor = Actor.for_user(request.user) if isinstance(request.user, User) else None
    if actor is None:
        return HttpResponse(
            "Log in, or send a key.",
            content_type="text/plain",
            status=401,
            headers={"WWW-Authenticate": challenge()},
        )
    if not Task.objects.filter(actor.reach("job__pool"), pk=task_id).exists():
        raise Http404
    picture = screenshots.read(task_id, moment)
    if picture and "thumbnail" in request.GET:
        picture = _thumbnail(picture)
    if picture is None:
        raise Http404
    # Screens can show private things, so no cache keeps one past a logout.
    return HttpResponse(picture, content_type="image/jpeg", headers={"Cache-Control": "private, no-store"})


def latest_screenshot(task: Task) -> Future[str | None]:
    """The question's picture or else the last step's, in base64. The database thread that asks does not wait for it."""
    moment: screenshots.Moment = "handoff" if task.asked and task.asked.has_screenshot else task.step_count

    def read() -> str | None:
        picture = screenshots.read(task.pk, moment)
        return base64.b64encode(picture).decode() if picture else None

    return screenshots.executor.submit(read)


def _thumbnail(jpeg: bytes) -> bytes | None:
    """Made when it is asked for, since few are: a JPEG decodes at a fraction of its size in a few milliseconds."""
    small = io.BytesIO()
    try:
        with Image.open(io.BytesIO(jpeg), formats=["JPEG"]) as image:
            if image.width * image.height > MAX_PIXELS:
                return None
            image.thumbnail(THUMBNAIL_SIZE, reducing_gap=1)
            image.save(small, "JPEG")
    except (OSError, Image.DecompressionBombError):
        return None
    return small.getvalue()
