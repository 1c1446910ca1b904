from django.db import models

from devices.ids import new_id
from devices.models import Device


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
