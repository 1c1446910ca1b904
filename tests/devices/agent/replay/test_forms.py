"""A form that has been laid out anew is filled in only if each of its fields is beyond doubt."""

import pytest

from devices.agent.actions import Tap, Type
from devices.agent.run import Done
from tests.support.dumps import FormPhone, StillPhone, button, field, node
from tests.support.teaching import finish, index_of, replay, teach

PROMPT = "Find {guest} in {town} on floor {floor}"
TAUGHT = {"Guest name": "Ana", "Town": "Leeds", "Floor": "14"}
ROW = {"guest": "Ben", "town": "York", "floor": "27"}


class Desk(FormPhone):
    """Each field has a caption `below` it or above it. Any button sends the form."""

    def __init__(self, *captions, buttons=("Search",), below=False):
        super().__init__(*captions)
        self.buttons, self.below, self.sent = buttons, below, None

    async def observe(self):
        parts = []
        for at, caption in enumerate(self.hints):
            top = 300 + 250 * at
            box = field((0, top, 1000, top + 100), text=self.values[at], focused=at == self.focus)
            text = node((0, top + 105, 1000, top + 155) if self.below else (0, top - 55, 1000, top - 5), caption)
            parts += [box, text] if self.below else [text, box]
        parts += [button(13 + at, label) for at, label in enumerate(self.buttons)]
        self.show(*([node(0, "Guests found")] if self.sent else parts))
        return await StillPhone.observe(self)

    async def tap(self, x, y):
        if y >= 1500:
            self.sent = dict(zip(self.hints, self.values, strict=True))
        self.focus = (y - 300) // 250


def a_search(effect="none", **desk):
    def fill(caption):
        return lambda seen: Type(
            element=next(e.index for e in seen.screen.elements if e.caption == caption), text=TAUGHT[caption]
        )

    plans = *map(fill, TAUGHT), lambda seen: Tap(element=index_of("Search", seen), effect=effect), finish()
    return teach("Find Ana in Leeds on floor 14", PROMPT, Desk(*TAUGHT, **desk), *plans)


@pytest.mark.parametrize("taught_below", [False, True])
@pytest.mark.parametrize("below", [False, True])
@pytest.mark.parametrize(("guest", "sender"), [("Guest name", "Search"), ("Guest:", "Go"), ("Main guest name", "OK")])
async def test_fields_are_known_in_any_order_and_with_a_word_more_or_less(guest, sender, below, taught_below):
    desk = Desk("Floor", guest, "Town", buttons=[sender], below=below)
    assert isinstance(await replay(await a_search(below=taught_below), desk, **ROW).start(), Done)
    assert desk.sent == {guest: "Ben", "Town": "York", "Floor": "27"}


@pytest.mark.parametrize(
    ("captions", "buttons"),
    [
        (["Guest name", "Town", "Room"], ["Search"]),
        (["Host name", "Town", "Floor"], ["Search"]),
        (["Guest", "Name", "Floor"], ["Search"]),
        (["Guest", "Home town", "Floor"], ["Search"]),
        (["Guest", "Town", "Floor", "Host"], ["Search"]),
        (["Guest name", "Town", "Floor"], ["Check out"]),
        (["Guest name", "Town", "Floor"], ["Look up", "Next"]),
    ],
)
async def test_any_other_change_is_handed_over(captions, buttons):
    desk = Desk(*captions, buttons=buttons)
    assert (await replay(await a_search(), desk, **ROW).start()).fell_back_at
    assert desk.sent is None


async def test_a_routine_with_a_sensitive_step_allows_no_rewording():
    desk = Desk("Guest", "Town", "Floor")
    assert (await replay(await a_search(effect="order"), desk, **ROW).start()).fell_back_at == 1
    assert desk.values == ["", "", ""]


@pytest.mark.parametrize("gaps", [(40, 5), (2, 10)])
async def test_captions_above_their_fields_stay_so_even_with_a_note_under_the_last(gaps):
    before, after = gaps
    pitch, parts = 150 + before + after, []
    for at, caption in enumerate(["Guest", "Town", "Both are needed"]):
        top = 300 + pitch * at
        parts += [node((0, top, 1000, top + 50), caption), field((0, top + 50 + after, 1000, top + 150 + after))]
    screen = (await StillPhone(*parts[:-1]).observe()).screen
    assert [each.caption for each in screen.elements if each.role == "field"] == ["Guest", "Town"]
