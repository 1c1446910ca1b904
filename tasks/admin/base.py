"""What every admin page shares: rows of the pools that the user operates, and actions that call the lifecycle."""

from collections.abc import Callable, Collection
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

from django.contrib import admin, messages
from django.contrib.admin.helpers import ACTION_CHECKBOX_NAME
from django.contrib.auth.models import User
from django.db.models import ForeignKey, Model, QuerySet
from django.forms import ModelChoiceField
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import redirect
from django.template.response import TemplateResponse

from devices.models import Pool, pools_operated_by
from tasks.admin.cells import with_local_times
from tasks.console.forms.stale import RefusesStale
from tasks.lifecycle import Actor, Refusal

Row = TypeVar("Row", bound=Model)
PREFETCHED_AT_ONCE = 500  # on SQLite, Django cannot prefetch a thousand rows by a foreign key

if TYPE_CHECKING:
    ModelAdmin = admin.ModelAdmin[Any]
else:
    ModelAdmin = admin.ModelAdmin


def user_of(request: HttpRequest) -> User:
    assert isinstance(request.user, User)
    return request.user


def actor_of(request: HttpRequest) -> Actor:
    return Actor.for_user(user_of(request)).as_operator()


class RoleAdmin(ModelAdmin):
    """Rights follow from being staff or a superuser. Django's model permissions count for nothing.

    The verbs are view, add, change, delete, and operate: `@admin.action(permissions=["operate"])`.
    """

    staff_may: ClassVar[set[str]] = set()
    superusers_may_also: ClassVar[set[str]] = set()

    show_facets = admin.ShowFacets.NEVER
    show_full_result_count = False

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

    def get_form(self, request: HttpRequest, obj: Any = None, change: bool = False, **kwargs: Any) -> Any:
        form = super().get_form(request, obj, change=change, **kwargs)
        return type(form.__name__, (RefusesStale, form), {}) if obj else form

    def apply(
        self, request: HttpRequest, rows: QuerySet[Row], change: Callable[[Actor, Row], object], done: str
    ) -> None:
        """Make a change to each row, and report it as in "Paused 2 devices". A refusal spares the other rows."""
        actor, count = actor_of(request), 0
        chosen = list(rows.iterator(PREFETCHED_AT_ONCE))
        for row in chosen:
            try:
                change(actor, row)
            except Refusal as refusal:
                messages.error(request, f"{row}: {refusal.message}")
            else:
                self.log_change(request, row, f"{done} this {self.opts.verbose_name}.")
                count += 1
        if count:
            messages.success(request, f"{done} {self.counted(count)}.")
        elif not chosen:
            messages.warning(request, "That applies to none of the chosen rows.")

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        return super().changelist_view(request, {"title": str(self.opts.verbose_name_plural).capitalize()})

    def get_list_display(self, request: HttpRequest) -> Any:
        return with_local_times(self.model, super().get_list_display(request))

    def offers(self, action: str, row: Any) -> bool:
        """Whether the row's own page has a button for the action."""
        return True

    def render_change_form(self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any) -> Any:
        if row := context["original"]:
            self._show_local_times(context["adminform"])
            context["row_actions"] = [
                (name, label)
                for name, label in self.get_action_choices(request, [])
                if name != "delete_selected" and self.offers(name, row)
            ]
        return super().render_change_form(request, context, *args, **kwargs)

    def _show_local_times(self, page: Any) -> None:
        shown = dict(zip(page.readonly_fields, with_local_times(self.model, page.readonly_fields), strict=True))
        page.readonly_fields = list(shown.values())
        page.fieldsets = [
            (title, options | {"fields": [shown.get(name, name) for name in options["fields"]]})
            for title, options in page.fieldsets
        ]

    def response_action(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        response = super().response_action(request, *args, **kwargs)
        to_the_list = isinstance(response, HttpResponseRedirect) and response.url == request.get_full_path()
        if to_the_list and "from_row" in request.POST:
            return redirect(self.url_name("change"), request.POST[ACTION_CHECKBOX_NAME])
        return response

    def url_name(self, view: str) -> str:
        return f"admin:{self.opts.app_label}_{self.opts.model_name}_{view}"

    def page(self, request: HttpRequest, template: str, title: str, **context: Any) -> HttpResponse:
        shared = self.admin_site.each_context(request)
        return TemplateResponse(request, template, {**shared, "opts": self.opts, "title": title, **context})

    def ask_first(self, request: HttpRequest, rows: QuerySet[Any], verb: str, warning: str) -> HttpResponse | None:
        """A page that asks whether to go on with the action, or None once the user has said yes (or chose nothing)."""
        if "confirmed" in request.POST or not (count := rows.count()):
            return None
        title = f"{verb} {self.counted(count)}?"
        sent = [(name, values) for name, values in request.POST.lists() if name != "csrfmiddlewaretoken"]
        return self.page(
            request, "admin/confirm.html", title, warning=warning, rows=rows[:20], more=count - 20, sent=sent
        )

    def counted(self, count: int) -> str:
        return f"{count:,} {self.opts.verbose_name if count == 1 else self.opts.verbose_name_plural}"


class PoolScopedAdmin(RoleAdmin):
    """Shows staff only the rows of their pools: in lists, pages, actions, history, autocomplete and pool choices."""

    pool_path: ClassVar[str] = "pool"
    staff_may = {"view", "operate"}

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        rows, pool_ids = super().get_queryset(request), actor_of(request).pool_ids
        return rows if pool_ids is None else self.within(rows, pool_ids)

    def within(self, rows: QuerySet[Any], pool_ids: Collection[int]) -> QuerySet[Any]:
        return rows.filter(**{f"{self.pool_path}__in": pool_ids})

    def formfield_for_foreignkey(
        self, db_field: "ForeignKey[Any, Any]", request: HttpRequest, **kwargs: Any
    ) -> "ModelChoiceField[Any] | None":
        if db_field.related_model is Pool:
            kwargs["queryset"] = pools_operated_by(user_of(request))
        return super().formfield_for_foreignkey(db_field, request, **kwargs)


class PoolFilter(admin.SimpleListFilter):
    """For `list_filter`. Django's own filter on a foreign key would name every pool."""

    title = parameter_name = "pool"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        self.page: PoolScopedAdmin = model_admin
        return [(str(pool.pk), pool.name) for pool in pools_operated_by(user_of(request))]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        if (chosen := self.value()) is None:
            return queryset
        return self.page.within(queryset, [int(chosen)]) if chosen in dict(self.lookup_choices) else queryset.none()
