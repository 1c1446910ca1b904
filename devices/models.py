"""Who may reach which phone."""

from datetime import datetime, timedelta
from typing import Self
from uuid import UUID

from django.contrib.auth.models import User
from django.db import models
from django.utils import timezone

from devices import credentials
from devices.ids import new_id
from devices.protocol import MAX_NAME_CHARS


class Pool(models.Model):
    """A named set of devices with member users: the one unit of access."""

    class CallersApprove(models.TextChoices):
        NOTHING = "nothing", "Nothing: only people in the console answer"
        NO_MONEY = "no-money", "No money: payments, transfers and orders need a person"
        EVERYTHING = "everything", "Everything, payments included"

    name = models.CharField(max_length=100, unique=True)
    members = models.ManyToManyField(User, through="Membership", related_name="pools", blank=True)
    callers_approve = models.CharField(
        max_length=16,
        choices=CallersApprove,
        default=CallersApprove.NO_MONEY,
        help_text="What a program with a key may approve. It may be a model that never asked anyone.",
    )
    requires_second_factor = models.BooleanField(
        default=False,
        help_text="Its members and every superuser must set one up. Until then they see nothing, and their keys and "
        "connected apps are refused.",
    )

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name


class Role(models.TextChoices):
    REVIEWER = "reviewer", "Reviewer"  # answers questions and takes over
    OPERATOR = "operator", "Operator"  # also starts work and makes keys


class Membership(models.Model):
    pool = models.ForeignKey(Pool, models.CASCADE, related_name="memberships")
    user = models.ForeignKey(User, models.CASCADE, related_name="memberships")
    role = models.CharField(max_length=16, choices=Role, default=Role.OPERATOR)

    class Meta:
        db_table = "devices_pool_members"
        unique_together = [("pool", "user")]

    def __str__(self) -> str:
        return f"{self.user}, {self.role} of {self.pool}"


class Device(models.Model):
    """One phone. Once it exists, only `tasks.lifecycle` writes to it: its row is the lock on all its work."""

    class Kind(models.TextChoices):
        ADB = "adb", "Real phone"
        SIMULATED = "simulated", "Simulated"
        RELAY = "relay", "Relayed"
        PORTAL = "portal", "Portal app"
        BROWSER = "browser", "Browser"

    id = models.UUIDField(primary_key=True, default=new_id, editable=False)
    name = models.CharField(max_length=100)
    pool = models.ForeignKey(Pool, models.PROTECT, related_name="devices")
    token_hash = models.CharField(max_length=64, unique=True, editable=False)
    created_at = models.DateTimeField(default=timezone.now, editable=False)
    retired_at = models.DateTimeField(null=True, editable=False)
    paused = models.BooleanField(default=False, editable=False)

    # What the phone says of itself.
    model = models.CharField(max_length=MAX_NAME_CHARS, editable=False)
    kind = models.CharField(max_length=16, choices=Kind, editable=False)
    busy = models.BooleanField(default=False, editable=False)
    can_be_driven = models.BooleanField(default=False, editable=False)
    can_replay = models.BooleanField(default=False, editable=False)
    reports_deeds = models.BooleanField(default=False, editable=False)
    takes_logins = models.BooleanField(default=False, editable=False)
    sealed_names = models.TextField(default="", editable=False)  # kept for the agent, which alone can read it

    # Each handshake draws the next number; `connection` is the highest that has said hello.
    handshakes = models.BigIntegerField(default=0, editable=False)
    connection = models.BigIntegerField(default=0, editable=False)
    process_id = models.UUIDField(null=True, editable=False, db_index=True)
    offline_since = models.DateTimeField(null=True, editable=False)

    controller = models.ForeignKey(User, models.SET_NULL, null=True, editable=False, related_name="+")
    controlled_until = models.DateTimeField(null=True, editable=False)

    requests_made = models.BigIntegerField(default=0, editable=False)
    version = models.BigIntegerField(default=0, editable=False)

    def __str__(self) -> str:
        return self.name

    @classmethod
    def register(cls, name: str, pool: Pool) -> tuple[Self, str]:
        """A new device, and its token, which cannot be read again."""
        token = credentials.generate(credentials.TOKEN_PREFIX)
        return cls.objects.create(name=name, pool=pool, token_hash=credentials.digest(token)), token

    @classmethod
    def id_for_token(cls, token: str) -> UUID | None:
        in_service = cls.objects.filter(token_hash=credentials.digest(token), retired_at=None)
        return next(iter(in_service.values_list("pk", flat=True)), None)

    @property
    def online(self) -> bool:
        return self.process_id is not None

    @property
    def how_to_reconnect(self) -> str:
        """What a person must do on the phone itself, if it is offline and does not come back unasked."""
        if self.online or self.retired_at or self.kind != self.Kind.PORTAL:
            return ""
        return "On the phone, open Mobilerun Portal and tap Reconnect."

    @property
    def last_seen(self) -> datetime | None:
        return timezone.now() if self.online else self.offline_since


class DefaultDevice(models.Model):
    user = models.OneToOneField(User, models.CASCADE, primary_key=True, related_name="+")
    device = models.ForeignKey(Device, models.CASCADE, related_name="+")


class ApiKey(models.Model):
    """Lets a program reach the pools that its user operates."""

    MAX_DAYS = 3650

    user = models.ForeignKey(User, models.CASCADE, related_name="keys")
    name = models.CharField(max_length=100, blank=True, help_text="What it is for.")
    hint = models.CharField("starts with", max_length=12, editable=False)
    key_hash = models.CharField(max_length=64, unique=True, editable=False)
    created_at = models.DateTimeField(default=timezone.now, editable=False)
    expires_at = models.DateTimeField("expires", null=True, editable=False)
    revoked_at = models.DateTimeField(null=True, editable=False)

    class Meta:
        verbose_name = "key"

    def __str__(self) -> str:
        return self.name or f"{self.hint}…"

    @classmethod
    def issue(cls, user: User, name: str = "", days: int | None = None) -> tuple[Self, str]:
        """A new key, and its secret, which cannot be read again."""
        secret = credentials.generate(credentials.KEY_PREFIX)
        expires_at = None if days is None else timezone.now() + timedelta(days=days)
        key = cls.objects.create(
            user=user, name=name, hint=secret[:10], key_hash=credentials.digest(secret), expires_at=expires_at
        )
        return key, secret

    @property
    def expired(self) -> bool:
        return self.expires_at is not None and self.expires_at <= timezone.now()

    def revoke(self) -> None:
        self.revoked_at = self.revoked_at or timezone.now()
        self.save(update_fields=["revoked_at"])


def pools_of(user: User) -> models.QuerySet[Pool]:
    if not user.is_active:
        return Pool.objects.none()
    return Pool.objects.all() if user.is_superuser else Pool.objects.filter(members=user)


def pools_operated_by(user: User) -> models.QuerySet[Pool]:
    if user.is_superuser or not user.is_active:
        return pools_of(user)
    return Pool.objects.filter(memberships__user=user, memberships__role=Role.OPERATOR)


def may_hold_keys(user: User) -> bool:
    return user.is_superuser or pools_operated_by(user).exists()
