"""Asks a task's planner for actions, tells it what came of them, and holds it to its limits.

The loop speaks only to `Planning`, whether a model, a caller or a routine plans. A routine hears each piece of news at
once. A model or caller hears it as a notice in its next briefing, also when a routine hands a part over to it.
"""

import asyncio
from collections import deque
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

from pydantic import JsonValue

from devices.agent.actions import Action, BadMove, Finish, Look, Move, Read, Wait
from devices.agent.context import Context
from devices.agent.handoffs.answers import ParsedAnswer
from devices.agent.planners.base import Meter
from devices.agent.planners.briefer import Briefer
from devices.agent.planners.caller import CallerPlanner
from devices.agent.reports import Done, Failure
from devices.agent.routine.planner import RoutinePlanner
from devices.agent.view import ONLY_THE_PICTURE, View
from devices.protocol import MAX_TEXT_CHARS, ControlType
from devices.routines.recordings import Record
from devices.shapes import misfit
from devices.values import clip

# In a row. A caller spends its own tokens, and can always give up, so it gets far more.
FUTILE_PLANS = 6
PLANS_WITHOUT_A_STEP = 20
A_CALLERS_PLANS_WITHOUT_A_STEP = 200

CORRECTIONS = 3  # of a result that misses its shape
READING_CHARS = 2 * MAX_TEXT_CHARS  # that one plan may ask for
INTERRUPTED = "A person paused or guided the task. Whatever you planned after the latest step was not carried out."


@dataclass
class Plan:
    """Actions that were chosen together, and that are numbered by one screen."""

    seen: View
    actions: deque[Action] = field(default_factory=deque)
    steps_taken: int = 0


@dataclass(frozen=True)
class TakenStep:
    """A move that was sent to the phone, between the screens before and after it."""

    move: Move
    before: View
    after: View | None  # None if it could not be read, or a person interrupted
    confirmed: bool
    done: str  # in words, without secrets

    @cached_property
    def remark(self) -> str:
        """What went otherwise than asked, in words that follow `done`."""
        before, move = self.before, self.move
        if self.after and (shortfall := move.action.shortfall(before.safe_move(move), before.safe, self.after.safe)):
            return f", {shortfall}"
        return "" if self.confirmed else " (the phone did not confirm it)"

    @cached_property
    def lack_of_change(self) -> str:
        if self.after is None or isinstance(self.move.action, Wait):
            return ""
        return self.after.lack_of_change(self.before)


class Planning:
    def __init__(self, context: Context) -> None:
        self._context, self._run, self._memory, self._scrubber = context, context.run, context.memory, context.scrubber
        self._planner = CallerPlanner(context.run) if context.task.drive else context.equipment.planner
        self._briefer = Briefer(context)
        self._routine = RoutinePlanner(context) if context.task.routine else None
        self.plan: Plan | None = None
        self.meter = Meter()
        self._futile_plans = self._idle_plans = self._corrections = 0

    # Asking

    async def make_plan(self, view: View) -> Done | Failure | None:
        """Set `plan`, or end the task. It stays empty if the planner was interrupted, or waits for another screen."""
        run = self._run
        self.plan = Plan(view)
        if self._idle_plans == (A_CALLERS_PLANS_WITHOUT_A_STEP if run.task.drive else PLANS_WITHOUT_A_STEP):
            return Failure(f"It made {self._idle_plans} plans in a row without taking a step.")
        brief = partial(self._brief, view)
        first = await run.unless_interrupted(self._routine.plan(view, brief) if self._routine else brief([], True))
        if first is None or run.interrupted:
            return None
        if isinstance(first, Done | Failure):
            return first
        self._idle_plans += 1
        self._briefer.clear()
        for action in (first, *first.then):
            if isinstance(action, Finish):
                continue
            if self._context.vault.is_guess(action, run.task.prompt):
                return Failure("The model wrote out a PIN or code that it was never shown, so it may be guessing.")
            self._memory.revise(self._scrubber.text(action.plan), self._scrubber.text(action.remember), action.forget)
        self.plan.actions += [first, *first.then]
        return None

    async def _brief(self, view: View, from_routine: list[str], gives_the_result: bool) -> Action:
        situation = self._briefer.situation(view)
        situation = replace(situation, routine=from_routine, shape=situation.shape if gives_the_result else None)
        return await self._planner.plan(situation, self.meter)

    def show(self, action: Look | Read, view: View) -> None:
        """Put the picture or the text that the plan's next action asks for into the next briefing."""
        assert self.plan
        if isinstance(action, Look):
            self._briefer.picture_asked = True
        else:
            seen = view if action.element is None else self.plan.seen
            self._briefer.reading += action.text(seen.safe, seen.safe_page) + "\n"
        self.plan.actions.popleft()
        if len(self._briefer.reading) > READING_CHARS:
            self._drop_the_rest()

    async def ending(self, finish: Finish) -> Done | Failure:
        """The task's outcome. Raises `BadMove` while the planner may still correct it."""
        if self.plan and self.plan.steps_taken:
            raise BadMove("finish only once you have seen what your steps did.")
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

    # Telling

    def answered(self, asked: ControlType, answer: ParsedAnswer) -> None:
        if self._routine:
            self._routine.answered(asked, answer)

    def interrupted(self) -> None:
        if self._routine:
            self._routine.interrupted()
        if self.plan:
            self.plan = None
            self._briefer.notices.append(INTERRUPTED)

    def refused(self, problem: str) -> Failure | None:
        """The next action was not carried out. Ends the task if that has happened too often."""
        which = "The next action of your plan" if self.plan and self.plan.steps_taken else "Your last action"
        self._briefer.notices.append(self._scrubber.text(f"{which} was not carried out: {problem}"))
        self._drop_the_rest(skip=1)
        if self._routine:
            self._routine.refused(self._scrubber.text(problem))
        self._futile_plans += 1
        if self._futile_plans < FUTILE_PLANS or self._run.task.drive:
            return None
        return Failure(f"{FUTILE_PLANS} plans in a row could not be carried out. The last: {problem}")

    def stepped(self, move: Move, *, is_planners: bool) -> bool:
        """The next action was sent to the phone. Returns whether a routine chose it."""
        self._futile_plans = self._idle_plans = 0
        return is_planners and self._routine is not None and self._routine.stepped(move)

    def settled(self, step: TakenStep) -> None:
        """The screen has shown what came of that action. The plan goes on unless it was a surprise."""
        plan, change = self.plan, step.lack_of_change
        assert plan
        planned = plan.actions.popleft()
        plan.steps_taken += 1
        done = clip(step.done, 300) + step.remark
        self._memory.add_step(f"{done} ({change})" if change else done, self._scrubber.text(planned.thought))
        if step.remark:
            self._briefer.notices.append(f"{done}.")
            self._drop_the_rest()
        elif step.after and (sequel := planned.sequel(step.before.safe, step.after.safe)):
            plan.actions.appendleft(sequel)
        elif change and not plan.actions:
            self._briefer.picture_asked |= change == ONLY_THE_PICTURE
            advice = "Look at it before you go on." if change == ONLY_THE_PICTURE else "Try something else."
            self._briefer.notices.append(f"Your last action {change}. {advice}")

    def _drop_the_rest(self, skip: int = 0) -> None:
        if self.plan and (left := len(self.plan.actions) - skip) > 0:
            self._briefer.notices.append(f"What was to follow ({left} more) was not carried out.")
        self.plan = None

    # Where a routine stands

    @property
    def fell_back_at(self) -> int | None:
        return self._routine.fell_back_at if self._routine else None

    @property
    def wants_pictures(self) -> bool:
        return self._routine is None or self.fell_back_at is not None

    def with_line(self, record: Record) -> Record:
        if self._routine is None:
            return record
        stopped = self._scrubber.text(self._routine.stopped)
        return record.model_copy(update={"line": self._routine.line, "stopped": stopped})
