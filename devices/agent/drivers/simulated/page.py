"""What a simulated app is made of."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from devices.agent.screen import Bounds

WIDTH, HEIGHT = 540, 1000
STATUS_BAR = 44
MARGIN = 28

Style = Literal[
    "bar", "heading", "text", "error", "pair", "row", "button", "link", "field", "bubble", "icon", "app",
    "badge", "puzzle",
]  # fmt: skip
Handler = Callable[[], object]


class Effect(NamedTuple):
    """Something that happened in the world, which no Back key undoes."""

    kind: str  # "paid", "sent", "deleted" and so on
    app: str
    detail: str


@dataclass(frozen=True)
class Widget:
    style: Style
    bounds: Bounds
    text: str = ""
    detail: str = ""  # a row's second line, a pair's value, a field's hint, an icon's description
    id: str = ""
    colour: str = ""
    password: bool = False
    focused: bool = False
    on_tap: Handler | None = field(default=None, compare=False)
    on_swipe: Handler | None = field(default=None, compare=False)  # sideways


class SimulatedApp(ABC):
    name: str
    package: str
    colour: str

    def __init__(self) -> None:
        self.effects: list[Effect] = []  # the phone replaces this with its own record
        self.values: dict[str, str] = {}  # what each field holds, by id
        self.focus = ""
        self.place = ""  # which of its screens shows; "" is the first

    @abstractmethod
    def show(self, page: "Page") -> None: ...

    def go(self, place: str) -> None:
        self.place, self.focus = place, ""

    def opened(self) -> None:  # noqa: B027
        """Brought to the front. Like a real app, it is where it was left."""

    def close(self) -> None:
        self.values.clear()
        self.go("")

    def back(self) -> bool:
        """False leaves the app."""
        was_inside = bool(self.place)
        self.go("")
        return was_inside

    def record(self, kind: str, detail: str) -> None:
        self.effects.append(Effect(kind, self.package, detail))


class Page:
    """Lays widgets out from the top down."""

    def __init__(self, app: SimulatedApp) -> None:
        self.app = app
        self.widgets: list[Widget] = []
        self.on_enter: Handler | None = None
        self.has_tree = True  # false for a canvas, which shows uiautomator nothing
        self._top = STATUS_BAR

    def space(self, height: int) -> Bounds:
        box = Bounds(MARGIN, self._top, WIDTH - MARGIN, self._top + height)
        self._top = box.bottom + 14
        return box

    def add(self, widget: Widget) -> None:
        self.widgets.append(widget)

    def bar(self, title: str) -> None:
        self.add(Widget("bar", Bounds(0, STATUS_BAR, WIDTH, STATUS_BAR + 88), title, id="title"))
        self._top = STATUS_BAR + 120

    def heading(self, text: str, name: str = "") -> None:
        self.add(Widget("heading", self.space(52), text, id=name))

    def text(self, text: str, name: str = "", style: Style = "text") -> None:
        self.add(Widget(style, self.space(32 * (1 + len(text) // 42)), text, id=name))

    def pair(self, label: str, value: str, name: str = "") -> None:
        self.add(Widget("pair", self.space(56), label, value, name))

    def row(self, text: str, detail: str, on_tap: Handler, name: str = "", on_swipe: Handler | None = None) -> None:
        self.add(Widget("row", self.space(96), text, detail, name, on_tap=on_tap, on_swipe=on_swipe))

    def button(self, text: str, on_tap: Handler, name: str = "", style: Style = "button") -> None:
        self.add(Widget(style, self.space(72), text, id=name, on_tap=on_tap))

    def field(self, name: str, hint: str, password: bool = False, box: Bounds | None = None) -> None:
        def focus() -> None:
            self.app.focus = name

        value, focused = self.app.values.get(name, ""), self.app.focus == name
        box = box or self.space(76)
        self.add(Widget("field", box, value, hint, name, password=password, focused=focused, on_tap=focus))

    def composer(self, hint: str, on_send: Handler, description: str = "Send", name: str = "send") -> None:
        """A message box with a send icon, along the bottom. Enter sends too."""
        top, bottom, right = HEIGHT - 124, HEIGHT - 48, WIDTH - MARGIN
        self.field("draft", hint, box=Bounds(MARGIN, top, right - 90, bottom))
        self.add(Widget("icon", Bounds(right - 76, top, right, bottom), "", description, name, on_tap=on_send))
        self.on_enter = on_send
