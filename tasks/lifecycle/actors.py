from dataclasses import dataclass
from typing import Self

from django.contrib.auth.models import User
from django.db.models import Q

from devices.models import Device
from tasks.models import ActorKind


@dataclass(frozen=True, slots=True)
class Actor:
    """Who makes a change, and which pools they reach (None: all of them)."""

    kind: ActorKind
    name: str
    user_id: int | None = None
    pool_ids: frozenset[int] | None = None

    @classmethod
    def for_user(cls, user: User, kind: ActorKind = ActorKind.USER, name: str | None = None) -> Self:
        if not user.is_active:
            pool_ids: frozenset[int] | None = frozenset()
        else:
            pool_ids = None if user.is_superuser else frozenset(user.pools.values_list("pk", flat=True))
        return cls(kind, name or user.username, user.pk, pool_ids)

    def reaches(self, device: Device) -> bool:
        return self.pool_ids is None or device.pool_id in self.pool_ids

    def reaches_all_of(self, other: "Actor") -> bool:
        return self.pool_ids is None or (other.pool_ids is not None and self.pool_ids >= other.pool_ids)

    def reach(self, pool: str = "device__pool") -> Q:
        """A filter for rows within reach, given the path from the model to its pool."""
        return Q() if self.pool_ids is None else Q(**{f"{pool}__in": self.pool_ids})


SYSTEM = Actor(ActorKind.SYSTEM, "Handrail")
PHONE = Actor(ActorKind.PHONE, "the phone")
