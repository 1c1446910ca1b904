"""What is read for a step, and which pictures may be shown."""

from dataclasses import replace

import pytest

from devices.agent.actions import Finish, Tap
from devices.agent.guard import Guard
from devices.agent.observer import HASTY, Observer
from devices.agent.secrets.scrubbing import Scrubber
from tests.support.chain import Chain, Plans, on
from tests.support.dumps import StillPhone, button, dump, field, node

WHITE = (255, 255, 255)
CARD = {"hint": "Card number", "text": "4111 1111 1111 1111"}


class CountedPhone(StillPhone):
    def __init__(self, *nodes):
        super().__init__(*nodes)
        self.reads, self.loads_for = [], 0

    async def observe(self):
        self.reads.append("tree")
        self.loads_for -= 1
        seen = await super().observe()
        return replace(seen, screen=replace(seen.screen, loading=self.loads_for >= 0))

    async def screenshot(self, size):
        self.reads.append("picture")
        return await super().screenshot(size)

    async def tap(self, x, y):
        self.reads.append("tap")


def observer(phone, **patience):
    return Observer(phone, Guard(), Scrubber(), replace(HASTY, **patience), "en-US")


async def test_a_tap_costs_three_trees_and_one_picture():
    phone, tap = CountedPhone(button(0, "Next", name="next")), on("next", Tap)
    chain = Chain("Go on", Plans(tap, tap, Finish(success=True, summary="Done")), phone)
    await chain.start()
    looking = ["tree", "picture", "tree"]
    assert phone.reads == [*looking, "tree", "tap", *looking, "tree", "tap", *looking]
    assert all(seen.picture for seen in chain.planner.seen)
    assert all(step.screenshot for step in chain.steps)


async def test_no_picture_is_taken_unless_one_is_asked_for():
    phone = CountedPhone(node(0, "Hello"))
    assert (await observer(phone).settled()).picture is None
    assert phone.reads == ["tree", "tree"]


async def test_a_screen_that_stands_still_is_read_less_and_less_often_until_it_changes(monkeypatch):
    phone, pauses = CountedPhone(node(0, "Hello")), []
    phone.settle_s, watching = 0.05, observer(phone, settle_s=0.3)

    async def pause(seconds):
        pauses.append(seconds)

    monkeypatch.setattr("asyncio.sleep", pause)
    monkeypatch.setattr("devices.agent.view.View.age_s", 0)
    view = None
    for _ in range(30):
        view = await watching.settled(view)
    assert (pauses[:4], pauses[-1], pauses) == ([0.05] * 4, 0.3, sorted(pauses))
    phone.show(node(0, "Goodbye"))
    await watching.settled(view)
    assert pauses[-1] == 0.05


async def test_so_is_one_that_keeps_changing_while_it_loads(monkeypatch):
    phone, pauses = CountedPhone(), []
    phone.settle_s, phone.loads_for = 0.05, 30
    phone.upcoming = [dump(node(0, f"Turn {turn}")) for turn in range(30)] + [dump(node(0, "Hello"))]

    async def pause(seconds):
        pauses.append(seconds)

    monkeypatch.setattr("asyncio.sleep", pause)
    monkeypatch.setattr("devices.agent.view.View.age_s", 0)
    await observer(phone, settle_s=0.3).settled()
    assert (pauses[0], pauses[29], pauses[-1]) == (0.05, 0.3, 0.05)


async def test_a_screen_that_moves_is_followed_by_its_trees_and_pictured_once_it_is_still():
    phone = CountedPhone()
    phone.upcoming = [dump(node(row, "Hello")) for row in range(4)]
    view = await observer(phone).settled(picture=True)
    assert phone.reads == ["tree", "picture", "tree", "tree", "tree", "tree", "picture", "tree"]
    assert view.shot.before == view.screen


async def test_settling_outlasts_loading_and_takes_no_picture_of_it():
    phone = CountedPhone(node(0, "Hello"))
    phone.loads_for = 9
    assert not (await observer(phone).settled(picture=True)).screen.loading
    assert phone.reads == ["tree"] * 10 + ["picture", "tree"]


async def test_a_screen_that_loads_for_ever_is_given_as_it_is():
    phone = CountedPhone(node(0, "Hello"))
    phone.loads_for = 10**6
    view = await observer(phone, loading_s=0.1).settled(picture=True)
    assert view.screen.loading
    assert view.picture


async def test_a_driver_may_shorten_the_pause_between_two_trees(monkeypatch):
    pauses, phone = [], CountedPhone(node(0, "Hello"))

    async def sleep(seconds):
        pauses.append(seconds)

    monkeypatch.setattr("devices.agent.observer.asyncio.sleep", sleep)
    phone.settle_s = 50
    await observer(phone, settle_s=100).settled()
    assert pauses == [pytest.approx(50, abs=5)]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (node(0, "Basket"), field(3, **CARD)),
        (field(3, **CARD), node(0, "Thanks")),
        (field(3, **CARD), field(5, **CARD)),
    ],
    ids=["comes", "goes", "moves"],
)
async def test_a_picture_is_withheld_if_a_secret_may_be_anywhere_in_it(before, after):
    phone = CountedPhone()
    phone.upcoming = [dump(before), dump(after)]
    watcher = observer(phone)
    view = await watcher.pictured(await watcher.look())
    assert (view.picture, view.live_picture, await view.screenshot()) == (None, None, None)


async def test_a_secret_that_stays_put_is_blanked_while_the_rest_changes():
    phone = CountedPhone()
    phone.upcoming = [dump(field(3, **CARD), node(0, viewers)) for viewers in ("7 watching", "8 watching")]
    picture = (await observer(phone).glance(picture=True)).picture
    assert picture.getpixel((2, 52)) != WHITE == picture.getpixel((2, 22))


async def test_a_takeover_pictures_a_moving_secret_again():
    phone = CountedPhone()
    phone.upcoming = [dump(field(row, **CARD)) for row in (3, 5)]
    picture = (await observer(phone).glance(picture=True)).live_picture
    assert picture.getpixel((2, 72)) != WHITE == picture.getpixel((2, 52))
