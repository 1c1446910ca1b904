"""The kinds of sensitive step."""

from typing import Literal, get_args

# Strictest first: when several fit, the earliest names the step.
DeedKind = Literal[
    "pay", "transfer", "order", "uninstall", "delete", "install", "permission", "setting", "call", "post", "send"
]
DEEDS: tuple[DeedKind, ...] = get_args(DeedKind)
MONEY: tuple[DeedKind, ...] = ("pay", "transfer", "order")

UNKNOWN = "unknown"  # of a step that its phone did not name
MAY_MOVE_MONEY = (*MONEY, "blind", UNKNOWN)  # also where nobody can tell what the step does

# The stops that an operator's rule may lift: none that may move money or use a secret.
LIFTABLE = (*(kind for kind in DEEDS if kind not in MONEY), "submit", "other")

_FAMILIES = (set(MONEY), {"delete", "uninstall"}, {"send", "post"})


def is_same_kind(one: str | None, other: str | None) -> bool:
    """Whether two kinds are routes to one end, as a payment and an order are."""
    return one == other or any({one, other} <= family for family in _FAMILIES)
