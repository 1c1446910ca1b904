"""Ending all of a user's access for good: logins, keys and connected apps."""

from typing import Any

from django.contrib.auth import SESSION_KEY
from django.contrib.auth.models import User
from django.contrib.sessions.models import Session as Login
from django.db import transaction
from django.utils import timezone

from tasks.oauth import tokens
from tasks.signin import factors, lockout, sso


@transaction.atomic
def revoke_access(user: User) -> None:
    now = timezone.now()
    logins = Login.objects.filter(expire_date__gt=now)
    theirs = [login.pk for login in logins if login.get_decoded().get(SESSION_KEY) == str(user.pk)]
    logins.filter(pk__in=theirs).delete()
    user.keys.filter(revoked_at=None).update(revoked_at=now)
    tokens.disconnect_all(user)


def after_password_reset(user: User) -> None:
    """Who knew the old password may have made keys, or connected single sign-on. Who forgot it may be locked out."""
    revoke_access(user)
    sso.identities_of(user).delete()
    lockout.lift(user)


@transaction.atomic
def reset_second_factor(user: User) -> None:
    """For a user who has lost theirs. Whoever found it may have logged in."""
    factors.remove_all(user)
    revoke_access(user)


def revoke_if_active_changes(instance: User, raw: bool, **details: Any) -> None:
    """Before a user is saved. Either way, so that whoever comes back starts with nothing, however they had left."""
    if not raw and User.objects.filter(pk=instance.pk, is_active=not instance.is_active).exists():
        revoke_access(instance)
