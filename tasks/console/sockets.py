"""What the browser's sockets share: a login that is checked again and again, and work that ends with them."""

import asyncio
import json
import logging
from collections.abc import Coroutine
from typing import Any
from uuid import UUID

from channels.consumer import get_handler_name
from channels.generic.websocket import AsyncWebsocketConsumer
from django.conf import settings

from tasks.console.access import actor_in_session
from tasks.lifecycle import Actor, Refusal, in_thread

logger = logging.getLogger(__name__)

RECHECK_EVERY_S = 1
CLOSE_ACCESS_ENDED = 4401
CLOSE_FAILED = 4500


class AccessEnded(Exception):
    """The reviewer logged out, or their pools are no longer the same."""


class ReviewerSocket(AsyncWebsocketConsumer):  # type: ignore[misc]
    channel_layer_alias = None  # the lifecycle's watches do the waking

    actor: Actor
    _work: asyncio.Task[None] | None = None

    @property
    def task_id(self) -> UUID:
        task_id: UUID = self.scope["url_route"]["kwargs"]["task_id"]
        return task_id

    def jobs(self) -> list[Coroutine[Any, Any, None]]:
        """What runs for as long as the socket is open."""
        raise NotImplementedError

    async def leave(self) -> None:
        """Give up whatever the socket held."""

    async def dispatch(self, message: dict[str, Any]) -> None:
        # Channels would first visit its one database thread, for every message.
        await getattr(self, get_handler_name(message))(message)

    async def connect(self) -> None:
        actor = await self.logged_in()
        if actor is None:
            await self.close()
            return
        self.actor = actor
        await self.accept()
        self._work = asyncio.create_task(self._run())

    async def disconnect(self, code: int) -> None:
        if self._work is not None:
            self._work.cancel()
            await asyncio.wait([self._work])
            await self.leave()

    async def tell(self, **news: object) -> None:
        await self.check_access()
        await self.send(json.dumps(news))

    async def check_access(self) -> None:
        if await self.logged_in() != self.actor:
            raise AccessEnded

    async def logged_in(self) -> Actor | None:
        return await in_thread(actor_in_session, self.scope["cookies"].get(settings.SESSION_COOKIE_NAME))

    async def _keep_checking(self) -> None:
        while True:
            await asyncio.sleep(RECHECK_EVERY_S)
            await self.check_access()

    async def _run(self) -> None:
        code = CLOSE_FAILED
        try:
            async with asyncio.TaskGroup() as group:
                for job in (self._keep_checking(), *self.jobs()):
                    group.create_task(job)
        except* (AccessEnded, Refusal):
            code = CLOSE_ACCESS_ENDED
        except* Exception:
            logger.exception("A console socket failed; its page will reconnect.")
        await self.close(code)
