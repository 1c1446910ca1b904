"""What callers and reviewers are told when the database fails."""

import sys

from django.db import Error
from django.http import HttpRequest, HttpResponse
from django.views import defaults

DISK_FULL = "53100"


def storage_failure(error: Error) -> str:
    code = getattr(error.__cause__, "sqlstate", None)  # SQLite has none, nor has a failure to connect
    if code == DISK_FULL or "disk is full" in str(error) or "No space left" in str(error):
        cause = "is out of disk space"
    elif "disk I/O" in str(error):  # SQLite's words for a quota, and for a full disk at some moments
        cause = "cannot write to its disk, which may be full"
    else:
        cause = "is unavailable"
    return f"The server's database {cause}, so this request is not confirmed. Check before you repeat it."


def server_error(request: HttpRequest) -> HttpResponse:
    """Plain text, since every page needs the database."""
    if isinstance(error := sys.exception(), Error):
        return HttpResponse(storage_failure(error), "text/plain; charset=utf-8", status=503)
    return defaults.server_error(request)
