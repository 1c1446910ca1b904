"""Tasks and devices as a server shows them, read leniently: other servers differ in the details."""

import json
from typing import Annotated, Any, Literal, Self, cast, get_args

from pydantic import BaseModel, BeforeValidator, ConfigDict, JsonValue, ValidationError, model_validator

from devices.agent.mcp_client.replies import UpstreamError
from devices.agent.reports import Question
from devices.protocol import AskedField, ControlType, Deed, Guarded, explain
from devices.values import storable_text

# Stands for the whole answer to a question of an unknown kind. As a field, it is kept secret.
FREE_ANSWER = AskedField(name="answer", label="Your answer")


def _as_text(value: object) -> str:
    return storable_text(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))


Text = Annotated[str, BeforeValidator(_as_text)]


class Lenient(BaseModel):
    model_config = ConfigDict(hide_input_in_errors=True)

    @model_validator(mode="before")
    @classmethod
    def _loosen(cls, given: object) -> object:
        present = {k: v for k, v in given.items() if v is not None} if isinstance(given, dict) else given
        return cls._reshape(present)

    @classmethod
    def _reshape(cls, given: Any) -> object:
        return given

    @classmethod
    def read(cls, given: object) -> Self:
        try:
            return cls.model_validate(given)
        except ValidationError as error:
            raise UpstreamError(f"The server's reply could not be read: {explain(error)}") from None


class DeviceView(Lenient):
    device_id: Text
    device_name: Text = ""
    device_model: Text = ""
    status: Text = "online"
    paused: bool = False
    busy: bool = False
    active_task_id: Text | None = None

    @property
    def online(self) -> bool:
        return self.status != "offline"


class DeviceList(Lenient):
    devices: list[DeviceView]


class Session(Lenient):
    session_id: Text


class StepView(Lenient):
    step_number: int | None = None
    summary: Text = ""
    action: Text | None = None
    thought: Text | None = None
    screenshot_url: Text | None = None

    @classmethod
    def _reshape(cls, given: Any) -> object:
        """A step in an unknown shape is shown as it came."""
        if not isinstance(given, dict):
            return {"summary": given}
        return given | {"summary": given.get("summary") or given.get("action") or _as_text(given)[:500]}


Outcome = Literal["done", "skipped", "declined", "not_carried_out"]


class Result(Lenient):
    outcome: Outcome = "done"
    summary: Text = ""
    data: JsonValue = None

    @classmethod
    def _reshape(cls, given: Any) -> object:
        if isinstance(given, str):
            return {"summary": given}
        if not isinstance(given, dict) or "summary" not in given:
            return {"data": given}
        ours = ("summary", "data", *(["outcome"] if given.get("outcome") in get_args(Outcome) else []))
        rest = {key: value for key, value in given.items() if key not in ours}
        return {"data": rest or None} | {key: given[key] for key in ours if key in given}


class Error(Lenient):
    message: Text = ""
    control_type: Text | None = None
    prompt: Text | None = None
    reason: Text | None = None
    may_have_acted: bool = True
    data: JsonValue = None

    @classmethod
    def _reshape(cls, given: Any) -> object:
        return given if isinstance(given, dict) else {"message": given}


class Handoff(Lenient):
    state: Text = "open"
    url: Text | None = None
    screenshot_url: Text | None = None
    fields: list[AskedField] = []
    stopped: Deed | None = None


class DeedView(Lenient):
    kind: Text = ""
    what: Text = ""
    recipient: Text | None = None
    sums: list[Text] = []
    certain: bool = False

    def __str__(self) -> str:
        details = filter(None, [self.what or self.kind, self.recipient, *self.sums])
        return f"{'Carried out' if self.certain else 'May have been carried out'}: {', '.join(details)}"


class TaskRef(Lenient):
    session_id: Text | None = None
    task_id: Text


class TaskPage(Lenient):
    tasks: list[TaskRef]


class TaskView(Lenient):
    status: Text = ""
    terminal: Text | None = None
    waiting_for: Text | None = None
    result: Result | None = None
    error: Error | None = None
    handoff: Handoff | None = None
    continuation_task_id: Text | None = None
    steps: list[StepView] = []
    deeds: list[DeedView] = []

    @property
    def completed(self) -> bool:
        return self.status == "completed" or bool(self.terminal)

    @property
    def paused(self) -> bool:
        return self.status == "paused" and not self.completed

    @property
    def asks(self) -> bool:
        return self.terminal == "needs_user_control"

    @property
    def outcome(self) -> Outcome | None:
        return self.result.outcome if self.result else None

    @property
    def question(self) -> Question:
        error = self.error or Error()
        prompt = error.prompt or error.message or "The phone needs a person, and did not say why."
        fields = self.handoff.fields if self.handoff else []
        if error.control_type in get_args(ControlType):
            stopped = self.handoff.stopped if self.handoff else None
            guarded = Guarded(**stopped.model_dump(), only_a_person="the phone is relayed") if stopped else None
            return Question(cast(ControlType, error.control_type), prompt, fields=fields or None, guarded=guarded)
        if error.control_type:
            prompt += f"\n\n(The service calls this kind of question “{error.control_type}”.)"
        return Question("message_user", prompt, fields=fields or [FREE_ANSWER])

    @property
    def ending(self) -> str:
        """How a task that failed ended, such as "stopped_by_user (displaced): Another task began"."""
        error = self.error or Error()
        reason = f" ({error.reason})" if error.reason else ""
        return f"{self.terminal or 'an unnamed outcome'}{reason}" + (f": {error.message}" if error.message else ".")
