"""An upstream phone, as the link sees it."""

import asyncio
import logging

from pydantic import JsonValue

from devices.agent.mcp_client.client import Upstream
from devices.agent.mcp_client.remote_job import RemoteJob
from devices.agent.mcp_client.replies import Refusal, UpstreamError
from devices.agent.mcp_client.views import DeviceView
from devices.agent.racing import unless
from devices.agent.relay.forwarder import Forwarder
from devices.agent.reports import Failure, Outcome, Question
from devices.agent.run import Dropped, Refused, Run
from devices.protocol import DeviceKind, Request

log = logging.getLogger(__name__)

LAST_CANCEL_S = 5


class RelayWorker:
    kind: DeviceKind = "relay"
    takes_logins = False  # they would pass through the service behind it

    def __init__(self, upstream: Upstream, device: DeviceView) -> None:
        self.model = device.device_model or device.device_name or "Relayed phone"
        self.last_task_id: str | None = None  # upstream's id of our newest task
        self._upstream = upstream
        self._device_id = device.device_id
        self._asking: dict[str, RemoteJob] = {}  # by our task's id, those whose question is open here
        self._tidying: set[asyncio.Task[None]] = set()

    async def work(self, run: Run) -> Outcome:
        forwarder = Forwarder(self._upstream, self._device_id, run)
        outcome = None
        try:
            outcome = await unless(run.until(lambda: run.dropped), self._carry(forwarder))
        finally:
            self.last_task_id = forwarder.remote_job.task_id or self.last_task_id
            if run.task.continues and forwarder.has_answered:
                self._asking.pop(run.task.continues.task_id, None)
            if isinstance(outcome, Question):
                self._asking[run.task.task_id] = forwarder.remote_job
            elif forwarder.remote_job.session_id:
                self._end_upstream(forwarder.remote_job)
        if outcome is None:
            raise Dropped
        return outcome

    async def answer(self, request: Request) -> dict[str, JsonValue]:
        if request.method != "get_state":
            raise Refused("A relayed phone has no live screen. Use the phone itself, or its own service.")
        try:
            return await self._upstream.call_once("phone_get_state", device_id=self._device_id)
        except UpstreamError as error:
            raise Refused(f"Upstream: {error}") from None

    def expect_person(self, expected: bool) -> None:
        """Close the questions upstream once they have closed here, or they would stay open to a yes there."""
        while self._asking and not expected:
            self._end_upstream(self._asking.popitem()[1])

    async def close(self) -> None:
        if not self._tidying:
            return
        _, unfinished = await asyncio.wait(self._tidying, timeout=LAST_CANCEL_S)
        if unfinished:
            for tidying in unfinished:
                tidying.cancel()
            log.error("%s: task %r may still be running upstream", self.model, self.last_task_id)

    async def _carry(self, forwarder: Forwarder) -> Outcome:
        if self._tidying:
            await asyncio.wait(self._tidying)
        try:
            return await forwarder.carry()
        except Refusal as refusal:
            return Failure(f"The upstream service refused ({refusal.code}): {refusal}")
        except UpstreamError as error:
            return Failure(f"The relay lost track of the task, which may still be running upstream. {error}")

    def _end_upstream(self, remote_job: RemoteJob) -> None:
        tidying = asyncio.create_task(self._tidy(remote_job))
        self._tidying.add(tidying)
        tidying.add_done_callback(self._tidying.discard)

    async def _tidy(self, remote_job: RemoteJob) -> None:
        try:
            await remote_job.stop("Ended on the Handrail server that relays this phone.")
        except UpstreamError as error:
            log.error("%s: task %r may still be running upstream: %r", self.model, remote_job.task_id, str(error))
