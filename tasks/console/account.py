"""A user's own keys."""

from django import forms
from django.contrib import messages
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from devices.models import ApiKey
from tasks.console.access import for_reviewers
from tasks.lifecycle import Actor, operator_required
from tasks.links import mcp_url


def lifetime_field() -> forms.TypedChoiceField:
    choices = [("", "Never"), (1, "After a day"), *((days, f"After {days} days") for days in (7, 30, 90, 365))]
    return forms.TypedChoiceField(label="Expires", choices=choices, coerce=int, empty_value=None, required=False)


class KeyForm(forms.Form):
    name = forms.CharField(label="What is it for?", max_length=100)
    days = lifetime_field()


@for_reviewers
def keys(request: HttpRequest, actor: Actor) -> HttpResponse:
    """List and make keys. A former operator still sees theirs, to revoke them."""
    assert isinstance(request.user, User)
    if request.method == "POST" and not actor.operates_any:
        raise operator_required()
    form, secret = KeyForm(request.POST or None), None
    if form.is_valid():
        # Shown in this reply, since a redirect would have to store it on the way.
        _, secret = ApiKey.issue(request.user, **form.cleaned_data)
        form = KeyForm()
    context = {
        "form": form if actor.operates_any else None,
        "secret": secret,
        "keys": request.user.keys.filter(revoked_at=None).order_by("-created_at"),
        "endpoint": mcp_url(),
    }
    return render(request, "console/keys.html", context)


@require_POST
@for_reviewers
def revoke_key(request: HttpRequest, actor: Actor, key_id: int) -> HttpResponse:
    key = get_object_or_404(ApiKey, pk=key_id, user=actor.user_id)
    key.revoke()
    messages.success(request, f"“{key}” is revoked.")
    return redirect("console:keys")
