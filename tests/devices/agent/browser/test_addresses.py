"""Where the browser phone may go. Every address here is a server that the test has started."""

import asyncio
import json
import socket

import pytest
import pytest_asyncio

from devices.agent.drivers.base import NotDone
from devices.agent.drivers.browser import BrowserOptions, BrowserPhone, addresses
from devices.sites import OWN_HEADER
from tests.devices.agent.browser.pages import IN_A_BROWSER, Site, comes_to_show, in_view, loaded, tap

pytestmark = IN_A_BROWSER


@pytest.fixture(scope="module")
def private():
    with Site("127.0.0.1") as site:
        yield site
    assert site.connections == 0


@pytest.fixture(scope="module")
def handrail():
    with Site("127.0.0.1") as site:
        yield site
    assert site.connections == 0


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def phone(chromium, site, handrail, tmp_path_factory):
    async def every_name_is_this_machine(host):
        return addresses.LOOPBACK[:1]

    allowed = (site.address, handrail.address, "any-port.example")
    options = BrowserOptions(tmp_path_factory.mktemp("profile"), allowed, (f"http://{handrail.address}",))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(addresses, "look_up", every_name_is_this_machine)
        async with BrowserPhone(options) as phone:
            yield phone


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "shop.localhost", "looks-public.example"])
async def test_a_private_address_is_refused_with_the_way_to_allow_it(phone, private, host):
    with pytest.raises(NotDone, match=f"--allow-site {host}:{private.server_port}"):
        await phone.open_link(f"http://{host}:{private.server_port}/")


async def test_a_host_with_no_port_allows_every_port(phone, site):
    await phone.open_link(site.add("Welcome").replace("shop.localhost", "any-port.example"))
    assert "Welcome" in await in_view(phone)


async def test_a_public_site_needs_no_allowing(phone, site, monkeypatch):
    monkeypatch.setattr(addresses, "_is_public", lambda address: True)
    await phone.open_link(site.add("Welcome").replace("shop.localhost", "public.example"))
    assert "Welcome" in await in_view(phone)


@pytest.mark.parametrize("host", ["127.0.0.1", "any-port.example"])
async def test_handrail_is_never_opened_even_if_it_is_allowed(show, handrail, host):
    url = f"http://{host}:{handrail.server_port}/"
    phone = await show(f"<a href={url}>Console</a>")
    with pytest.raises(NotDone, match="never opens Handrail"):
        await phone.open_link(url)
    await tap(phone, "Console")
    await comes_to_show(phone, "This phone never opens Handrail itself.")
    assert handrail.connections == 0


@pytest.mark.parametrize(
    "way",
    [
        "<a href={url}>Go</a>",
        "<a href={url} target=_blank>Go</a>",
        "<a href={redirect}>Go</a>",
        "<form action={url} method=post><button>Go</button></form>",
        "<button>Go</button><iframe src={url}></iframe>",
        "<button>Go</button><iframe src={redirect}></iframe>",
    ],
)
async def test_handrail_is_not_shown_under_a_name_that_the_phone_was_never_told(show, site, way):
    url = site.add(lambda request: request.reply("<button>Approve</button>", **{OWN_HEADER.title(): "1"}))
    url = url.replace("shop.localhost", "any-port.example")
    phone = await show(way.format(url=url, redirect=site.add(lambda request: request.reply("", 302, Location=url))))
    await tap(phone, "Go")
    await comes_to_show(phone, "This phone never opens Handrail itself.")
    assert "Approve" not in await in_view(phone)


async def test_the_real_server_is_known_by_its_mark(chromium, other_site, server, tmp_path):
    login = f"{server.url}/login/"
    allowed = (other_site.address, server.url.removeprefix("http://"))
    async with BrowserPhone(BrowserOptions(tmp_path, allowed, public_sites=False)) as phone:
        for url in (server.url, login, f"{server.url}/admin/", f"{server.url}/healthz", f"{server.url}/nothing"):
            await phone.open_link(url)
            await comes_to_show(phone, "This phone never opens Handrail itself.")
        for in_advance in ("prefetch", "prerender"):
            rules = json.dumps({in_advance: [{"urls": [login]}]})
            await phone.open_link(
                other_site.add(f"<script type=speculationrules>{rules}</script><a href={login}>Go</a>")
            )
            await asyncio.sleep(1)  # nothing tells when it has been fetched
            await tap(phone, "Go")
            await comes_to_show(phone, "This phone never opens Handrail itself.")


async def test_a_redirect_of_handrails_own_is_not_followed(phone, site):
    onward = site.add("Sign in to go on")
    await phone.open_link(site.add(lambda request: request.reply("", 302, Location=onward, **{OWN_HEADER: "1"})))
    await comes_to_show(phone, "This phone never opens Handrail itself.")


@pytest.mark.parametrize("host", ["127.0.0.1", "2130706433", "[::ffff:127.0.0.1]", "looks-public.example"])
async def test_a_redirect_is_held_to_the_rule(phone, site, private, host):
    await phone.open_link(
        site.add(lambda request: request.reply("", 302, Location=f"http://{host}:{private.server_port}"))
    )
    assert "is a private address" in (await loaded(phone)).text
    assert private.connections == 0


@pytest.mark.parametrize("is_allowed", [True, False])
@pytest.mark.parametrize(
    "reach",
    [
        "fetch(`http://${to}/`, {mode: 'no-cors'}).then(done, done)",
        "Object.assign(new Image(), {onerror: done, src: `http://${to}/`})",
        "document.body.append(Object.assign(document.createElement('iframe'), {onload: done, src: `http://${to}/`}))",
        "new WebSocket(`ws://${to}/`).onerror = done",
        """const code = `fetch('http://${to}/').catch(() => {}).then(() => postMessage(1))`;
        new Worker(URL.createObjectURL(new Blob([code]))).onmessage = done""",
    ],
)
async def test_whatever_a_page_asks_for_is_held_to_the_rule(show, reach, is_allowed):
    phone = await show("")
    with Site("any-port.example" if is_allowed else "127.0.0.1") as target:
        await phone.page.evaluate(f"to => new Promise(done => {{ {reach} }}).then(() => 0)", target.address)
        assert bool(target.connections) == is_allowed


async def test_a_file_is_never_opened(show, tmp_path):
    (file := tmp_path / "notes.html").write_text("Private notes")
    phone = await show(f"<a href={file.as_uri()}>Notes</a><iframe src={file.as_uri()}></iframe>")
    for url in (file.as_uri(), f"view-source:{file.as_uri()}", "chrome://version"):
        with pytest.raises(NotDone, match="only web addresses"):
            await phone.open_link(url)
    await tap(phone, "Notes")
    assert "Private notes" not in (await loaded(phone)).text


async def test_a_call_sends_no_packet_round_the_proxy(show):
    phone = await show("")
    with socket.socket(type=socket.SOCK_DGRAM) as server:
        server.bind(("127.0.0.1", 0))
        server.setblocking(False)
        await phone.page.evaluate(
            """async port => {
                const call = new RTCPeerConnection({iceServers: [{urls: `stun:127.0.0.1:${port}`}]});
                call.createDataChannel("chat");
                await call.setLocalDescription();
                await new Promise(done => setTimeout(done, 1000));
            }""",
            server.getsockname()[1],
        )
        with pytest.raises(BlockingIOError):
            server.recv(100)
