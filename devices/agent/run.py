"""One task, as a worker sees it. `Worker.work` is shaped like this:

    while True:
        guidance = await run.checkpoint()
        plan = await run.unless_interrupted(look_and_think(guidance))
        if run.interrupted:
            continue
        if plan.is_the_end:
            return Done(...)
        if await run.may_act():
            await act(plan)
            run.report(Step(...))

It lets `Dropped` and `OutOfSteps` pass. Any other exception ends the task as `agent_error`.
"""

import asyncio
import logging
import traceback
from collections.abc import Awaitable, Callable, Iterable
from typing import Protocol, TypeVar

from pydantic import JsonValue

from devices.agent.racing import unless
from devices.agent.reports import Failure, Outcome, StepReport, TurnReport
from devices.protocol import (
    AssignedTask,
    DeviceKind,
    Guidance,
    Request,
    TurnAction,
    TurnScreen,
)

log = logging.getLogger(__name__)

T = TypeVar("T")


class Dropped(Exception):
    """The task was cancelled or has ended on the server."""


class OutOfSteps(Exception):
    """The worker has taken `max_steps` steps and tried another."""

    def __init__(self, max_steps: int) -> None:
        self.failure = Failure(f"It needed more than {max_steps} steps.", "iteration_limit")


class Run:
    """Stands between a worker and whoever gave it the task: the link, the terminal or a test."""

    def __init__(
        self,
        task: AssignedTask,
        on_step: Callable[[StepReport], None],
        on_still: Callable[[], None] = lambda: None,
        on_turn: Callable[[TurnReport], None] = lambda turn: None,
    ) -> None:
        self.task = task  # as it was offered, so with `continues`
        self.steps_taken = 0
        self.pause_asked = False
        self.dropped = False
        self.acting = False  # from `may_act` to the next `checkpoint`; meanwhile `paused` is not reported
        self.guidance_id = 0  # of the newest guidance that has arrived
        self.interruptions = 0  # grows with each pause and each piece of guidance
        self._turn_number = 0
        self._action: TurnAction | None = None
        self._on_turn = on_turn
        self._guidance: list[str] = []
        self._paused_since_checkpoint = False
        self._held = False
        self._on_step = on_step
        self._on_still = on_still
        self._moved = asyncio.Event()

    # The worker's side

    async def checkpoint(self) -> list[str]:
        """Stand still while paused, cut off or a step is unstored. Returns the new guidance."""
        self.acting = False
        self._on_still()
        await self.until(lambda: self.dropped or not (self._held or self.pause_asked))
        if self.dropped:
            raise Dropped
        self._paused_since_checkpoint = False
        return self.take_guidance()

    async def may_act(self) -> bool:
        """Ask right before an action. False: the plan is stale, so go back to the checkpoint."""
        await self.until(lambda: self.interrupted or not self._held)
        if self.interrupted:
            return False
        if self.steps_taken >= self.task.max_steps:
            raise OutOfSteps(self.task.max_steps)
        self.acting = True
        return True

    def report(self, step: StepReport) -> None:
        self.steps_taken += 1
        self._on_step(step)

    async def take_turn(
        self, briefing: str, screenshot: str | None, show_screenshot: bool, screen: TurnScreen | None = None
    ) -> JsonValue:
        """Wait for the caller's action. Each turn has a new number, so no action is ever taken for two."""
        self._turn_number = number = self._turn_number + 1
        self._on_turn(TurnReport(number, briefing, screenshot, show_screenshot, screen))
        await self.until(lambda: self._action is not None and self._action.turn == number)
        assert self._action
        return self._action.action

    def take_guidance(self) -> list[str]:
        """The new guidance, for a worker that passes it on without standing still."""
        guidance, self._guidance = self._guidance, []
        return guidance

    @property
    def interrupted(self) -> bool:
        """Whether guidance, a pause or a cancel has come since the last checkpoint."""
        return self.dropped or self._paused_since_checkpoint or bool(self._guidance)

    async def unless_interrupted(self, work: Awaitable[T]) -> T | None:
        """The result of `work`, or None if an interruption cancelled it. Never pass an action."""
        return await unless(self.until(lambda: self.interrupted), work)

    # The giver's side

    def steer(self, *, pause: bool, guidance: Iterable[Guidance] = (), action: TurnAction | None = None) -> None:
        if pause and not self.pause_asked:
            self.interruptions += 1
        self._action = action
        self.pause_asked = pause
        self._paused_since_checkpoint |= pause
        for item in guidance:
            if item.id > self.guidance_id:
                self.guidance_id = item.id
                self._guidance.append(item.text)
                self.interruptions += 1
        self._moved.set()

    def hold(self, held: bool) -> None:
        self._held = held
        self._moved.set()

    def drop(self) -> None:
        self.dropped = True
        self._moved.set()

    async def until(self, condition: Callable[[], bool]) -> None:
        while not condition():
            self._moved.clear()
            await self._moved.wait()


class Refused(Exception):
    """A worker cannot answer a request. The message goes to the caller."""


class Worker(Protocol):
    """What a link serves: an `Agent`, or the relay to a phone on another server."""

    @property
    def model(self) -> str: ...

    @property
    def kind(self) -> DeviceKind: ...

    @property
    def takes_logins(self) -> bool:
        """Whether it holds a stored login to the app that asked, and can type it unseen."""

    async def work(self, run: Run) -> Outcome:
        """Carry out one task. The next is not started until this has returned or raised."""

    async def answer(self, request: Request) -> dict[str, JsonValue]:
        """The result of `get_state`, `screenshot` or `input`, or `Refused`."""

    def expect_person(self, expected: bool) -> None:
        """Between tasks: whether one of this phone's questions is still open."""


async def outcome_of(worker: Worker, run: Run) -> Outcome | None:
    """Work on the task, however that ends. None if it was dropped."""
    try:
        return await worker.work(run)
    except Dropped:
        return None
    except OutOfSteps as limit:
        return limit.failure
    except Exception as error:
        # Where, but not what: the text of an unforeseen error could hold a secret.
        name = type(error).__name__
        log.error("The agent crashed with %s:\n%s", name, "".join(traceback.format_tb(error.__traceback__)))
        return Failure(f"The agent crashed with {name}. Its log shows where.", lost_track=True)
