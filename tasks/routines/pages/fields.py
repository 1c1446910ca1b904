"""Fields that several forms share."""

from django import forms

from devices.models import Pool
from tasks.lifecycle import Actor
from tasks.models.routine import MAX_ROUTINE_NAME_CHARS


def name_field(label: str = "Name of the routine", *, required: bool = True, help_text: str = "") -> forms.CharField:
    widget = forms.TextInput({"dir": "auto", "autocomplete": "off"})
    return forms.CharField(
        label=label, max_length=MAX_ROUTINE_NAME_CHARS, required=required, help_text=help_text, widget=widget
    )


def pool_field(actor: Actor) -> forms.Field:
    return forms.ModelChoiceField(Pool.objects.filter(actor.reach("pk")).order_by("name"), empty_label=None)
