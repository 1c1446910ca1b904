"""The browser phone through the commands that a user runs."""

import json
import re
import signal
from urllib.parse import parse_qs, urlsplit

import pytest

from bench.apps.briefings import ListedElement, find
from devices.agent.commands import phone as phone_command
from tests.devices.agent.browser.pages import HEAD
from tests.support.clients import McpClient
from tests.support.model_server import ModelServer, call
from tests.support.server import Server, eventually

PASSWORD = "tin-piggy-42"
LOGIN = """<h1>Sign in</h1><form action=/in><label>Username <input name=user></label>
    <label>Password <input type=password name=key></label><button>Sign in</button></form>"""


@pytest.fixture
def paid(site):
    """The payments of an app behind a login."""
    payments = []

    def home(request):
        is_in = request.headers["Cookie"] == "user=ana"
        page = "<p>Invoice 7</p><form action=/pay><button>Pay $12.00</button></form>" if is_in else LOGIN
        request.reply(HEAD.format("width=device-width") + page)

    def sign_in(request):
        is_right = parse_qs(urlsplit(request.path).query) == {"user": ["ana"], "key": [PASSWORD]}
        request.reply("", 302, Location="/", Set_Cookie="user=ana" if is_right else "user=")

    site.pages |= {"/": home, "/in": sign_in, "/pay": lambda request: (payments.append(12), request.reply("Paid"))}
    return payments


def act(client, task, element=None, **action):
    turn = task["turn"]
    if element:
        action["element"] = find(ListedElement(*element), turn["briefing"])
    if action["name"] != "ask":
        action["effect"] = "none"
    return client("phone_task_act", task_id=task["task_id"], turn=turn["number"], action=action)


def start(server, site):
    server.log.write_text("")
    server.start("--browser", "--allow-site", site.address)
    key = eventually(lambda: re.search(r"Bearer (\S+)\"", server.log.read_text()))[1]
    eventually(lambda: server.evaluate("result = Device.objects.get().online"))
    return McpClient(server.url, key)


@pytest.mark.slow
@pytest.mark.any_size
def test_one_command_leads_to_a_guarded_job_on_a_web_app(chromium, site, paid, tmp_path):
    with Server(tmp_path) as server:
        server.evaluate("result = Pool.objects.create(name='default', callers_approve='everything').name")
        with start(server, site) as client:
            device = server.evaluate("result = Device.objects.values('kind', 'pool__name', 'pool__callers_approve')[0]")
            assert device == {"kind": "browser", "pool__name": "real phones", "pool__callers_approve": "no-money"}
            login = json.dumps({"username": "ana", "password": PASSWORD})
            whose = ("--app", f"http://{site.address}", "--pool", "real phones", "--user", "admin")
            server.run("createlogin", "Shop", *whose, stdin=login)

            task = client("phone_run_task", prompt="Pay invoice 7", drive=True)
            task = act(client, task, name="open_link", url=server.url)
            assert "never opens Handrail" in task["turn"]["briefing"]
            task = act(client, task, name="open_link", url=f"http://{site.address}/")
            fields = [{"name": "username", "label": "Username"}, {"name": "password", "label": "Password"}]
            act(client, task, name="ask", control_type="need_login_details", question="Log in?", fields=fields)
            task = client.outcome(task["task_id"], follow_handoffs=True)
            task = act(client, task, ("field", "Username"), name="type", secret="username")
            task = act(client, task, ("password", "Password"), name="type", secret="password")
            assert PASSWORD not in json.dumps(task)
            task = act(client, task, ("button", "Sign in"), name="tap")
            task = act(client, task, ("button", "Pay $12.00"), name="tap")
            assert task["error"]["control_type"] == "needs_confirmation"
            assert not paid
        server.stop(signal.SIGINT)
        assert server.process.returncode == 0
        assert "Traceback" not in server.log.read_text()

        with start(server, site) as client:
            task = client("phone_run_task", prompt="Look at invoice 7", drive=True)
            task = act(client, task, name="open_link", url=f"http://{site.address}/")
            assert '"Invoice 7"' in task["turn"]["briefing"]


@pytest.mark.slow
@pytest.mark.any_size
def test_a_person_signs_in_by_hand_and_each_row_of_a_batch_starts_afresh(chromium, site, paid, server, team, visit):
    def plan(request):
        briefing = json.dumps(request["messages"][-1])
        if "No page is open" in briefing:
            return call("open_link", {"url": f"http://{site.address}/"})
        if "Invoice 7" in briefing:
            return call("finish", {"success": True, "summary": "It is there."})
        return call("ask", json.dumps({"name": "ask", "control_type": "need_login", "question": "Please sign in."}))

    device_id, token = team.add_device()
    with ModelServer(plan) as model:
        options = ("--browser", "--allow-site", site.address, "--model", "stand-in", "--model-url", model.url)
        team.callback(server.spawn("phone", "--server", server.url, *options, HANDRAIL_DEVICE_TOKEN=token).terminate)
        eventually(lambda: team.call("phone_device_status")["status"] == "online", 90)
        task_id = team.call.start(device_id, "Find the invoice")
        assert team.call.outcome(task_id)["error"]["control_type"] == "need_login"

        page = visit(server, team.name, f"/handoffs/{task_id}/")
        page.get_by_role("button", name="Take over").click()
        screen = page.locator("#live-screen")
        for label, text in (("Username", "ana"), ("Password", PASSWORD)):
            screen.get_by_role("button", name=label, exact=True).last.press("Enter")
            page.get_by_label("Text for the phone").fill(text)
            page.get_by_role("button", name="Type", exact=True).click()
        page.get_by_role("button", name="Enter", exact=True).click()
        screen.get_by_role("button", name="Invoice 7").wait_for()
        page.get_by_role("button", name="I did it on the phone").click()
        assert team.call.outcome(task_id, follow_handoffs=True)["terminal"] == "ok"

        model.requests.clear()
        batch = team.call("batch_start", name="Invoices", prompt="Find invoice {n}", rows=[{"n": "1"}, {"n": "2"}])
        assert team.call("batch_status", batch_id=batch["batch_id"], timeout_s=60)["counts"]["done"] == 2
        assert ["No page is open" in json.dumps(request) for request in model.requests] == [True, False] * 2


@pytest.mark.parametrize("site", ["http://localhost:3000", "localhost:3000/app", "*.example.com", "a:b", "me@host", ""])
def test_a_site_that_is_written_wrongly_is_refused(site, capsys, monkeypatch):
    monkeypatch.setenv("HANDRAIL_DEVICE_TOKEN", "hrd_any")
    assert phone_command.main(["--server", "http://127.0.0.1:1", "--browser", "--allow-site", site]) == 1
    assert "--allow-site takes HOST or HOST:PORT" in capsys.readouterr().err


def test_the_browsers_options_need_a_browser(capsys):
    with pytest.raises(SystemExit):
        phone_command.main(["--simulated", "--allow-site", "localhost"])
    assert "--allow-site needs --browser" in capsys.readouterr().err
