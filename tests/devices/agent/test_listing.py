"""What the listing tells of a screen, and how a planner reaches what is out of view."""

from dataclasses import replace

import pytest
from PIL import Image

from devices.agent.actions import Finish, Read, Scroll, Tap
from devices.agent.actions.scroll import MOST_SWIPES
from devices.agent.planners.briefing import briefing
from devices.agent.screen import Bounds, Element
from devices.agent.screen.elements import Cell
from devices.agent.screen.listing import listing
from devices.agent.screen.tree import build_screen
from devices.protocol import Guidance
from tests.support.chain import Chain, Plans
from tests.support.dumps import APP, StillPhone

FINISH = Finish(success=True, summary="Done")
DISPLAY = Bounds(0, 0, 500, 1000)


def row(number, role, *names, **more):
    return Element(role, Bounds(0, 100 * number, 500, 100 * number + 100), APP, names, **more)


def screen_of(*elements):
    return build_screen([Element("text", DISPLAY, APP, children=elements)], DISPLAY[2:], APP)


class Showing(StillPhone):
    def __init__(self, *elements):
        super().__init__()
        self.elements = elements

    async def observe(self):
        return replace(await super().observe(), screen=screen_of(*self.elements))


class LongList(Showing):
    """A heading that stays, over rows that move up by five at each swipe. It tells where every row lies."""

    def __init__(self, rows, heading="People"):
        super().__init__()
        self.rows, self.heading, self.top = rows, heading, 0
        self.draw()

    def draw(self):
        rows = [replace(each, bounds=row(at + 1 - self.top, "text").bounds) for at, each in enumerate(self.rows)]
        nowhere = Bounds(0, 0, 0, 0)
        told = [replace(e, whole=e.bounds, bounds=e.bounds if 100 <= e.bounds.top < 1000 else nowhere) for e in rows]
        self.elements = row(0, "text", self.heading), Element("list", Bounds(0, 100, 500, 1000), APP, children=(*told,))

    async def swipe(self, *path):
        self.actions.append(path)
        self.top = min(self.top + 5, len(self.rows) - 9)
        self.draw()


def people(count):
    return [row(0, "button", f"Person {number}.") for number in range(count)]


async def played(phone, *plans):
    chain = Chain("Look around", Plans(*plans, FINISH), phone)
    await chain.start()
    return [briefing(seen) for seen in chain.planner.seen]


@pytest.mark.parametrize(
    ("element", "line"),
    [
        (row(0, "text", "Orders", is_heading=True), 'text "Orders" [0,0,500,100] heading'),
        (row(0, "button", "Size", value="M", is_drop_down=True), 'button "Size" ="M" [0,0,500,100] drop-down'),
        (row(0, "field", "Due", takes="date", read_only=True), 'field "Due" [0,0,500,100] takes date read-only'),
        (row(0, "button", "Inbox", selected=True, covered=True), 'button "Inbox" [0,0,500,100] selected covered'),
        (row(0, "button", "OK", is_pop_up=True), 'button "OK" [0,0,500,100] pop-up'),
        (row(0, "slider", "Heat", value="21", position=0.4), 'slider "Heat" ="21" at 40% [0,0,500,100]'),
        (row(0, "progress"), "progress [0,0,500,100]"),
        (row(0, "list", more=("up", "down")), "list [0,0,500,100] more up and down"),
        (row(0, "list", more=()), "list [0,0,500,100] no more"),
        (row(0, "list"), "list [0,0,500,100]"),
        (row(0, "button", ids=("cart[0] x",)), 'button #"cart[0] x" [0,0,500,100]'),
    ],
)
def test_a_line_tells_what_the_phone_knows_of_an_element(element, line):
    assert listing(screen_of(element)) == [f"0 {line}"]


def test_an_id_is_given_where_no_name_singles_an_element_out():
    named = [("Save", "save"), ("Remove", "remove_1"), ("Remove", "remove_2")]
    lines = listing(screen_of(*(row(at, "button", name, ids=(id_,)) for at, (name, id_) in enumerate(named))))
    assert [line.partition(" [")[0] for line in lines] == [
        '0 button "Save"',
        '1 button "Remove" #remove_1',
        '2 button "Remove" #remove_2',
    ]


def test_cells_are_numbered_in_a_table_and_not_in_a_plain_list():
    def table(*cells):
        return Element("text", DISPLAY, APP, is_table=True, children=cells)

    wide = table(row(0, "text", "Tea", cell=Cell(4, 0)), row(1, "text", "2.50", cell=Cell(4, 1)))
    lines = listing(screen_of(wide, table(row(2, "text", "Home", cell=Cell(0, 0)))))
    assert [line.partition("]")[2] for line in lines] == [" r5c1", " r5c2", ""]


async def test_what_is_covered_is_not_tapped():
    phone = Showing(row(0, "button", "Search", covered=True), row(0, "button", "14", is_pop_up=True))
    _, refused = await played(phone, Tap(element=0))
    assert ("Element 0 is covered" in refused, phone.actions) == (True, [])


async def test_a_nameless_control_is_remembered_by_its_place():
    _, after = await played(Showing(row(0, "text", "Post"), row(3, "button")), Tap(element=1))
    assert "Tapped the nameless button at 250,350" in after


async def test_a_change_that_only_the_picture_shows_brings_the_picture():
    async def tap(*point):
        phone.image = Image.new("RGB", (100, 200), "gold")

    phone = Showing(row(0, "button", "Star"))
    phone.tap = tap
    chain = Chain("Star it", Plans(Tap(element=0), FINISH), phone)
    await chain.start()
    assert [seen.needs_picture for seen in chain.planner.seen] == [False, True]


async def test_a_text_that_is_read_stands_once_and_whole():
    letter = "Dear Ana, " + "and so on " * 50 + "yours"
    _, after = await played(Showing(row(0, "text", letter, ids=("body",))), Read(element=0))
    assert (after.count("Dear Ana"), f'0 text "{letter}" #body' in after) == (1, True)


async def test_what_is_out_of_view_is_counted_and_can_be_read_without_its_secrets():
    phone = LongList([*people(20), row(0, "field", "Password", value="hunter2", password=True)])
    first, after = await played(phone, Read())
    assert ("out of view, which read lists: 12 down" in first, "Person 19" in first) == (True, False)
    assert '- button "Person 19." [0,2000,500,2100]' in after
    assert ('- password "Password"' in after, "hunter2" in after, after.count("Person 3.")) == (True, False, 1)


async def test_one_plan_scrolls_until_a_text_comes_into_view_past_a_heading_that_says_the_same():
    phone = LongList(people(60), heading="Results for person 22.")
    _, after = await played(phone, Scroll(direction="down", text="PERSON  22."))
    assert (len(phone.actions), 'button "Person 22."' in after, "# Notice" in after) == (3, True, False)


@pytest.mark.parametrize(
    ("rows", "swipes", "why"), [(19, 3, "nothing listed moves any further"), (300, MOST_SWIPES, "swipes did not bring")]
)
async def test_scrolling_for_a_text_that_is_not_there_stops_and_drops_what_was_to_follow(rows, swipes, why):
    phone = LongList(people(rows))
    _, after = await played(phone, Scroll(direction="down", element=1, text="Nobody", then=(Tap(element=0),)))
    assert (len(phone.actions), why in after, "What was to follow" in after) == (swipes, True, True)


async def test_guidance_stops_a_scroll_between_two_swipes():
    class Guided(LongList):
        async def swipe(self, *path):
            await super().swipe(*path)
            chain.run.steer(pause=False, guidance=[Guidance(id=1, text="Stop there")])

    chain = Chain("Find", Plans(Scroll(direction="down", text="Person 50."), FINISH), Guided(people(60)))
    await chain.start()
    assert len(chain.phone.actions) == 1


async def test_scrolling_cannot_be_used_to_guess_a_secret():
    phone = LongList([*people(12), row(0, "field", "Password", value="hunter2", password=True), *people(6)])
    _, after = await played(phone, Scroll(direction="down", text="hunt"))
    assert "has not come into view" in after


def test_a_scroll_moves_the_largest_free_list_that_goes_that_way():
    page = Element("list", DISPLAY, APP, scrolls=("vertical",), covered=True)
    screen = screen_of(page, row(2, "list", scrolls=("horizontal",)), row(6, "list", scrolls=("vertical",)))
    assert [Scroll(direction=way).aim(screen).at for way in ("right", "down")] == [(375, 250), (250, 675)]
