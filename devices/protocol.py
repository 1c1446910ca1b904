"""The phone protocol, version 1: every frame, as both ends read and write them."""

import operator
import re
from typing import Annotated, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    JsonValue,
    SkipValidation,
    TypeAdapter,
    ValidationError,
    computed_field,
)

from devices.values import base64_jpeg, base64_of_at_most, json_of_at_most, storable_json, storable_text

CONNECT_PATH = "/v1/devices/connect"
RESULT_PATH = "/v1/devices/{device_id}/mcp-result"
PORTAL_PATH = "/v1/portal"  # what the Portal app dials. It speaks a protocol of its own.
PORTAL_RELEASES = "https://github.com/droidrun/mobilerun-portal/releases"

CLOSE_REVOKED = 4401
CLOSE_REPLACED = 4409

PING_INTERVAL_S = 10
SILENCE_LIMIT_S = 20
REQUEST_TIMEOUT_S = 10

MAX_FRAME_BYTES = 1024 * 1024
MAX_RESULT_BYTES = 4 * 1024 * 1024
MAX_SCREENSHOT_BYTES = 512 * 1024
MAX_MEMO_BYTES = 256 * 1024
MAX_RECORD_BYTES = 48 * 1024
MAX_TEXT_CHARS = 20_000
MAX_BRIEFING_CHARS = 200_000
MAX_NAME_CHARS = 200
MAX_FIELDS = 20
MAX_SUMS = 20


def portal_address(server_url: str) -> str:
    """What the Portal app dials to reach the server at this http or https address."""
    return "ws" + server_url.removeprefix("http") + PORTAL_PATH


Text = Annotated[str, Field(max_length=MAX_TEXT_CHARS), AfterValidator(storable_text)]
Name = Annotated[str, Field(max_length=MAX_NAME_CHARS), AfterValidator(storable_text)]
Json = Annotated[JsonValue, AfterValidator(storable_json)]
Memo = Annotated[Json, json_of_at_most(MAX_MEMO_BYTES)]
# Stored as it is, and read by `devices.routines`. Checking the type of each part would be a step's slowest check.
Record = Annotated[JsonValue, SkipValidation, AfterValidator(storable_json), json_of_at_most(MAX_RECORD_BYTES)]
Jpeg = Annotated[str, AfterValidator(base64_jpeg)]
Screenshot = Annotated[Jpeg, base64_of_at_most(MAX_SCREENSHOT_BYTES)]
Count = Annotated[int, Field(ge=0, le=2**31 - 1)]

ControlType = Literal["message_user", "needs_confirmation", "need_login", "need_login_details", "captcha"]
DeviceKind = Literal["adb", "simulated", "relay", "portal", "browser"]
AnswerKind = Literal["approve", "decline", "by_hand", "text", "fields"]
LoginPart = Literal["identity", "password", "code"]
Method = Literal["get_state", "screenshot", "input"]


class Message(BaseModel):
    # Frames can hold secrets, so an error never repeats its input.
    model_config = ConfigDict(frozen=True, hide_input_in_errors=True)


# Phone to server


class Hello(Message):
    type: Literal["hello"] = "hello"
    protocol: Literal[1]
    model: Name = ""
    busy: bool = False
    kind: DeviceKind | None = None
    can_be_driven: bool = False
    reports_deeds: bool = False  # it sends `guarded` with every stop, `deed` and `lost_track`
    can_replay: bool = False  # it records its steps, and heeds a task's `routine`, `output_schema` and `notes`
    takes_logins: bool = False  # it holds a stored login to the app that asked, and its link to the phone is private


class Lane(Message):
    type: Literal["lane"] = "lane"
    busy: bool


class Received(Message):
    type: Literal["received"] = "received"
    task_id: Name
    guidance_id: Count


class LoginNews(Message):
    """What has become of the stored passwords and codes that a job was given."""

    unsent: Annotated[list[LoginPart], Field(max_length=3)] = []  # perhaps typed, but never submitted
    name: Name | None = None  # the user name that was submitted with the others, if the job chose it or left it empty
    verdict: Literal["worked", "refused"] | None = None  # on those others, as the screen shows it

    def __bool__(self) -> bool:
        return bool(self.unsent or self.verdict) or self.name is not None


class Report(Message):
    type: Literal["report"] = "report"
    task_id: Name
    seq: Annotated[Count, Field(ge=1)]
    sealed_names: Text | None = Field(default=None, exclude_if=operator.not_)  # to keep, in place of the last
    login_news: LoginNews | None = Field(default=None, exclude_if=operator.not_)  # on a step or an ending


class Started(Report):
    kind: Literal["started"] = "started"
    runner: Annotated[Name, Field(min_length=1)]


class Deed(Message):
    """A sensitive step, as the screen described it."""

    kind: Name
    app: Name = ""
    what: Text = ""
    recipient: Name | None = None  # the screen's title or address field; None if that cannot be told
    sums: Annotated[list[Name], Field(max_length=MAX_SUMS)] = []


class Stepped(Report):
    kind: Literal["step"] = "step"
    summary: Text
    action: Name | None = None
    thought: Text | None = None
    tokens: Count | None = None
    screenshot: Screenshot | None = None
    deed: Deed | None = None  # this step carried out what was approved, or needed no approval: a `save`, or by a rule
    confirmed: bool = True  # false: it was sent to the phone, which did not say whether it happened
    model_calls: Count | None = None
    record: Record = None  # what a routine can be learnt from
    replayed: bool = False  # a routine chose it
    fell_back_at: Count | None = None  # the routine's line that it has handed over and not yet got past


class TurnElement(Message):
    number: Count
    role: Name
    label: Text = ""
    texts: list[Text] = []  # the label's parts
    value: Text = ""
    password: bool = False
    bounds: tuple[int, int, int, int]  # left, top, right, bottom, in the picture's pixels


class TurnScreen(Message):
    """A turn's screen as data, for a person who clicks through it."""

    app: Name
    width: Count
    height: Count
    elements: list[TurnElement] = []
    apps: dict[Name, Name] = {}  # each package's name
    secrets: dict[Name, Name] = {}  # by name: the field that each was asked for
    notice: Text = ""


class TurnOpened(Report):
    """A driven task waits for its caller's next action."""

    kind: Literal["turn"] = "turn"
    number: Annotated[Count, Field(ge=1)]
    briefing: Annotated[str, Field(max_length=MAX_BRIEFING_CHARS), AfterValidator(storable_text)]
    screenshot: Screenshot | None = None
    show_screenshot: bool = False
    screen: TurnScreen | None = None


class Paused(Report):
    kind: Literal["paused"] = "paused"


class Finished(Report):
    kind: Literal["finished"] = "finished"
    tokens: Count | None = None  # spent since the last step
    model_calls: Count | None = None  # likewise
    fell_back_at: Count | None = None  # as in a step
    record: Record = None  # of the last screen


class Succeeded(Finished):
    terminal: Literal["ok"] = "ok"
    summary: Text = ""
    data: Json = None
    declined: bool = False  # it stopped because of a person's no
    skipped: bool = False  # a routine found nothing to do for these inputs. The summary says why


class Failed(Finished):
    terminal: Literal["agent_error", "iteration_limit"] = "agent_error"
    message: Text = ""
    data: Json = None  # what it had found
    lost_track: bool = False  # it may have acted without reporting a step
    own_fault: bool = False  # the job's inputs or program are at fault, and another phone would fail alike


class AskedField(Message):
    name: Annotated[Name, Field(min_length=1)]
    label: Name = ""


class Control(Message):
    """A control as an operator's rule names it."""

    app: Name  # a package or, in a browser, a site
    name: Name  # its label, or else "#" and its id
    by_enter: bool = False  # it is a field, in which Enter is pressed

    @classmethod
    def named(cls, app: str, label: str, resource_id: str, by_enter: bool = False) -> Self | None:
        """None for a control with no name, or with a whole text for one."""
        name = label or (resource_id and f"#{resource_id}")
        fits = all(0 < len(each) <= MAX_NAME_CHARS for each in (app, name))
        return cls(app=app, name=name, by_enter=by_enter) if fits else None

    def __str__(self) -> str:
        return f"{'Enter in ' if self.by_enter else ''}“{self.name}” in {self.app}"


class GuardRule(Control):
    ask: Literal["always", "never"]
    kind: Name = ""  # of the stop that a "never" lifts


class CommitFacts(Message):
    """A routine's commit. Its facts are as the agent read them on the live screen."""

    kind: Name
    line: Count
    amount: Text | None = None
    recipient: Text | None = None
    text: Text | None = None
    is_helped: bool = False  # a model or a person has worked the phone in this job
    doubt: Text | None = None  # why a fact may not be what the app will act on
    place: Name = ""  # equal for two rows whose facts are read from the same spots of their screens


class Guarded(Deed):
    """The action that the guard stopped."""

    site: Name = Field(default="", exclude_if=operator.not_)  # in a browser: the registrable domain in its address bar
    commit: CommitFacts | None = Field(default=None, exclude_if=operator.not_)
    control: Control | None = Field(default=None, exclude_if=operator.not_)  # if a rule could name it
    draft: Text | None = None  # the whole of the only message that is typed; None if that cannot be told
    only_a_person: Text | None = None  # why no approval in advance may cover it


NAMES_A_PIN = re.compile(r"(?<![a-z])m?pin(?![a-z])", re.IGNORECASE)


class LoginRequest(Message):
    """What the screen itself asks for, as the agent read it. A stored login may answer it."""

    app: Name
    site: Name = ""  # in a browser: the registrable domain in its address bar
    wants: Annotated[dict[Name, LoginPart], Field(min_length=1, max_length=2 * MAX_FIELDS)]  # by field name
    box: Literal["password", "pin"] | None = None  # what the screen calls its one password box, if either
    untyped: Annotated[list[LoginPart], Field(max_length=3)] = []  # given earlier in this job, and never sent


class Asked(Finished):
    terminal: Literal["needs_user_control"] = "needs_user_control"
    control_type: ControlType
    prompt: Annotated[Text, Field(min_length=1)]
    screenshot: Screenshot | None = None
    fields: Annotated[list[AskedField], Field(max_length=MAX_FIELDS)] | None = None
    memo: Memo = None
    guarded: Guarded | None = None
    login: LoginRequest | None = None


AnyFinished = Annotated[Succeeded | Failed | Asked, Field(discriminator="terminal")]
AnyReport = Annotated[Started | Stepped | TurnOpened | Paused | AnyFinished, Field(discriminator="kind")]
PhoneFrame = Annotated[Hello | Lane | Received | AnyReport, Field(discriminator="type")]
phone_frames: TypeAdapter[PhoneFrame] = TypeAdapter(PhoneFrame)


# Server to phone


class Guidance(Message):
    id: int
    text: str


class Answer(Message):
    """An answer as the server has decided it. A phone never reads a verdict out of its words."""

    kind: AnswerKind
    text: str | None = Field(default=None, repr=False)  # with a verdict: a note that says more than that
    fields: dict[str, str] = Field(default={}, repr=False)
    stored: bool = Field(default=False, exclude_if=operator.not_)  # from a stored login
    wait_s: float = Field(default=0, exclude_if=operator.not_)  # until its one-time code is valid
    expires_s: float = Field(default=0, exclude_if=operator.not_)  # until that expires, from when the question was put

    @computed_field  # type: ignore[prop-decorator]
    @property
    def approved(self) -> bool | None:
        return {"approve": True, "decline": False}.get(self.kind)


class Continues(Message):
    task_id: str
    control_type: ControlType
    prompt: str
    memo: JsonValue = None
    answer: Answer


class Earlier(Message):
    """How an earlier job of the same session ended."""

    prompt: str
    terminal: str
    result: str


class TurnAction(Message):
    turn: int
    action: dict[str, JsonValue] = Field(repr=False)


class Note(Message):
    """A pool's standing note for the planner."""

    app: str = ""  # a package or a site; empty for every app
    text: str


class AssignedRoutine(Message):
    source: str
    rehearse: bool = False  # stop before the first commit, and report the way there
    note_stops: bool = False  # fail, rather than ask a person to take a part


class AssignedTask(Message):
    task_id: str
    status: Literal["pending", "running", "paused"]
    prompt: str
    max_steps: int
    last_seq: int = 0
    runner: str | None = None
    fresh_start: bool = False
    pause: bool = False
    guidance: list[Guidance] = []
    continues: Continues | None = None
    earlier: list[Earlier] = Field(default_factory=list, exclude_if=operator.not_)
    drive: bool = Field(default=False, exclude_if=operator.not_)
    action: TurnAction | None = Field(default=None, exclude_if=operator.not_)
    # Only for an agent that `can_replay`, and in every task of a job:
    routine: AssignedRoutine | None = Field(default=None, exclude_if=operator.not_)
    inputs: dict[str, str] = Field(default_factory=dict, exclude_if=operator.not_)
    output_schema: dict[str, JsonValue] | None = Field(default=None, exclude_if=operator.not_)
    notes: list[Note] = Field(default_factory=list, exclude_if=operator.not_)
    guard_rules: list[GuardRule] = Field(default_factory=list, exclude_if=operator.not_)
    sealed_names: str = Field(default="", exclude_if=operator.not_)  # as last reported. Only the agent can read it


class Assignment(Message):
    type: Literal["assignment"] = "assignment"
    device_id: str
    task: AssignedTask | None
    # With no task: a question is still open, so someone may yet need the screen. Sent only when true.
    handoff_open: bool = Field(default=False, exclude_if=operator.not_)


class Request(Message):
    type: Literal["request"] = "request"
    request_id: str
    method: str
    params: dict[str, JsonValue] = Field(default={}, repr=False)


class Error(Message):
    type: Literal["error"] = "error"
    message: str


ServerFrame = Annotated[Assignment | Request | Error, Field(discriminator="type")]
server_frames: TypeAdapter[ServerFrame] = TypeAdapter(ServerFrame)


# The body of the POST that answers a request


class RequestOutcome(Message):
    request_id: Name
    result: Annotated[dict[str, JsonValue], AfterValidator(storable_json)] | None = Field(None, repr=False)
    error: Text | None = None


def explain(error: ValidationError) -> str:
    """What is wrong and where, without the offending values."""
    problems = (
        (".".join(map(str, problem["loc"])), problem["msg"].removeprefix("Value error, "))
        for problem in error.errors(include_url=False, include_input=False)[:5]
    )
    text = "; ".join(f"{place}: {cause}" if place else cause for place, cause in problems)
    return storable_text(text[:1000])
