"""A question for a person, and its answer."""

from django.conf import settings
from django.contrib.auth.models import User
from django.db import models
from django.db.models import Q

from devices.consent import SECRET_ANSWERS
from devices.models import Device
from devices.protocol import LoginRequest
from tasks.models.event import ActorKind
from tasks.models.fields import JsonText
from tasks.models.task import Task


class ControlType(models.TextChoices):
    MESSAGE_USER = "message_user", "Question"
    NEEDS_CONFIRMATION = "needs_confirmation", "Confirmation"
    NEED_LOGIN = "need_login", "Login"
    NEED_LOGIN_DETAILS = "need_login_details", "Login details"
    CAPTCHA = "captcha", "CAPTCHA"


class HandoffState(models.TextChoices):
    OPEN = "open"
    ANSWERED = "answered"
    CLOSED = "closed"


class CloseReason(models.TextChoices):
    """Why a handoff closed. None of these is a person saying no."""

    CANCELLED = "cancelled", "Its job was cancelled"
    DISMISSED = "dismissed", "It was dismissed"
    UNANSWERED = "unanswered", "Nobody answered in time"
    SESSION_ENDED = "session_ended", "Its session was ended"
    SESSION_EXPIRED = "session_expired", "Its session expired"

    def sentence(self, who: str) -> str:
        by_a_person = {"cancelled": f"{who} cancelled the job", "dismissed": f"{who} dismissed the question"}
        return f"{by_a_person.get(self.value, self.label)}."


# A query must use this very condition for the database to pick the partial indexes below.
OPEN = Q(ended_at__isnull=True)
HELD = OPEN & Q(held_for__isnull=False)

ANSWERED_FROM_THE_STORE = "A stored login answered, so no person is needed."  # as the message of the task that asked


class Handoff(models.Model):
    """The question that a task ended with. The question never changes, so its id names it exactly."""

    task = models.OneToOneField(Task, models.CASCADE, primary_key=True, related_name="handoff")
    device = models.ForeignKey(Device, models.PROTECT, related_name="handoffs", db_index=False)
    control_type = models.CharField(max_length=32, choices=ControlType)
    prompt = models.TextField()
    fields = models.JSONField(default=list)
    memo = JsonText(null=True)
    guarded = models.JSONField(null=True, help_text="As the phone reported it.")
    stopped = models.JSONField(null=True, help_text="The sensitive step that a yes would let through.")
    login = models.JSONField(null=True, help_text="Which app asks for which parts of a login, as the phone read it.")
    held_for = models.UUIDField(null=True, help_text="The stored login that may yet answer it, so nobody is called.")
    has_screenshot = models.BooleanField(default=False)

    state = models.CharField(max_length=16, choices=HandoffState, default=HandoffState.OPEN)
    opened_at = models.DateTimeField()
    ended_at = models.DateTimeField(null=True)
    close_reason = models.CharField(max_length=16, choices=CloseReason, null=True)
    continued_by = models.OneToOneField(Task, models.CASCADE, null=True, related_name="continues")
    # Text, since both databases can append to it in one statement, with no lock.
    seen_by = models.TextField(default="", help_text="Ids of the users to whom a tool has shown the question.")

    # No constraint: a claim lapses within a minute, so it needs no index for a user's deletion.
    claimed_by = models.ForeignKey(
        User, models.DO_NOTHING, null=True, related_name="+", db_index=False, db_constraint=False
    )
    claimed_until = models.DateTimeField(null=True)
    # The latest other reviewer to open it, so that the one with the claim is told too.
    joined_by = models.ForeignKey(
        User, models.DO_NOTHING, null=True, related_name="+", db_index=False, db_constraint=False
    )
    joined_until = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.CheckConstraint(
                condition=Q(state=HandoffState.OPEN, ended_at__isnull=True, continued_by__isnull=True)
                | Q(state=HandoffState.ANSWERED, ended_at__isnull=False, continued_by__isnull=False)
                | Q(state=HandoffState.CLOSED, ended_at__isnull=False, continued_by__isnull=True),
                name="a_continuation_exactly_when_answered",
            )
        ]
        indexes = [
            models.Index(fields=["opened_at"], condition=OPEN, name="open_handoffs_by_age"),
            models.Index(fields=["device"], condition=OPEN, name="open_handoffs_by_device"),
        ]

    def __str__(self) -> str:
        return self.prompt[:80]

    @property
    def url(self) -> str:
        return f"{settings.BASE_URL}/handoffs/{self.pk}/"

    @property
    def was_answered_from_the_store(self) -> bool:
        return self.task.message == ANSWERED_FROM_THE_STORE

    @property
    def headline(self) -> str:
        return self.prompt.strip().partition("\n")[0] or "The phone needs a person"

    @property
    def is_open(self) -> bool:
        return self.state == HandoffState.OPEN

    @property
    def is_held(self) -> bool:
        return self.is_open and self.held_for is not None

    @property
    def takes_secret_text(self) -> bool:
        return self.control_type in SECRET_ANSWERS

    @property
    def step_kind(self) -> str | None:
        return self.stopped["kind"] if self.stopped else None

    @property
    def confirms(self) -> bool:
        return self.control_type == ControlType.NEEDS_CONFIRMATION

    @property
    def login_request(self) -> LoginRequest | None:
        return LoginRequest.model_validate(self.login) if self.login else None

    def was_seen_by(self, user_id: int | None) -> bool:
        return str(user_id) in self.seen_by.split()


class Continuation(models.Model):
    """The record of an answer. The task that it created is `handoff.continued_by`."""

    handoff = models.OneToOneField(Handoff, models.CASCADE, primary_key=True, related_name="continuation")
    at = models.DateTimeField(db_index=True)
    actor_kind = models.CharField(max_length=8, choices=ActorKind)
    actor_name = models.TextField()

    kind = models.CharField(max_length=8, null=True, help_text="As in the phone protocol.")
    text = models.TextField(null=True, help_text="Only if it is no secret.")
    approved = models.BooleanField(null=True)
    field_names = models.JSONField(default=list)
    login_id = models.UUIDField(null=True, help_text="The stored login that gave it, or that it was remembered as.")
    sealed = models.BinaryField(null=True, help_text="The secrets, until the continuation starts or ends.")
    fingerprint = models.CharField(max_length=64, help_text="A keyed hash, to recognise a repeat.")
    has_secrets = models.BooleanField(default=False, help_text="Until its fingerprint, which covers them, is erased.")

    # What it takes to leave no trace of an answer's secrets. A short one can be found from its fingerprint.
    FORGOTTEN = {"sealed": None, "fingerprint": "", "has_secrets": False}

    class Meta:
        indexes = [models.Index(fields=["at"], condition=Q(has_secrets=True), name="secrets_to_forget")]
