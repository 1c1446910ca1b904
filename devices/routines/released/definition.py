"""Format 1, in which earlier versions stored and exported a routine: a list of steps as JSON.

Its texts are patterns, with {an input}, {#} for any figure or date, {*} for any text, and {?} for the value to read.
"""

from collections.abc import Iterator
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, JsonValue, ValidationError, model_validator

from devices.protocol import Json, Name, Text, explain
from devices.routines.errors import RoutineError
from devices.routines.program import MAX_INPUTS
from devices.routines.template import Template

FIGURE, ANYTHING, VALUE = "#", "*", "?"
WILDCARDS = {FIGURE, ANYTHING, VALUE}
MAX_STEPS = 200
MAX_LISTED = 40

Role = Literal["button", "field", "switch", "slider", "list", "text"]
Pattern = Annotated[Text, AfterValidator(lambda text: Template(text) and text)]
Patterns = Annotated[tuple[Pattern, ...], Field(max_length=MAX_LISTED)]
Landmarks = Annotated[tuple[Text, ...], Field(max_length=MAX_LISTED)]  # each is "role #id" or "role words"
Keys = Annotated[tuple[Name, ...], Field(max_length=8)]  # of a value in the result; none if it is the whole result
Count = Annotated[int, Field(ge=0, le=10_000)]


def inputs_in(*patterns: str) -> list[str]:
    return [name for pattern in patterns for name in Template(pattern).names if name not in WILDCARDS]


class _Part(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", hide_input_in_errors=True)


class Neighbour(_Part):
    text: Pattern
    role: Role = "text"
    id: Name = ""
    offset: int = 0  # 0: in the element's own row. Otherwise so many elements after it, or before


class ReleasedTarget(_Part):
    role: Role
    id: Name | None = None  # with # for its numbers
    push: bool = False
    texts: Patterns = ()  # each is one of its own
    nameless: bool = False
    beside: Annotated[tuple[Neighbour, ...], Field(max_length=MAX_LISTED)] = ()
    any_case: bool = False
    is_a_hit: bool = False  # it is what a search found
    line: Count | None = None  # in a row of several texts, which of them the first of `texts` is
    on: bool | None = None  # a switch, before the step
    among: Annotated[tuple[Patterns, ...], Field(max_length=MAX_LISTED)] | None = None  # all there was to choose from

    @property
    def patterns(self) -> list[str]:
        return [*self.texts, *(each.text for each in self.beside)]


class Shown(_Part):
    """A text, what a field holds, or how a switch stands."""

    text: Pattern = ""
    role: Role = "text"
    id: Name = ""
    label: Pattern = ""  # of the field or switch
    on: bool = False


AllShown = Annotated[tuple[Shown, ...], Field(max_length=MAX_LISTED)]


class Expected(_Part):
    app: Name = ""
    site: Name = ""
    landmarks: Landmarks = ()  # most must be there
    without: Landmarks = ()  # none may be there
    shows: AllShown = ()  # all must be there
    form_size: Count | None = None


class Pages(_Part):
    """The step's element is on one of several pages."""

    forth: Name
    back: Name
    until: AllShown = ()


class ReleasedReading(_Part):
    path: Keys
    pattern: Pattern = f"{{{VALUE}}}"
    line: Count | None = 0  # which of the element's texts; None for what a field holds
    row_size: Count | None = None
    figure: bool = False  # it has digits
    number: bool = False  # it is given as a number
    decimal_mark: Literal["", ".", ","] = ""


class ReleasedSecret(_Part):
    name: str
    captcha: bool = False


class ReleasedStep(_Part):
    action: Literal["tap", "long_press", "type", "slide", "swipe", "drag", "press", "open_app", "open_link", "read"]
    text: Pattern | None = None  # what is typed, or the app, link, key or percentage
    app_name: Name = ""
    manner: tuple[Literal["append", "keys", "restart"], ...] = ()
    secret: ReleasedSecret | None = None
    target: ReleasedTarget | None = None
    reading: ReleasedReading | None = None
    screen: Expected = Expected()
    pages: Pages | None = None
    effect: Name = "none"
    sensitive: Name = ""  # the kind of stop that the guard made when it was taught
    optional: bool = False  # part of a login, or closes a pop-up
    wait_s: float = 0
    for_model: bool = False  # a person's mark
    untraced: Text = ""  # why it was never replayed
    source: int = 0

    @property
    def is_sensitive(self) -> bool:
        return bool(self.sensitive) or self.effect != "none"

    @property
    def is_decided(self) -> bool:
        return self.for_model or bool(self.untraced)


class End(_Part):
    """The final screen."""

    screen: Expected
    gone: AllShown = ()  # what the last step took away
    may_add: Patterns | None = None  # where that step leaves its screen in place: every text that it may add
    echoes: Annotated[tuple[tuple[Keys, Pattern], ...], Field(max_length=MAX_LISTED)] = ()  # results that are inputs
    wait_s: float = 0
    untraced: Text = ""  # why a model or a person must give the result


class Definition(_Part):
    handrail_routine: Literal[1]
    name: Name = ""
    prompt: Annotated[Pattern, Field(min_length=1)]
    output_schema: Json = None
    steps: Annotated[tuple[ReleasedStep, ...], Field(min_length=1, max_length=MAX_STEPS)]
    end: End
    forms: JsonValue = None

    @model_validator(mode="after")
    def _holds_together(self) -> Self:
        known = Template(self.prompt).names
        if unknown := [name for name in inputs_in(*self._patterns()) if name not in known]:
            raise ValueError(f"a step uses {{{unknown[0][:60]}}}, which the prompt does not have")
        paths = {*(step.reading.path for step in self.steps if step.reading), *(path for path, _ in self.end.echoes)}
        if any(path[:size] in paths for path in paths for size in range(len(path))):
            raise ValueError("one result lies inside another")
        return self

    def _patterns(self) -> Iterator[str]:
        shown = [*self.end.screen.shows, *self.end.gone]
        for step in self.steps:
            shown += [*step.screen.shows, *(step.pages.until if step.pages else ())]
            yield from (step.text or "", step.reading.pattern if step.reading else "")
            if step.target:
                yield from step.target.patterns
                yield from (text for option in step.target.among or () for text in option)
        yield from (text for each in shown for text in (each.text, each.label))
        yield from (text for _, text in self.end.echoes)


def read_definition(written: JsonValue) -> Definition:
    if not isinstance(written, dict) or "handrail_routine" not in written:
        raise RoutineError("The file is not a routine: it is JSON, but has no handrail_routine key.")
    if written["handrail_routine"] != 1:
        raise RoutineError("The file is not in format 1, the only JSON that Handrail reads as a routine.")
    try:
        definition = Definition.model_validate(written)
    except ValidationError as error:
        raise RoutineError(f"The routine is not valid: {explain(error)}") from None
    names = Template(definition.prompt).names
    if len(names) > MAX_INPUTS or WILDCARDS.intersection(names):
        raise RoutineError(f"A routine may have {MAX_INPUTS} inputs at most, and none named #, * or ?.")
    return definition
