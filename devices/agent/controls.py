"""What an action that the guard has let through is carried out with."""

import asyncio
import time
from dataclasses import dataclass

from devices.agent.actions import BadMove, Move
from devices.agent.drivers.base import App, Driver
from devices.agent.guard import Guard
from devices.agent.observer import Observer
from devices.agent.screen import Element, Screen
from devices.agent.secrets.logins import SENDING_S, CodeExpired, part_taken_by
from devices.agent.secrets.owners import owner_of
from devices.agent.secrets.vault import Keyring


@dataclass
class PhoneControls:
    driver: Driver
    apps: list[App]
    observer: Observer
    guard: Guard
    keyring: Keyring

    async def settled(self) -> Screen:
        return (await self.observer.settled()).screen

    async def sleep(self, seconds: float) -> None:
        await asyncio.sleep(seconds * self.observer.patience.wait_scale)

    def secret_for(self, name: str, field: Element, screen: Screen) -> str:
        secret = self.keyring.secrets.get(name)
        if secret is None:
            raise BadMove(f"There is no secret named {name}. Ask the person for it.")
        owner = owner_of(screen)
        if owner is None:
            raise BadMove("The site cannot be told. Bring the address bar into view, or ask with need_login.")
        if secret.owner != owner.key or field.package != screen.app:
            raise BadMove(f"«{secret.name}» was not given for this {owner.sort}, so it cannot be typed here.")
        page = self.guard.read(screen)
        fits = (
            part_taken_by(field, page) == secret.stored_as if secret.stored_as else page.purpose(field) in secret.fits
        )
        if not fits or field.is_address_bar:
            raise BadMove(f"«{secret.name}» does not belong in that field. The person can type it: need_login.")
        if secret.expires_at is not None and time.time() + SENDING_S > secret.expires_at:
            raise CodeExpired(secret.answers)
        return secret.value

    def holds_secret(self, field: Element, screen: Screen) -> bool:
        """Part of a secret would no longer be recognised, and so could be read."""
        return self.observer.scrubber.screen(screen, self.guard).elements[field.index].value != field.value

    def stop_for(self, move: Move, screen: Screen) -> str | None:
        verdict = self.guard.judge(move, screen)
        return verdict.kind if verdict else None
