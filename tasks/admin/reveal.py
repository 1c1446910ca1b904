"""Showing a new token, key or secret once: in the reply to the POST that made it, and nowhere else."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Model
from django.http import HttpRequest, HttpResponse
from django.urls import reverse

from tasks.admin.base import RoleAdmin, user_of


class Copyable(NamedTuple):
    label: str
    text: str


class RevealingAdmin(RoleAdmin):
    """Django's add view ends in a redirect, which a secret could only cross in a cookie or the session."""

    def create(self, user: User, values: dict[str, Any]) -> tuple[Model, Sequence[Copyable]]:
        """Make the row from the add form's values; returns it with what to show once."""
        raise NotImplementedError

    def add_view(self, request: HttpRequest, form_url: str = "", extra_context: Any = None) -> HttpResponse:
        if request.method == "POST" and self.has_add_permission(request):
            form = self.get_form(request)(request.POST)
            if form.is_valid():
                with transaction.atomic():
                    row, shown = self.create(user_of(request), form.cleaned_data)
                    self.log_addition(request, row, [{"added": {}}])
                page = reverse(self.url_name("change"), args=[row.pk])
                return self.reveal(request, f"Added {row}", shown, page) if shown else self.response_add(request, row)
        one_button = {"show_save_and_add_another": False, "show_save_and_continue": False}
        return super().add_view(request, form_url, one_button)

    def reveal(self, request: HttpRequest, title: str, shown: Sequence[Copyable], then: str = "") -> HttpResponse:
        then = then or reverse(self.url_name("changelist"))
        return self.page(request, "admin/reveal.html", title, shown=shown, then=then)
