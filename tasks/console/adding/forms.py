"""The forms that name a phone."""

import itertools
from typing import Any

from django import forms
from django.core.validators import URLValidator

from devices.models import Device, Pool
from devices.sites import Site
from tasks.lifecycle import Actor

USUAL_POOL = "default"


class PhoneForm(forms.Form):
    name = forms.CharField(max_length=100, widget=forms.TextInput({"autofocus": True}))
    pool = forms.ChoiceField(
        help_text="Its members see the phone's screen and can work it.",
        error_messages={"invalid_choice": "You operate no such pool."},
    )

    def __init__(self, actor: Actor, data: Any, name: str) -> None:
        pools = list(Pool.objects.filter(actor.reach("pk")))
        choices = {pool.name: _label(pool) for pool in pools}
        suitable = _suitable(pools)
        if actor.pool_ids is None and USUAL_POOL not in choices:
            choices[USUAL_POOL] = f"{USUAL_POOL} (a new pool)"
            suitable.append(USUAL_POOL)
        super().__init__(data, initial={"name": _unused(name, pools), "pool": next(iter(suitable), "")})
        field = self.fields["pool"]
        assert isinstance(field, forms.ChoiceField)
        field.choices = [("", "Choose a pool"), *choices.items()]

    def clean(self) -> None:
        if not self.errors:
            check_name_is_free(self.cleaned_data["name"], self.cleaned_data["pool"])

    def chosen_pool(self) -> Pool:
        return Pool.objects.get_or_create(name=self.cleaned_data["pool"])[0]


class UpstreamForm(forms.Form):
    upstream = forms.CharField(
        label="The service's MCP address",
        max_length=500,
        validators=[URLValidator(["https", "http"])],
        error_messages={"invalid": "Give the whole address, such as https://phones.example.com/v1/mcp."},
    )


def check_name_is_free(name: str, pool: str, of: Device | None = None) -> None:
    others = Device.objects.filter(pool__name=pool, retired_at=None).exclude(pk__in=[of.pk] if of else [])
    if others.filter(name__iexact=name).exists():
        raise forms.ValidationError(f"The pool {pool} already has a phone named “{name}”. Choose another name.")


class SitesForm(forms.Form):
    sites = forms.CharField(
        label="Private sites",
        max_length=500,
        required=False,
        widget=forms.TextInput({"placeholder": "localhost:3000, wiki.lan"}),
    )

    def clean_sites(self) -> tuple[str, ...]:
        """Each as a host and port, though people paste whole links."""
        written = self.cleaned_data["sites"].replace(",", " ").split()
        try:
            return tuple(str(Site.of(each) if "://" in each else Site.parse(each)) for each in written)
        except ValueError:
            raise forms.ValidationError("Give each as a host and perhaps a port, such as localhost:3000.") from None


def _unused(name: str, pools: list[Pool]) -> str:
    """The name, with a number if it is taken, since lists and sheets tell phones apart by name."""
    alike = Device.objects.filter(pool__in=pools, name__startswith=name, retired_at=None)
    taken = set(alike.values_list("name", flat=True))
    names = itertools.chain([name], (f"{name} {number}" for number in itertools.count(2)))
    return next(each for each in names if each not in taken)


def _trusts_callers(pool: Pool) -> bool:
    return pool.callers_approve == Pool.CallersApprove.EVERYTHING


def _label(pool: Pool) -> str:
    return f"{pool.name} (programs approve payments)" if _trusts_callers(pool) else pool.name


def _suitable(pools: list[Pool]) -> list[str]:
    """Those that a real phone may join without anyone choosing so. The demo's lets programs pay, and runs a batch."""
    simulated = Device.objects.filter(pool__in=pools, kind=Device.Kind.SIMULATED, retired_at=None)
    for_trying_out = set(simulated.exclude(pool__name=USUAL_POOL).values_list("pool", flat=True))
    names = [pool.name for pool in pools if not _trusts_callers(pool) and pool.pk not in for_trying_out]
    return sorted(names, key=lambda name: name != USUAL_POOL)
