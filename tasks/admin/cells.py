"""Small pieces of lists and pages."""

from collections.abc import Iterable
from functools import cache
from typing import Any, Literal
from urllib.parse import urlencode

from django.contrib import admin
from django.db.models import DateTimeField, Model
from django.urls import reverse
from django.utils.html import format_html

from tasks.console.tags import local

Tone = Literal["good", "warn", "bad", "quiet"]


def badge(text: str, tone: Tone) -> str:
    return format_html('<span class="state state-{}">{}</span>', tone, text)


def link(url: str, text: object) -> str:
    return format_html('<a href="{}">{}</a>', url, text)


def list_url(model: type[Model], **filters: object) -> str:
    return f"{reverse(f'admin:{model._meta.app_label}_{model._meta.model_name}_changelist')}?{urlencode(filters)}"


def with_local_times(model: type[Model], names: Iterable[Any]) -> list[Any]:
    """These columns or read-only fields, with times in the browser's zone. Django would show UTC, and not say so."""
    return [_times_of(model).get(name, name) for name in names]


@cache
def _times_of(model: type[Model]) -> dict[str, Any]:
    return {field.name: _shown(field) for field in model._meta.fields if isinstance(field, DateTimeField)}


def _shown(field: "DateTimeField[Any, Any]") -> Any:
    @admin.display(description=field.verbose_name, ordering=field.name)
    def shown(row: Model) -> str:
        moment = getattr(row, field.name)
        return local(moment) if moment else "-"

    shown.__name__ = field.name
    return shown
