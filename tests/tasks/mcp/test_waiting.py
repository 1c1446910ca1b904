"""The parked monitor, on the endpoint itself, with no Celery worker and (unless a test wants it) no poll."""

import asyncio
import contextlib
import json
import threading

import pytest
from django.conf import settings
from django.db import OperationalError, connection

from tasks import lifecycle
from tasks.lifecycle import in_thread
from tasks.lifecycle.waking import versions, wakeups, watching
from tasks.mcp import keepalive, server
from tasks.mcp.endpoint import Endpoint
from tests.support.clients import tool_call
from tests.support.scripted_server import until

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def task(phone, caller):
    return phone.running(caller)


@contextlib.asynccontextmanager
async def serving(monkeypatch, poll_every_s=3600):
    monkeypatch.setattr(watching, "POLL_EVERY_S", poll_every_s)
    endpoint = Endpoint()
    async with watching.listening(), endpoint.running(), asyncio.timeout(60):
        yield endpoint


class Monitoring:
    def __init__(self, endpoint, key, task, accept="*/*", **arguments):
        headers = {"host": "localhost", "content-type": "application/json", "authorization": f"Bearer {key}"}
        headers = [(name.encode(), value.encode()) for name, value in (headers | {"accept": accept}).items()]
        body = json.dumps(tool_call("phone_task_monitor", {"task_id": str(task.pk), **arguments})).encode()
        self.incoming, self.sent = asyncio.Queue(), []
        self.incoming.put_nowait({"type": "http.request", "body": body})
        scope = {"type": "http", "method": "POST", "path": "/v1/mcp", "headers": headers, "query_string": b""}
        self.call = asyncio.create_task(endpoint(scope, self.incoming.get, self._send))

    async def _send(self, message):
        self.sent.append(message)

    async def result(self):
        await self.call
        body = self.sent[-1]["body"].removeprefix(b"event: message\ndata: ")
        return json.loads(body)["result"]["structuredContent"]


def parked():
    return sum(map(len, watching._device_watches.values()))


async def test_parked_monitors_hold_no_thread_or_connection_and_wake_on_the_commit(monkeypatch, key, task, phone):
    async with serving(monkeypatch) as endpoint:
        threads_before = threading.active_count()
        monitors = [Monitoring(endpoint, key, task) for _ in range(60)]
        await until(lambda: parked() == 60)

        # Only database threads ever connect. If all of them meet here, no monitor is holding one.
        size = settings.DATABASE_THREADS
        meeting = threading.Barrier(size)
        in_transaction = await asyncio.gather(
            *(in_thread(lambda: (meeting.wait(20), connection.in_atomic_block)[1]) for _ in range(size))
        )
        assert not any(in_transaction)
        assert threading.active_count() <= threads_before + size

        await in_thread(phone.finish)
        assert {(await monitor.result())["terminal"] for monitor in monitors} == {"ok"}


async def test_a_turn_that_is_withdrawn_as_it_is_read_does_not_end_the_wait(monkeypatch, key, phone, caller):
    await in_thread(lambda: phone.connect(can_be_driven=True))
    task = await in_thread(lambda: phone.running(caller, driven=True))
    await in_thread(lambda: phone.report("turn", number=1, briefing="first"))
    waiting_turn = lifecycle.waiting_turn

    def overtaken(read):
        if read.turn_number == 1:
            phone.report("turn", number=2, briefing="second")
        return waiting_turn(read)

    monkeypatch.setattr(lifecycle, "waiting_turn", overtaken)
    async with serving(monkeypatch) as endpoint:
        assert (await Monitoring(endpoint, key, task).result())["turn"] == {"number": 2, "briefing": "second"}


async def test_the_poll_makes_up_for_a_lost_wake_up(monkeypatch, key, task, phone):
    async with serving(monkeypatch, poll_every_s=0.05) as endpoint:
        monitor = Monitoring(endpoint, key, task)
        await until(parked)
        monkeypatch.setattr(wakeups, "announce", lambda *hint: None)
        await in_thread(phone.finish)
        assert (await monitor.result())["terminal"] == "ok"


async def test_a_poll_that_fails_does_not_wait_another_term(monkeypatch, task, phone):
    of_devices = versions.of_devices

    def fail_once(device_ids):
        monkeypatch.setattr(watching, "POLL_EVERY_S", 3600)
        monkeypatch.setattr(versions, "of_devices", of_devices)
        raise OperationalError("the database system is starting up")

    monkeypatch.setattr(versions, "of_devices", fail_once)
    await in_thread(phone.finish)  # before anyone listens, so its hint is lost
    async with serving(monkeypatch, poll_every_s=0.05):
        with lifecycle.watch_device(task.device_id, task.device.version) as watch:
            assert await watch.changed()


async def test_a_change_between_the_read_and_the_watch_is_not_missed(monkeypatch, task, phone):
    async with serving(monkeypatch):
        await in_thread(phone.finish)
        with lifecycle.watch_device(task.device_id, task.device.version) as watch:
            assert await watch.changed()


async def test_listening_ends_though_a_feed_swallows_its_cancellation(monkeypatch):
    async def stubborn():
        with contextlib.suppress(asyncio.CancelledError):
            await asyncio.Future()
        await asyncio.Future()

    monkeypatch.setattr(watching, "_listen_to_other_processes", stubborn)
    tasks_before = asyncio.all_tasks()
    async with asyncio.timeout(30), watching.listening():
        await asyncio.sleep(0)
    assert asyncio.all_tasks() == tasks_before


async def test_a_monitor_wakes_at_a_deadline_that_began_after_it_parked(monkeypatch, key, phone, caller):
    async with serving(monkeypatch) as endpoint:
        task = await in_thread(phone.given, caller, per_call_timeout_s=1, queue_wait_timeout_s=300)
        monitor = Monitoring(endpoint, key, task)
        await until(parked)
        await in_thread(phone.start)
        assert (await monitor.result())["terminal"] == "timeout"


async def test_running_out_of_time_is_no_error(monkeypatch, key, task):
    async with serving(monkeypatch) as endpoint:
        result = await Monitoring(endpoint, key, task, timeout_s=0.05).result()
    assert (result["monitor_timed_out"], result["status"]) == (True, "running")


async def test_hanging_up_frees_the_wait_and_leaves_the_task(monkeypatch, key, task, caller):
    async with serving(monkeypatch) as endpoint:
        monitor = Monitoring(endpoint, key, task)
        await until(parked)
        monitor.incoming.put_nowait({"type": "http.disconnect"})
        await until(lambda: not parked())
        assert (await in_thread(lifecycle.read_task, caller, task.pk)).status == "running"


async def test_only_callers_that_name_streams_get_keep_alives(monkeypatch, key, task, phone):
    monkeypatch.setattr(keepalive, "STREAM_AFTER_S", 0.02)
    monkeypatch.setattr(keepalive, "KEEPALIVE_EVERY_S", 0.02)
    async with serving(monkeypatch) as endpoint:
        plain = Monitoring(endpoint, key, task)
        streamed = Monitoring(endpoint, key, task, accept="application/json, text/event-stream")
        await until(lambda: parked() == 2 and len(streamed.sent) > 3)
        assert (b"content-type", b"text/event-stream") in streamed.sent[0]["headers"]
        assert plain.sent == []
        await in_thread(phone.finish)
        assert await streamed.result() == await plain.result()


@pytest.mark.parametrize(
    "lose_access",
    [
        lambda user: user.pools.clear(),
        lambda user: user.memberships.update(role="reviewer"),
        lambda user: user.keys.update(expires_at=user.date_joined),
    ],
    ids=["leaves", "demoted", "key expires"],
)
async def test_a_monitor_does_not_outlast_its_callers_access(monkeypatch, key, task, phone, user, lose_access):
    monkeypatch.setattr(server, "RECHECK_ACCESS_AFTER_S", 0)
    async with serving(monkeypatch) as endpoint:
        monitor = Monitoring(endpoint, key, task)
        await until(parked)
        await in_thread(lose_access, user)
        await in_thread(phone.finish, summary="Private")
        assert (await monitor.result())["error"]["code"] == "task_not_found"
