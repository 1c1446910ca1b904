"""MCP clients that run in a browser."""

import httpx2
import pytest
from django.core.exceptions import ImproperlyConfigured

from config import environment
from tests.support.clients import tool_call
from tests.support.server import Server

ALLOWED = "access-control-allow-origin"
KNOWN = ["https://claude.ai", "https://chatgpt.com", "http://localhost:6274"]


def preflight(server, path, origin):
    asks = {"access-control-request-method": "POST", "access-control-request-headers": "authorization,mcp-method"}
    return httpx2.options(server.url + path, headers={"origin": origin, **asks}, trust_env=False)


@pytest.mark.parametrize("origin", KNOWN)
def test_a_known_client_may_call_with_a_key_and_learns_of_oauth_without_one(server, team, origin):
    for path in ("/v1/mcp", "/.well-known/oauth-authorization-server", "/oauth/register", "/oauth/token"):
        reply = preflight(server, path, origin)
        assert (reply.status_code, reply.headers[ALLOWED]) == (200, origin)
        assert reply.headers["access-control-allow-headers"] == "authorization,mcp-method"
        assert "access-control-allow-credentials" not in reply.headers
    called = team.call.post("/v1/mcp", json=tool_call("list_devices", {}), headers={"origin": origin})
    assert (called.status_code, called.headers[ALLOWED]) == (200, origin)
    refused = team.call.post("/v1/mcp", headers={"origin": origin, "authorization": "Bearer wrong"})
    assert (refused.status_code, refused.headers[ALLOWED]) == (401, origin)
    assert "WWW-Authenticate" in refused.headers["access-control-expose-headers"]


def test_no_other_site_is_let_in_and_no_site_reads_a_page(server):
    assert ALLOWED not in preflight(server, "/v1/mcp", "https://elsewhere.example").headers
    for page in ("/login/", "/oauth/authorize", "/oauth/apps/"):
        assert ALLOWED not in preflight(server, page, KNOWN[0]).headers


@pytest.mark.any_size
@pytest.mark.slow
def test_a_setting_adds_an_origin(tmp_path):
    origin = "https://tools.example"
    with Server(tmp_path, HANDRAIL_CLIENT_ORIGINS="https://Tools.example/") as server, server.start().team() as team:
        assert preflight(server, "/v1/mcp", origin).headers[ALLOWED] == origin
        assert team.call.post("/v1/mcp", json=tool_call("list_devices", {}), headers={"origin": origin}).is_success


@pytest.mark.parametrize("written", ["*", "tools.example", "https://*.example", "https://tools.example/app"])
def test_what_is_no_origin_stops_start_up(monkeypatch, written):
    monkeypatch.setenv("SETTING", f"https://fine.example, {written}")
    with pytest.raises(ImproperlyConfigured, match="Each of SETTING must be a scheme and a host"):
        environment.origins("SETTING")
