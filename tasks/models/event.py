"""The history of what happened to tasks, sessions and devices."""

from django.db import models

from devices.models import Device
from tasks.models.task import Session, Task


class ActorKind(models.TextChoices):
    USER = "user"  # a person, logged in
    KEY = "key"  # a program acting for a user
    PHONE = "phone"
    BATCH = "batch"
    SYSTEM = "system"


class EventKind(models.TextChoices):
    SESSION_STARTED = "session_started"
    SESSION_ENDED = "session_ended"
    SESSION_EXPIRED = "session_expired"

    CREATED = "created"
    STARTED = "started"
    PAUSE_REQUESTED = "pause_requested"
    PAUSED = "paused"
    RESUMED = "resumed"
    GUIDANCE_SENT = "guidance_sent"
    GUIDANCE_RECEIVED = "guidance_received"
    COMPLETED = "completed"
    LATE_STEP = "late_step"
    ANSWERED = "answered"
    HANDOFF_CLOSED = "handoff_closed"
    TAKEN_OVER = "taken_over"

    CONNECTED = "connected"
    DISCONNECTED = "disconnected"
    LANE_TAKEN = "lane_taken"
    LANE_FREED = "lane_freed"
    DEVICE_PAUSED = "device_paused"
    DEVICE_RESUMED = "device_resumed"
    DEVICE_EDITED = "device_edited"
    TOKEN_ROTATED = "token_rotated"
    RETIRED = "retired"


class Event(models.Model):
    """What happened, when, and who did it. Never a secret."""

    device = models.ForeignKey(Device, models.PROTECT, related_name="events")
    session = models.ForeignKey(Session, models.CASCADE, null=True, related_name="events")
    task = models.ForeignKey(Task, models.CASCADE, null=True, related_name="events")
    at = models.DateTimeField()
    kind = models.CharField(max_length=32, choices=EventKind)
    actor_kind = models.CharField(max_length=8, choices=ActorKind)
    actor_name = models.TextField()
    detail = models.JSONField(default=dict)

    class Meta:
        indexes = [models.Index(fields=["at"], condition=models.Q(session__isnull=True), name="device_events_by_age")]

    def __str__(self) -> str:
        return self.get_kind_display()
