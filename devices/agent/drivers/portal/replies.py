"""The parts of the app's replies that are read."""

from collections.abc import Iterator
from enum import IntEnum
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, ConfigDict, Field, RootModel, ValidationError, field_validator
from pydantic.alias_generators import to_camel

from devices.agent.drivers.base import NotDone
from devices.agent.screen import Bounds
from devices.protocol import Name

MAX_SIDE = 5_000
MAX_APPS = 5_000
UNREADABLE = "The Portal app's reply cannot be read. This version of it may not work with Handrail."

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


class Collection(Reply):
    row_count: int = -1
    column_count: int = -1


class CollectionItem(Reply, frozen=True):
    row_index: int = -1
    column_index: int = -1
    is_heading: bool = False
    is_selected: bool = False


class WebExtras(Reply):
    """What Chrome adds to a web page's views."""

    is_off_screen: bool = Field(False, alias="AccessibilityNodeInfo.offscreen")
    left: int | None = Field(None, alias="AccessibilityNodeInfo.unclippedLeft")
    top: int | None = Field(None, alias="AccessibilityNodeInfo.unclippedTop")
    right: int | None = Field(None, alias="AccessibilityNodeInfo.unclippedRight")
    bottom: int | None = Field(None, alias="AccessibilityNodeInfo.unclippedBottom")

    model_config = ConfigDict(validate_by_name=False, frozen=True)  # any app may add keys of its own


class ViewAction(IntEnum):
    """Android's ids for what a view offers to do."""

    SCROLL_FORWARD = 0x1000
    SCROLL_BACKWARD = 0x2000
    SCROLL_UP = 0x01020038
    SCROLL_LEFT = 0x01020039
    SCROLL_DOWN = 0x0102003A
    SCROLL_RIGHT = 0x0102003B
    IME_ENTER = 0x01020054


class AndroidView(Reply):
    bounds_in_screen: Rect
    class_name: str = ""
    package_name: str = ""
    resource_id: str = ""
    text: str = ""
    hint: str = ""
    content_description: str = ""
    state_description: str = ""
    window_id: int | None = None
    input_type: int = 0
    range_info: Range | None = None
    collection_info: Collection | None = None
    collection_item_info: CollectionItem = CollectionItem()
    extras: WebExtras = WebExtras()
    actions: list[int] = Field([], alias="actionList")
    is_visible_to_user: bool = True
    is_enabled: bool = True
    is_clickable: bool = False
    is_long_clickable: bool = False
    is_scrollable: bool = False
    is_checkable: bool = False
    is_checked: bool = False
    is_selected: bool = False
    is_heading: bool = False
    is_multi_line: bool = False
    is_focusable: bool = True
    is_focused: bool = False
    is_editable: bool = False
    is_password: bool = False
    is_showing_hint_text: bool = False
    children: list["AndroidView"] = []

    @field_validator("actions", mode="before")
    @classmethod
    def _only_their_ids(cls, actions: Any) -> Any:
        """Keep each action's id. Being Python, this also lets other threads run while a large tree is read."""
        return [each.get("id") for each in actions if isinstance(each, dict)] if isinstance(actions, list) else actions

    @property
    def bounds(self) -> Bounds:
        box = self.bounds_in_screen
        return Bounds(box.left, box.top, box.right, box.bottom)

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
    a11y_tree: AndroidView
    phone_state: Front
    device_context: Context
    is_whole: bool = True  # false once we have asked for only what lies on the display

    @property
    def windows(self) -> list[AndroidView]:
        """From the bottom up. The app adds those over the active one to its children, the top-most first."""
        root = self.a11y_tree
        own = [child for child in root.children if child.window_id == root.window_id]
        others = [child for child in root.children if child.window_id != root.window_id]
        return [root.model_copy(update={"children": own}), *reversed(others)]

    @property
    def has_turned(self) -> bool:
        """Whether the screen has turned since the app started and measured it. Only its metrics turn along."""
        bounds, metrics = self.device_context.screen_bounds, self.device_context.display_metrics
        return bool(metrics and (metrics.width_pixels > metrics.height_pixels) != (bounds.width > bounds.height))

    @property
    def size(self) -> tuple[int, int]:
        bounds = self.device_context.screen_bounds
        return (bounds.height, bounds.width) if self.has_turned else (bounds.width, bounds.height)

    @property
    def fields(self) -> list[AndroidView]:
        return [view for view in self.a11y_tree.walk() if view.is_editable]

    @property
    def focused_field(self) -> AndroidView | None:
        return next((field for field in self.fields if field.is_focused), None)


class AwakeStatus(Reply):
    enabled: bool
    interactive: bool
    device_locked: bool  # behind a PIN, pattern or password
    keyguard_locked: bool = False  # the lock screen shows, even one that a swipe removes


class Version(RootModel[Name]):
    pass


class Time(RootModel[Annotated[int, Field(ge=0, lt=10**13)]]):
    """Milliseconds since 1970."""


class TimeZone(Reply):
    timezone: Name


class Package(Reply):
    package_name: Name
    label: str = ""


class Packages(RootModel[Annotated[list[Package], Field(max_length=MAX_APPS)]]):
    pass


def read_as(shape: type[Shape], result: Any) -> Shape:
    try:
        return shape.model_validate(result)
    except ValidationError:
        raise NotDone(UNREADABLE) from None
