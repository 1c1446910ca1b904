"""What every admin page shares: rows scoped to the user's pools, and actions that call the lifecycle."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

from django.contrib import admin, messages
from django.contrib.auth.models import User
from django.db.models import ForeignKey, Model, QuerySet
from django.forms import ModelChoiceField
from django.http import HttpRequest

from devices.models import Pool, pools_of
from tasks.lifecycle import Actor, Refusal

Row = TypeVar("Row", bound=Model)

if TYPE_CHECKING:
    ModelAdmin = admin.ModelAdmin[Any]
else:
    ModelAdmin = admin.ModelAdmin


def user_of(request: HttpRequest) -> User:
    assert isinstance(request.user, User)
    return request.user


def actor_of(request: HttpRequest) -> Actor:
    return Actor.for_user(user_of(request))


class RoleAdmin(ModelAdmin):
    """Rights follow from being staff or a superuser. Django's model permissions count for nothing.

    The verbs are view, add, change, delete, and operate: `@admin.action(permissions=["operate"])`.
    """

    staff_may: ClassVar[set[str]] = set()
    superusers_may_also: ClassVar[set[str]] = set()

    def may(self, request: HttpRequest, verb: str) -> bool:
        user = request.user
        if not (user.is_active and user.is_staff):
            return False
        return verb in self.staff_may or (user.is_superuser and verb in self.superusers_may_also)

    def has_module_permission(self, request: HttpRequest) -> bool:
        return self.may(request, "view")

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.may(request, "view")

    def has_add_permission(self, request: HttpRequest) -> bool:
        return self.may(request, "add")

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.may(request, "change")

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.may(request, "delete")

    def has_operate_permission(self, request: HttpRequest) -> bool:
        return self.may(request, "operate")

    def apply(
        self, request: HttpRequest, rows: Iterable[Row], change: Callable[[Actor, Row], object], done: str
    ) -> None:
        """Make a change to each row, and report it as in "Paused 2 devices". A refusal spares the other rows."""
        actor, count = actor_of(request), 0
        for row in rows:
            try:
                change(actor, row)
            except Refusal as refusal:
                messages.error(request, f"{row}: {refusal.message}")
            else:
                self.log_change(request, row, f"{done}.")
                count += 1
        if count:
            noun = self.opts.verbose_name if count == 1 else self.opts.verbose_name_plural
            messages.success(request, f"{done} {count} {noun}.")


class PoolScopedAdmin(RoleAdmin):
    """Shows staff only the rows of their pools: in lists, pages, actions, history, autocomplete and pool choices."""

    pool_path: ClassVar[str] = "pool"
    staff_may = {"view", "operate"}

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        return super().get_queryset(request).filter(actor_of(request).reach(self.pool_path))

    def formfield_for_foreignkey(
        self, db_field: "ForeignKey[Any, Any]", request: HttpRequest, **kwargs: Any
    ) -> "ModelChoiceField[Any] | None":
        if db_field.related_model is Pool:
            kwargs["queryset"] = pools_of(user_of(request))
        return super().formfield_for_foreignkey(db_field, request, **kwargs)


class PoolFilter(admin.SimpleListFilter):
    """For `list_filter`. Django's own filter on a foreign key would name every pool."""

    title = parameter_name = "pool"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        self.path = model_admin.pool_path
        return [(str(pool.pk), pool.name) for pool in pools_of(user_of(request))]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        if (chosen := self.value()) is None:
            return queryset
        return queryset.filter(**{self.path: chosen}) if chosen in dict(self.lookup_choices) else queryset.none()
