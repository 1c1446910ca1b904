"""How far a program has got. It crosses a question in the memo.

A program takes the same course whenever it gets the same replies. So it is brought back to where it was by running
it from the top on the replies that are kept here, which touches no phone and depends on no version of the sandbox.
"""

import hashlib
from typing import Literal

from pydantic import BaseModel, JsonValue

from devices.protocol import AnswerKind
from devices.routines.calls import Call
from devices.routines.errors import ProgramError
from devices.values import json_bytes

MAX_BYTES = 128 * 1024

Reply = dict[str, JsonValue]


class Handover(BaseModel):
    """The part that the program could not do."""

    why: str
    to: Literal["model", "person"]
    is_rest: bool = False  # a person's words have set the program aside, and the model has all that is left
    steps: int = 0  # that the model has taken for it
    times_asked: int = 0  # a person


class Journal(BaseModel):
    began_at: str  # ISO 8601, by the phone's clock
    replies: list[Reply] = []
    size: int = 0
    course: str = ""  # a digest of the calls that were answered
    commits: list[str] = []  # each that was made, in words
    restarts: int = 0
    is_helped: bool = False  # a model or a person has worked the phone

    # Of the call that has no reply yet
    handover: Handover | None = None
    helpers: list[str] = []  # who has tried it and handed it back
    ends_it: bool = False  # the action that was proposed last is the call's last
    left_on: str = ""  # the fingerprint of the page on which it was proposed
    answer: AnswerKind | None = None  # to the latest question, until it has been acted on
    remarks_heard: int = 0

    # Of signing in
    is_signing_in: bool = False  # where the program had not asked to
    typed_secrets: list[str] = []
    spent_secrets: list[str] = []  # typed and sent, so an app that asks again gets a new answer
    tries: list[str] = []  # each password or code that was sent

    def add(self, call: Call, reply: Reply) -> None:
        self.size += json_bytes(reply) + 1
        if self.size > MAX_BYTES:
            raise ProgramError(call.line, f"it has read more than {MAX_BYTES // 1024} KiB")
        self.replies.append(reply)
        self.course = course_after(self.course, call)
        if call.name == "commit" and "handler" not in reply:
            self.commits.append(call.words[:200])
        self.handover, self.helpers, self.ends_it = None, [], False

    @property
    def may_start_over(self) -> bool:
        return not (self.commits or self.is_helped) and self.restarts < 2

    def start_over(self) -> None:
        self.replies, self.size, self.course, self.restarts = [], 0, "", self.restarts + 1
        self.handover, self.helpers, self.ends_it, self.is_signing_in = None, [], False, False


def course_after(course: str, call: Call) -> str:
    return hashlib.blake2s(f"{course} {call.line} {call.name} {call.value}".encode(), digest_size=12).hexdigest()
