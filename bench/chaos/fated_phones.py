"""A process of phones that act out each row's fate. They use the agent's real link, and have no screens."""

import asyncio
import random
from collections import Counter

from pydantic import JsonValue

from bench.chaos.fates import APP
from bench.chaos.journal import Journal, WatchedLink
from devices.agent.reports import Done, Failure, Outcome, Question, StepReport
from devices.agent.run import Refused, Run
from devices.protocol import Deed, DeviceKind, Guarded, Request

AWAY_S = 20  # longer than the server's grace period
TO_BE_DISPLACED = "Waiting to be displaced"


class FatedWorker:
    """A prompt is a row's name and its fate."""

    model = "Scripted phone"
    kind: DeviceKind = "simulated"
    takes_logins = False

    def __init__(self, journal: Journal, starts: Counter[str]) -> None:
        self._journal, self._starts = journal, starts
        self._vanish = asyncio.Event()

    async def serve(self, url: str, device: dict[str, str]) -> None:
        while True:
            serving = asyncio.create_task(WatchedLink(url, device, self, self._journal).serve())
            try:
                await self._vanish.wait()
            finally:
                serving.cancel()
            self._vanish.clear()
            await asyncio.sleep(AWAY_S)

    async def answer(self, request: Request) -> dict[str, JsonValue]:
        raise Refused("This phone has no screen.")

    def expect_person(self, expected: bool) -> None:
        """It has no screen to keep awake."""

    async def work(self, run: Run) -> Outcome:
        return await self._journal.watch(run, self._act_out)

    async def _act_out(self, run: Run) -> Outcome:
        name, fate = run.task.prompt.split()
        if continues := run.task.continues:
            if not continues.answer.approved:
                return Done(name, declined=True)
            await self._step(
                run, "Tapped the button", Deed(kind="pay" if fate == "pay" else "send", app=APP, what=name)
            )
            return Failure("It broke after sending.") if fate == "send_and_fail" else Done(name)
        self._starts[name] += 1
        self._journal.note("row", detail=name)
        first_time = self._starts[name] == 1
        await asyncio.sleep(random.uniform(0, 0.4))
        await self._step(run, TO_BE_DISPLACED if fate == "displaced_once" and first_time else "Opened the app")

        match fate:
            case "send" | "send_and_fail":
                guarded = Guarded(kind="send", app=APP, recipient=name, draft=fate)
                return Question("needs_confirmation", fate, guarded=guarded)
            case "pay" | "refuse" | "ignore":
                return Question("needs_confirmation", fate, guarded=Guarded(kind="pay", app=APP))
            case "fail":
                return Failure("It always breaks.")
            case "wander":
                return Failure("It ran out of steps.", "iteration_limit")
            case "fail_once" if first_time:
                return Failure("It broke this time.")
            case "hang_once" | "vanish_once" | "displaced_once" if first_time:
                if fate == "vanish_once":
                    self._vanish.set()
                await run.until(lambda: run.dropped)
                await run.checkpoint()
        return Done(name)

    async def _step(self, run: Run, summary: str, deed: Deed | None = None) -> None:
        await run.checkpoint()
        while not await run.may_act():
            await run.checkpoint()
        self._journal.note("action", what="tap")
        if deed:
            self._journal.note("effect", what="paid" if deed.kind == "pay" else "sent", detail=deed.what)
        run.report(StepReport(summary, deed=deed))
        await run.checkpoint()


async def serve(url: str, journals: list[tuple[dict[str, str], Journal]]) -> None:
    starts: Counter[str] = Counter()
    await asyncio.gather(*(FatedWorker(journal, starts).serve(url, device) for device, journal in journals))
