"""A job: its options, its record and its one outcome."""

from django.contrib.auth.models import User
from django.db import models
from django.db.models import Q
from typing_extensions import TypedDict

from devices.ids import new_id
from devices.models import Device, Pool
from devices.protocol import MAX_NAME_CHARS
from tasks.models.deed import Deed
from tasks.models.fields import JsonText
from tasks.models.routine import RoutineVersion


class JobOutcome(models.TextChoices):
    """How a job ended. A failure has the name of its last task's terminal."""

    DONE = "done", "Done"
    SKIPPED = "skipped", "Skipped"
    DECLINED = "declined", "Declined"
    NOT_CARRIED_OUT = "not_carried_out", "Not carried out"
    CANCELLED = "cancelled", "Cancelled"
    DISPLACED = "displaced", "Displaced"
    DISMISSED = "dismissed", "Dismissed"
    UNANSWERED = "unanswered", "Not answered"
    TIMEOUT = "timeout", "Timed out"
    QUEUE_WAIT_EXCEEDED = "queue_wait_exceeded", "Never started"
    AGENT_ERROR = "agent_error", "Agent failed"
    DEVICE_OFFLINE = "device_offline", "Phone offline"
    SESSION_EXPIRED = "session_expired", "Session expired"
    ITERATION_LIMIT = "iteration_limit", "Out of steps"


# The job was left at a screen that the phone or a person had judged. Any other ending broke it off.
_AT_REST = (
    JobOutcome.DONE,
    JobOutcome.SKIPPED,
    JobOutcome.DECLINED,
    JobOutcome.CANCELLED,
    JobOutcome.DISMISSED,
    JobOutcome.UNANSWERED,
)

# A query must use these very conditions for the database to pick the partial indexes below.
ENDED = Q(ended_at__isnull=False)
ON_A_ROUTINE = Q(routine_version__isnull=False)


class Usage(TypedDict):
    steps: int
    tokens: int
    model_calls: int
    replayed_steps: int


class Job(models.Model):
    """A task and its continuations: what was asked, what was done and on whose word, and how it ended."""

    id = models.UUIDField(primary_key=True, default=new_id, help_text="That of its first task.")
    newest_task_id = models.UUIDField()
    pool = models.ForeignKey(
        Pool, models.PROTECT, related_name="jobs", db_index=False, db_constraint=False, help_text="Where it happened."
    )
    device = models.ForeignKey(Device, models.PROTECT, related_name="jobs", db_index=False)
    session = models.ForeignKey("Session", models.CASCADE, related_name="jobs")
    batch_id = models.UUIDField(null=True)
    # No constraint, here or on the pool: history outlives its users, and starts must not queue on one row.
    user = models.ForeignKey(User, models.DO_NOTHING, null=True, related_name="+", db_index=False, db_constraint=False)
    asked_by = models.TextField()
    idempotency_key = models.CharField(max_length=MAX_NAME_CHARS, null=True)
    displaced_id = models.UUIDField(null=True, help_text="The task that it stopped in order to start.")
    created_at = models.DateTimeField(db_index=True)

    # What was asked. The limits hold for each of its tasks.
    prompt = models.TextField()
    fresh_start = models.BooleanField(default=False)
    per_call_timeout_s = models.FloatField()
    queue_wait_timeout_s = models.FloatField()
    max_steps = models.IntegerField()
    driven = models.BooleanField(default=False, help_text="Its caller plans each step.")
    # No constraint: a version is never deleted, and a batch's starts must not queue on its row.
    routine_version = models.ForeignKey(
        RoutineVersion, models.DO_NOTHING, null=True, related_name="jobs", db_index=False, db_constraint=False
    )
    rehearsal = models.TextField(null=True, help_text="A program that is not saved, to run up to its first commit.")
    note_stops = models.BooleanField(default=False, help_text="Where its routine would wait for a person, it fails.")
    inputs = JsonText(null=True, help_text="The routine's.")
    output_schema = JsonText(null=True)

    # Its record, which `lifecycle/deeds.py` keeps.
    deeds = models.JSONField(default=list, help_text="Sensitive steps that were carried out, or may have been.")
    approval = models.JSONField(null=True, help_text="The step that is approved, until the phone reports it.")
    declines = models.JSONField(default=list, help_text="Each no that no later yes has overturned.")
    acted = models.BooleanField(default=False, help_text="The phone was touched, or nobody can tell.")
    lost_track = models.BooleanField(default=False, help_text="A task ended without its phone's account of it.")
    let_through = models.BooleanField(default=False, help_text="A person may have taken or allowed an unnamed step.")

    # What it cost.
    steps = models.IntegerField(default=0)
    tokens = models.BigIntegerField(default=0)
    model_calls = models.BigIntegerField(default=0)
    replayed_steps = models.IntegerField(default=0)
    fell_back_at = models.JSONField(default=list, help_text="The lines at which its routine stopped.")

    outcome = models.CharField(max_length=32, choices=JobOutcome, null=True)
    own_fault = models.BooleanField(default=False, help_text="It failed for its inputs or program, not for its phone.")
    summary = models.TextField(help_text="Its result or why it ended, or the question that it waits at.")
    ended_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["user", "idempotency_key"],
                condition=Q(idempotency_key__isnull=False),
                name="one_job_an_idempotency_key",
            ),
            models.CheckConstraint(
                condition=Q(outcome__isnull=True, ended_at__isnull=True) | (Q(outcome__isnull=False) & ENDED),
                name="an_outcome_exactly_when_ended",
            ),
        ]
        indexes = [
            models.Index(fields=["pool", "created_at"], name="jobs_by_pool"),
            models.Index(fields=["device", "created_at"], name="jobs_by_device"),
            models.Index(fields=["outcome", "created_at"], condition=Q(outcome__isnull=False), name="jobs_by_outcome"),
            models.Index(fields=["ended_at"], condition=ENDED & Q(batch_id=None), name="jobs_to_announce"),
            models.Index(fields=["routine_version", "created_at"], condition=ON_A_ROUTINE, name="jobs_by_routine"),
        ]

    def __str__(self) -> str:
        return self.prompt[:80]

    @property
    def runs_a_program(self) -> bool:
        return self.routine_version_id is not None or self.rehearsal is not None

    @property
    def usage(self) -> Usage:
        return {
            "steps": self.steps,
            "tokens": self.tokens,
            "model_calls": self.model_calls,
            "replayed_steps": self.replayed_steps,
        }

    @property
    def unused_approval(self) -> Deed | None:
        """The approved step, if it is known not to have been taken so far."""
        is_in_doubt = self.approval and any(deed["id"] == self.approval["id"] for deed in self.deeds)
        return None if is_in_doubt else self.approval

    @property
    def approved_by(self) -> list[str]:
        """Who approved its sensitive steps."""
        steps = [*self.deeds, self.approval] if self.approval else self.deeds
        return list(dict.fromkeys(step["approved_by"] for step in steps if step["approved_by"]))

    @property
    def declined_by(self) -> str | None:
        """Whose no still stands."""
        return self.declines[-1]["by"] if self.declines else None

    @property
    def committed_nothing(self) -> bool:
        """Whether it is known to have ended without any sensitive step."""
        return self.outcome is not None and not (self.deeds or self.lost_track or self.let_through)

    @property
    def may_have_acted(self) -> bool:
        """Whether to look at the phone before the job is started again."""
        return self.acted and not (self.committed_nothing and self.outcome in _AT_REST)
