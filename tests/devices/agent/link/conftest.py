import asyncio

import pytest

from devices.agent.link import Link, connection
from tests.support.scripted_server import Puppet, ScriptedServer


@pytest.fixture
async def server(monkeypatch):
    monkeypatch.setattr(connection, "FIRST_RETRY_S", 0.01)
    async with ScriptedServer() as server:
        yield server


@pytest.fixture
def phone():
    return Puppet()


@pytest.fixture
async def link(server, phone):
    """A link that has said hello. `link.serving` is its asyncio task."""
    link = Link(server.url, "token", phone)
    link.serving = asyncio.create_task(link.serve())
    link.hello = await server.accept()
    yield link
    link.serving.cancel()
    await asyncio.gather(link.serving, return_exceptions=True)
