"""The socket that tells the page how the phone is doing, as {"checks": […]}. Nothing on its screen is passed on."""

import asyncio
from collections.abc import AsyncIterator, Callable, Coroutine
from typing import Any, Literal, NamedTuple
from uuid import UUID

from django.template.defaultfilters import pluralize
from pydantic import BaseModel, JsonValue, ValidationError

from devices.models import Device
from devices.protocol import Text
from devices.takeover import LiveScreen
from tasks import lifecycle
from tasks.console.sockets import AccessEnded, ReviewerSocket
from tasks.lifecycle import Actor, Refusal, in_thread
from tasks.models import PhoneRequest

LOOK_EVERY_S = 0.5
RETRY_AFTER_S = 3


class Check(NamedTuple):
    name: str
    result: Literal["waiting", "passed", "warning", "failed"]
    detail: str


class PhoneState(BaseModel):
    apps: list[JsonValue] = []
    no_secrets: Text = ""


class ChecksSocket(ReviewerSocket):
    def jobs(self) -> list[Coroutine[Any, Any, None]]:
        return [self._keep_checking_phone()]

    async def _keep_checking_phone(self) -> None:
        """Once for each of its connections, and again for as long as a check fails."""
        checked = None
        while True:
            device = await in_thread(self._device)
            if checked != (device.online, device.connection):
                checks = [check async for check in self._checks(device)]
                await self.tell(checks=[check._asdict() for check in checks])
                if any(check.result == "failed" for check in checks):
                    await asyncio.sleep(RETRY_AFTER_S)
                    checked = None
                else:
                    checked = device.online, device.connection
            await asyncio.sleep(LOOK_EVERY_S)

    def _device(self) -> Device:
        ours = Device.objects.filter(self.actor.as_operator().reach("pool"), retired_at=None)
        if device := ours.filter(pk=self.scope["url_route"]["kwargs"]["device_id"]).first():
            return device
        raise AccessEnded

    async def _checks(self, device: Device) -> AsyncIterator[Check]:
        if not device.online:
            detail = (
                f"It is offline again. {device.how_to_reconnect}".strip()
                if device.connection
                else "Waiting for the phone to connect…"
            )
            yield Check("Connection", "waiting", detail)
            return
        yield Check("Connection", "passed", f"{device.model or 'The phone'} is online.")
        doing = "Apps"
        try:
            state = PhoneState.model_validate(await self._ask(lifecycle.request_state, device))
            yield Check(doing, "passed", f"It answers, and lists {len(state.apps)} app{pluralize(state.apps)}.")
            if device.kind == Device.Kind.RELAY:  # the service behind it reads the screen and types
                return
            doing = "Screen"
            yield _screen_check(LiveScreen.model_validate(await self._ask(lifecycle.request_screen, device)))
        except Refusal as refusal:
            yield Check(doing, "failed", refusal.message)
        except ValidationError:
            yield Check(doing, "failed", "The phone's answer cannot be read.")
        else:
            yield _secrets_check(state)

    async def _ask(self, make_request: Callable[[Actor, UUID], PhoneRequest], device: Device) -> dict[str, Any]:
        return await lifecycle.wait_for_result(await in_thread(make_request, self.actor, device.pk))


def _screen_check(screen: LiveScreen) -> Check:
    if not (screen.elements and screen.image):
        return Check("Screen", "failed", "This screen cannot be read. Unlock the phone and go to its home screen.")
    return Check("Screen", "passed", f"{screen.width}×{screen.height}, with {len(screen.elements)} elements.")


def _secrets_check(state: PhoneState) -> Check:
    if state.no_secrets:
        return Check("Passwords", "warning", f"{state.no_secrets} A person must type passwords on the phone.")
    return Check("Passwords", "passed", "The agent can type them.")
