"""The main job, with nothing stood in for but the phone's hardware: an MCP client, a server, an agent and a browser."""

import contextlib

import httpx2
import pytest
from anyio.from_thread import start_blocking_portal
from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from playwright.sync_api import expect

from devices.agent.drivers.simulated.apps import CAPTCHA_TEXT
from devices.agent.planners.scripted import CAPTCHA_PROMPT, COFFEE_PROMPT
from tests.support.pages import log_in
from tests.support.server import eventually

SECRET = "open-sesame-42"


@pytest.fixture
def call(server, team):
    """The official client, on a thread of its own since Playwright has this one's event loop."""

    @contextlib.asynccontextmanager
    async def connected():
        headers = {"Authorization": f"Bearer {team.key}"}
        async with (
            httpx2.AsyncClient(headers=headers, timeout=130, trust_env=False) as http,
            Client(streamable_http_client(f"{server.url}/v1/mcp", http_client=http)) as client,
        ):
            yield client

    with start_blocking_portal() as portal, portal.wrap_async_context_manager(connected()) as client:

        def call_tool(name, **arguments):
            result = portal.call(client.call_tool, name, arguments)
            assert not result.is_error, result
            return result.structured_content

        yield call_tool


@pytest.fixture
def device_id(server, team, call):
    device_id, token = team.add_device()
    agent = server.spawn("phone", "--server", server.url, "--simulated", HANDRAIL_DEVICE_TOKEN=token)
    eventually(lambda: call("list_devices")["devices"][0]["status"] == "online", 90)
    yield device_id
    agent.terminate()
    agent.wait(30)


def test_a_coffee_is_ordered_through_a_login_and_a_payment(visit, server, team, call, device_id):
    page = visit.anonymous(server)
    page.goto("/")
    log_in(page, team.name)
    expect(page.get_by_text("Nothing is waiting")).to_be_visible()

    task_id = call("phone_run_task", device_id=device_id, prompt=COFFEE_PROMPT)["task_id"]
    asked = call("phone_task_monitor", task_id=task_id)
    assert asked["error"]["control_type"] == "need_login_details"

    page.get_by_role("link", name=COFFEE_PROMPT).click()
    assert page.url == asked["handoff"]["url"]
    page.get_by_label("Email").fill("buyer@example.com")
    page.get_by_label("Password").fill(SECRET)
    page.get_by_role("button", name="Send").click()

    # With nothing else waiting, the reviewer watches the continuation until it asks to pay.
    page.get_by_role("link", name="Answer", exact=True).click()
    expect(page.get_by_role("heading", level=1)).to_contain_text("Pay $4.50")
    page.get_by_role("button", name="Approve").click()

    done = call("phone_task_monitor", task_id=task_id, follow_handoffs=True)
    assert (done["terminal"], done["result"]["data"]["paid"]) == ("ok", "$4.50")
    expect(page.locator("#outcome")).to_contain_text(done["result"]["summary"])
    assert SECRET not in page.content() + str(done) + server.log.read_text()


@pytest.mark.slow
def test_a_captcha_is_solved_by_taking_over_the_phone(visit, server, team, call, device_id):
    task_id = call("phone_run_task", device_id=device_id, prompt=CAPTCHA_PROMPT)["task_id"]
    page = visit(server, team.name, call("phone_task_monitor", task_id=task_id)["handoff"]["url"])
    page.get_by_role("button", name="Take over").click()

    screen = page.locator("#live-screen")
    screen.get_by_role("button", name="Type the characters").click(force=True)
    page.get_by_label("Text for the phone").fill(CAPTCHA_TEXT)
    page.keyboard.press("Enter")
    screen.get_by_role("button", name="Verify").click(force=True)
    expect(screen.get_by_role("button", name="Verify")).to_have_count(0)

    page.get_by_role("button", name="I did it on the phone").click()
    done = call("phone_task_monitor", task_id=task_id, follow_handoffs=True)
    assert done["terminal"] == "ok"
    assert "seats are left" in done["result"]["summary"]
