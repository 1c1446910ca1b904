"""How many wrong passwords django-axes lets pass."""

from typing import Any

from axes.models import AccessAttempt
from django.conf import settings
from django.db.models import Sum

FOR_A_NAME = 5
FOR_AN_ADDRESS = 50


def failure_limit(request: Any, credentials: object) -> int:
    """For this name at this address: none at all, once the address has tried many names."""
    recent = AccessAttempt.objects.filter(
        ip_address=request.axes_ip_address, attempt_time__gt=request.axes_attempt_time - settings.AXES_COOLOFF_TIME
    )
    return FOR_A_NAME if recent.aggregate(all=Sum("failures_since_start", default=0))["all"] < FOR_AN_ADDRESS else 0
