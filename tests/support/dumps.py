"""Small uiautomator dumps, and a phone that shows whichever one it is given."""

from xml.sax.saxutils import quoteattr

from PIL import Image

from devices.agent.drivers.base import Observation
from devices.agent.drivers.simulated import SimulatedPhone
from devices.agent.screen.uiautomator import read_dump

APP = "com.example.app"


def node(box, text="", *children, kind="TextView", name="", desc="", package=APP, **attributes):
    """`box` is the four edges, or the number of a full-width row that is 100 pixels high."""
    box = (0, 200 + 100 * box, 1000, 300 + 100 * box) if isinstance(box, int) else box
    given = {
        "text": text,
        "content-desc": desc,
        "resource-id": name and f"{package}:id/{name}",
        "class": f"android.widget.{kind}",
        "package": package,
        "bounds": "[{},{}][{},{}]".format(*box),
    } | {key: str(value).lower() if isinstance(value, bool) else value for key, value in attributes.items()}
    return f"<node {' '.join(f'{key}={quoteattr(value)}' for key, value in given.items())}>{''.join(children)}</node>"


def button(box, text="", *children, **attributes):
    return node(box, text, *children, **{"kind": "Button", "clickable": True} | attributes)


def field(box, hint="", text="", **attributes):
    return node(box, text, kind="EditText", clickable=True, hint=hint, **attributes)


def dump(*nodes, package=APP, over=""):
    window = node((0, 0, 1000, 2000), "", *nodes, kind="FrameLayout", package=package)
    return f"<hierarchy rotation='0'>{window}{over}</hierarchy>"


async def picture_of(driver):
    """The image, and why there is none."""
    screen = (await driver.observe()).screen
    return await driver.screenshot((screen.width, screen.height))


class StillPhone(SimulatedPhone):
    """Its screen changes only when a test changes `xml`, or while `upcoming` has more."""

    def __init__(self, *nodes):
        super().__init__(pace_s=0)
        self.show(*nodes)
        self.upcoming, self.actions, self.errors = [], [], []
        self.locked = False
        self.image = Image.new("RGB", (100, 200), "white")

    def show(self, *nodes, **window):
        self.xml = dump(*nodes, **window)

    async def observe(self):
        self.xml = self.upcoming.pop(0) if self.upcoming else self.xml
        return Observation(read_dump(self.xml or "<hierarchy/>", (1000, 2000), APP), self.locked)

    async def screenshot(self, size):
        return (self.image, None) if self.image else (None, "corrupt")

    async def _note(self, *action):
        self.actions.append(action)
        if self.errors:
            raise self.errors.pop(0)

    tap = long_press = swipe = drag = set_text = append_text = send_keys = press = open_app = close_app = open_link = (
        _note
    )


class FormPhone(StillPhone):
    """Fields that take the focus and text. `accept` is what a field makes of what it is given."""

    def __init__(self, *hints, boxes=None, extra=()):
        super().__init__()
        self.hints, self.boxes, self.extra = list(hints), boxes, extra
        self.values, self.focus = [""] * len(hints), None
        self.accept = str
        self.hint_on_focus, self.shift_on_focus = None, 0

    async def observe(self):
        shift = 0 if self.focus is None else self.shift_on_focus
        fields = [
            field(
                self.boxes[at] if self.boxes else at + shift,
                (at == self.focus and self.hint_on_focus) or hint,
                self.values[at],
                focused=at == self.focus,
            )
            for at, hint in enumerate(self.hints)
        ]
        self.show(*fields, *self.extra)
        return await super().observe()

    async def tap(self, x, y):
        hit = (await self.observe()).screen.under((x, y))
        if hit and hit[0].role == "field":
            self.focus = hit[0].index

    async def set_text(self, text):
        self.values[self.focus] = self.accept(text)

    async def append_text(self, text, erase):
        await self.set_text(self.values[self.focus][: -erase or None] + text)
