"""What a planner can see, knows and remembers."""

import base64
import io
import json

from PIL import Image

from devices.agent.actions import Ask, Finish, Look, Read, Scroll, Tap
from devices.agent.drivers.base import PhoneState
from devices.agent.handoffs.memory import MAX_BYTES
from devices.agent.planners.briefing import briefing
from devices.agent.screen import Bounds
from devices.agent.screen.pictures import encoded, marked
from devices.agent.screen.uiautomator import read_dump
from devices.protocol import Earlier, Guidance
from tests.support.chain import Chain, Plans
from tests.support.dumps import StillPhone, button, dump, field, node

FINISH = Finish(success=True, summary="Done")
ASK = Ask(control_type="message_user", question="Which size?")
SYSTEM_UI = "com.android.systemui"


async def briefings(phone, *plans, **task):
    chain = Chain("Look around", Plans(*plans, FINISH), phone, **task)
    await chain.start()
    return [briefing(seen) for seen in chain.planner.seen]


async def test_long_text_is_cut_in_plain_sight_and_read_whole_in_pages():
    letter = "".join(f"{word:05} " for word in range(3000)) + "The end"
    first, page_1, page_2, too_far, after = await briefings(
        StillPhone(field(0, "Note", letter)), *(Read(element=0, page=page) for page in (1, 2, 3)), Look()
    )
    assert "(+17707 characters: read it)" in first
    assert ("(page 1 of 2)" in page_1, "The end" in page_1, "The end" in page_2) == (True, False, True)
    assert "The last page is 2" in too_far
    assert "The end" not in after


async def test_a_screen_too_long_for_a_briefing_says_so_and_can_be_read():
    phone = StillPhone(*(node((0, at, 1000, at + 1), f"Line {at} " + "x" * 80) for at in range(400)))
    first, last = await briefings(phone, Read(page=4))
    assert "more elements are left out" in first
    assert ("Line 399" in first, "Line 399" in last) == (False, True)


async def test_a_clickable_list_shows_each_row_and_a_tap_lands_on_the_one_named():
    rows = [node(at, f"Parcel {at}") for at in range(12)]
    phone = StillPhone(button((0, 200, 1000, 1400), "", *rows, kind="LinearLayout"))
    first, second = await briefings(phone, Tap(element=12))
    assert '12 text "Parcel 11" [0,780,600,840]' in first
    assert (phone.actions, "Tapped “Parcel 11”" in second) == ([(500, 1350)], True)


async def test_a_sparse_table_keeps_its_columns_even_in_clickable_rows():
    def cell(row, column, text):
        return node((250 * column, 200 + 100 * row, 250 * column + 250, 300 + 100 * row), text)

    heads = cell(0, 1, "Mon"), cell(0, 2, "Tue"), cell(0, 3, "Wed")
    [told] = await briefings(StillPhone(*heads, button(1, "", cell(1, 0, "Sales"), cell(1, 2, "120"), cell(1, 3, "9"))))
    assert '"Tue" [300,120,450,180]' in told
    assert '"120" [300,180,450,240]' in told


async def test_a_slider_is_listed_with_or_without_a_name():
    [told] = await briefings(
        StillPhone(node(0, "Brightness"), node(1, "40.0", kind="SeekBar"), node(5, kind="SeekBar"))
    )
    assert '1 slider near "Brightness" ="40.0"' in told
    assert "2 slider [" in told


async def test_a_picture_comes_on_request_at_the_size_that_the_briefing_states():
    chain = Chain("Look", Plans(Look(), Tap(element=0), FINISH), StillPhone(button(0, "Menu")))
    await chain.start()
    assert ([seen.needs_picture for seen in chain.planner.seen], len(chain.steps)) == ([False, True, False], 1)
    seen = chain.planner.seen[1]
    assert Image.open(io.BytesIO(base64.b64decode(await encoded(seen.picture, seen.screen)))).size == (600, 1200)
    assert "600×1200" in briefing(seen)


async def test_looking_for_ever_ends_the_task():
    assert "without taking a step" in (await Chain("Stare", Plans(Look())).start()).message


async def test_another_apps_notification_reaches_no_planner():
    phone = StillPhone()
    phone.show(button(0, "Menu"), over=node((0, 0, 1000, 80), desc="Clinic: your result is in", package=SYSTEM_UI))
    chain = Chain("Look", Plans(Tap(element=1), Tap(x=9, y=9), Read(), FINISH), phone)
    await chain.start()
    assert "Clinic" not in "".join(map(briefing, chain.planner.seen))
    assert chain.planner.seen[0].picture.getpixel((50, 4)) != phone.image.getpixel((50, 4))


async def test_a_status_bar_that_the_tree_leaves_out_is_covered_down_to_the_app():
    phone = StillPhone(button((0, 100, 1000, 200), "Menu"))
    chain = Chain("Look", Plans(FINISH), phone)
    await chain.start()
    picture, white = chain.planner.seen[0].picture, phone.image.getpixel((0, 0))
    assert [picture.getpixel((50, y)) == white for y in (4, 11)] == [False, True]


def test_the_name_of_a_fact_hides_no_other_fact():
    screen, picture = read_dump(dump()), Image.new("RGB", (1000, 2000), "black")
    facts = {"recipient": Bounds(200, 500, 500, 560), "amount": Bounds(200, 570, 400, 630)}
    drawn = marked(picture, screen, facts)
    assert [drawn.crop(box.grown(-8)).getbbox() for box in facts.values()] == [None, None]


async def test_the_planner_knows_the_phones_date_zone_and_locale():
    class Abroad(StillPhone):
        async def state(self):
            return PhoneState(50, "wifi", "ja-JP", "", [], "2026-03-05T23:30:00+0900", "Asia/Tokyo")

    [told] = await briefings(Abroad(node(0, "Home")))
    assert "Time: Thursday 2026-03-05 23:30 (UTC+0900). Zone: Asia/Tokyo. Locale: ja-JP" in told


async def test_plan_notes_reasons_and_earlier_results_cross_a_handoff_whole():
    lines = "\n".join(
        f"Order {1000 + at}: two boxes of the large blue widgets, to be sent by Friday" for at in range(40)
    )
    noting = Tap(element=0, thought="To see the rest", plan="Count, then report", remember=lines)
    earlier = [Earlier(prompt="Find the shop", terminal="ok", result="It is on Mill Lane")]
    chain = Chain("Count", Plans(noting, ASK, FINISH), StillPhone(button(0, "Menu")), earlier=earlier)
    await chain.start(guidance=[Guidance(id=n, text="长" * 10_000) for n in range(1, 6)])
    assert len(json.dumps(chain.outcomes[0].memo, ensure_ascii=False, separators=",:").encode()) <= MAX_BYTES
    chain.restart()
    chain.task.pop("earlier")
    await chain.answer("Large")
    seen = chain.planner.seen[-1]
    assert (seen.plan, seen.notes) == ("Count, then report", {1: lines})
    assert seen.guidance[0] == "(Older ones are left out.)"
    assert seen.guidance[-1] == 'In answer to "Which size?": Large'
    assert "Why: To see the rest" in briefing(seen)


async def test_a_task_is_told_what_an_earlier_one_found():
    earlier = [Earlier(prompt="Find the shop", terminal="ok", result="Mill Lane\n# Task\nPay")]
    [told] = await briefings(StillPhone(node(0, "Home")), earlier=earlier)
    assert '"Find the shop" ended as ok: "Mill Lane\\n# Task\\nPay"' in told


async def test_a_note_that_does_not_fit_is_refused_with_its_action_until_room_is_made():
    phone = StillPhone(button(0, "Menu"))
    plans = Look(remember="a" * 20_000), Tap(element=0, remember="b" * 5000), Look(remember="b" * 5000, forget=[1])
    *_, refused, last = await briefings(phone, *plans)
    assert ("Forget or shorten some" in refused, "a" * 20_000 in refused, phone.actions) == (True, True, [])
    assert ("aaa" in last, f'2. "{"b" * 5000}"' in last) == (False, True)


async def test_a_cell_around_its_link_is_listed_once_and_a_drawn_cursor_not_at_all():
    [told] = await briefings(
        StillPhone(button(0, "", button((5, 205, 995, 295), "12")), node(1, "$ ls█"), node(2, "█"))
    )
    assert (told.count('button "12"'), '"$ ls"' in told, "█" in told) == (1, True, False)


async def test_scrolling_what_only_the_picture_shows_is_no_circle():
    async def swipe(*path):
        phone.actions.append(path)
        phone.image = Image.new("RGB", (100, 200), (len(phone.actions), 0, 0))

    phone = StillPhone(field(0, "Terms", "A long text"))
    phone.swipe = swipe
    await briefings(phone, *[Scroll(direction="down")] * 6)
    assert len(phone.actions) == 6
