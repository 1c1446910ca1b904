"""The browser phone's fingers and keyboard, its frames and its tabs."""

import pytest

from devices.agent.drivers.base import NotDone
from devices.agent.secrets.owners import owner_of
from tests.devices.agent.browser.pages import IN_A_BROWSER, comes_to_show, in_view, loaded, on_page, tap

pytestmark = IN_A_BROWSER
ROWS = "".join(f'<div style="height: 50px">Row {number}</div>' for number in range(40))


async def test_a_narrow_page_fills_the_width_and_is_touched_where_it_is_drawn(show):
    phone = await show(
        """<div style="margin: 50px 0 0 90px; height: 30px; background: red"
        onclick="this.textContent = event.pageX + ',' + event.pageY">Here</div>""",
        viewport="width=180",
    )
    box = (await in_view(phone))["Here"].bounds
    assert (box.left, box.right) == (540, 1080)
    picture, _ = await phone.screenshot(await phone.size())
    scale = picture.width / 1080
    corner = picture.getpixel((round((box.right - 9) * scale), round((box.bottom - 9) * scale)))
    assert corner == pytest.approx((255, 0, 0), abs=8)  # it has been a JPEG
    await tap(phone, "Here")
    assert "135,65" in await in_view(phone)


async def test_a_swipe_scrolls_its_box_exactly_and_then_the_page(show):
    phone = await show(f'<div id=box style="height: 600px; overflow: auto">{ROWS}</div><p style="height: 900px">End')

    async def swipe(distance):
        before = await on_page(phone)
        await phone.swipe(500, 1900, 500, 1900 - distance)
        after = await on_page(phone)
        return [before[label].bounds.top - after[label].bounds.top for label in ("Row 5", "End")]

    assert await swipe(600) == [600, 0]
    box = next(element for element in (await loaded(phone)).elements if element.id == "box")
    assert (box.role, box.scrolls, box.more) == ("list", ("vertical",), ("up", "down"))
    assert [await swipe(1500) for _ in range(3)][-1] == [600, 0]
    assert await swipe(300) == [300, 300]


@pytest.mark.parametrize("direction", ["ltr", "rtl"])
async def test_all_of_a_wide_page_can_be_reached(show, direction):
    phone = await show(
        f"""<script>document.dir = "{direction}"</script><div style="width: 2000px; text-align: end">
        <button onclick="this.textContent = 'Reached'">Edge</button></div>"""
    )
    assert "Edge" in await on_page(phone)
    way, start, end = ("right", 1000, 100) if direction == "ltr" else ("left", 100, 1000)
    assert way in (await loaded(phone)).elements[1].more
    for _ in range(6):
        await phone.swipe(start, 900, end, 900)
    assert way not in (await loaded(phone)).elements[1].more
    await tap(phone, "Edge")
    assert "Reached" in await in_view(phone)


async def test_a_menu_that_opens_on_hovering_opens_on_a_tap_even_just_after_a_scroll(phone, show):
    await phone.fresh_start()
    await show(
        """<style>p { display: none } div:hover > p { display: block }</style>
        <main style="width: 600px; text-align: end; padding: 200px 0 900px">
        <div><button>Actions</button><p>Update</p></div></main>"""
    )
    await phone.swipe(1000, 900, 100, 900)
    await phone.swipe(500, 900, 500, 600)
    await tap(phone, "Actions")
    assert "Update" in await in_view(phone)


async def test_a_swipe_moves_a_slider(show):
    phone = await show("<input type=range aria-label=Volume value=0 style='width: 300px'>")
    track = (await in_view(phone))["Volume"].bounds
    await phone.swipe(track.left + 20, track.centre[1], *track.centre)
    assert (await in_view(phone))["Volume"].position == pytest.approx(0.5, abs=0.03)


async def test_a_drop_down_opens_a_list_of_all_its_options(show):
    options = "".join(f"<option>Size {number}" for number in range(300))
    phone = await show(
        f"<select aria-label=Size onchange='said.textContent = `Got ${{value}}`'>{options}</select><p id=said>"
    )
    await tap(phone, "Size")
    assert (await on_page(phone))["Size 299"].is_pop_up
    assert (await in_view(phone))["Size 0"].selected
    assert "Size 24" not in await in_view(phone)
    assert (await phone.screenshot((540, 1200)))[0].size == (540, 1200)
    await phone.swipe(500, 2200, 500, 400)
    await tap(phone, "Size 24")
    shown = await in_view(phone)
    assert (shown["Size"].value, "Got Size 24" in shown) == ("Size 24", True)
    await tap(phone, "Size")
    await phone.press("back")
    assert (await in_view(phone))["Size"].value == "Size 24"


@pytest.mark.parametrize(
    ("field", "text"),
    [
        ("<input value=old>", "Grüße"),
        ("<input value=old>", ""),
        ("<input type=number value=1>", "12.5"),
        ("<input type=time value=09:30>", "13:05"),
        ("<input type=date>", "2031-03-14"),
        ("<input type=datetime-local>", "2031-03-14T13:05"),
        ("<textarea>old</textarea>", "one\ntwo"),
        ("<div contenteditable>old <b>words</b></div>", "new"),
    ],
)
async def test_text_replaces_what_a_field_holds(show, field, text):
    phone = await show(f"<div oninput='window.heard = true'>{field}</div>")
    with pytest.raises(NotDone, match="focus"):
        await phone.set_text(text)
    await phone.tap(*(await loaded(phone)).elements[-1].bounds.centre)
    await phone.set_text(text)
    assert (await loaded(phone)).focused.value == text
    assert await phone.page.evaluate("heard")


async def test_a_date_in_another_form_is_refused_and_nothing_is_lost(show):
    phone = await show("<input type=date value=2030-01-02 aria-label=Due>")
    await tap(phone, "Due")
    with pytest.raises(NotDone, match="2031-03-14"):
        await phone.set_text("3/4/2031")
    assert (await in_view(phone))["Due"].value == "2030-01-02"


async def test_appending_keeps_the_rest(show):
    phone = await show("<textarea aria-label=Note>one\ntwo</textarea>")
    await tap(phone, "Note")
    await phone.append_text("hree", erase=2)
    assert (await in_view(phone))["Note"].value == "one\nthree"


async def test_a_held_drag_moves_what_was_built_for_a_mouse(show):
    phone = await show("""<p onmousedown="window.onmouseup = event => textContent = 'At ' + event.clientX">Handle""")
    await phone.drag(*(await in_view(phone))["Handle"].bounds.centre, 900, 1500)
    assert "At 300" in await in_view(phone)


async def test_a_scripts_dialog_shows_and_is_answered(show):
    phone = await show("""<button onclick="this.textContent = confirm('Sure?') + prompt('Name?')">Ask</button>""")
    await tap(phone, "Ask")
    assert set(await in_view(phone)) == {"Address", "Sure?", "Cancel", "OK"}
    assert (await phone.screenshot((540, 1200)))[0]
    await tap(phone, "Cancel")
    await comes_to_show(phone, "Name?")
    await phone.set_text("hood")
    await tap(phone, "OK")
    assert "falsehood" in await in_view(phone)


@pytest.mark.parametrize("is_its_own", [True, False])
async def test_a_frame_is_read_touched_typed_into_and_scrolled(show, site, other_site, is_its_own):
    inner = (site if is_its_own else other_site).add(
        f"""<input aria-label=Name><select aria-label=Size><option>S<option>M</select><p id=go>Go</p>{ROWS}
        <script>go.addEventListener("click", () => go.textContent = "Gone")</script>"""
    )
    phone = await show(
        f"<iframe src={inner} style='margin: 60px 20px; height: 300px'></iframe><p style='height: 999px'>End"
    )
    await comes_to_show(phone, "Name")
    await tap(phone, "Name")
    await phone.set_text("Ana")
    for label in ("Go", "Size", "M"):
        await tap(phone, label)
    screen, shown = await loaded(phone), await in_view(phone)
    assert (shown["Name"].value, shown["Size"].value, "Gone" in shown) == ("Ana", "M", True)
    # A secret goes only into a field of the app itself.
    assert (shown["Name"].package == owner_of(screen).app) == is_its_own
    await phone.swipe(500, 900, 500, 750)
    after = await in_view(phone)
    assert [shown[label].bounds.top - after[label].bounds.top for label in ("Row 2", "End")] == [150, 0]


async def test_a_dialog_covers_what_is_in_a_frame(show, other_site):
    phone = await show(
        f"""<iframe src={other_site.add("<button>Pay</button>")}></iframe>
        <dialog id=d>Wait</dialog><script>d.showModal()</script>"""
    )
    assert (await in_view(phone))["Pay"].covered


async def test_a_new_tab_shows_until_it_closes_or_is_left(show, site):
    second = site.add("<button onclick='window.close()'>Finish</button>")
    phone = await show(
        f"<a href={second} target=_blank>Link</a> <button onclick='window.open(`{second}`)'>Open</button>"
    )
    await tap(phone, "Link")
    assert (await in_view(phone))["Address"].value == second
    await phone.press("back")
    await tap(phone, "Open")
    await tap(phone, "Finish")
    await comes_to_show(phone, "Link")


async def test_back_returns_to_the_last_page_but_never_before_the_first(phone, show, site):
    await phone.fresh_start()
    await show(f"<a href={site.add('There')}>Away</a>")
    await tap(phone, "Away")
    assert "There" in await in_view(phone)
    for _ in range(2):
        await phone.press("back")
        assert "Away" in await in_view(phone)


async def test_an_address_can_be_typed(phone, site):
    await phone.press("home")
    await tap(phone, "Address")
    await phone.set_text(site.add("Typed in").removeprefix("http://"))
    assert owner_of(await loaded(phone)) is None
    await phone.press("enter")
    assert "Typed in" in await in_view(phone)
