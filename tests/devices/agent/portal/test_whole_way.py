"""From a token to a finished job, through Caddy with the Caddyfile that ships."""

import contextlib
import os
import shutil
import socket
import ssl
import subprocess
from pathlib import Path

import pytest
from playwright.sync_api import expect

from bench.loopback import free_port
from devices.agent.drivers.simulated.page import HEIGHT, WIDTH
from tests.support.model_server import ModelServer, call
from tests.support.pages import log_in
from tests.support.portal_app import PortalApp
from tests.support.server import Server, eventually

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not shutil.which("caddy"), reason="needs Caddy on the PATH")]

CADDYFILE = Path(__file__).parents[4] / "deploy" / "Caddyfile"
PASSWORD = "c0rrect-h0rse"

# Only what keeps Caddy to this machine and this folder.
CONFINED = """{{
    admin off
    local_certs
    skip_install_trust
    auto_https disable_redirects
    default_bind 127.0.0.1
    http_port {unused_port}
}}
import "{shipped}"
"""


@contextlib.contextmanager
def caddy(folder, port, web_port, portal_port):
    """Yields the file of its root certificate."""
    (config := folder / "Caddyfile").write_text(CONFINED.format(unused_port=free_port(), shipped=CADDYFILE))
    env = dict.fromkeys(("HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME"), str(folder)) | {
        "HANDRAIL_DOMAIN": f"localhost:{port}",
        "HANDRAIL_UPSTREAM": f"127.0.0.1:{web_port}",
        "HANDRAIL_PORTAL_UPSTREAM": f"127.0.0.1:{portal_port}" if portal_port else "",
    }
    root, log = folder / "caddy/pki/authorities/local/root.crt", folder / "caddy.log"

    def has_a_certificate():
        assert process.poll() is None, log.read_text()
        with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", port)) as plain:
            ssl.create_default_context(cafile=root).wrap_socket(plain, server_hostname="localhost").close()
            return True

    command = [shutil.which("caddy"), "run", "--config", config]
    with log.open("w") as output, subprocess.Popen(command, env=env, stdout=output, stderr=output) as process:
        try:
            eventually(has_a_certificate, 90)
            yield root
        finally:
            process.kill()


def tap(page, app, widget_id):
    x, y = next(widget for widget in app.phone.page.widgets if widget.id == widget_id).bounds.centre
    picture = page.locator("#live-screen img")
    expect(picture).to_be_visible()
    picture.scroll_into_view_if_needed()
    box = picture.bounding_box()
    page.mouse.click(box["x"] + x / WIDTH * box["width"], box["y"] + y / HEIGHT * box["height"])


def test_a_phone_goes_from_its_token_to_a_finished_job_with_a_takeover(tmp_path, visit):
    port, is_services = free_port(), bool(os.getenv("DATABASE_URL"))
    url = f"https://localhost:{port}"
    settings = {"HANDRAIL_BASE_URL": url, "HANDRAIL_TRUSTED_PROXIES": "127.0.0.1", "HANDRAIL_OFFLINE_GRACE_S": "60"}
    plans = (
        call("open_app", {"app": "Corner Coffee"}),
        call("ask", {"control_type": "need_login", "question": "Please sign in."}),
        call("tap", {"element": 2}),
        call("finish", {"success": True, "summary": "The latte is in the basket."}),
    )
    with contextlib.ExitStack() as stack:
        server, model = stack.enter_context(Server(tmp_path, **settings)), stack.enter_context(ModelServer(*plans))
        portal_port = free_port() if is_services else None
        root = stack.enter_context(caddy(tmp_path, port, server.port, portal_port))
        planning = ("--model", "stand-in", "--model-url", model.url)
        if is_services:
            server.run("migrate")
            server.spawn("portal", "--server", url, "--port", str(portal_port), *planning, SSL_CERT_FILE=str(root))
            server.start(command="web")
            with PortalApp().dialling(server.url, "hrd_any") as astray:
                assert eventually(lambda: astray.closes)[0].endswith("503 Service Unavailable")
        else:
            model.replies.insert(0, plans[-1])  # `up` tries its model
            server.start(*planning)
        team = stack.enter_context(server.team())
        device_id, token = team.add_device()
        app = stack.enter_context(PortalApp().dialling(url, token, ssl=ssl.create_default_context(cafile=root)))
        coffee = app.phone.apps["sim.coffee"]
        eventually(lambda: server.evaluate("result = Device.objects.get().online"), 90)
        assert server.evaluate("result = Device.objects.get().takes_logins")

        asked = team.call.outcome(team.call.start(device_id, "Put a latte in the basket"))
        page = visit.anonymous(server, base_url=url, ignore_https_errors=True)
        page.goto(asked["handoff"]["url"])
        log_in(page, team.name)
        page.wait_for_url(asked["handoff"]["url"])
        page.get_by_role("button", name="Take over").click()
        for field, text in {"email": "ana@example.com", "password": PASSWORD}.items():
            tap(page, app, field)
            eventually(lambda field=field: coffee.focus == field)
            page.get_by_label("Text for the phone").fill(text)
            page.get_by_role("button", name="Type", exact=True).click()
            eventually(lambda field=field, text=text: coffee.values.get(field) == text)
        tap(page, app, "sign_in")
        eventually(lambda: coffee.place == "menu")
        page.get_by_role("button", name="I did it on the phone").click()

        expect(page.locator("#outcome")).to_contain_text("The latte is in the basket.")
        assert (coffee.place, coffee.drink) == ("checkout", "Latte")
        again = server.spawn("task", "Again", "--server", url, HANDRAIL_KEY=team.key, SSL_CERT_FILE=str(root))
        assert again.wait(120) == 0, "the MCP client must trust the same authority"
        assert PASSWORD not in server.log.read_text()
        assert "Traceback" not in server.log.read_text()
