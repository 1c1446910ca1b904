"""Roles, edited from either side: a pool's page has a choice for each user, and a user's for each pool."""

from typing import Any, ClassVar, Literal

from django import forms
from django.db.models import Prefetch, QuerySet
from django.http import HttpRequest

from devices.models import Membership, Role
from tasks.admin.base import RoleAdmin

PREFIX = "role_"
ABOUT = "A reviewer answers questions and takes over phones. An operator also starts work and makes keys."


class MembershipsAdmin(RoleAdmin):
    this_side: ClassVar[Literal["pool", "user"]]
    other_side: ClassVar[Literal["pool", "user"]]
    roles_heading: ClassVar[str]

    def others(self) -> QuerySet[Any]:
        raise NotImplementedError

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        # Joined, since on SQLite Django cannot prefetch a thousand rows by a foreign key.
        held = Prefetch("memberships", Membership.objects.select_related(self.other_side))
        return super().get_queryset(request).prefetch_related(held)

    def get_fieldsets(self, request: HttpRequest, obj: Any = None) -> Any:
        names = list(self._role_fields()) if self.may(request, "change") else ["roles"]
        return [*super().get_fieldsets(request, obj), (self.roles_heading, {"fields": names, "description": ABOUT})]

    def get_form(self, request: HttpRequest, obj: Any = None, change: bool = False, **kwargs: Any) -> Any:
        fields = self._role_fields() if self.may(request, "change") else {}
        held = obj.memberships.values_list(self.other_side, "role") if obj else []
        initial = dict.fromkeys(fields, "") | {f"{PREFIX}{pk}": role for pk, role in held}

        def start(form: Any, *args: Any, **options: Any) -> None:
            base.__init__(form, *args, **options)
            form.initial |= initial

        base = kwargs.pop("form", self.form if obj else getattr(self, "add_form", self.form))
        with_roles = type(base.__name__, (base,), {**fields, "__init__": start})
        return super().get_form(request, obj, change=change, form=with_roles, **kwargs)

    def save_related(self, request: HttpRequest, form: Any, formsets: Any, change: bool) -> None:
        super().save_related(request, form, formsets, change)
        for name in form.changed_data:
            if name.startswith(PREFIX):
                pair = {self.this_side: form.instance, f"{self.other_side}_id": int(name.removeprefix(PREFIX))}
                if role := form.cleaned_data[name]:
                    Membership.objects.update_or_create(**pair, defaults={"role": role})
                else:
                    Membership.objects.filter(**pair).delete()

    def roles(self, row: Any) -> str:
        held = (f"{getattr(membership, self.other_side)} ({membership.role})" for membership in row.memberships.all())
        return ", ".join(sorted(held)) or "-"

    def _role_fields(self) -> dict[str, forms.ChoiceField]:
        choices = [("", "Not a member"), *Role.choices]
        return {
            f"{PREFIX}{other.pk}": forms.ChoiceField(label=str(other), choices=choices, required=False)
            for other in self.others()
        }
