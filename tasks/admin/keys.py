"""Keys for MCP clients."""

from typing import Any

from django import forms
from django.contrib import admin
from django.contrib.auth.models import User
from django.db.models import ForeignKey, Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.utils import timezone

from devices.models import ApiKey, may_hold_keys
from tasks.admin import cells
from tasks.admin.base import user_of
from tasks.admin.reveal import Copyable, RevealingAdmin
from tasks.console.account import lifetime_field
from tasks.links import mcp_url


class KeyForm(forms.ModelForm):  # type: ignore[type-arg]
    days = lifetime_field()

    def clean_user(self) -> User:
        user: User = self.cleaned_data["user"]
        if not may_hold_keys(user):
            raise forms.ValidationError(f"Only an operator may hold a key, and {user} operates no pool.")
        return user


class StatusFilter(admin.SimpleListFilter):
    title = parameter_name = "status"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [(name, name.capitalize()) for name in ("active", "expired", "revoked")]

    def queryset(self, request: HttpRequest, queryset: QuerySet[ApiKey]) -> QuerySet[ApiKey]:
        revoked, expired = Q(revoked_at__isnull=False), Q(expires_at__lte=timezone.now())
        wanted = {"active": ~revoked & ~expired, "expired": ~revoked & expired, "revoked": revoked}
        return queryset.filter(wanted.get(self.value() or "", Q()))


@admin.register(ApiKey)
class KeyAdmin(RevealingAdmin):
    staff_may = {"view", "add", "operate"}
    list_display = ["__str__", "user", "hint", "status", "created_at", "expires_at"]
    list_filter = [StatusFilter]
    form = KeyForm
    list_select_related = ["user"]
    search_fields = ["name", "hint", "user__username"]
    ordering = ["-created_at"]
    actions = ["revoke"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[ApiKey]:
        keys, user = super().get_queryset(request), user_of(request)
        return keys if user.is_superuser else keys.filter(user=user)

    def get_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        stored = ["name", "owner", "hint", "status", "created_at", "expires_at", "revoked_at"]
        return stored if obj else ["user", "name", "days"]

    def formfield_for_foreignkey(self, db_field: "ForeignKey[Any, Any]", request: HttpRequest, **kwargs: Any) -> Any:
        # Staff mint only their own. Another's key acts in that person's name, and gains every pool they later join.
        user = user_of(request)
        owners = User.objects.filter(is_active=True) if user.is_superuser else User.objects.filter(pk=user.pk)
        return super().formfield_for_foreignkey(db_field, request, queryset=owners.order_by("username"), initial=user)

    def create(self, user: User, values: dict[str, Any]) -> tuple[ApiKey, list[Copyable]]:
        key, secret = ApiKey.issue(values["user"], values["name"], values["days"])
        return key, [
            Copyable(f"Key of {key.user}", secret),
            Copyable("The address for an MCP client", mcp_url()),
            Copyable("The header that it sends", f"Authorization: Bearer {secret}"),
        ]

    def owner(self, key: ApiKey) -> str:
        return key.user.username

    def status(self, key: ApiKey) -> str:
        if key.revoked_at:
            return cells.badge("Revoked", "quiet")
        if key.expired:
            return cells.badge("Expired", "quiet")
        return cells.badge("Active", "good") if key.user.is_active else cells.badge("User is inactive", "warn")

    def offers(self, action: str, row: ApiKey) -> bool:
        return row.revoked_at is None

    @admin.action(permissions=["operate"])
    def revoke(self, request: HttpRequest, keys: QuerySet[ApiKey]) -> HttpResponse | None:
        keys = keys.filter(revoked_at=None)
        if question := self.ask_first(request, keys, "Revoke", "This cannot be undone. Its clients are refused."):
            return question
        self.apply(request, keys, lambda actor, key: key.revoke(), "Revoked")
        return None
