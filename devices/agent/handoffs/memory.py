"""What a job remembers. It crosses a handoff in the memo, which the server stores in the clear."""

import os
import time
from contextlib import suppress

from pydantic import BaseModel, Field, JsonValue, ValidationError
from pydantic_core import to_json

from devices.agent.guard.written import mark_of
from devices.agent.routine.journal import Journal
from devices.agent.screen import Bounds
from devices.agent.secrets.scrubbing import Scrubber
from devices.consent import LOGIN
from devices.protocol import AskedField, Deed, Earlier, Guarded, LoginPart
from devices.values import clip

MAX_BYTES = 64 * 1024  # besides a routine's journal
RECENT_STEPS = 25
MILESTONES = 40
GUIDANCE = 20
GUIDANCE_CHARS = 60_000
WRITTEN = 100
NOTES_BYTES = 24_000  # with the plan. They always cross a handoff whole
LEFT_OUT = "(Older ones are left out.)"


class NotesFull(Exception):
    """The message is for the planner."""


class UnreadableMemo(Exception):
    """The message is for a person."""


class StoppedAction(BaseModel):
    """An action that waits for approval, or has it and has not yet used it."""

    kind: str
    what: str
    fingerprint: str  # of the move and the screen together
    screen: str  # the fingerprint of the screen alone
    action: str
    arguments: dict[str, JsonValue]
    deed: Deed | None = None
    repeat: str = ""  # the same for another action that would do this again
    spot: str = ""  # the fingerprint of the screen and of where on it the action lands
    box: Bounds | None = None  # of what would be touched
    marks: dict[str, Bounds] = {}  # of a commit's facts


class Declined(BaseModel):
    kind: str = ""  # empty if it was nothing that the guard would stop
    what: str
    screen: str = ""
    spot: str = ""
    may_vary: bool = False  # the person has said more since, so a different action may be proposed
    at_login: bool = False

    @property
    def subject(self) -> str | None:
        """As `consent.subject_of` names it. Only a step that the guard stopped has a screen."""
        if self.at_login:
            return LOGIN
        return self.kind if self.screen else None


class Pending(BaseModel):
    """The open question."""

    question: str
    app: str = ""  # whom any secret in the answer is for
    fields: list[AskedField] = []
    wants: dict[str, LoginPart] = {}  # what a stored login may give
    held: StoppedAction | None = None
    guarded: Guarded | None = None
    unclear_answers: int = 0
    is_unlock: bool = False
    renews_code: bool = False  # the last expired as it was about to be typed
    asked_at: float = Field(default_factory=lambda: time.time())


class Memory(BaseModel):
    chain: str = Field(default_factory=lambda: os.urandom(8).hex())
    earlier: list[Earlier] = []
    plan: str = ""
    notes: dict[int, str] = {}
    note_count: int = 0
    steps: list[str] = []
    step_count: int = 0
    milestones: list[str] = []
    guidance: list[str] = []
    declined: list[Declined] = []
    carried_out: list[str] = []  # each approved action's `repeat`
    approval: StoppedAction | None = None
    pending: Pending | None = None
    sealed_marks: str = ""
    remarks: int = 0  # how often the person has said more than yes, no or done
    helped: bool = False  # the next step may rest on what the person has said or done
    typed: list[int] = []  # marks of the plain texts that it has typed
    written: list[int] = []  # the guard's marks of what its typing has left in fields
    journal: Journal | None = None  # of the task's routine

    @classmethod
    def from_memo(cls, memo: JsonValue) -> "Memory":
        """Read a memo, or refuse. An empty memory would forget each no, and each step that must not be repeated."""
        if isinstance(memo, dict) and "chain" in memo:
            with suppress(ValidationError):
                return cls.model_validate(memo)
        raise UnreadableMemo(
            "The agent cannot read what it remembered of this job, so it did not act on the answer. Another program "
            "or version asked the question. Check the phone, then start the job again."
        )

    def revise(self, plan: str, note: str, forget: list[int]) -> None:
        """Change the plan and the notes. Nothing is ever cut: what does not fit is refused."""
        plan = plan or self.plan
        notes = {number: kept for number, kept in self.notes.items() if number not in forget}
        count = self.note_count
        if note and note not in notes.values():
            count += 1
            notes[count] = note
        if (size := len(to_json([plan, notes]))) > NOTES_BYTES:
            raise NotesFull(
                f"Your plan and notes would take {size:,} of {NOTES_BYTES:,} bytes. Forget or shorten some."
            )
        self.plan, self.notes, self.note_count = plan, notes, count

    def add_step(self, summary: str, thought: str | None) -> None:
        self.step_count += 1
        why = f" Why: {clip(thought, 200)}" if thought else ""
        self.steps = [*self.steps, f"{self.step_count}. {clip(summary, 600)}{why}"][-RECENT_STEPS:]

    def add_written(self, text: str) -> None:
        self.written = [*self.written, mark_of(text)][-WRITTEN:]

    def add_milestone(self, text: str) -> None:
        self.milestones.append(f"After step {self.step_count}: {clip(text)}")
        while len(self.milestones) > MILESTONES:
            _drop_oldest(self.milestones)

    def add_guidance(self, text: str) -> None:
        self.guidance.append(text)
        self.remarks, self.helped = self.remarks + 1, True
        while len(self.guidance) > GUIDANCE or (len(self.guidance) > 2 and len(str(self.guidance)) > GUIDANCE_CHARS):
            _drop_oldest(self.guidance)
        for declined in self.declined:
            declined.may_vary = True

    def scrub(self, scrubber: Scrubber) -> None:
        """Take out the secrets. A value may have been on the screen before anyone said that it is one."""
        self.plan = scrubber.text(self.plan)
        self.notes = {number: scrubber.text(note) for number, note in self.notes.items()}
        self.earlier = [job.model_copy(update={"result": scrubber.text(job.result)}) for job in self.earlier]
        self.steps = list(map(scrubber.text, self.steps))
        self.milestones = list(map(scrubber.text, self.milestones))
        self.guidance = list(map(scrubber.text, self.guidance))

    def to_memo(self) -> JsonValue:
        """Forgets the oldest and least important lines until it fits, and shows that it has."""
        for lines, keep in ((self.steps, 5), (self.milestones, 10), (self.guidance, 2)):
            while len(lines) > keep and self._is_too_large():
                _drop_oldest(lines)
        while self._is_too_large() and any(len(job.result) > 1 for job in self.earlier):
            self.earlier = [job.model_copy(update={"result": _halved(job.result)}) for job in self.earlier]
        for lines in (self.guidance, self.steps, self.milestones):
            while self._is_too_large() and any(len(line) > 1 for line in lines):
                lines[:] = map(_halved, lines)
        return self.model_dump(mode="json")

    def _is_too_large(self) -> bool:
        return len(self.model_dump_json(exclude={"journal"}).encode()) > MAX_BYTES


def _drop_oldest(lines: list[str]) -> None:
    """Put a line that says so in the place of the oldest."""
    if lines[0] == LEFT_OUT:
        del lines[1]
    else:
        lines[0] = LEFT_OUT


def _halved(line: str) -> str:
    return clip(line, len(line) // 2)
