"""What the browser phone keeps, and how it starts."""

import os
import signal

import pytest

from devices.agent.drivers.base import NotDone, Unreachable
from devices.agent.drivers.browser import BrowserOptions, BrowserPhone
from tests.devices.agent.browser.pages import IN_A_BROWSER, comes_to_show, in_view, loaded, tap

pytestmark = IN_A_BROWSER


@pytest.fixture
def options(chromium, site, tmp_path):
    return BrowserOptions(tmp_path, (site.address,), locale="de-DE", display=(720, 1500), public_sites=False)


@pytest.fixture
def who(site):
    return site.add(lambda request: request.reply(f"Cookie: {request.headers['Cookie']}"))


async def log_in(phone, site):
    await phone.open_link(site.add(lambda request: request.reply("In", Set_Cookie="session=ana; HttpOnly")))
    await loaded(phone)


async def test_a_login_outlasts_a_restart(options, site, who):
    async with BrowserPhone(options) as phone:
        await log_in(phone, site)
    async with BrowserPhone(options) as phone:
        await phone.open_link(who)
        assert "Cookie: session=ana" in await in_view(phone)


async def test_a_browser_that_dies_is_started_again(options, site, who):
    async with BrowserPhone(options) as phone:
        await log_in(phone, site)
        await phone.rest()
        browser = await phone.browser()
        processes = await (await browser.browser.new_browser_cdp_session()).send("SystemInfo.getProcessInfo")
        async with browser.expect_event("close"):
            os.kill(next(each["id"] for each in processes["processInfo"] if each["type"] == "browser"), signal.SIGKILL)
        await phone.open_link(who)
        assert "Cookie: session=ana" in await in_view(phone)


async def test_a_fresh_start_keeps_the_login_and_nothing_of_the_last_job(phone, site, who):
    await log_in(phone, site)
    draft = site.add(
        """<button onclick="sessionStorage.draft = 'Half'; onbeforeunload = () => true; alert('Stuck')">Edit</button>
        <script>document.write(sessionStorage.draft ?? "Empty")</script>"""
    )
    await phone.open_link(draft)
    await tap(phone, "Edit")
    await comes_to_show(phone, "Stuck")
    await phone.fresh_start()
    assert "No page is open" in (await loaded(phone)).text
    await phone.open_link(draft)
    assert "Empty" in await in_view(phone)
    await phone.open_link(who)
    assert "Cookie: session=ana" in await in_view(phone)


async def test_a_page_that_hangs_is_closed(show, monkeypatch):
    phone = await show("<p>Busy</p>")
    await phone.page.evaluate("setTimeout(() => { for (;;); })")
    with monkeypatch.context() as patch:
        patch.setattr("devices.agent.drivers.browser.tab.PATIENCE_S", 1)
        with pytest.raises(NotDone, match="stopped answering"):
            await comes_to_show(phone, "Something else")
    assert "Fine" in await in_view(await show("Fine"))


async def test_it_has_the_locale_and_the_display_that_were_asked_for(options, site):
    async with BrowserPhone(options) as phone:
        await phone.open_link(site.add("<script>document.write(`${navigator.language} ${innerWidth}`)</script>"))
        screen = await loaded(phone)
        assert (screen.width, screen.height, screen.locale, (await phone.state()).locale) == (
            720,
            1500,
            "de-DE",
            "de-DE",
        )
        assert "de-DE 240" in screen.text


async def test_two_phones_cannot_share_a_profile(options):
    async with BrowserPhone(options):
        with pytest.raises(Unreachable, match="Another phone uses"):
            await BrowserPhone(options).check_connection()


async def test_with_no_browser_it_says_how_to_get_one(options, monkeypatch):
    monkeypatch.setattr("devices.agent.drivers.browser.chromium.PROGRAMS", [])
    monkeypatch.delenv("HANDRAIL_BROWSER", raising=False)
    with pytest.raises(Unreachable, match="apt install"):
        await BrowserPhone(options).check_connection()


async def test_a_link_loads_its_page_afresh_whatever_was_open(phone, site):
    page = site.add(
        """<button onclick="onbeforeunload = (event) => event.preventDefault()">Edit</button>
        <script>document.write(`Loaded at ${location.hash}`)</script>"""
    )
    for ending in ("#one", "#two", "?again#three"):
        await phone.open_link(page + ending)
        assert f"Loaded at {ending[ending.index('#') :]}" in await in_view(phone)
        await tap(phone, "Edit")  # so that the page would like to ask before it is left
