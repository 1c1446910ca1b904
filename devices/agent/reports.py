"""What a worker has to tell of a task, and the frames that report it."""

from dataclasses import dataclass, field
from typing import Any, Literal

from pydantic import JsonValue, ValidationError

from devices import protocol
from devices.protocol import (
    Answer,
    AskedField,
    Continues,
    ControlType,
    Deed,
    Guarded,
    LoginNews,
    LoginRequest,
    TurnScreen,
)
from devices.values import storable_text


@dataclass(frozen=True)
class StepReport:
    summary: str
    action: str | None = None
    thought: str | None = None
    tokens: int | None = None
    screenshot: str | None = field(default=None, repr=False)  # base64 JPEG, to 512 KiB
    deed: Deed | None = None
    confirmed: bool = True
    model_calls: int | None = None
    record: JsonValue = field(default=None, repr=False, compare=False)
    replayed: bool = False
    login_news: LoginNews | None = None
    fell_back_at: int | None = None
    sealed_names: str | None = field(default=None, repr=False, compare=False)


@dataclass(frozen=True)
class TurnReport:
    number: int
    briefing: str
    screenshot: str | None = field(repr=False)
    show_screenshot: bool
    screen: TurnScreen | None = field(default=None, repr=False)


@dataclass(frozen=True, kw_only=True)
class _Ending:
    tokens: int | None = None  # spent since the last step
    model_calls: int | None = None
    fell_back_at: int | None = None
    record: JsonValue = field(default=None, repr=False, compare=False)  # of the last screen
    login_news: LoginNews | None = field(default=None, compare=False)
    sealed_names: str | None = field(default=None, repr=False, compare=False)


@dataclass(frozen=True)
class Done(_Ending):
    summary: str
    data: JsonValue = None
    declined: bool = False  # a person's no still stands
    skipped: bool = field(default=False, kw_only=True)  # a routine found nothing to do. The summary says why


@dataclass(frozen=True)
class Failure(_Ending):
    message: str
    terminal: Literal["agent_error", "iteration_limit"] = "agent_error"
    data: JsonValue = None
    lost_track: bool = False  # it may have acted without reporting a step
    own_fault: bool = False  # the job's inputs or program are at fault, and not the phone


@dataclass(frozen=True)
class Question(_Ending):
    control_type: ControlType
    prompt: str
    screenshot: str | None = field(default=None, repr=False)
    fields: list[AskedField] | None = None
    memo: JsonValue = None
    guarded: Guarded | None = None
    login: LoginRequest | None = None

    def answered(self, answer: Answer) -> Continues:
        """For its continuation, where no server makes one."""
        return Continues(task_id="", control_type=self.control_type, prompt=self.prompt, memo=self.memo, answer=answer)


Outcome = Done | Failure | Question


class Unreportable(Exception):
    """The server would refuse this report."""


def as_report(news: StepReport | TurnReport | Outcome, task_id: str, seq: int) -> protocol.Report:
    values: dict[str, Any] = {**vars(news), "task_id": task_id, "seq": seq}
    # Narration may be cut short. A question or a result may not: half of one could mislead.
    for name in ("thought", "message", "summary" if isinstance(news, StepReport) else None):
        if name and values.get(name):
            values[name] = storable_text(values[name][: protocol.MAX_TEXT_CHARS])
    try:
        report = _FRAMES[type(news)].model_validate(values)
    except ValidationError as error:
        raise Unreportable(protocol.explain(error)) from None
    # Daphne drops the socket without a word at this size, which would look like a network fault.
    if len(report.model_dump_json().encode()) >= protocol.MAX_FRAME_BYTES:
        raise Unreportable("it is larger than 1 MiB")
    return report


_FRAMES: dict[type, type[protocol.Report]] = {
    StepReport: protocol.Stepped,
    TurnReport: protocol.TurnOpened,
    Done: protocol.Succeeded,
    Failure: protocol.Failed,
    Question: protocol.Asked,
}
