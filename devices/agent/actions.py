"""What a planner may choose. Docstrings and descriptions are read by the model."""

from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from devices.protocol import MAX_FIELDS, AskedField, ControlType, Json, Name, Text

Index = Annotated[int, Field(ge=0, description="The number of an element on the current screen")]


class Action(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", hide_input_in_errors=True)

    thought: Text = Field(default="", description="Why, in one short sentence")
    remember: Text = Field(default="", description="A fact from this screen that a later step needs")


class Touch(Action):
    element: Index | None = None
    x: int | None = Field(default=None, description="Pixels; only when no element fits")
    y: int | None = None

    @model_validator(mode="after")
    def _has_a_place(self) -> Self:
        if self.element is None and (self.x is None or self.y is None):
            raise ValueError("give element, or both x and y")
        return self


class Tap(Touch):
    """Tap an element, or a point."""


class LongPress(Touch):
    """Press and hold an element, or a point."""


class Type(Action):
    """Replace a field's contents with text, or with a secret that the person has given."""

    element: Index
    text: Text | None = None
    secret: Name | None = Field(default=None, description="The name of a secret, in place of text")

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if (self.text is None) == (self.secret is None):
            raise ValueError("give either text or secret")
        return self


class Scroll(Action):
    """Bring into view what lies in a direction, in one list or the whole screen."""

    direction: Literal["down", "up", "left", "right"]
    element: Index | None = None


class Swipe(Action):
    """Drag a finger between two points, in pixels."""

    x: int
    y: int
    to_x: int
    to_y: int


class Press(Action):
    """Press Back, Home or Enter."""

    key: Literal["back", "home", "enter"]


class OpenApp(Action):
    """Open an installed app by its package name."""

    package: Name


class Wait(Action):
    """Wait for something to load or arrive."""

    seconds: float = Field(default=2, ge=0, le=30)


class Ask(Action):
    """Hand over to a person. need_login_details: they give the values of `fields`, which become secrets.
    need_login, captcha: they do it on the phone. message_user: any other question.
    needs_confirmation: a yes or no."""

    control_type: ControlType
    question: str = Field(min_length=1, max_length=2000)
    fields: list[AskedField] = Field(default=[], max_length=MAX_FIELDS)


class Finish(Action):
    """End the task. `success` is true only if the screen shows that it was done."""

    success: bool
    summary: Text = Field(min_length=1)
    data: Json = Field(default=None, description="The facts that the task asked for, if any, as JSON")


ACTIONS: dict[str, type[Action]] = {
    "tap": Tap,
    "long_press": LongPress,
    "type": Type,
    "scroll": Scroll,
    "swipe": Swipe,
    "press": Press,
    "open_app": OpenApp,
    "wait": Wait,
    "ask": Ask,
    "finish": Finish,
}


def name_of(action: Action) -> str:
    return next(name for name, kind in ACTIONS.items() if isinstance(action, kind))
