"""What an action that the guard has let through is carried out with."""

import asyncio
import time

from devices.agent.actions import BadMove, Move
from devices.agent.context import Context
from devices.agent.screen import Element, Screen
from devices.agent.secrets.logins import SENDING_S, CodeExpired, part_taken_by
from devices.agent.secrets.owners import owner_of


class PhoneControls:
    def __init__(self, context: Context) -> None:
        self.driver, self.apps = context.equipment.driver, context.apps
        self._observer, self._guard, self._keyring = context.observer, context.guard, context.keyring

    async def settled(self) -> Screen:
        return (await self._observer.settled()).screen

    async def sleep(self, seconds: float) -> None:
        await asyncio.sleep(seconds * self._observer.patience.wait_scale)

    def secret_for(self, name: str, field: Element, screen: Screen) -> str:
        secret = self._keyring.secrets.get(name)
        if secret is None:
            raise BadMove(f"There is no secret named {name}. Ask the person for it.")
        owner = owner_of(screen)
        if owner is None:
            raise BadMove("The site cannot be told. Bring the address bar into view, or ask with need_login.")
        if secret.owner != owner.key or field.package != screen.app:
            raise BadMove(f"«{secret.name}» was not given for this {owner.sort}, so it cannot be typed here.")
        page = self._guard.read(screen)
        fits = (
            part_taken_by(field, page) == secret.stored_as if secret.stored_as else page.purpose(field) in secret.fits
        )
        if not fits or field.is_address_bar:
            raise BadMove(f"«{secret.name}» does not belong in that field. The person can type it: need_login.")
        if secret.expires_at is not None and time.time() + SENDING_S > secret.expires_at:
            raise CodeExpired(secret.answers)
        return secret.value

    def holds_secret(self, field: Element, screen: Screen) -> bool:
        """Whether a known secret is in the field. Edited, the rest of it would no longer be hidden."""
        return self._observer.scrubber.screen(screen, self._guard).elements[field.index].value != field.value

    def stop_for(self, move: Move, screen: Screen) -> str | None:
        verdict = self._guard.judge(move, screen)
        return verdict.kind if verdict else None
