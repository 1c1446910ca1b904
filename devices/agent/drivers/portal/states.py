"""Getting a tree from the app that is true now, however slow or large the page."""

import asyncio
from typing import Any

from pydantic import ValidationError

from devices.agent.drivers.base import NotDone
from devices.agent.drivers.portal.line import Call, ErrorReply, Line, NoReply, TooLarge
from devices.agent.drivers.portal.replies import UNREADABLE, State

TRIES = 4  # the app answers within 2 s, whether or not it has read the screen by then
LOSSES_BEFORE_FILTERING = 2  # a reply past the web server's limit closes the socket, but so does a change of network

NO_WINDOW, TOO_SLOW = "No active window", "accessibility read"


class States:
    """One phone's readings. It outlives the app's sockets."""

    def __init__(self) -> None:
        self._may_be_reading = False  # the app, for a call that we gave up on
        self._losses = 0  # of replies, in a row
        self._filters = False
        self._filtered_app: str | None = None

    def forget_page(self) -> None:
        self._losses, self._filters, self._filtered_app = 0, False, None

    async def read(self, line: Line) -> State | None:
        """None between two screens, in some games, and where no tree can be trusted."""
        # A call joins a reading that is still under way, which may have begun before our last action.
        is_left_over = self._may_be_reading
        for _ in range(TRIES):
            self._may_be_reading = True
            try:
                result = await self._ask(line)
            except TooLarge:
                self._may_be_reading = is_left_over = False
                if self._filters:
                    return None
                self._filters = True
                continue
            if _is_stale(result):
                continue
            self._may_be_reading = False
            if not is_left_over:
                return await self._as_state(result)
            is_left_over = False
        return None

    async def _ask(self, line: Line) -> Any:
        try:
            result = await line.call(Call.STATE, filter=self._filters)
        except NoReply:
            self._losses += 1
            self._filters |= self._losses >= LOSSES_BEFORE_FILTERING
            raise
        except ErrorReply as error:
            if str(error).startswith(TOO_SLOW):  # and it has no earlier tree to give
                return {"degraded": True}
            self._may_be_reading = False
            if str(error).startswith(NO_WINDOW):
                return None
            raise
        self._losses = 0
        return result

    async def _as_state(self, result: Any) -> State | None:
        state = None if result is None else await asyncio.to_thread(_validated, result)
        if state is None or not self._filters:
            return state
        app = state.phone_state.package_name
        if self._filtered_app not in (None, app):
            self.forget_page()
        else:
            self._filtered_app = app
        # The app's filter ignores that the screen turns, and would then drop views that show.
        return None if state.has_turned else state.model_copy(update={"is_whole": False})


def _is_stale(result: Any) -> bool:
    """Whether the app has given its last good tree in place of a slow reading."""
    return isinstance(result, dict) and bool(result.get("degraded"))


def _validated(result: Any) -> State | None:
    """None for a tree that is nested too deeply."""
    try:
        return State.model_validate(result)
    except ValidationError as error:
        if any(each["type"].startswith("recursion_") for each in error.errors(include_input=False)):
            return None
        raise NotDone(UNREADABLE) from None
