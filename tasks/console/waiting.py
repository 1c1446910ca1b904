"""The handoffs that wait for a reviewer."""

from django.db.models import QuerySet

from tasks.lifecycle import Actor
from tasks.models import Handoff
from tasks.models.handoff import OPEN


def open_handoffs(actor: Actor) -> QuerySet[Handoff]:
    return Handoff.objects.filter(OPEN, actor.reach()).order_by("opened_at", "pk")
