"""The parts of the app's replies that are read."""

from collections.abc import Iterator
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, ConfigDict, Field, RootModel, ValidationError
from pydantic.alias_generators import to_camel

from devices.agent.drivers.base import NotDone
from devices.protocol import Name

MAX_SIDE = 5_000
MAX_APPS = 5_000

Side = Annotated[int, Field(gt=0, le=MAX_SIDE)]
Shape = TypeVar("Shape", bound=BaseModel)


class Reply(BaseModel):
    # The app spells some keys like_this and most likeThis.
    model_config = ConfigDict(alias_generator=to_camel, validate_by_name=True, allow_inf_nan=False)


class Rect(Reply):
    left: int
    top: int
    right: int
    bottom: int


class Range(Reply):
    min: float
    max: float
    current: float


class AndroidView(Reply):
    bounds_in_screen: Rect
    class_name: str = ""
    package_name: str = ""
    resource_id: str = ""
    text: str = ""
    hint: str = ""
    content_description: str = ""
    range_info: Range | None = None
    is_visible_to_user: bool = True
    is_enabled: bool = True
    is_clickable: bool = False
    is_long_clickable: bool = False
    is_scrollable: bool = False
    is_checkable: bool = False
    is_checked: bool = False
    is_selected: bool = False
    is_focused: bool = False
    is_editable: bool = False
    is_password: bool = False
    is_showing_hint_text: bool = False
    children: list["AndroidView"] = []

    @property
    def held_text(self) -> str:
        return "" if self.is_showing_hint_text or self.text == self.hint else self.text

    def walk(self) -> Iterator["AndroidView"]:
        yield self
        for child in self.children:
            yield from child.walk()


class Front(Reply):
    package_name: Name = ""
    keyboard_visible: bool = False


class Size(Reply):
    width: Side
    height: Side


class Metrics(Reply):
    width_pixels: int
    height_pixels: int


class Context(Reply):
    screen_bounds: Size
    display_metrics: Metrics | None = None


class State(Reply):
    a11y_tree: AndroidView  # of the active window alone
    phone_state: Front
    device_context: Context

    @property
    def size(self) -> tuple[int, int]:
        """The app measures the screen once, as it starts. Only its metrics turn with the phone."""
        bounds, metrics = self.device_context.screen_bounds, self.device_context.display_metrics
        has_turned = metrics and (metrics.width_pixels > metrics.height_pixels) != (bounds.width > bounds.height)
        return (bounds.height, bounds.width) if has_turned else (bounds.width, bounds.height)

    @property
    def fields(self) -> list[AndroidView]:
        return [view for view in self.a11y_tree.walk() if view.is_editable]

    @property
    def focused_field(self) -> AndroidView | None:
        return next((field for field in self.fields if field.is_focused), None)


class AwakeStatus(Reply):
    enabled: bool
    interactive: bool
    device_locked: bool


class Package(Reply):
    package_name: Name
    label: str = ""


class Packages(RootModel[Annotated[list[Package], Field(max_length=MAX_APPS)]]):
    pass


def read_as(shape: type[Shape], result: Any) -> Shape:
    try:
        return shape.model_validate(result)
    except ValidationError:
        raise NotDone("The Portal app's reply cannot be read. This version of it may not work with Handrail.") from None
