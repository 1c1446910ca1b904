"""A schedule, and the sheets that wait for it."""

from django.db import models
from django.urls import reverse

from devices.ids import new_id
from tasks.models.batch import Batch, BatchPlan


class Schedule(BatchPlan):
    """Starts a batch once, or by cron. Its record is the lock on its sheet and its runs."""

    id = models.UUIDField(primary_key=True, default=new_id, editable=False)
    cron = models.CharField(
        max_length=200, blank=True, help_text="Minute, hour, day, month, weekday: 30 9 * * mon-fri is 9:30 on weekdays."
    )
    once_at = models.CharField("or once, at", max_length=32, blank=True)  # as the clocks of its time zone show it
    repeat_sheet = models.BooleanField(
        "repeat the sheet", default=False, help_text="Run the same rows every time. Otherwise each sheet runs once."
    )
    paused = models.BooleanField(default=False, editable=False)
    next_run_at = models.DateTimeField(null=True, editable=False, db_index=True)
    claimed_until = models.DateTimeField(null=True, editable=False, help_text="A worker is storing its next batch.")

    def get_absolute_url(self) -> str:
        return reverse("batches:schedule", args=[self.pk])


class ScheduledSheet(models.Model):
    """The rows for a schedule's next run. A schedule without one runs once on every phone."""

    schedule = models.OneToOneField(Schedule, models.CASCADE, primary_key=True, related_name="sheet")
    columns = models.JSONField()
    rows = models.JSONField(help_text="Pairs of a row's number and its cells.")
    row_count = models.IntegerField()
    unreadable = models.JSONField(default=list, help_text="See `Sheet.unreadable`.")
    given_at = models.DateTimeField()
    used_at = models.DateTimeField(null=True)


class RunOutcome(models.TextChoices):
    STARTED = "started"
    SKIPPED = "skipped"
    MISSED = "missed"
    FAILED = "failed"


class ScheduleRun(models.Model):
    """What became of one due time."""

    schedule = models.ForeignKey(Schedule, models.CASCADE, related_name="runs", db_index=False)
    due_at = models.DateTimeField(db_index=True)
    outcome = models.CharField(max_length=8, choices=RunOutcome)
    note = models.TextField()
    batch = models.OneToOneField(Batch, models.SET_NULL, null=True, related_name="run")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["schedule", "due_at"], name="one_run_a_due_time")]
