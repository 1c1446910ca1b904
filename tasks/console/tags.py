"""`{% load console %}`"""

import json
from datetime import UTC, datetime

from django import template
from django.contrib.auth.models import User
from django.utils import timezone
from django.utils.html import format_html

from tasks import links
from tasks.console import wording
from tasks.console.queue import open_handoffs
from tasks.lifecycle import Actor
from tasks.models import Handoff
from tasks.models.deed import describe

MOST_JSON_CHARS = 50_000

register = template.Library()
register.filter(describe)
register.filter(wording.controller)
register.filter(wording.question)
register.filter(wording.job_state)
register.filter(wording.verdict)
register.filter(wording.why_closed)


@register.simple_tag
def waiting_count(user: User) -> int:
    return open_handoffs(Actor.for_user(user)).count()


@register.filter
def operates(user: User, pool_id: int | None = None) -> bool:
    """Whether they operate this pool or, with none given, any."""
    actor = Actor.for_user(user)
    return actor.operates_any if pool_id is None else actor.operates(pool_id)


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
    """A date and time, or with "clock" the time alone. The browser puts it in its own zone, and names that."""
    in_utc = moment.astimezone(UTC).strftime("%H:%M:%S UTC" if style == "clock" else "%Y-%m-%d %H:%M UTC")
    return format_html(
        '<time datetime="{}" data-local="{}">{}</time>', moment.isoformat(timespec="seconds"), style, in_utc
    )


@register.filter
def colleague(handoff: Handoff, user: User) -> User | None:
    """Whoever else has the handoff open."""
    now = timezone.now()
    if (handoff.claimed_until or now) > now and handoff.claimed_by_id != user.pk:
        return handoff.claimed_by
    return handoff.joined_by if (handoff.joined_until or now) > now and handoff.joined_by_id != user.pk else None


@register.filter
def as_json(data: object) -> str:
    """Indented, or if it is large, flat and cut short, since its page is fetched at every change."""
    flat = json.dumps(data, ensure_ascii=False)
    if len(flat) <= MOST_JSON_CHARS:
        return json.dumps(data, indent=2, ensure_ascii=False)
    return f"{flat[:MOST_JSON_CHARS]}…\n\n{len(flat):,} characters in all. phone_task_status returns the whole."


@register.filter
def screenshot(handoff: Handoff) -> str:
    return links.screenshot_path(handoff.pk, "handoff") if handoff.has_screenshot else ""
