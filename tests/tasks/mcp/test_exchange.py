import httpx2
import pytest

from tasks.mcp import exchange
from tasks.mcp.endpoint import Endpoint
from tests.support.clients import tool_call

pytestmark = pytest.mark.django_db(transaction=True)

LIST = tool_call("list_devices", {})
CALLS = [
    (LIST, {}),
    (LIST | {"id": "é", "unknown": 1}, {"content-type": "application/json; charset=utf-8"}),
    (LIST | {"params": {"name": "list_devices", "_meta": {"progressToken": 7}}}, {}),
    (tool_call("phone_task_status", {"task_id": "unknown"}), {}),
    (tool_call("phone_fly", {}), {}),
    (tool_call("list_devices", []), {}),
    (LIST | {"params": None}, {}),
    (LIST, {"origin": "https://elsewhere.example"}),
    (LIST, {"host": "elsewhere.example"}),
]


@pytest.mark.parametrize("version", [None, "2024-11-05", "2025-06-18", "2025-11-25"])
async def test_a_tool_call_gets_the_reply_that_the_sdks_session_would_give(monkeypatch, key, version):
    endpoint = Endpoint()
    headers = {"authorization": f"Bearer {key}"} | ({"mcp-protocol-version": version} if version else {})
    client = httpx2.AsyncClient(transport=httpx2.ASGITransport(endpoint), base_url="http://localhost", headers=headers)

    async def replies():
        answered = [await client.post("/v1/mcp", json=call, headers=more) for call, more in CALLS]
        return [(reply.status_code, dict(reply.headers), reply.text) for reply in answered]

    async def decline(*arguments):
        return None

    ours = await replies()  # the SDK's transport is not running yet, and would raise
    monkeypatch.setattr(exchange, "reply_to", decline)
    async with endpoint.running():
        assert ours == await replies()
