"""Who makes a change, and which pools they reach."""

from dataclasses import dataclass, replace
from typing import Self

from django.contrib.auth.models import User
from django.db.models import Q

from devices.models import Role
from tasks.lifecycle.refusals import Code, Refusal
from tasks.models import ActorKind


@dataclass(frozen=True, slots=True)
class Actor:
    """Who makes a change, and which pools they reach (None: all of them)."""

    kind: ActorKind
    name: str
    user_id: int | None = None
    pool_ids: frozenset[int] | None = None
    only_reviews: frozenset[int] = frozenset()  # those of their pools in which they are no operator

    @classmethod
    def for_user(cls, user: User, kind: ActorKind = ActorKind.USER, name: str | None = None) -> Self:
        if user.is_active and user.is_superuser:
            return cls(kind, name or user.username, user.pk)
        roles = dict(user.memberships.values_list("pool", "role")) if user.is_active else {}
        only_reviews = frozenset(pool_id for pool_id, role in roles.items() if role != Role.OPERATOR)
        return cls(kind, name or user.username, user.pk, frozenset(roles), only_reviews)

    def as_operator(self) -> Self:
        """The same actor, reaching only the pools that they operate."""
        if self.pool_ids is None:
            return self
        return replace(self, pool_ids=self.pool_ids - self.only_reviews, only_reviews=frozenset())

    def operates(self, pool_id: int) -> bool:
        return self.pool_ids is None or (pool_id in self.pool_ids and pool_id not in self.only_reviews)

    @property
    def operates_any(self) -> bool:
        return self.pool_ids is None or bool(self.pool_ids - self.only_reviews)

    def require_operator(self, pool_id: int) -> None:
        if not self.operates(pool_id):
            raise operator_required()

    def reaches(self, pool_id: int) -> bool:
        return self.pool_ids is None or pool_id in self.pool_ids

    def reaches_all_of(self, other: "Actor") -> bool:
        return self.pool_ids is None or (other.pool_ids is not None and self.pool_ids >= other.pool_ids)

    def reach(self, pool: str = "device__pool") -> Q:
        """A filter for rows within reach, given the path from the model to its pool."""
        return Q() if self.pool_ids is None else Q(**{f"{pool}__in": self.pool_ids})


def operator_required() -> Refusal:
    return Refusal(
        Code.OPERATOR_REQUIRED,
        "Only an operator of the pool may do this. A reviewer answers questions and takes over phones. Ask an "
        "operator to do it, or an admin to make you one.",
    )


SYSTEM = Actor(ActorKind.SYSTEM, "Handrail")
PHONE = Actor(ActorKind.PHONE, "the phone")
