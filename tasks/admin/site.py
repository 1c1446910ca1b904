"""The admin as a whole: its name, its login, and which pages of other packages it keeps."""

from importlib import import_module
from typing import Any

from axes.models import AccessAttempt
from django.conf import settings
from django.contrib import admin
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from tasks.admin.base import RoleAdmin

admin.site.site_header = "Handrail"
admin.site.site_title = "Handrail admin"
admin.site.index_title = "Admin"
admin.site.enable_nav_sidebar = False

# Loaded now, so that they cannot register their pages later.
for package in ("django.contrib.auth", "axes", "oauth2_provider"):
    import_module(f"{package}.admin")
admin.site.unregister(
    [model for model in admin.site._registry if not isinstance(admin.site._registry[model], RoleAdmin)]
)


def login(request: HttpRequest, extra_context: Any = None) -> HttpResponse:
    """There is one login page, the console's. A reviewer who strays here goes to the queue."""
    if not request.user.is_authenticated:
        return redirect_to_login(request.GET.get("next") or reverse("admin:index"))
    return redirect("admin:index" if admin.site.has_permission(request) else settings.LOGIN_REDIRECT_URL)


admin.site.login = login  # type: ignore[method-assign]


@admin.register(AccessAttempt)
class FailedLoginAdmin(RoleAdmin):
    """Deleting a row lifts its lock-out."""

    superusers_may_also = {"view", "delete"}
    list_display = ["username", "ip_address", "failures_since_start", "attempt_time"]
    fields = [*list_display]
    ordering = ["-attempt_time"]
    search_fields = ["username"]
