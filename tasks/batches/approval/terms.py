"""The terms of an approval in advance: what they must name, who may give them, and when they no longer hold."""

import re
from collections.abc import Iterable

from devices.ids import new_id
from devices.kinds import MONEY
from devices.models import pools_operated_by
from devices.routines import figures
from devices.routines.errors import Unsure
from devices.sites import may_be_a_browser
from devices.values import storable_text
from tasks.batches.approval import sums
from tasks.lifecycle import MAX_PROMPT_CHARS, BadInput, quoted
from tasks.models import Batch, BatchPlan
from tasks.models.batch import MESSAGES

FOR_MONEY = ["approve_amount", "approve_at_most", "approve_currency", "approve_total"]
FIELDS = ["approve", "approve_app", "approve_recipient", "approve_message", *FOR_MONEY, "allow_repeats"]

_COLUMN = r"\{\{|\}\}|\{[^{}]*\}"  # is taken whole: a quote within a column's name opens and closes nothing
_QUOTED = re.compile(
    "|".join(
        [
            _COLUMN,
            *(rf"{left}((?:{_COLUMN}|[^{{}}{right}])++){right}" for left, right in ('""', "„“", "“”", "«»", "「」")),
            rf"(?<!\w)['‘]((?:{_COLUMN}|[^{{}}'‘’]|(?<=\w)['’](?=\w))++)['’](?!\w)",  # not at an apostrophe
        ]
    )
)
_BARE_COLUMN = re.compile(r"\b(?:send|post)\s+(\{[^{}]+\})\s+(?:to|on|in)\s", re.IGNORECASE)


def kinds_for(plan: BatchPlan) -> list[str]:
    """Those that may be approved. The guard reads a message's facts by itself; any other step's need a commit."""
    commits = plan.routine_version.program.commits if plan.routine_version else ()
    return [
        kind for kind in BatchPlan.Approvable.values if kind in MESSAGES or any(kind == each.kind for each in commits)
    ]


def approved_message(plan: BatchPlan) -> str:
    """The template of the text that it covers. It is empty if that cannot be told, or does not matter."""
    if plan.approve_message or not plan.approves_messages:
        return plan.approve_message
    return message_in(plan.prompt, plan.approve_recipient)


def message_in(prompt: str, recipient: str) -> str:
    """The one passage in quotes that is not the recipient, or the column in `Send {text} to`. Else it is empty."""
    passages = {"".join(groups) for groups in _QUOTED.findall(prompt)} - {recipient, ""}
    found = passages or set(_BARE_COLUMN.findall(prompt))
    return found.pop() if len(found) == 1 else ""


def renew(plan: BatchPlan) -> None:
    """Its author has just seen the program and the sheet, and gives the terms anew."""
    plan.approval_id, plan.program_changed, plan.sheet_changed = new_id(), False, False


def clear(plan: BatchPlan, names: Iterable[str] = FIELDS) -> None:
    for field in BatchPlan._meta.fields:
        if field.name in names:
            setattr(plan, field.name, field.get_default())


def check(plan: BatchPlan) -> None:
    if all(getattr(plan, name) in (None, "", [], False) for name in FIELDS):
        return
    texts = plan.approve_app + plan.approve_recipient + plan.approve_message + plan.approve_amount
    if storable_text(texts) != texts:
        raise BadInput("The approval holds bytes that are not text.")
    if len(plan.approve_message) > MAX_PROMPT_CHARS:
        raise BadInput(f"The approved text is longer than {MAX_PROMPT_CHARS:,} characters.")
    possible = kinds_for(plan)
    if wrong := [kind for kind in plan.approve if kind not in possible]:
        cause = "The routine has no such commit" if plan.routine_version else "That needs a routine"
        raise BadInput(
            f"{quoted(wrong[0])} cannot be approved in advance. {cause}. Choose from: {', '.join(possible)}."
        )
    if missing := _missing(plan):
        raise BadInput(f"Approval in advance also needs: {', '.join(missing)}.")
    if plan.approves_money:
        _check_money(plan)
    elif any(getattr(plan, name) not in (None, "") for name in FOR_MONEY):
        raise BadInput("An amount, currency or total is given, but no payment, transfer or order is approved.")
    if reason := why_void(plan):
        raise BadInput(f"Approval in advance cannot be given: {reason}.")


def _missing(plan: BatchPlan) -> list[str]:
    pays = plan.approves_money
    needs_recipient = plan.approves_messages or pays or plan.approve_recipient or not plan.approve
    lacks = {
        "what to approve": not plan.approve,
        "the app or site": not plan.approve_app.strip(),
        "the recipient": needs_recipient and not any(map(str.isalnum, plan.approve_recipient)),
        "each row's amount or the most that it may pay": (
            pays and not plan.approve_amount and plan.approve_at_most is None
        ),
        "a currency": pays and not plan.approve_currency,
        "a total": pays and plan.approve_total is None,
    }
    return [name for name, is_lacking in lacks.items() if is_lacking]


def _check_money(plan: BatchPlan) -> None:
    assert plan.routine_version
    plan.approve_currency = currency = plan.approve_currency.upper()
    if plan.approve_amount and plan.approve_at_most is not None:
        raise BadInput("Approving money needs one of two: each row's exact amount, or the most that a row may pay.")
    if not sums.is_currency(currency):
        raise BadInput(f"{quoted(currency)} is not a currency. Give its ISO 4217 code, such as EUR.")
    for name, value in (("The total", plan.approve_total), ("The most for a row", plan.approve_at_most)):
        try:
            if value is not None:
                sums.check(figures.Figure(value, ""), currency)
        except Unsure as why:
            raise BadInput(f"{name} {why}.") from None
    for commit in plan.routine_version.program.commits:
        if commit.kind in plan.approve and commit.kind in MONEY and not {"amount", "recipient"} <= {*commit.facts}:
            raise BadInput(
                f"The routine's commit at line {commit.line} must read its amount= and recipient= from the screen "
                "before it can be approved in advance."
            )


def why_void(plan: BatchPlan) -> str | None:
    """Why the approval covers nothing, whatever a row asks."""
    if isinstance(plan, Batch) and plan.withdrawn_by:
        return f"it was withdrawn by {plan.withdrawn_by}"
    if plan.approves_messages and not plan.approve_recipient:
        return "it names no recipient, and the prompt does not tell one"
    if plan.approves_messages and not approved_message(plan):
        return "it needs the exact text, and the prompt does not have just one passage in quotes"
    app = plan.approve_app.strip().lower()
    if app.startswith(("com.", "org.")) and may_be_a_browser(app):  # chromium.org is a site
        return "it names a browser, and must name the site, such as example.com"
    if plan.program_changed:
        return "the routine has changed since it was given"
    if plan.pool.callers_approve == plan.pool.CallersApprove.NOTHING:
        return "in this pool only reviewers may answer"
    if plan.author is None:
        return "it has no user to answer for it"
    if not pools_operated_by(plan.author).filter(pk=plan.pool_id).exists():
        return f"{plan.author} is not an active member of the pool who may operate it"
    return None
