"""Who has a second factor, who must have one, and keeping their secrets."""

from allauth.mfa.models import Authenticator
from cryptography.fernet import InvalidToken
from django.contrib.auth.models import User
from django.db.models import Exists, OuterRef, Q, QuerySet

from devices.models import Membership, Pool
from tasks import sealing

_SEALED_KEYS = ("secret", "seed")  # of an authenticator app and of recovery codes. A passkey has only a public key.


def factors() -> QuerySet[Authenticator]:
    """Authenticator apps and passkeys. Recovery codes only stand in for one."""
    found: QuerySet[Authenticator] = Authenticator.objects.exclude(type=Authenticator.Type.RECOVERY_CODES)
    return found


def has_second_factor(user: User) -> bool:
    return factors().filter(user=user).exists()


def lacking_a_required_factor() -> QuerySet[User]:
    """The users who reach a pool that requires a second factor, and have none."""
    is_member = Exists(Membership.objects.filter(user=OuterRef("pk"), pool__requires_second_factor=True))
    reaches_all = Q(Exists(Pool.objects.filter(requires_second_factor=True)), is_superuser=True)
    return User.objects.filter(is_member | reaches_all, ~Exists(factors().filter(user=OuterRef("pk"))))


def remove_all(user: User) -> None:
    Authenticator.objects.filter(user=user).delete()


def reseal(erase_unreadable: bool) -> int:
    """Seal each secret afresh under the current key. Returns how many no key could read."""
    unreadable = 0
    for row in Authenticator.objects.select_for_update().exclude(type=Authenticator.Type.WEBAUTHN):
        try:
            for key in row.data.keys() & _SEALED_KEYS:
                row.data[key] = sealing.seal(sealing.unseal(row.data[key].encode())).decode()
            row.save(update_fields=["data"])
        except InvalidToken:
            unreadable += 1
            if erase_unreadable:
                row.delete()
    return unreadable
