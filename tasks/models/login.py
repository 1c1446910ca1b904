"""Stored logins, and what is known of whether they work."""

from typing import Any

from django.contrib.auth.models import User
from django.db import models
from django.db.models import Q
from django.db.models.signals import post_save, pre_delete
from django.dispatch import receiver
from django.utils import timezone

from devices.ids import new_id
from devices.models import Device, Membership, Pool, pools_of
from devices.protocol import MAX_NAME_CHARS, LoginPart

MOST_WRONG_TRIES = 2  # many services lock an account at the third
CODE = "totp"  # the field that holds a seed, and the name by which its codes are counted among the secrets


class StoredLogin(models.Model):
    """An answer, given in advance, to one app's or site's request for a login. Replacing it makes a new row."""

    id = models.UUIDField(primary_key=True, default=new_id, editable=False)
    name = models.CharField(max_length=100)
    pool = models.ForeignKey(Pool, models.CASCADE, related_name="logins")
    device = models.ForeignKey(Device, models.CASCADE, null=True, related_name="logins", help_text="None: any.")
    # Never both. Some names, such as com.example.app, could be a package and a domain of two different owners.
    app = models.CharField(max_length=MAX_NAME_CHARS, blank=True)
    site = models.CharField(max_length=MAX_NAME_CHARS, blank=True)

    sealed = models.BinaryField(null=True, help_text="None once it has ended.")
    holds = models.JSONField(help_text="The names of its values, to show.")
    given_by = models.TextField()
    givers = models.ManyToManyField(User, related_name="stored_logins", help_text="Everyone who gave a part of it.")
    given_at = models.DateTimeField(default=timezone.now)
    ended_because = models.TextField(blank=True)

    used_at = models.DateTimeField(null=True)
    codes_spent_until = models.DateTimeField(null=True, help_text="When the last code that it gave expires.")
    failed_in = models.UUIDField(null=True, help_text="The task that showed that it may be wrong.")
    unconfirmed = models.BooleanField(default=False, help_text="It failed for want of a sign, not by a refusal.")
    worked_at = models.JSONField(default=dict, help_text="When each of its secrets last did, as timestamps.")
    is_new = models.BooleanField(default=False, help_text="Until it has been offered to the questions that wait.")

    class Meta:
        constraints = [
            models.CheckConstraint(condition=Q(app="") ^ Q(site=""), name="a_login_is_for_an_app_or_a_site"),
            models.UniqueConstraint("pool", "app", "site", condition=Q(device=None), name="one_login_for_a_pool"),
            models.UniqueConstraint("pool", "device", "app", "site", name="one_login_for_a_phone"),
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def asker(self) -> str:
        return f"the site {self.site}" if self.site else f"the app {self.app}"

    @property
    def phones(self) -> str:
        return f"{self.device} while it is in {self.pool}" if self.device else f"every phone of {self.pool}"

    @property
    def why_unusable(self) -> str:
        if self.sealed is None:
            return self.ended_because or "its values were left out of a backup, or lost with the secret key"
        if self.unconfirmed:
            return "two jobs in a row were given it and ended with no sign that it works, so it may be wrong"
        return "the app asked again after it was given, so it may be wrong" if self.failed_in else ""


class LoginTry(models.Model):
    """A password or code that a job was given, and has not shown to work. See `tasks.lifecycle.logins.trials`."""

    login = models.ForeignKey(StoredLogin, models.CASCADE, related_name="tries")
    task_id = models.UUIDField(help_text="The task whose question it answered.")
    name = models.TextField(help_text="Which of the login's secrets.")
    given_at = models.DateTimeField()
    expires_at = models.DateTimeField(null=True, help_text="For a one-time code.")
    unsent_at_step = models.IntegerField(null=True, help_text="Its job had not submitted it after so many steps.")
    for_another_name = models.BooleanField(default=False, help_text="It was submitted without the stored user name.")
    doubted_at = models.DateTimeField(null=True, help_text="When its job was found to give no sign either way.")

    @property
    def part(self) -> LoginPart:
        """As an agent names it. A PIN counts as a password."""
        return "code" if self.name == CODE else "password"


# A login that ends keeps its row, so that operators see why, and its phone does not slip into the pool's account.


def end_logins_of(user: User, logins: models.QuerySet[StoredLogin]) -> None:
    logins.filter(givers=user, sealed__isnull=False).update(
        sealed=None, ended_because=f"{user}, who gave it, has left the pool"
    )


@receiver(pre_delete, sender=Membership)
def _left_a_pool(instance: Membership, **details: Any) -> None:
    if not instance.user.is_superuser:
        end_logins_of(instance.user, StoredLogin.objects.filter(pool=instance.pool_id))


@receiver(post_save, sender=User)
def _may_have_lost_pools(instance: User, created: bool, update_fields: object, **details: Any) -> None:
    if not created and update_fields != {"last_login"}:
        end_logins_of(instance, StoredLogin.objects.exclude(pool__in=pools_of(instance)))
