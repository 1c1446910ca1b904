"""The Chromium phone does what a real one would, on pages of our own."""

import itertools

import pytest
import pytest_asyncio

from bench.apps.browser import BrowserPhone, open_chromium
from bench.apps.files import serving
from devices.agent.drivers.base import NotDone

pytestmark = [pytest.mark.slow, pytest.mark.any_size, pytest.mark.asyncio(loop_scope="module")]
_numbers = itertools.count()


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def show(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pages")
    with serving(folder) as port:
        async with open_chromium() as browser, BrowserPhone.start(browser, f"http://pages.test:{port}") as phone:

            async def show(body, width="device-width"):
                name = f"{next(_numbers)}.html"
                (folder / name).write_text(f'<!doctype html><meta name="viewport" content="width={width}">{body}')
                await phone.begin_at(f"/{name}")
                return phone

            yield show


async def on_screen(phone):
    return {element.label: element for element in (await phone.observe()).screen.elements}


async def tap(phone, label):
    await phone.tap(*(await on_screen(phone))[label].bounds.centre)


async def test_a_screen_has_roles_names_values_and_states(show):
    phone = await show(
        """<label>Town <input id=town value=Leeds></label> <input type=password aria-label=Key value=abc>
        <label><input type=checkbox checked> Gift</label> <button disabled>Go <b>on</b></button>
        <p onclick="">More</p> <input type=range aria-label=Volume min=10 max=50 value=20>
        <p hidden>Gone</p> <p style="visibility: hidden">Unseen</p> <p style="margin-top: 2000px">Far</p>"""
    )
    shown = await on_screen(phone)
    assert (shown["Town"].role, shown["Town"].id, shown["Town"].value) == ("field", "town", "Leeds")
    assert shown["Key"].password
    assert "abc" not in shown["Key"].value
    assert (shown["Gift"].role, shown["Gift"].checked) == ("switch", True)
    assert not shown["Go on"].enabled
    assert shown["More"].role == "button"
    assert (shown["Go on"].is_push_button, shown["More"].is_push_button) == (True, False)
    assert shown["Volume"].position == 0.25
    assert not {"Gone", "Unseen", "Far"} & set(shown)
    address = shown["Search or type URL"]
    assert (address.package, address.id, address.value[:11]) == ("com.android.chrome", "url_bar", "pages.test:")


async def test_a_narrow_page_fills_the_width_and_is_touched_where_it_is_drawn(show):
    phone = await show(
        """<body style="margin: 0"><div style="margin: 50px 0 0 90px; height: 30px; background: red"
        onclick="this.textContent = event.pageX + ',' + event.pageY">Here</div>""",
        width=180,
    )
    box = (await on_screen(phone))["Here"].bounds
    assert (box.left, box.right) == (540, 1080)
    assert (await phone.screenshot(phone.display))[0].getpixel((box.right - 9, box.bottom - 9)) == (255, 0, 0)
    await tap(phone, "Here")
    assert "135,65" in await on_screen(phone)


async def test_a_swipe_scrolls_a_region_by_no_more_than_its_length(show):
    rows = "".join(f'<div style="height: 50px">Row {number}</div>' for number in range(40))
    phone = await show(f'<div style="height: 300px; overflow: auto">{rows}</div>')
    before = await on_screen(phone)
    assert before[""].role == "list"
    assert "Row 7" not in before
    await phone.swipe(500, 1000, 500, 400)
    await phone.page.wait_for_timeout(500)
    moved = before["Row 5"].bounds.top - (await on_screen(phone))["Row 5"].bounds.top
    assert 500 < moved <= 600


async def test_a_drop_down_list_opens_over_the_page_and_scrolls(show):
    options = "".join(f"<option>Size {number}" for number in range(25))
    phone = await show(f"<p>Sizes</p><select>{options}</select>")
    await tap(phone, "Size 0")
    assert not {"Sizes", "Size 24"} & set(await on_screen(phone))
    await phone.swipe(500, 2200, 500, 400)
    await tap(phone, "Size 24")
    assert {"Sizes", "Size 24"} <= set(await on_screen(phone))
    await tap(phone, "Size 24")
    await phone.press("back")
    assert "Sizes" in await on_screen(phone)


@pytest.mark.parametrize(
    ("kind", "typed", "held"),
    [("text", "Grüße", "Grüße"), ("text", "", ""), ("time", "1:05 PM", "13:05"), ("date", "3/14/2031", "2031-03-14")],
)
async def test_text_replaces_what_a_field_holds(show, kind, typed, held):
    phone = await show(f"<input type={kind} value=09:30>")
    with pytest.raises(NotDone):
        await phone.set_text(typed)
    await phone.tap(*(await phone.observe()).screen.elements[-1].bounds.centre)
    await phone.set_text(typed)
    assert await phone.page.input_value("input") == held


async def test_appending_keeps_the_rest(show):
    phone = await show("<textarea aria-label=Note>one\ntwo</textarea>")
    await tap(phone, "Note")
    await phone.append_text("hree", erase=2)
    assert (await on_screen(phone))["Note"].value == "one\nthree"


async def test_a_held_drag_selects_text_and_moves_what_was_built_for_a_mouse(show):
    phone = await show(
        """<p>Before</p><p>Just these words</p>
        <p onmousedown="window.onmouseup = event => this.textContent = 'Dropped at ' + event.clientX">Handle</p>"""
    )
    shown = await on_screen(phone)
    words = shown["Just these words"].bounds
    await phone.drag(words.left + 1, words.centre[1], words.right, words.centre[1])
    assert await phone.page.evaluate("String(getSelection())") == "Just these words"
    await phone.drag(*shown["Handle"].bounds.centre, 900, 1500)
    assert "Dropped at 300" in await on_screen(phone)


async def test_a_scripts_dialog_shows_and_is_answered(show):
    phone = await show("""<button onclick="this.textContent = confirm('Sure?') + prompt('Name?')">Ask</button>""")
    await tap(phone, "Ask")
    assert set(await on_screen(phone)) == {"Sure?", "Cancel", "OK"}
    await tap(phone, "Cancel")
    assert "Name?" in await on_screen(phone)
    await phone.set_text("hood")
    await tap(phone, "OK")
    assert "falsehood" in await on_screen(phone)


async def test_back_returns_to_the_last_page_but_never_before_the_first(show):
    phone = await show('<a href="/missing">Away</a>')
    await tap(phone, "Away")
    await phone.page.wait_for_url("**/missing")
    assert "Away" not in await on_screen(phone)
    for _ in range(2):
        await phone.press("back")
        await phone.page.wait_for_url("**/*.html")
        assert "Away" in await on_screen(phone)


async def test_only_its_own_site_can_be_reached(show, tmp_path):
    phone = await show("")
    with serving(tmp_path) as port:
        fetch = "url => fetch(url, {mode: 'no-cors'}).then(() => true, () => false)"
        assert await phone.page.evaluate(fetch, "/")
        assert not await phone.page.evaluate(fetch, f"http://other.test:{port}/")
        with pytest.raises(NotDone):
            await phone.open_link(f"http://127.0.0.1:{port}/")
