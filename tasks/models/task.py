"""Sessions, tasks, and what a task's phone has reported."""

from typing import TYPE_CHECKING
from uuid import UUID

from django.db import models
from django.db.models import Q

from devices.ids import new_id
from devices.models import Device
from devices.protocol import MAX_NAME_CHARS
from tasks.models.fields import JsonText
from tasks.models.job import Job

if TYPE_CHECKING:
    from tasks.models.handoff import Handoff


class Status(models.TextChoices):
    PENDING = "pending"
    RUNNING = "running"
    PAUSED = "paused"
    COMPLETED = "completed"


class Terminal(models.TextChoices):
    OK = "ok", "Done"
    NEEDS_USER_CONTROL = "needs_user_control", "Asked for a person"
    TIMEOUT = "timeout", "Timed out"
    QUEUE_WAIT_EXCEEDED = "queue_wait_exceeded", "Never started"
    STOPPED_BY_USER = "stopped_by_user", "Stopped"
    AGENT_ERROR = "agent_error", "Agent failed"
    DEVICE_OFFLINE = "device_offline", "Phone offline"
    SESSION_EXPIRED = "session_expired", "Session expired"
    ITERATION_LIMIT = "iteration_limit", "Out of steps"


class StopReason(models.TextChoices):
    CANCELLED = "cancelled"
    SESSION_ENDED = "session_ended"
    DISPLACED = "displaced"


# A query must use this very condition for the database to pick the partial indexes below.
LIVE = Q(deadline__isnull=False)
PICTURED = Q(screenshot_bytes__gt=0)
UNMEASURED = Q(screenshot_bytes__isnull=True)


class Session(models.Model):
    """A run of related tasks on one device."""

    id = models.UUIDField(primary_key=True, default=new_id)
    device = models.ForeignKey(Device, models.PROTECT, related_name="sessions")
    created_at = models.DateTimeField()
    expires_at = models.DateTimeField()
    ended_at = models.DateTimeField(null=True)

    class Meta:
        indexes = [
            models.Index(fields=["expires_at"], condition=Q(ended_at__isnull=True), name="sessions_to_expire"),
            models.Index(fields=["ended_at"], condition=Q(ended_at__isnull=False), name="sessions_to_delete"),
        ]


class Task(models.Model):
    """One stretch of a job on its phone: from its start or an answer, to its end or a question."""

    id = models.UUIDField(primary_key=True, default=new_id)
    session = models.ForeignKey(Session, models.CASCADE, related_name="tasks")
    device = models.ForeignKey(Device, models.PROTECT, related_name="tasks", db_index=False)
    parent = models.OneToOneField("self", models.CASCADE, null=True, related_name="successor")
    job = models.ForeignKey(Job, models.CASCADE, related_name="tasks")
    earlier = models.JSONField(null=True, help_text="How the session's earlier jobs ended, until the phone has it.")

    status = models.CharField(max_length=16, choices=Status, default=Status.PENDING)
    pause_requested = models.BooleanField(default=False)
    taken_over = models.BooleanField(default=False, help_text="A person worked the phone from the console.")
    guidance = models.JSONField(default=list, help_text="Not yet confirmed by the phone, oldest first.")
    last_guidance_id = models.IntegerField(default=0)
    runner = models.CharField(max_length=MAX_NAME_CHARS, null=True)
    last_seq = models.IntegerField(default=0)
    step_count = models.IntegerField(default=0)
    tokens = models.BigIntegerField(default=0)
    # With the records of its screens' text, which share the screenshots' budget.
    screenshot_bytes = models.BigIntegerField(null=True, default=0, help_text="Null until older ones are measured.")
    turn_number = models.IntegerField(default=0)
    turn_since = models.DateTimeField(null=True, help_text="Set while the phone waits for its caller's action.")
    action = JsonText(null=True, help_text="The latest turn's, until the phone's next report.")

    created_at = models.DateTimeField(db_index=True)
    offered_at = models.DateTimeField(null=True, help_text="Since when its phone could start this continuation.")
    started_at = models.DateTimeField(null=True)
    finished_at = models.DateTimeField(null=True)
    expires_at = models.DateTimeField(help_text="The session's.")
    running_since = models.DateTimeField(null=True)
    ran_for_s = models.FloatField(default=0, help_text="Running time before `running_since`.")
    deadline = models.DateTimeField(null=True, help_text="The earliest of its deadlines, while it is live.")

    terminal = models.CharField(max_length=32, choices=Terminal, null=True)
    stop_reason = models.CharField(max_length=16, choices=StopReason, null=True)
    message = models.TextField(help_text="The result's summary, or what went wrong.")
    data = JsonText(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["device"], condition=LIVE, name="one_live_task_a_device"),
            models.CheckConstraint(
                condition=Q(status=Status.COMPLETED, terminal__isnull=False, deadline__isnull=True)
                | Q(
                    status__in=[Status.PENDING, Status.RUNNING, Status.PAUSED],
                    terminal__isnull=True,
                    deadline__isnull=False,
                ),
                name="a_terminal_when_completed_else_a_deadline",
            ),
        ]
        indexes = [
            models.Index(fields=["deadline"], condition=LIVE, name="tasks_by_deadline"),
            models.Index(fields=["device", "-created_at"], name="tasks_by_device"),
            models.Index(fields=["created_at", "screenshot_bytes"], condition=PICTURED, name="screenshots_by_age"),
            models.Index(fields=["created_at"], condition=UNMEASURED, name="screenshots_to_measure"),
            models.Index(
                fields=["terminal", "-created_at"], condition=Q(terminal__isnull=False), name="tasks_by_terminal"
            ),
        ]

    def __str__(self) -> str:
        return str(self.job)

    @property
    def live(self) -> bool:
        return self.status != Status.COMPLETED

    @property
    def awaits_action(self) -> bool:
        return self.turn_since is not None and not self.pause_requested

    @property
    def asked(self) -> "Handoff | None":
        return self.handoff if self.terminal == Terminal.NEEDS_USER_CONTROL else None

    @property
    def is_asking(self) -> bool:
        return self.asked is not None and self.asked.is_open

    @property
    def continuation_id(self) -> UUID | None:
        return self.asked.continued_by_id if self.asked else None

    def chain(self) -> models.QuerySet["Task"]:
        """The first task and all its continuations, oldest first."""
        return Task.objects.filter(job=self.job_id).order_by("created_at")


class Step(models.Model):
    """One action on the phone. The row is its own entry in the history: it has no separate event."""

    task = models.ForeignKey(Task, models.CASCADE, related_name="steps", db_index=False)
    number = models.IntegerField()
    at = models.DateTimeField()
    summary = models.TextField()
    action = models.CharField(max_length=MAX_NAME_CHARS, null=True)
    thought = models.TextField(null=True)
    tokens = models.IntegerField(null=True)
    has_screenshot = models.BooleanField(default=False)
    replayed = models.BooleanField(default=False, help_text="A routine chose it.")
    fell_back_at = models.IntegerField(null=True, help_text="The routine's step that it was taken in place of.")
    record = JsonText(null=True, help_text="What a routine can be learnt from.")

    class Meta:
        ordering = ["number"]
        constraints = [models.UniqueConstraint(fields=["task", "number"], name="one_step_a_number")]

    @classmethod
    def of_job(cls, job_id: UUID) -> models.QuerySet["Step"]:
        """In the order in which they were stored, which no clock can upset."""
        return cls.objects.filter(task__job=job_id).order_by("pk")


class FinalScreen(models.Model):
    """The record of the screen on which a task ended. It is apart from the task, whose row every change reads."""

    task = models.OneToOneField(Task, models.CASCADE, primary_key=True, related_name="final_screen")
    record = JsonText()


class Turn(models.Model):
    """A moment at which a driven task waited for its caller. What it showed is kept only while it waits."""

    task = models.ForeignKey(Task, models.CASCADE, related_name="turns", db_index=False)
    number = models.IntegerField()
    briefing = models.TextField()
    screenshot = models.TextField(null=True, help_text="A JPEG in base64.")
    show_screenshot = models.BooleanField(default=False)
    screen = models.JSONField(null=True, help_text="Its elements, for a person who clicks through it.")
    fingerprint = models.CharField(max_length=64, null=True, help_text="Of its action, to recognise a repeat.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["task", "number"], name="one_turn_a_number")]
