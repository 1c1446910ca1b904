"""Small pieces of lists and pages."""

from datetime import datetime
from typing import Literal
from urllib.parse import urlencode

from django.contrib.humanize.templatetags.humanize import naturaltime
from django.db.models import Model
from django.urls import reverse
from django.utils.html import format_html

Tone = Literal["good", "warn", "bad", "quiet"]


def badge(text: str, tone: Tone) -> str:
    return format_html('<span class="state state-{}">{}</span>', tone, text)


def link(url: str, text: object) -> str:
    return format_html('<a href="{}">{}</a>', url, text)


def link_to(row: Model) -> str:
    return link(reverse(f"admin:{row._meta.app_label}_{row._meta.model_name}_change", args=[row.pk]), row)


def list_url(model: type[Model], **filters: object) -> str:
    return f"{reverse(f'admin:{model._meta.app_label}_{model._meta.model_name}_changelist')}?{urlencode(filters)}"


def when(moment: datetime | None) -> str | None:
    if moment is None:
        return None
    exact = f"{moment:%Y-%m-%d %H:%M:%S %Z}"
    return format_html('<time datetime="{}" title="{}">{}</time>', moment.isoformat(), exact, naturaltime(moment))
