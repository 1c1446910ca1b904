"""An answer to a handoff, and what kind of answer it is."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal
from uuid import UUID

from devices import consent
from devices.protocol import AnswerKind
from tasks.lifecycle.refusals import BadInput
from tasks.models import Handoff

MAX_FIELDS_CHARS = 20_000

Scope = Literal["phone", "pool"]

VERDICTS: dict[AnswerKind | None, bool] = {"approve": True, "decline": False}


@dataclass(frozen=True)
class Answer:
    text: str | None = field(default=None, repr=False)
    approved: bool | None = None
    fields: Mapping[str, str] = field(default_factory=dict, repr=False)
    kind: AnswerKind | None = None  # if a button has said which, so that the words need not tell
    remember: Scope | None = None  # to store it as a login
    login_id: UUID | None = None  # the stored login that gives it
    wait_s: float = 0  # until its one-time code is valid

    @property
    def trimmed(self) -> str | None:
        return (self.text or "").strip() or None

    def check_shape(self) -> None:
        if self.trimmed is None and self.approved is None and not self.fields:
            raise BadInput("The answer is empty. Give text, approved or fields.")
        if sum(len(name) + len(value) for name, value in self.fields.items()) > MAX_FIELDS_CHARS:
            raise BadInput(f"The fields hold more than {MAX_FIELDS_CHARS:,} characters in all.")


def kind_of(answer: Answer, handoff: Handoff) -> AnswerKind | None:
    if answer.kind is not None:
        return answer.kind
    if answer.approved is False:
        return "decline"
    if answer.approved and not (handoff.takes_secret_text and answer.trimmed):
        return "approve"
    if answer.trimmed is None:
        return "fields"
    return consent.kind_of_text(answer.trimmed, handoff.control_type, handoff.stopped and handoff.stopped["kind"])
