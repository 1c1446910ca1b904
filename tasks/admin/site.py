"""The admin as a whole: its name, and which pages of other packages it keeps."""

from importlib import import_module

from axes.models import AccessAttempt
from django.apps import apps
from django.contrib import admin

from tasks.admin.base import RoleAdmin

admin.site.site_header = "Handrail"
admin.site.site_title = "Handrail admin"
admin.site.index_title = "Admin"
admin.site.enable_nav_sidebar = False
apps.get_app_config("auth").verbose_name = "People"
apps.get_app_config("axes").verbose_name = "Security"

# Loaded now, so that they cannot register their pages later.
_ALLAUTH = ("allauth.account", "allauth.mfa", "allauth.socialaccount")
for package in ("django.contrib.auth", "axes", "oauth2_provider", *_ALLAUTH):
    import_module(f"{package}.admin")
admin.site.unregister(
    [model for model in admin.site._registry if not isinstance(admin.site._registry[model], RoleAdmin)]
)


@admin.register(AccessAttempt)
class FailedLoginAdmin(RoleAdmin):
    """Deleting a row lifts its lock-out."""

    superusers_may_also = {"view", "delete"}
    list_display = ["username", "ip_address", "failures_since_start", "attempt_time"]
    fields = ["username", "ip_address", "user_agent", "failures_since_start", "attempt_time"]
    ordering = ["-attempt_time"]
    search_fields = ["username"]
