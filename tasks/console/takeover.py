"""The socket of a reviewer who is working the phone. Screens and inputs only pass through: neither is kept or logged.

The page sends "frame" for each screen that it wants, so a slow link or a hidden tab gets no backlog, and
otherwise one `devices.takeover.Input`. It gets {"screen": …}, {"problem": …}, or last of all {"ended": …}.
"""

import asyncio
import contextlib
import json
from collections.abc import Coroutine
from typing import Any

from pydantic import ValidationError

from devices import protocol
from devices.takeover import Input, LiveScreen, inputs
from tasks import lifecycle
from tasks.console.sockets import ReviewerSocket
from tasks.lifecycle import Code, Refusal, in_thread

FRAME_REST_S = 0.3
MAX_WAITING_INPUTS = 10

_PASSING = (Code.DEVICE_OFFLINE, Code.DEVICE_TIMEOUT, Code.DEVICE_ERROR)


class TakeoverSocket(ReviewerSocket):
    def __init__(self) -> None:
        super().__init__()
        self._frame_wanted = asyncio.Event()
        self._inputs: asyncio.Queue[Input] = asyncio.Queue(MAX_WAITING_INPUTS)

    def jobs(self) -> list[Coroutine[Any, Any, None]]:
        return [self._show_frames(), self._pass_on_inputs()]

    async def receive(self, text_data: str | None = None, bytes_data: bytes | None = None) -> None:
        if text_data == "frame":
            return self._frame_wanted.set()
        try:
            self._inputs.put_nowait(inputs.validate_json(text_data or ""))
        except ValidationError as error:
            await self.send(json.dumps({"problem": f"That input was not sent. {protocol.explain(error)}"}))
        except asyncio.QueueFull:
            await self.send(json.dumps({"problem": "The phone is behind, so that input was not sent."}))

    async def leave(self) -> None:
        with contextlib.suppress(Refusal):
            task = await in_thread(lifecycle.read_task, self.actor, self.task_id)
            await in_thread(lifecycle.hand_back, self.actor, task.device_id)

    async def _show_frames(self) -> None:
        while True:
            await self._frame_wanted.wait()
            self._frame_wanted.clear()
            if (result := await self._ask_phone()) is None:
                self._frame_wanted.set()
                await asyncio.sleep(1)
                continue
            try:
                await self.tell(screen=LiveScreen.model_validate(result).model_dump())
            except ValidationError as error:
                await self.tell(ended=f"The phone sent a screen that cannot be shown. {protocol.explain(error)}")
            await asyncio.sleep(FRAME_REST_S)

    async def _pass_on_inputs(self) -> None:
        while True:
            if await self._ask_phone(await self._inputs.get()) is None:
                # What was meant to follow a tap that failed could land on anything.
                while not self._inputs.empty():
                    self._inputs.get_nowait()

    async def _ask_phone(self, given: Input | None = None) -> dict[str, Any] | None:
        await self.check_access()
        try:
            request = await in_thread(lifecycle.request_as_controller, self.actor, self.task_id, given)
            return await lifecycle.wait_for_result(request)
        except Refusal as refusal:
            if refusal.code not in _PASSING:
                await self.tell(ended=refusal.message)
                raise
            await self.tell(problem=refusal.message)
            return None
