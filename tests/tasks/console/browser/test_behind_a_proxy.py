"""The console through a proxy that ends TLS, and that can drop its connections."""

import asyncio
import contextlib
import ssl
import threading
from datetime import UTC, datetime, timedelta

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from playwright.sync_api import expect

from bench.loopback import free_port
from tests.support.pages import log_in
from tests.support.server import Server

pytestmark = [pytest.mark.slow, pytest.mark.any_size]


def self_signed(file):
    now = datetime.now(UTC)
    key, name = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string("CN=localhost")
    certificate = x509.CertificateBuilder(name, name, key.public_key(), 1, now, now + timedelta(days=1))
    pem = serialization.Encoding.PEM
    file.write_bytes(
        key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
        + certificate.sign(key, hashes.SHA256()).public_bytes(pem)
    )
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(file)
    return context


class Proxy:
    def __init__(self):
        self.port, self.is_down = free_port(), False
        self.url = f"https://localhost:{self.port}"
        self._open = set()

    @contextlib.contextmanager
    def serving(self, server):
        self._server = server
        ready = threading.Event()
        thread = threading.Thread(target=asyncio.run, args=[self._serve(ready)], daemon=True)
        thread.start()
        assert ready.wait(30)
        yield
        self._loop.call_soon_threadsafe(self._stop.set)
        thread.join(30)

    def go_down(self):
        self.is_down = True
        for writer in list(self._open):
            self._loop.call_soon_threadsafe(writer.transport.abort)

    async def _serve(self, ready):
        self._loop, self._stop = asyncio.get_running_loop(), asyncio.Event()
        tls = self_signed(self._server.folder / "proxy.pem")
        listener = await asyncio.start_server(self._forward, "127.0.0.1", self.port, ssl=tls)
        ready.set()
        await self._stop.wait()
        listener.close()

    async def _forward(self, from_browser, to_browser):
        if self.is_down:
            return to_browser.transport.abort()
        self._open.add(to_browser)
        from_server, to_server = await asyncio.open_connection("127.0.0.1", self._server.port)
        await asyncio.gather(self._copy(from_browser, to_server), self._copy(from_server, to_browser))

    @staticmethod
    async def _copy(reader, writer):
        with contextlib.suppress(OSError), contextlib.closing(writer):
            while data := await reader.read(65536):
                writer.write(data)


@pytest.fixture(scope="module")
def proxy():
    return Proxy()


@pytest.fixture(scope="module")
def server(tmp_path_factory, proxy):
    with Server(tmp_path_factory.mktemp("proxied"), HANDRAIL_BASE_URL=proxy.url) as server, proxy.serving(server):
        yield server.start()


@pytest.fixture
def page(visit, server, proxy):
    return visit.anonymous(server, base_url=proxy.url, ignore_https_errors=True)


def test_a_handoffs_link_leads_through_the_login_to_an_answer(page, team, proxy, ask):
    phone = ask()
    link = team.call.outcome(phone.asked)["handoff"]["url"]
    assert link == proxy.url + phone.page
    page.goto(link)
    log_in(page, team.name)
    expect(page.locator("#still img")).to_have_js_property("naturalWidth", 36)
    assert all(cookie["secure"] for cookie in page.context.cookies())

    page.get_by_role("button", name="Approve").click()
    page.wait_for_url(f"{proxy.url}/tasks/{phone.asked}/")
    phone.start()
    phone.finish(summary="Ordered")
    expect(page.locator("#outcome")).to_contain_text("Ordered")
    expect(page.get_by_text("Disconnected")).to_be_hidden()


def test_a_page_that_is_cut_off_says_so_and_catches_up(page, team, proxy, ask):
    over = ask(prompt="Pay the rent?")
    page.goto("/")
    log_in(page, team.name)
    expect(page.get_by_text("Pay the rent?")).to_be_visible()
    page.wait_for_load_state()
    page.mouse.move(0, 0)

    proxy.go_down()
    expect(page.get_by_text("Disconnected")).to_be_visible()
    team.call("phone_task_message", task_id=over.asked, approved=True)
    ask(prompt="Pay the gas?")

    proxy.is_down = False
    expect(page.get_by_text("Disconnected")).to_be_hidden()
    assert page.locator(".headline").all_inner_texts() == ["Pay the gas?"]
