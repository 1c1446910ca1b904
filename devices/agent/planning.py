"""Getting the next actions from a task's planner, and holding it to its limits."""

import asyncio
from dataclasses import replace
from functools import partial

from pydantic import JsonValue

from devices.agent.actions import Action, BadMove, Finish
from devices.agent.handoffs.memory import Memory
from devices.agent.planners.base import Meter, Planner
from devices.agent.planners.briefer import Briefer
from devices.agent.reports import Done, Failure
from devices.agent.routine.planner import RoutinePlanner
from devices.agent.run import Run
from devices.agent.secrets.vault import Vault
from devices.agent.view import View
from devices.shapes import misfit

# In a row. A caller spends its own tokens, and can always give up, so it gets far more.
FUTILE_PLANS = 6
PLANS_WITHOUT_A_STEP = 20
A_CALLERS_PLANS_WITHOUT_A_STEP = 200

CORRECTIONS = 3  # of a result that misses its shape


class Planning:
    def __init__(
        self, run: Run, planner: Planner, routine: RoutinePlanner | None, briefer: Briefer, memory: Memory, vault: Vault
    ) -> None:
        self._run, self._planner, self._briefer, self._memory, self._vault = run, planner, briefer, memory, vault
        self._routine, self._scrubber = routine, vault.scrubber
        self.meter = Meter()
        self._futile_plans = self._idle_plans = self._corrections = 0

    async def actions(self, view: View) -> list[Action] | Done | Failure:
        """None of them if the planner was interrupted, or waits for another screen."""
        run = self._run
        if self._idle_plans == (A_CALLERS_PLANS_WITHOUT_A_STEP if run.task.drive else PLANS_WITHOUT_A_STEP):
            return Failure(f"It made {self._idle_plans} plans in a row without taking a step.")
        planner = partial(self._ask_the_planner, view)
        first = await run.unless_interrupted(self._routine.plan(view, planner) if self._routine else planner([], True))
        if first is None or run.interrupted:
            return []
        if isinstance(first, Done | Failure):
            return first
        self._idle_plans += 1
        self._briefer.clear()
        for action in (first, *first.then):
            if isinstance(action, Finish):
                continue
            if self._vault.is_guess(action, run.task.prompt):
                return Failure("The model wrote out a PIN or code that it was never shown, so it may be guessing.")
            self._memory.revise(self._scrubber.text(action.plan), self._scrubber.text(action.remember), action.forget)
        return [first, *first.then]

    async def _ask_the_planner(self, view: View, from_routine: list[str], gives_the_result: bool) -> Action:
        just_answered = self._run.task.continues is not None and self._run.steps_taken == 0
        situation = self._briefer.situation(view, just_answered=just_answered)
        situation = replace(situation, routine=from_routine, shape=situation.shape if gives_the_result else None)
        return await self._planner.plan(situation, self.meter)

    def stepped(self) -> None:
        self._futile_plans = self._idle_plans = 0

    def refused(self, problem: str) -> Failure | None:
        self._futile_plans += 1
        if self._futile_plans < FUTILE_PLANS or self._run.task.drive:
            return None
        return Failure(f"{FUTILE_PLANS} plans in a row could not be carried out. The last: {problem}")

    async def ending(self, finish: Finish) -> Done | Failure:
        """`BadMove` while the planner may still correct its result."""
        if self._memory.declined:
            return Done(finish.summary, finish.data)
        if not finish.success:
            return Failure(finish.summary, data=finish.data)
        if not (problem := await self._misfit(finish.data)):
            return Done(finish.summary, finish.data)
        self._corrections += 1
        if self._corrections <= CORRECTIONS:
            raise BadMove(f"Its data does not fit the result's shape: {problem}. Correct it, or finish as a failure.")
        return Failure(f"The result does not fit its schema: {problem}. It said: {finish.summary}", data=finish.data)

    async def _misfit(self, data: JsonValue) -> str | None:
        schema = self._run.task.output_schema
        return await asyncio.to_thread(misfit, schema, self._scrubber.json(data)) if schema else None
