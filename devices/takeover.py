"""What the phone protocol carries while a person works a phone: their input, and the live screen."""

from typing import Annotated, Literal

from pydantic import Field, TypeAdapter

from devices.protocol import Jpeg, Message, Text

Fraction = Annotated[float, Field(ge=0, le=1)]


class TapInput(Message):
    kind: Literal["tap"] = "tap"
    x: Fraction
    y: Fraction


class SwipeInput(Message):
    kind: Literal["swipe"] = "swipe"
    x: Fraction
    y: Fraction
    to_x: Fraction
    to_y: Fraction


class TextInput(Message):
    kind: Literal["text"] = "text"
    text: Text = Field(repr=False)


class KeyInput(Message):
    kind: Literal["key"] = "key"
    key: Literal["back", "home", "enter"]


Input = Annotated[TapInput | SwipeInput | TextInput | KeyInput, Field(discriminator="kind")]
inputs: TypeAdapter[Input] = TypeAdapter(Input)


class LiveElement(Message):
    label: Text = ""
    bounds: tuple[int, int, int, int]  # left, top, right, bottom, in the screen's pixels


class LiveScreen(Message):
    image: Jpeg | None  # None for a secure window
    width: Annotated[int, Field(gt=0)]
    height: Annotated[int, Field(gt=0)]
    elements: list[LiveElement] = []
