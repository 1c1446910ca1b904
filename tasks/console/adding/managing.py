"""An operator renames a phone, or removes it."""

from uuid import UUID

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from devices.models import Device
from tasks import lifecycle
from tasks.console.access import for_operators
from tasks.console.adding.forms import check_name_is_free
from tasks.lifecycle import Actor


class RenameForm(forms.Form):
    name = forms.CharField(max_length=100)

    def __init__(self, request: HttpRequest, device: Device) -> None:
        super().__init__(request.POST or None, initial={"name": device.name})
        self._device = device

    def clean_name(self) -> str:
        name: str = self.cleaned_data["name"]
        if name != self._device.name:
            check_name_is_free(name, self._device.pool.name, self._device)
        return name


def _find(actor: Actor, device_id: UUID) -> Device:
    return get_object_or_404(Device.objects.select_related("pool"), actor.reach("pool"), pk=device_id)


@for_operators
def edit(request: HttpRequest, actor: Actor, device_id: UUID) -> HttpResponse:
    device = _find(actor, device_id)
    form = RenameForm(request, device)
    if device.retired_at or not form.is_valid():
        return render(request, "console/adding/edit.html", {"device": device, "form": form})
    device = lifecycle.edit_device(actor, device.pk, form.cleaned_data["name"])
    messages.success(request, f"The phone is now named “{device}”.")
    return redirect("console:overview")


@require_POST
@for_operators
def remove(request: HttpRequest, actor: Actor, device_id: UUID) -> HttpResponse:
    device = lifecycle.retire_device(actor, _find(actor, device_id).pk)
    messages.success(request, f"“{device}” is removed. Its history stays.")
    return redirect("console:overview")
