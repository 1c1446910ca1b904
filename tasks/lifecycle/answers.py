"""What someone gives in answer to a handoff."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal
from uuid import UUID

from devices import consent, protocol
from devices.protocol import AnswerKind
from tasks.lifecycle.refusals import BadInput
from tasks.models import Handoff

MAX_FIELDS_CHARS = 20_000

Scope = Literal["phone", "pool"]


@dataclass(frozen=True)
class Answer:
    text: str | None = field(default=None, repr=False)
    approved: bool | None = None
    fields: Mapping[str, str] = field(default_factory=dict, repr=False)
    kind: AnswerKind | None = None  # if a button has said which, so that the words need not tell
    remember: Scope | None = None  # to store it as a login
    login_id: UUID | None = None  # the stored login that gives it
    wait_s: float = 0  # until its one-time code is valid
    expires_s: float = 0  # until that expires, from when the question was put

    @property
    def trimmed(self) -> str | None:
        return (self.text or "").strip() or None

    def check_shape(self) -> None:
        if self.trimmed is None and self.approved is None and not self.fields and self.kind != "by_hand":
            raise BadInput("The answer is empty. Give text, approved or fields.")
        if sum(len(name) + len(value) for name, value in self.fields.items()) > MAX_FIELDS_CHARS:
            raise BadInput(f"The fields hold more than {MAX_FIELDS_CHARS:,} characters in all.")

    def decided_for(self, handoff: Handoff) -> protocol.Answer:
        return consent.decide(
            handoff.control_type,
            handoff.step_kind,
            text=self.text,
            approved=self.approved,
            fields=self.fields,
            kind=self.kind,
        )
