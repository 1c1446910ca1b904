from django.db.models import Exists, OuterRef
from django.utils import timezone

from devices import credentials
from devices.models import ApiKey, Role
from tasks.lifecycle import A_HASH, Actor, Compiled
from tasks.models import ActorKind
from tasks.signin.factors import lacking_a_required_factor

_lacks_a_factor = Exists(lacking_a_required_factor().filter(pk=OuterRef("user")))
_key_with_roles = Compiled(
    ApiKey.objects.filter(~_lacks_a_factor, key_hash=A_HASH, revoked_at=None, user__is_active=True).values_list(
        "name",
        "hint",
        "expires_at",
        "user",
        "user__username",
        "user__is_superuser",
        "user__memberships__pool",
        "user__memberships__role",
    )
)


def key_holder(secret: str) -> Actor | None:
    """The actor for an API key. It is read on every call, so an expiry, a revocation or a lost role bites at once."""
    rows = _key_with_roles(credentials.digest(secret))
    if not rows:
        return None
    name, hint, expires_at, user_id, username, is_superuser, *_ = rows[0]
    if expires_at is not None and expires_at <= timezone.now():
        return None
    pool_ids = None if is_superuser else frozenset(pool_id for *_, pool_id, role in rows if role == Role.OPERATOR)
    return Actor(ActorKind.KEY, f"{username} (key {name or hint})", user_id, pool_ids)


def why_refused(secret: str | None) -> str:
    """For a caller whom nothing identifies. Only one who holds a key learns what became of it."""
    key = ApiKey.objects.filter(key_hash=credentials.digest(secret), revoked_at=None).first() if secret else None
    if key and key.expired:
        return f"This key expired on {key.expires_at:%Y-%m-%d at %H:%M} UTC. Make a new one in the console, under Keys."
    if key and lacking_a_required_factor().filter(pk=key.user_id).exists():
        return "A pool requires a second factor of this key's user. The key works again once they set one up."
    return "Send `Authorization: Bearer <key>` with a valid key. Make one in the console, under Keys."
