import asyncio
import contextlib
import threading

import pytest

from devices.agent.link import connection
from devices.agent.mcp_client import remote_job
from devices.agent.mcp_client.client import Upstream
from devices.agent.relay import presence
from tests.support.server import eventually


class Relay:
    """A relay on a thread, between a team's new device and the only phone upstream."""

    def __init__(self, team, url, key):
        self.team, self._upstream = team, (url, key)
        self.device_id, self._token = team.add_device()
        team.server.evaluate(f"result = Pool.objects.filter(name={team.name!r}).update(callers_approve='everything')")

    def start(self):
        self._thread = threading.Thread(target=asyncio.run, args=(self._serve(),))
        self._thread.start()
        eventually(lambda: self.device["status"] == "online")
        return self

    def stop(self):
        if self._thread.is_alive():
            self._task.get_loop().call_soon_threadsafe(self._task.cancel)
            self._thread.join()

    @property
    def device(self):
        return self.team.call("phone_device_status", device_id=self.device_id)

    def run(self, prompt="Buy coffee beans", **options):
        return self.team.call.start(self.device_id, prompt, **options)

    def answer(self, task_id, **answer):
        return self.team.call("phone_task_message", task_id=task_id, **answer)["continuation_task_id"]

    async def _serve(self):
        self._task = asyncio.current_task()
        with contextlib.suppress(asyncio.CancelledError):
            async with Upstream(*self._upstream) as upstream:
                devices = await presence.phones_of(upstream)
                phone = presence.RelayedPhone(self.team.server.url, self._token, upstream, *devices.values())
                await presence.relay([phone], upstream, devices)


@pytest.fixture
def relay_to(team, monkeypatch):
    monkeypatch.setattr(remote_job, "POLL_S", 0.05)
    monkeypatch.setattr(presence, "CHECK_S", 0.1)
    monkeypatch.setattr(connection, "FIRST_RETRY_S", 0.01)
    with contextlib.ExitStack() as stack:

        def start(url, key):
            relay = Relay(team, url, key)
            stack.callback(relay.stop)
            return relay.start()

        yield start


@pytest.fixture
def call(team):
    return team.call
