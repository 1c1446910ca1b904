"""Keeps each relayed device online, busy or offline as its upstream phone is."""

import asyncio
import logging
import time
from collections.abc import Mapping

from devices.agent.link import Link, Stopped
from devices.agent.mcp_client.client import Upstream
from devices.agent.mcp_client.replies import KeyRefused, UpstreamError
from devices.agent.mcp_client.views import DeviceList, DeviceView
from devices.agent.relay.worker import RelayWorker

log = logging.getLogger(__name__)

CHECK_S = 2.0
SILENCE_LIMIT_S = 10  # one failed call does not take every phone offline


async def phones_of(upstream: Upstream) -> dict[str, DeviceView]:
    listing = DeviceList.read(await upstream.call_once("list_devices"))
    return {device.device_id: device for device in listing.devices}


class RelayedPhone:
    def __init__(self, server_url: str, token: str, upstream: Upstream, device: DeviceView) -> None:
        self.device_id = device.device_id
        self._worker = RelayWorker(upstream, device)
        self._link = Link(server_url, token, self._worker, ascii(device.device_name or device.device_id))
        self._serving: asyncio.Task[None] | None = None
        self._told_offline = False

    async def mirror(self, device: DeviceView | None) -> None:
        """Go online, busy or offline as `device` is. Raises `Stopped` if our server has turned the device away."""
        if self._serving and self._serving.done():
            self._serving.result()
        if self._link.has_task:
            return  # how the task ends upstream says what became of the phone
        if device and device.online:
            foreign_task = device.active_task_id not in (None, self._worker.last_task_id)
            self._link.set_busy(device.busy or device.paused or foreign_task)
            self._serving = self._serving or asyncio.create_task(self._link.serve())
            self._told_offline = False
        elif not self._told_offline:
            log.warning("%s: offline upstream", self._link.name)
            self._told_offline = True
            await self._disconnect()

    async def close(self) -> None:
        await self._disconnect()
        await self._worker.close()

    async def _disconnect(self) -> None:
        if serving := self._serving:
            self._serving = None
            serving.cancel()
            await asyncio.gather(serving, return_exceptions=True)


async def relay(phones: list[RelayedPhone], upstream: Upstream, devices: Mapping[str, DeviceView]) -> None:
    """Run until cancelled, the key is refused, or our server has turned every phone away."""
    served = list(phones)
    heard_at = time.monotonic()
    try:
        while True:
            for phone in list(served):
                try:
                    await phone.mirror(devices.get(phone.device_id))
                except Stopped as reason:
                    served.remove(phone)
                    if not served:
                        raise
                    log.error("%r: %s", phone.device_id, reason)
            await asyncio.sleep(CHECK_S)
            try:
                devices, heard_at = await phones_of(upstream), time.monotonic()
            except KeyRefused:
                raise
            except UpstreamError as error:
                if devices and time.monotonic() - heard_at > SILENCE_LIMIT_S:
                    log.warning("%r", str(error))
                    devices = {}
    finally:
        await asyncio.gather(*(phone.close() for phone in phones))
