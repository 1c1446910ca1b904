"""Trees of several windows, in the shapes that vendors give them."""

import io
from itertools import permutations

import pytest
from PIL import Image, ImageDraw

from devices.agent.actions import BadMove, Tap
from devices.agent.screen.pictures import PictureNames
from devices.agent.screen.uiautomator import read_dump
from tests.support.dumps import APP, button, field, node

SIZE = (1000, 2000)
LAUNCHER = "com.sec.android.app.launcher"
BAR = node(
    (0, 0, 1000, 80), "", node((0, 0, 200, 80), "09:30", package="com.android.systemui"), package="com.android.systemui"
)
EDGE = node((940, 500, 1000, 800), desc="Edge panels", package=LAUNCHER)
GESTURES = button((0, 1950, 1000, 2000), name="gesture", package="com.example.vendor.navigation")
LOGIN = node((0, 0, 1000, 2000), "", field(0, "Password", focused=True), button(14, "Log in"))


def read(*windows, **known):
    return read_dump(f"<hierarchy>{''.join(windows)}</hierarchy>", SIZE, **known)


def keyboard(package, *keys):
    return node((0, 1200, 1000, 2000), "", *(button(14, key, package=package) for key in keys), package=package)


@pytest.mark.parametrize("strip", [EDGE, GESTURES], ids=["samsung", "gestures"])
def test_a_handle_at_the_edge_is_not_the_app_and_does_not_make_a_screen_readable(strip):
    game = node((0, 0, 1000, 2000), kind="SurfaceView")
    for windows in [(BAR, strip), (strip, game, BAR)]:
        screen = read(*windows, focused_app=APP)
        assert (screen.app, screen.usable) == (APP, False)
    assert read(strip, LOGIN).app == APP


def test_the_launcher_is_the_app_when_it_is_in_front():
    home = node((0, 0, 1000, 2000), "", button(3, "Clock", package=LAUNCHER), package=LAUNCHER)
    screen = read(EDGE, home, BAR, focused_app=LAUNCHER)
    assert (screen.app, screen.usable) == (LAUNCHER, True)


def test_of_two_apps_the_focused_one_is_in_front():
    small = node(
        (0, 1300, 1000, 2000), "", button(14, "Allow", package="com.example.other"), package="com.example.other"
    )
    assert read(small, LOGIN, focused_app="com.example.other").app == "com.example.other"
    assert read(small, LOGIN, focused_app="com.example.just.closed").app == APP


@pytest.mark.parametrize(
    ("package", "told", "keys"),
    [
        ("com.baidu.input_mi", "", ["k"]),
        ("com.tencent.wetype", "", []),
        ("org.example.keys", "org.example.keys", ["k"]),
    ],
)
def test_a_button_under_the_keyboard_is_not_tapped_whatever_the_order_of_windows(package, told, keys):
    screens = {read(*order, keyboard=told) for order in permutations([LOGIN, keyboard(package, *keys), BAR])}
    [screen] = screens
    assert [element.label for element in screen.listed] == ["Password", "Log in"]
    with pytest.raises(BadMove, match="keyboard covers"):
        Tap(element=screen.listed[1].index).aim(screen)
    assert Tap(element=screen.listed[0].index).aim(screen).target.label == "Password"


def picture(sum_="$5", caret=False):
    image = Image.new("RGB", (1080, 1200), "white")
    draw = ImageDraw.Draw(image)
    draw.text((100, 300), f"Pay {sum_}", "black", font_size=44)
    draw.rectangle((500, 600, 505, 656), "blue" if caret else "white")
    image.save(jpeg := io.BytesIO(), "JPEG", quality=80)
    return Image.open(jpeg)


def test_a_blinking_cursor_does_not_change_a_screen_with_no_tree_but_a_sum_does():
    def last_name(*pictures):
        names = PictureNames()
        return [names.name(each) for each in pictures][-1]

    on, off = picture(caret=True), picture()
    assert last_name(on, off) == last_name(off, on) == last_name(off, on, on, off, off)
    assert last_name(off, on, picture("$6")) != last_name(off, on)
    assert last_name(on, off, picture("$51")) != last_name(on, off)


def dialog(*nodes):
    return node((100, 450, 900, 900), "", *nodes)


@pytest.mark.parametrize("is_first", [True, False])
def test_a_dialog_covers_what_lies_under_it_and_no_more(is_first):
    rows = button((200, 600, 800, 700), "Pay now"), button((200, 400, 800, 560), "Partly"), button(12, "Free")
    windows = [node((0, 0, 1000, 2000), "", *rows), dialog(button((200, 600, 800, 700), "Close"))]
    screen = read(*(reversed(windows) if is_first else windows))
    assert [(e.label, e.covered, e.is_pop_up) for e in screen.listed] == [
        ("Pay now", True, False),
        ("Partly", False, False),
        ("Free", False, False),
        ("Close", False, True),
    ]
    assert screen.point_on(screen.listed[1]) == (500, 420)
    assert [e.label for e in screen.under((500, 650))] == ["Close"]


def test_what_is_covered_is_still_judged_where_no_control_of_the_cover_takes_the_touch():
    screen = read(node((0, 0, 1000, 2000), "", button((200, 600, 800, 700), "Pay now")), dialog(node(4, "A tip")))
    assert [e.label for e in screen.under((500, 650))] == ["A tip", "Pay now"]


def test_a_dialog_is_a_pop_up_even_when_the_tree_has_nothing_behind_it():
    assert [e.is_pop_up for e in read(dialog(button(4, "OK")), BAR).listed] == [True]
    assert not any(e.is_pop_up or e.covered for e in read(LOGIN, BAR, GESTURES, EDGE).listed)


def test_the_keyboard_covers_only_what_is_behind_it():
    assert [e.covered for e in read(LOGIN, keyboard("com.tencent.wetype")).listed] == [False, True]


def test_a_dump_tells_what_it_can_of_each_view():
    screen = read(
        node(
            (0, 0, 1000, 2000),
            "",
            node(0, "Orders", heading=True),
            button(1, "Open", selected=True),
            button(2, "Save", node((0, 400, 100, 500), kind="ProgressBar")),
            field(3, "Date", "31.01.2027", focusable=False),
            button(4, "", node(4, "Euro"), kind="Spinner"),
            node(5, kind="HorizontalScrollView", scrollable=True),
        )
    )
    heading, tab, _, spinner, date, currency, strip = screen.content
    assert (heading.is_heading, tab.selected, tab.checked, spinner.role) == (True, True, False, "progress")
    assert (date.read_only, currency.is_drop_down, currency.value) == (True, True, "Euro")
    assert (strip.scrolls, strip.more) == (("horizontal",), None)
