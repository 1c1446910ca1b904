"""`{% load console %}`"""

from datetime import datetime

from django import template
from django.contrib.auth.models import User
from django.utils import timezone
from django.utils.html import format_html

from tasks.console.waiting import open_handoffs
from tasks.lifecycle import Actor

register = template.Library()


@register.simple_tag
def waiting_count(user: User) -> int:
    return open_handoffs(Actor.for_user(user)).count()


@register.filter
def duration(seconds: float) -> str:
    """In the largest unit that fits. times.js counts on in the same words."""
    for unit, size in (("d", 86_400), ("h", 3600), ("min", 60)):
        if seconds >= size:
            return f"{int(seconds // size)} {unit}"
    return f"{max(int(seconds), 0)} s"


@register.filter
def since(moment: datetime) -> str:
    """How long ago, as "4 min". The browser keeps it counting."""
    seconds = (timezone.now() - moment).total_seconds()
    return format_html('<time data-since="{}">{}</time>', int(seconds), duration(seconds))


@register.filter
def local(moment: datetime, style: str = "date") -> str:
    """A date and time, or with "clock" the time alone. The browser puts it in its own zone."""
    in_utc = f"{moment:%H:%M:%S}" if style == "clock" else f"{moment:%Y-%m-%d %H:%M} UTC"
    return format_html(
        '<time datetime="{}" data-local="{}">{}</time>', moment.isoformat(timespec="seconds"), style, in_utc
    )
