"""The sensitive steps of a job, as its JSON columns hold them and the tools show them."""

from typing_extensions import TypedDict

from devices.kinds import MAY_MOVE_MONEY

SAVE = "save"  # a routine's commit that needed no approval


class SensitiveStep(TypedDict):
    kind: str
    app: str
    what: str
    recipient: str | None
    sums: list[str]


class Deed(SensitiveStep):
    """One that was carried out, or may have been."""

    id: str  # stays the same when a late report makes it certain
    certain: bool
    approved_by: str | None
    by_hand: str | None  # who worked the phone, if it was not the agent


class Decline(TypedDict):
    kind: str | None  # the step's, or "login", or None for the planner's own question
    by: str


def describe(deed: Deed) -> str:
    """Such as "Carried out: Tap Pay in Corner Coffee ($4.50)"."""
    what = deed["what"] or f"a step of kind {deed['kind']}"
    if details := ", ".join(filter(None, [deed["recipient"], *deed["sums"]])):
        what += f" ({details})"
    if deed["certain"]:
        return f"Carried out: {what}"
    verb = "paid" if deed["kind"] in MAY_MOVE_MONEY else "carried out"
    by_hand = f" by {deed['by_hand']}, on the phone" if deed["by_hand"] else ""
    return f"May have been {verb}{by_hand}: {what}"
