"""A routine's step: what it does, how its element is recognised, and the screen that it expects."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

from devices.protocol import Name, Text
from devices.routines.patterns import ANYTHING, FIGURE, VALUE, WILDCARDS, inputs_in
from devices.routines.records import Role, SecretUse
from devices.routines.template import Template

MAX_LISTED = 40  # in any one list
MAX_OFFSET = 8


def _is_a_pattern(text: str) -> str:
    if Template(text).pieces[1::2].count(VALUE) > 1:
        raise ValueError("may hold {?} only once")
    return text


Pattern = Annotated[Text, AfterValidator(_is_a_pattern)]
Patterns = Annotated[tuple[Pattern, ...], Field(max_length=MAX_LISTED)]
Line = Annotated[int, Field(ge=0, le=10_000)]


class Part(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", hide_input_in_errors=True)


class Neighbour(Part):
    """A text that tells an element from others like it."""

    text: Pattern
    role: Role = "text"
    id: Name = ""
    # Where it is: in the element's own row or, failing that, so many elements after it (negative: before).
    offset: Annotated[int, Field(ge=-MAX_OFFSET, le=MAX_OFFSET)] = 0


class Target(Part):
    role: Role
    id: Name | None = None  # with # for its numbers; None if any will do
    push: bool = False
    texts: Patterns = ()  # each must be one of its own
    nameless: bool = False
    beside: Annotated[tuple[Neighbour, ...], Field(max_length=MAX_LISTED)] = ()
    any_case: bool = False
    is_a_hit: bool = False  # it belongs to what a search found, which must be one thing
    line: Line | None = None  # in a row of several texts, which of them the first of `texts` is
    on: bool | None = None  # a switch, before the step
    # For a choice that the prompt does not name: all that there was to choose from, which must be the same.
    among: Annotated[tuple[Patterns, ...], Field(max_length=MAX_LISTED)] | None = None

    @property
    def patterns(self) -> list[str]:
        return [*self.texts, *(neighbour.text for neighbour in self.beside)]

    @property
    def parts(self) -> list[str]:
        """Those of its texts that say only how one starts or ends, or what it contains."""
        return [text for text in self.texts if f"{{{ANYTHING}}}" in text]

    @property
    def by_input(self) -> bool:
        return bool(inputs_in(self.patterns))

    @property
    def may_have_namesakes(self) -> bool:
        """Whether another match, out of view, would be another thing."""
        has_a_figure = self.role == "button" and any(f"{{{FIGURE}}}" in text for text in self.texts)
        return self.by_input or self.is_a_hit or has_a_figure

    @property
    def words(self) -> str:
        sort = "item" if self.role == "button" and not self.push else self.role
        name = _quoted(self.texts) or (f"the {sort} named {self.id}" if self.id else f"the {sort}")
        return f"{name} beside {_quoted([each.text for each in self.beside])}" if self.beside else name


class Shown(Part):
    """A text, what a field holds, or how a switch stands."""

    text: Pattern = ""
    role: Role = "text"
    id: Name = ""
    label: Pattern = ""  # of the field or switch
    on: bool = False


AllShown = Annotated[tuple[Shown, ...], Field(max_length=MAX_LISTED)]
Landmarks = Annotated[tuple[Text, ...], Field(max_length=MAX_LISTED)]


class Expected(Part):
    app: Name = ""  # "" if any screen will do
    site: Name = ""
    landmarks: Landmarks = ()  # most must be there
    without: Landmarks = ()  # none may be there
    shows: AllShown = ()  # all must be there
    form_size: Line | None = None  # a form must not have grown

    @property
    def patterns(self) -> list[str]:
        return patterns_of(self.shows)


class Pages(Part):
    """The step's element is on one of several pages."""

    forth: Name  # the labels of the controls that turn them
    back: Name
    until: AllShown = ()


class Reading(Part):
    """How a value of the result is read from an element."""

    path: Annotated[tuple[Name, ...], Field(max_length=8)]  # of keys; none if it is the whole result
    pattern: Pattern = f"{{{VALUE}}}"
    line: Line | None = 0  # which of the element's texts; None for what a field holds
    row_size: Line | None = None  # the texts of its row, where a missing one would shift the others
    figure: bool = False  # it has digits
    number: bool = False  # it is given as a number
    decimal_mark: Literal["", ".", ","] = ""  # if the teaching showed it

    @property
    def name(self) -> str:
        return ".".join(self.path) or "result"


class Step(Part):
    action: Literal["tap", "long_press", "type", "slide", "swipe", "drag", "press", "open_app", "open_link", "read"]
    text: Pattern | None = None  # what is typed, or the app, link, key or percentage
    app_name: Name = ""  # only for its words
    manner: tuple[Literal["append", "keys", "restart"], ...] = ()
    secret: SecretUse | None = None
    target: Target | None = None
    reading: Reading | None = None
    screen: Expected = Expected()
    pages: Pages | None = None
    effect: Literal[
        "none", "pay", "transfer", "order", "uninstall", "delete", "install", "setting", "permission", "call", "post",
        "send", "other",
    ] = "none"  # fmt: skip
    sensitive: Name = ""  # the kind of stop that the guard made when it was taught
    optional: bool = False  # part of a login, or closes a pop-up: skipped if that does not come
    wait_s: Annotated[float, Field(ge=0, le=600)] = 0  # how much longer than usual its screen may take
    for_model: bool = False  # a person's mark
    untraced: Text = ""  # why it is never replayed
    source: Annotated[int, Field(ge=0)] = 0  # the recorded step that it was learnt from

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if (self.action == "read") != (self.reading is not None):
            raise ValueError("a read step, and no other, has a reading")
        if self.secret and (self.action != "type" or self.text is not None):
            raise ValueError("a secret is typed, and goes without text")
        if self.text and WILDCARDS & {*Template(self.text).names}:
            raise ValueError("its text may hold only inputs")
        if self.optional and self.sensitive:
            raise ValueError("a sensitive step cannot be optional")
        if self.untraced:
            return self
        if self.action in ("swipe", "drag"):
            raise ValueError(f"a {self.action} goes by position, so it must be untraced")
        if self.target is None and (self.secret or self.action in ("tap", "long_press", "slide", "read")):
            raise ValueError("it needs a target")
        if self.text is None and not self.secret and self.action not in ("tap", "long_press", "read"):
            raise ValueError("it needs text")
        return self

    @property
    def decided(self) -> bool:
        """Whether a model or a person must take it."""
        return self.for_model or bool(self.untraced)

    @property
    def inputs(self) -> list[str]:
        until = patterns_of(self.pages.until) if self.pages else []
        return inputs_in([self.text or "", *(self.target.patterns if self.target else []), *until])

    @property
    def patterns(self) -> list[str]:
        among = [text for option in (self.target and self.target.among) or () for text in option]
        own = [f"{{{name}}}" for name in self.inputs]
        return [*own, *among, *self.screen.patterns, self.reading.pattern if self.reading else ""]

    @property
    def words(self) -> str:
        place = self.target.words if self.target else ""
        text = "" if self.text is None else self.text
        match self.action:
            case "type":
                what = f"the secret «{self.secret.name}»" if self.secret else f"“{text}”" if self.text else ""
                verb = "Add" if "append" in self.manner else "Type" if what or self.untraced else "Type nothing"
                said = f"{verb} {what} into {place or 'whatever has the focus'}"
            case "read":
                said = f"Read the {self.reading.name if self.reading else ''} from {place or 'the screen'}"
            case "open_app":
                app = text if self.inputs else self.app_name or text
                said = f"{'Restart' if 'restart' in self.manner else 'Open'} {app}"
            case "open_link":
                said = f"Open the link {text}"
            case "press":
                said = f"Press {text.capitalize()}"
            case "slide":
                said = f"Slide {place or 'a slider'}" + (text and f" to {text}%")
            case _:
                said = f"{self.action.replace('_', '-').capitalize()} {place or 'on the screen'}"
        if self.pages:
            said += f", on the page that shows {_quoted(patterns_of(self.pages.until)) or 'it'}"
        return " ".join(said.split()) + (", if it is asked for" if self.optional else "")


class End(Part):
    """The final screen, which is checked before a job is called done."""

    screen: Expected
    gone: AllShown = ()  # what the last step took away
    # Where the last step leaves its screen in place: every text that it may add. Any other could be an error.
    may_add: Patterns | None = None
    echoes: Annotated[tuple[tuple[tuple[Name, ...], Pattern], ...], Field(max_length=MAX_LISTED)] = ()  # of inputs
    wait_s: Annotated[float, Field(ge=0, le=600)] = 0
    untraced: Text = ""  # why a model or a person must give the result

    @property
    def patterns(self) -> list[str]:
        return [*self.screen.patterns, *patterns_of(self.gone), *(self.may_add or ()), *(t for _, t in self.echoes)]

    @property
    def words(self) -> str:
        texts = [shown.text for shown in self.screen.shows if shown.text]
        return f"Check that the final screen shows {_quoted(texts[:3])}" if texts else "Check the final screen"


def patterns_of(shows: tuple[Shown, ...]) -> list[str]:
    return [pattern for shown in shows for pattern in (shown.text, shown.label) if pattern]


def _quoted(patterns: list[str] | tuple[str, ...]) -> str:
    said = " and ".join(f"“{pattern}”" for pattern in patterns)
    for wildcard in WILDCARDS:
        said = said.replace(f"{{{wildcard}}}", "…")
    return said
