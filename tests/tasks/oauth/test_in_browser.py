import re
from urllib.parse import urlencode

import httpx2
import pytest
from playwright.sync_api import expect

from bench.loopback import free_port
from tests.support.pages import NARROW, assert_accessible, log_in
from tests.support.stand_in import StandIn
from tests.tasks.oauth.conftest import CHALLENGE, VERIFIER

pytestmark = pytest.mark.slow


def test_a_person_logs_in_allows_an_app_and_disconnects_it(visit, team):
    with StandIn() as app, httpx2.Client(base_url=team.server.url, trust_env=False) as http:
        # A local program listens on whichever port is free, not the one that it registered.
        metadata = {"client_name": "Notes", "redirect_uris": [f"http://127.0.0.1:{free_port()}/v1/mcp"]}
        client = http.post("/oauth/register", json=metadata).json()
        query = {"client_id": client["client_id"], "redirect_uri": app.url}
        pkce = {"response_type": "code", "code_challenge": CHALLENGE, "code_challenge_method": "S256"}

        page = visit.anonymous(team.server, viewport=NARROW)
        page.goto(f"/oauth/authorize?{urlencode(query | pkce)}")
        log_in(page, team.name)
        expect(page.get_by_text("a program on this computer")).to_be_visible()
        assert_accessible(page)
        with page.expect_response(f"{app.url}?*") as arrival:
            page.get_by_role("button", name="Allow").click()

        code = re.search("code=([^&]+)", arrival.value.url)[1]
        grant = {"grant_type": "authorization_code", "code": code, "code_verifier": VERIFIER}
        http.post("/oauth/token", data=query | grant | {"client_secret": client["client_secret"]}).raise_for_status()

        page = page.context.new_page()
        page.goto("/oauth/apps/")
        assert_accessible(page)
        page.get_by_role("button", name="Disconnect").click()
        expect(page.get_by_text("No app is connected")).to_be_visible()
