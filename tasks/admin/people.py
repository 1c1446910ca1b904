"""Pools and users. They decide who reaches what, so only superusers change them."""

from typing import Any

from django.contrib import admin
from django.contrib.auth import admin as auth_admin
from django.contrib.auth import forms as auth_forms
from django.contrib.auth.models import User
from django.db.models import Count, Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.utils.html import format_html, format_html_join

from devices.models import Device, Pool
from tasks.admin import cells
from tasks.admin.base import PoolScopedAdmin
from tasks.admin.memberships import MembershipsAdmin
from tasks.console.tags import local
from tasks.models import Job
from tasks.oauth import tokens
from tasks.revoking import after_password_reset, reset_second_factor
from tasks.signin import lockout, sso
from tasks.signin.factors import factors, has_second_factor
from tasks.signin.proof import ask_again_for_second_factor


@admin.register(Pool)
class PoolAdmin(MembershipsAdmin, PoolScopedAdmin):
    pool_path = "pk"
    this_side, other_side, roles_heading = "pool", "user", "Members"
    fields = ["name", "callers_approve", "requires_second_factor"]
    superusers_may_also = {"add", "change", "delete"}
    list_display = ["name", "devices_in_service", "member_count", "callers_approve", "requires_second_factor"]
    search_fields = ["name"]
    ordering = ["name"]
    actions = None

    def others(self) -> QuerySet[User]:
        return User.objects.order_by("username")

    def get_queryset(self, request: HttpRequest) -> Any:
        in_service = Count("devices", filter=Q(devices__retired_at=None))
        return super().get_queryset(request).annotate(in_service=in_service)

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        """Its devices protect a pool; its targets go with it, though their deliveries cannot be deleted singly."""
        if Job.objects.filter(pool__in=objs).exists():  # Django would load and list every one
            return [], {}, set(), ["Its jobs, for as long as they are kept"]
        deleted, counts, _, protected = super().get_deleted_objects(objs, request)
        return deleted, counts, set(), protected

    @admin.display(description="devices")
    def devices_in_service(self, pool: Any) -> str:
        return cells.link(cells.list_url(Device, pool=pool.pk), pool.in_service)

    @admin.display(description="members")
    def member_count(self, pool: Pool) -> int:
        return len(pool.memberships.all())


class UserChangeForm(auth_forms.UserChangeForm):  # type: ignore[type-arg]
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["password"].help_text = "A reset also logs them out, and ends their keys, apps and single sign-on."


class PasswordResetForm(auth_forms.AdminPasswordChangeForm):  # type: ignore[type-arg]
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields.pop("usable_password", None)  # a reset ends single sign-on too, so it would only lock out

    def save(self, commit: bool = True) -> Any:
        user = super().save(commit)
        after_password_reset(user)
        return user


class UserAdmin(MembershipsAdmin, auth_admin.UserAdmin):  # type: ignore[type-arg]
    """Users are made inactive, never deleted, so that history keeps its names."""

    superusers_may_also = {"view", "add", "change", "operate"}
    this_side, other_side, roles_heading = "user", "pool", "Pools"
    form, add_form, change_password_form = UserChangeForm, auth_forms.UserCreationForm, PasswordResetForm
    change_user_password_template = "admin/reset_password.html"
    actions = ["lift_lockout", "disconnect_apps", "reset_second_factor"]
    list_display = ["username", "admin_access", "roles", "second_factor", "status", "last_login"]
    list_filter = ["is_active", "pools"]
    add_fieldsets = ((None, {"fields": ["username", "password1", "password2", "is_staff"]}),)
    READ_ONLY = ["status", "second_factor", "single_sign_on", "connected_apps"]
    fieldsets = (
        (None, {"fields": ["username", "password", "email", *READ_ONLY]}),
        ("Access", {"fields": ["is_active", "is_staff", "is_superuser"]}),
    )
    HELP = {
        "is_active": "Clearing it logs them out, and ends their keys, connected apps and stored logins for good.",
        "is_staff": "Opens this admin, to run the devices and tasks of the pools that they operate.",
        "is_superuser": "Reaches every pool, and manages users, pools and notifications. Includes staff status.",
    }

    def others(self) -> QuerySet[Pool]:
        return Pool.objects.all()

    def get_form(self, request: HttpRequest, obj: Any = None, change: bool = False, **kwargs: Any) -> Any:
        return super().get_form(request, obj, change=change, help_texts=self.HELP, **kwargs)

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        own_access = self.HELP if obj == request.user else []  # so that nobody locks themselves out
        return [*self.READ_ONLY, *own_access]

    def save_model(self, request: HttpRequest, obj: User, form: Any, change: bool) -> None:
        obj.is_staff |= obj.is_superuser
        obj.save()

    def status(self, user: User) -> str:
        if not user.is_active:
            return cells.badge("Inactive", "quiet")
        if until := lockout.locked_until(user):
            return format_html("{} until {}", cells.badge("Locked out", "warn"), local(until, "clock"))
        return cells.badge("Active", "good")

    def second_factor(self, user: User) -> str:
        kinds = set(factors().filter(user=user).values_list("type", flat=True))
        return ", ".join(name for kind, name in (("totp", "App"), ("webauthn", "Passkey")) if kind in kinds) or "None"

    @admin.display(description="Single sign-on")
    def single_sign_on(self, user: User) -> str:
        return ", ".join(f"{each.uid} at {each.provider}" for each in sso.identities_of(user)) or "Not connected"

    def connected_apps(self, user: User) -> str:
        apps = ((app.name, local(app.renewed)) for app in tokens.connected_apps(user))
        return format_html_join("", "<div>{}, last renewed {}</div>", apps) or "None"

    def offers(self, action: str, row: User) -> bool:
        if action == "reset_second_factor":
            return has_second_factor(row)
        return bool(lockout.locked_until(row) if action == "lift_lockout" else tokens.connected_apps(row))

    @admin.action(permissions=["operate"])
    def lift_lockout(self, request: HttpRequest, users: QuerySet[User]) -> None:
        self.apply(request, users, lambda actor, user: lockout.lift(user), "Lifted the lockout of")

    @admin.action(permissions=["operate"])
    def disconnect_apps(self, request: HttpRequest, users: QuerySet[User]) -> HttpResponse | None:
        if question := self.ask_first(request, users, "Disconnect the apps of", "Each must be connected anew."):
            return question
        self.apply(request, users, lambda actor, user: tokens.disconnect_all(user), "Disconnected the apps of")
        return None

    @admin.action(permissions=["operate"])
    def reset_second_factor(self, request: HttpRequest, users: QuerySet[User]) -> HttpResponse | None:
        warning = "First make sure who is asking. It also logs them out, and ends their keys and connected apps."
        if reply := ask_again_for_second_factor(request):
            return reply
        if question := self.ask_first(request, users, "Reset the second factor of", warning):
            return question
        self.apply(request, users, lambda actor, user: reset_second_factor(user), "Reset the second factor of")
        return None

    def admin_access(self, user: User) -> str:
        if user.is_superuser:
            return "Superuser"
        return "Staff" if user.is_staff else "-"


admin.site.unregister(User)
admin.site.register(User, UserAdmin)
