"""Approval in advance: the one question a row may have answered without a person."""

import re
import unicodedata

from tasks.batches import outcomes
from tasks.batches.plans import why_approval_is_void
from tasks.batches.template import fill
from tasks.lifecycle import Actor
from tasks.models import ActorKind, Batch, BatchState, ControlType, Plan, Row, Task

# Between letters or digits these make one word of them: Ann-Marie, Ann's, ann@example.com, 5.50, 9:30.
_JOINERS = "-‐‑'’.,:@/+&"
_CUT_SHORT = ("…", "...")


def approver(batch: Batch, row: Row, chain: list[Task], pool_id: int) -> Actor | None:
    """Who has approved, in advance, what the chain's last task is asking."""
    asked = chain[-1].handoff
    guarded = asked.guarded or {}
    covered = (
        batch.approve in Plan.Approvable.values
        and batch.state == BatchState.RUNNING  # whoever pauses a batch wants nothing more sent
        and batch.pool_id == pool_id
        and not (row.approval_spent or is_spent_by(batch, chain) or outcomes.last_refusal(chain))
        and not chain[-1].taken_over  # the screen may no longer be the one that was reported
        and asked.control_type == ControlType.NEEDS_CONFIRMATION
        and guarded.get("kind") == batch.approve
        and guarded.get("app", "").casefold() == batch.approve_app.strip().casefold()
        and shows(guarded.get("screen_text", ""), fill(batch.approve_text, batch.columns, row.cells))
        and why_approval_is_void(batch) is None
    )
    return Actor(ActorKind.BATCH, f"{batch.author} (in advance)", batch.author_id) if covered else None


def is_spent_by(batch: Batch, chain: list[Task]) -> bool:
    """Whether anyone has answered for such a step already. If it went out, a second one would be a duplicate."""
    confirmations = outcomes.answers(chain, ControlType.NEEDS_CONFIRMATION)
    kinds = ((answer.handoff.guarded or {}).get("kind") for answer in confirmations)
    return any(kind in (batch.approve, None) for kind in kinds)


def shows(screen: str, text: str) -> bool:
    """Whether the screen has the text as a whole word or phrase, whatever its case and spacing."""
    screen, text = _plain(screen), _plain(text)
    if not any(map(str.isalnum, text)):
        return False
    for found in re.finditer(f"(?={re.escape(text)})", screen):
        start, end = found.start(), found.start() + len(text)
        before, after = screen[max(start - 2, 0) : start][::-1], screen[end : end + 3]
        if not (_goes_on(before) or _goes_on(after) or after.startswith(_CUT_SHORT)):
            return True
    return False


def _plain(text: str) -> str:
    visible = "".join(character for character in text if unicodedata.category(character) != "Cf")
    return " ".join(unicodedata.normalize("NFC", visible.casefold()).split())


def _goes_on(beside: str) -> bool:
    """Whether the characters beside a match, nearest first, belong to the same word."""
    nearest = beside[1:2] if beside[:1] in _JOINERS else beside[:1]
    return nearest == "_" or (nearest != "" and unicodedata.category(nearest)[0] in "LNM")
