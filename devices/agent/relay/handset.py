"""An upstream phone, as the link sees it."""

import asyncio
import logging

from pydantic import JsonValue

from devices.agent.racing import unless
from devices.agent.relay.carrier import Carrier
from devices.agent.run import Dropped, Failure, Outcome, Question, Refused, Run
from devices.agent.upstream import DeviceView, Errand, Refusal, Upstream, UpstreamError
from devices.protocol import DeviceKind, Request

log = logging.getLogger(__name__)

LAST_CANCEL_S = 5


class RelayedHandset:
    kind: DeviceKind = "relay"

    def __init__(self, upstream: Upstream, device: DeviceView) -> None:
        self.model = device.device_model or device.device_name or "Relayed phone"
        self.last_task_id: str | None = None  # upstream's id of our newest task
        self._upstream = upstream
        self._device_id = device.device_id
        self._tidying: asyncio.Task[None] | None = None

    async def work(self, run: Run) -> Outcome:
        carrier = Carrier(self._upstream, self._device_id, run)
        outcome = None
        try:
            outcome = await unless(run.until(lambda: run.dropped), self._carry(carrier))
        finally:
            self.last_task_id = carrier.errand.task_id or self.last_task_id
            if carrier.errand.session_id and not isinstance(outcome, Question):
                self._tidying = asyncio.create_task(self._tidy(carrier.errand))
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
        """The upstream agent looks after its own screen."""

    async def close(self) -> None:
        if self._tidying and (await asyncio.wait([self._tidying], timeout=LAST_CANCEL_S))[1]:
            self._tidying.cancel()
            log.error("%s: task %r may still be running upstream", self.model, self.last_task_id)

    async def _carry(self, carrier: Carrier) -> Outcome:
        if self._tidying:
            await asyncio.wait([self._tidying])
        try:
            return await carrier.carry()
        except Refusal as refusal:
            return Failure(f"The upstream service refused ({refusal.code}): {refusal}")
        except UpstreamError as error:
            return Failure(f"The relay lost track of the task, which may still be running upstream. {error}")

    async def _tidy(self, errand: Errand) -> None:
        try:
            await errand.stop("Ended on the Handrail server that relays this phone.")
        except UpstreamError as error:
            log.error("%s: task %r may still be running upstream: %r", self.model, errand.task_id, str(error))
