from typing import Any

from django import forms

from devices.models import Device, Pool
from tasks.lifecycle import Actor, LoginValues, Refusal
from tasks.logins.binding import app_or_site
from tasks.models import StoredLogin

# A browser would fill any other kind of masked input with the operator's own Handrail password.
_UNREMEMBERED = {"autocomplete": "one-time-code", "autocapitalize": "off", "spellcheck": "false"}


def _secret(label: str, help_text: str = "", *, strip: bool = True) -> forms.CharField:
    widget = forms.PasswordInput(_UNREMEMBERED)
    return forms.CharField(label=label, help_text=help_text, widget=widget, required=False, strip=strip)


class ReplacementForm(forms.Form):
    """Once bound it holds secrets, so only its errors may be shown."""

    name = forms.CharField(max_length=100, help_text="History shows it, so put no secret in it.")
    username = _secret("User name or email")
    password = _secret("Password", strip=False)
    pin = _secret("PIN", "If the app asks for one, in place of a password or after it.")
    totp = _secret(
        "Authenticator seed",
        "If the app asks for a one-time code: the setup key shown beside its QR code, or the otpauth:// link.",
    )

    def clean(self) -> dict[str, Any]:
        given = {
            name: text for name in ("username", "password", "pin", "totp") if (text := self.cleaned_data.get(name))
        }
        if not given:
            raise forms.ValidationError("Give at least one of a user name, a password, a PIN and a seed.")
        try:
            return self.cleaned_data | {"values": LoginValues.from_fields(given)}
        except Refusal as refusal:
            raise forms.ValidationError(refusal.message) from None


class LoginForm(ReplacementForm):
    bound_to = forms.CharField(
        label="App or site",
        help_text="A package, such as com.example.bank, or an address, such as https://example.com.",
        widget=forms.TextInput({"autocapitalize": "off", "spellcheck": "false"}),
    )
    place = forms.ChoiceField(label="For which phones")
    field_order = ["name", "bound_to", "place"]

    def __init__(self, actor: Actor, *args: Any) -> None:
        super().__init__(*args)
        self._places: dict[str, dict[str, Pool | Device]] = {}
        groups = {}
        for pool in Pool.objects.filter(actor.reach("pk")):
            self._places[str(pool.pk)] = {"pool": pool}
            groups[pool] = [(str(pool.pk), f"Every phone of {pool}")]
        in_service = Device.objects.filter(pool__in=groups, retired_at=None).select_related("pool")
        for device in in_service.order_by("name"):
            self._places[str(device.pk)] = {"pool": device.pool, "device": device}
            groups[device.pool].append((str(device.pk), f"Only {device}"))
        place = self.fields["place"]
        assert isinstance(place, forms.ChoiceField)
        no_default = [("", "Choose the phones")] if len(groups) > 1 else []
        place.choices = [*no_default, *((pool.name, choices) for pool, choices in groups.items())]

    def clean_bound_to(self) -> dict[str, str]:
        try:
            return app_or_site(self.cleaned_data["bound_to"])
        except Refusal as refusal:
            raise forms.ValidationError(refusal.message) from None

    def login(self) -> StoredLogin:
        given = self.cleaned_data
        return StoredLogin(name=given["name"], **self._places[given["place"]], **given["bound_to"])
