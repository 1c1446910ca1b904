"""Where a pool's notifications go, and each delivery there."""

from django.db import models
from django.db.models import Q
from django.utils import timezone

from devices.ids import new_id
from devices.models import Pool
from tasks import sealing
from tasks.models import Handoff


class Target(models.Model):
    """Somewhere that a pool's notifications go. Its URL and secret are credentials, so they are sealed."""

    class Kind(models.TextChoices):
        APPRISE = "apprise", "Apprise: Slack, ntfy, mail and so on"
        WEBHOOK = "webhook", "Signed webhook"

    pool = models.ForeignKey(Pool, models.CASCADE, related_name="targets")
    name = models.CharField(max_length=100)
    kind = models.CharField(max_length=8, choices=Kind, default=Kind.APPRISE)
    hint = models.CharField("sends to", max_length=300, editable=False)
    sealed_url = models.BinaryField()
    sealed_secret = models.BinaryField(null=True)
    remind_after_minutes = models.PositiveSmallIntegerField(
        null=True, blank=True, default=10, help_text="If the handoff is still open by then. Empty for no reminder."
    )
    on_job_ended = models.BooleanField(
        "tell of each job that ends", default=False, help_text="With its result. For a webhook only."
    )
    on_row_ended = models.BooleanField(
        "tell of each row that ends", default=False, help_text="With its inputs and result. For a webhook only."
    )
    on_batch_ended = models.BooleanField("tell of each batch that ends", default=True)
    created_at = models.DateTimeField(default=timezone.now, editable=False)

    scanned_at = models.DateTimeField(default=timezone.now, editable=False, help_text="When a scan last found all.")
    next_scan_at = models.DateTimeField(default=timezone.now, editable=False)
    # Ahead while a worker is sending to it, and for a moment after a failure.
    free_at = models.DateTimeField(default=timezone.now, editable=False)

    def __str__(self) -> str:
        return self.name

    @property
    def url(self) -> str:
        return str(sealing.unseal(self.sealed_url))

    @property
    def secret(self) -> str:
        assert self.sealed_secret is not None
        return str(sealing.unseal(self.sealed_secret))


class Topic(models.TextChoices):
    """A webhook's `type`."""

    HANDOFF_OPENED = "handoff.opened", "New handoff"
    HANDOFF_REMINDER = "handoff.reminder", "Reminder"
    JOB_ENDED = "job.ended", "Job ended"
    ROW_ENDED = "row.ended", "Row ended"
    BATCH_ENDED = "batch.ended", "Batch ended"
    BATCH_PAUSED = "batch.paused", "Batch paused"
    TEST = "test", "Test"


class Delivery(models.Model):
    """One message to one target. For a handoff or a job, the row is also the record that the target has been told."""

    class State(models.TextChoices):
        WAITING = "waiting"
        SENT = "sent"
        GAVE_UP = "gave_up", "Gave up"
        DROPPED = "dropped", "No longer needed"

    id = models.UUIDField(primary_key=True, default=new_id)
    target = models.ForeignKey(Target, models.CASCADE, related_name="deliveries", db_index=False)
    topic = models.CharField(max_length=32, choices=Topic)
    handoff = models.ForeignKey(Handoff, models.CASCADE, null=True, related_name="deliveries", db_index=False)
    about = models.UUIDField(null=True, help_text="The last task of a job that has ended.")
    title = models.TextField()
    body = models.TextField()
    url = models.TextField("link")
    data = models.JSONField(default=dict)
    created_at = models.DateTimeField(default=timezone.now, db_index=True)

    state = models.CharField(max_length=8, choices=State, default=State.WAITING)
    next_attempt_at = models.DateTimeField(null=True, default=timezone.now)
    attempts = models.IntegerField(default=0)
    last_attempt_at = models.DateTimeField(null=True)
    error = models.TextField("last error")

    class Meta:
        verbose_name_plural = "deliveries"
        constraints = [
            models.UniqueConstraint(fields=["handoff", "target", "topic"], name="one_delivery_a_handoff_and_target"),
            models.UniqueConstraint(
                fields=["target", "about"], condition=Q(about__isnull=False), name="one_delivery_a_job_and_target"
            ),
            models.CheckConstraint(
                condition=Q(state="waiting", next_attempt_at__isnull=False)
                | (~Q(state="waiting") & Q(next_attempt_at__isnull=True)),
                name="a_next_attempt_exactly_when_waiting",
            ),
        ]
        indexes = [
            models.Index(
                fields=["target", "next_attempt_at"], condition=Q(next_attempt_at__isnull=False), name="deliveries_due"
            ),
            models.Index(fields=["target", "-last_attempt_at"], name="deliveries_by_last_attempt"),
            models.Index(fields=["created_at"], condition=Q(handoff__isnull=True), name="deliveries_to_delete"),
        ]

    def __str__(self) -> str:
        return self.title
