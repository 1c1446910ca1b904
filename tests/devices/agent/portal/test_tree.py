"""What the Portal app tells of a screen, and a cable does not."""

import pytest

from devices.agent.actions import BadMove, Tap
from devices.agent.drivers.portal.replies import State, ViewAction
from devices.agent.drivers.portal.tree import read_screen
from devices.agent.guard import Guard
from devices.agent.screen.elements import Cell
from devices.agent.screen.tree import whole_page
from tests.support.portal_app import state_of, view

PAGE = (0, 100, 500, 600)


def screen_of(*views, **options):
    return read_screen(State.model_validate(state_of(*views, **options)))


def button(box, text, **more):
    return view("Button", box, text=text, isClickable=True, **more)


def named(screen, label):
    return next(element for element in screen.elements if element.label == label)


def chrome(**extras):
    return {"extras": {f"AccessibilityNodeInfo.{name}": value for name, value in extras.items()}}


def test_views_are_cut_to_the_list_that_shows_them():
    rows = [button((0, top, 500, top + 200), f"At {top}") for top in (500, 900)]
    screen = screen_of(view("WebView", PAGE, *rows, isScrollable=True))
    assert [(e.label, e.bounds) for e in screen.listed if e.is_control] == [("At 500", (0, 500, 500, 600))]


def test_a_web_page_is_known_beyond_its_edges():
    shown = button((0, 550, 500, 600), "Cut", **chrome(unclippedBottom=650))
    below = button((0, 900, 500, 600), "Below", **chrome(unclippedBottom=950, offscreen=True))
    in_a_scrolled_box = button((0, 399, 500, 400), "Sliver", **chrome(offscreen=True))
    screen = screen_of(view("WebView", PAGE, shown, below, in_a_scrolled_box, isScrollable=True))
    assert screen.text == "Cut"
    page = whole_page(screen)
    assert [(e.label, e.bounds) for e in page.listed if e.is_control] == [
        ("Cut", (0, 550, 500, 650)),
        ("Below", (0, 900, 500, 950)),
    ]
    assert named(page, "Cut").path == named(screen, "Cut").path


def test_an_apps_own_list_does_not_claim_to_be_known_beyond_its_edges():
    screen = screen_of(view("RecyclerView", PAGE, button((0, 550, 500, 650), "Cut"), isScrollable=True))
    assert [(e.whole, e.bounds.bottom) for e in whole_page(screen).listed] == [(None, 600), (None, 600)]


@pytest.mark.parametrize(
    ("kind", "shape", "actions", "scrolls", "more"),
    [
        ("WebView", None, ["SCROLL_DOWN", "SCROLL_RIGHT"], ("vertical", "horizontal"), ("down", "right")),
        ("ListView", None, ["SCROLL_BACKWARD"], ("vertical",), ("up",)),
        ("ViewPager", None, ["SCROLL_FORWARD"], ("horizontal",), ("right",)),
        ("RecyclerView", (40, 1), ["SCROLL_BACKWARD", "SCROLL_FORWARD"], ("vertical",), ("up", "down")),
        ("RecyclerView", (1, 40), ["SCROLL_FORWARD"], ("horizontal",), ("right",)),
        ("RecyclerView", (9, 3), ["SCROLL_FORWARD"], (), None),
        ("ScrollView", None, [], ("vertical",), None),
    ],
)
def test_a_list_tells_its_axis_and_where_it_has_more_only_if_the_phone_does(kind, shape, actions, scrolls, more):
    told = {"collectionInfo": {"rowCount": shape[0], "columnCount": shape[1]}} if shape else {}
    offered = [ViewAction[name] for name in actions]
    [found] = screen_of(view(kind, PAGE, isScrollable=True, actions=offered, **told)).listed
    assert (found.scrolls, found.more) == (scrolls, more)


def test_what_lies_in_a_table_knows_its_cell():
    def cell(row, column, text, **item):
        box = (250 * column, 100 + 50 * row, 250 * column + 250, 150 + 50 * row)
        place = {"rowIndex": row, "columnIndex": column} | item
        return view("View", box, view("TextView", box, text=text), collectionItemInfo=place)

    cells = cell(0, 1, "Sum", isHeading=True), cell(1, 1, "12", isSelected=True)
    screen = screen_of(view("GridView", PAGE, *cells, collectionInfo={"rowCount": 2, "columnCount": 2}))
    assert [(e.label, e.cell, e.is_heading) for e in screen.listed] == [
        ("Sum", Cell(0, 1, (0, 0)), True),
        ("12", Cell(1, 1, (0, 0)), False),
    ]


def test_fields_sliders_and_progress_bars_tell_their_state():
    scale = {"type": 0, "min": 10, "max": 30, "current": 15}
    screen = screen_of(
        view("View", (0, 0, 500, 90), text="Search", isEditable=True, isShowingHintText=True),
        view("EditText", (0, 100, 500, 190), hint="Account", text="1042"),
        view("EditText", (0, 200, 500, 290), hint="Sum", isEditable=True, inputType=0x2002),
        view("SeekBar", (0, 300, 500, 390), rangeInfo=scale),
        view("SeekBar", (0, 400, 500, 490), rangeInfo=scale, stateDescription="Quiet"),
        view("ProgressBar", (0, 500, 500, 590), rangeInfo=scale),
    )
    assert [(e.role, e.value, e.position, e.read_only, e.takes) for e in screen.listed] == [
        ("field", "", None, False, "text"),
        ("field", "1042", None, True, "text"),
        ("field", "", None, False, "number"),
        ("slider", "15", 0.25, False, "text"),
        ("slider", "Quiet", 0.25, False, "text"),
        ("progress", "", 0.25, False, "text"),
    ]
    assert screen.listed[0].label == "Search"


def test_of_the_windows_over_the_app_the_first_takes_the_tap():
    box = (100, 400, 400, 500)
    top = view("FrameLayout", (0, 0, 500, 1000), button(box, "Pay now"), windowId=3)
    middle = view("FrameLayout", box, button(box, "Details"), windowId=2)
    screen = screen_of(button(box, "Close"), top, middle)
    assert [(e.label, e.covered) for e in screen.listed] == [("Close", True), ("Details", True), ("Pay now", False)]
    assert Guard().judge(Tap(x=250, y=450).aim(screen), screen).kind == "pay"


def test_a_button_that_may_lie_partly_under_the_keyboard_is_touched_at_its_upper_edge():
    screen = screen_of(button((0, 100, 500, 200), "High"), button((0, 600, 500, 760), "Low"), keyboard=True)
    assert screen.point_on(named(screen, "High")) == (250, 150)
    assert screen.point_on(named(screen, "Low")) == (250, 620)
    assert screen.under((250, 680))[0].on_keyboard


def test_a_view_that_reaches_the_bottom_does_not_make_the_keyboard_vanish():
    screen = screen_of(view("EditText", (0, 100, 500, 1000), hint="Note", isEditable=True), keyboard=True)
    assert screen.under((250, 800))[0].on_keyboard
    assert screen.point_on(named(screen, "Note"))[1] < 500


def test_a_web_pages_dialog_covers_what_is_under_it():
    dialog = view("android.app.Dialog", (0, 300, 500, 600), button((0, 400, 500, 500), "Got it"))
    screen = screen_of(view("WebView", PAGE, dialog, button((0, 400, 500, 500), "Next"), isScrollable=True))
    assert [(e.is_pop_up, e.covered) for e in screen.listed] == [(False, False), (True, False), (False, True)]
    with pytest.raises(BadMove, match="covered"):
        Tap(element=named(screen, "Next").index).aim(screen)


def test_a_tree_as_deep_as_a_cable_allows_is_read():
    tree = view("TextView", (0, 0, 500, 90), text="Deep")
    for _ in range(190):
        tree = view("View", (0, 0, 500, 90), tree)
    assert screen_of(tree).text == "Deep"
