"""Keys for MCP clients."""

from typing import Any

from django.contrib import admin
from django.contrib.auth.models import User
from django.db.models import ForeignKey, Q, QuerySet
from django.http import HttpRequest, HttpResponse

from devices.models import ApiKey, Pool
from tasks.admin import cells
from tasks.admin.base import user_of
from tasks.admin.reveal import Copyable, RevealingAdmin
from tasks.links import mcp_url


def overseen_by(user: User) -> QuerySet[User]:
    """The user, and those whose whole reach lies within theirs."""
    if user.is_superuser:
        return User.objects.all()
    within = User.objects.filter(is_superuser=False, pools__members=user).exclude(
        pools__in=Pool.objects.exclude(members=user)
    )
    return User.objects.filter(Q(pk=user.pk) | Q(pk__in=within))


@admin.register(ApiKey)
class KeyAdmin(RevealingAdmin):
    staff_may = {"view", "add", "operate"}
    list_display = ["__str__", "user", "hint", "status", "created_at"]
    list_filter = [("revoked_at", admin.EmptyFieldListFilter)]
    list_select_related = ["user"]
    search_fields = ["name", "hint", "user__username"]
    ordering = ["-created_at"]
    actions = ["revoke"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[ApiKey]:
        return super().get_queryset(request).filter(user__in=overseen_by(user_of(request)))

    def get_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        return ["name", "owner", "hint", "status", "created_at", "revoked_at"] if obj else ["user", "name"]

    def formfield_for_foreignkey(self, db_field: "ForeignKey[Any, Any]", request: HttpRequest, **kwargs: Any) -> Any:
        # Staff mint only their own. Another's key acts in that person's name, and gains every pool they later join.
        user = user_of(request)
        owners = User.objects.filter(is_active=True) if user.is_superuser else User.objects.filter(pk=user.pk)
        return super().formfield_for_foreignkey(db_field, request, queryset=owners.order_by("username"), initial=user)

    def create(self, user: User, values: dict[str, Any]) -> tuple[ApiKey, list[Copyable]]:
        key, secret = ApiKey.issue(values["user"], values["name"])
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
        return cells.badge("Active", "good") if key.user.is_active else cells.badge("User is inactive", "warn")

    def offers(self, action: str, row: ApiKey) -> bool:
        return row.revoked_at is None

    @admin.action(permissions=["operate"])
    def revoke(self, request: HttpRequest, keys: QuerySet[ApiKey]) -> HttpResponse | None:
        if question := self.ask_first(request, keys, "Revoke", "This cannot be undone. Its clients are refused."):
            return question
        self.apply(request, keys, lambda actor, key: key.revoke(), "Revoked")
        return None
