"""The filter that every list of the console starts from."""

from typing import Any

from django import forms
from django.db.models import QuerySet
from django.http import HttpRequest

from devices.models import Pool
from tasks.lifecycle import Actor


class PoolFilter(forms.Form):
    """The filters above a list, read from the query string. One that is not valid matches nothing, and says so."""

    pool = forms.ModelChoiceField(Pool.objects.none(), empty_label="All pools", required=False)

    def __init__(self, request: HttpRequest, actor: Actor) -> None:
        super().__init__(request.GET)
        self.actor = actor
        self.offer("pool", Pool.objects.filter(actor.reach("pk")))

    def offer(self, name: str, choices: QuerySet[Any]) -> None:
        field = self.fields[name]
        assert isinstance(field, forms.ModelChoiceField)
        field.queryset = choices
        field.error_messages["invalid_choice"] = f"There is no such {name} in your pools."
