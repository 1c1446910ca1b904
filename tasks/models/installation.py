"""The rows through which the processes of one server work together."""

from datetime import timedelta

from django.db import models
from django.utils import timezone

from devices.ids import new_id
from devices.models import Device

SILENT_AFTER = timedelta(seconds=20)


def ticked_within(span: timedelta) -> models.Q:
    """A tick that seems to lie further ahead is an old one, from before the clock stepped back."""
    now = timezone.now()
    return models.Q(last_tick_at__range=(now - span, now + span))


class Installation(models.Model):
    """The one row that all processes of a server share."""

    ID = 1

    key_fingerprint = models.CharField(max_length=64)
    last_tick_at = models.DateTimeField(null=True)

    @classmethod
    def is_ticking(cls) -> bool:
        return cls.objects.filter(ticked_within(SILENT_AFTER)).exists()


class Lease(models.Model):
    """A web process's sign of life. A device names the process that holds its socket."""

    process_id = models.UUIDField(primary_key=True)
    serving_since = models.DateTimeField()
    expires_at = models.DateTimeField()


class PhoneRequest(models.Model):
    """A question to a phone, for ten seconds at most.

    It is a row because its caller, the socket and the result's POST may each reach a different process.
    """

    id = models.UUIDField(primary_key=True, default=new_id)
    device = models.ForeignKey(Device, models.CASCADE, related_name="+")
    method = models.CharField(max_length=16)
    sealed_params = models.BinaryField(null=True, help_text="Erased as it is sent, so it is sent at most once.")
    sealed_outcome = models.BinaryField(null=True)
    expires_at = models.DateTimeField()


class Submission(models.Model):
    """A form that a browser has sent, so that the same again does nothing. See `tasks.console.forms.once`."""

    fingerprint = models.CharField(max_length=64, unique=True)
    at = models.DateTimeField(db_index=True)
    reply = models.BinaryField(null=True, help_text="Encrypted with a key that only that same form gives.")
