"""What the two ways of giving a phone a job have in common."""

import time
from abc import ABC, abstractmethod
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass

from bench.apps.briefings import section
from bench.apps.reviewer import known
from bench.apps.routines.lessons import Inputs
from bench.apps.routines.phone import QuickPhone
from bench.apps.routines.results import Said
from bench.apps.routines.teacher import Teacher
from bench.apps.tasks import Scene
from devices.agent.actions import Action, Finish
from devices.agent.agent import Agent
from devices.agent.handset import DrivenHandset
from devices.agent.observer import Patience
from devices.agent.planners.base import Meter, Situation
from devices.agent.planners.briefing import briefing
from devices.agent.run import Done, Failure, Outcome, Question, Run
from devices.protocol import Answer

# Shorter than on a phone, which gives a replay less time to find its screen, and not more.
PATIENCE = Patience(settle_s=0.1, wait_scale=0.2)
MAX_STEPS = 200
MAX_QUESTIONS = 8


class NotLearnt(Exception):
    """The message says why."""


@dataclass(frozen=True)
class Ending:
    """By Handrail's own account."""

    kind: Said
    words: str
    steps: list[tuple[str | None, str]]  # each action's name, and its summary
    replayed_steps: int


class Model:
    """The agent's own planner. Outside teaching it notes that it was needed, and gives up."""

    def __init__(self) -> None:
        self.teacher: Teacher | None = None
        self.was_told = ""

    async def plan(self, situation: Situation, meter: Meter) -> Action:
        if self.teacher:
            return await self.teacher.plan(situation, meter)
        self.was_told = "\n".join([*situation.routine[1:2], section(briefing(situation), "Screen")])
        return Finish(success=False, summary="The model was called.")


class Handset(DrivenHandset):
    """The real handset and agent, which also tells how a job ended and what CPU time it took."""

    def __init__(self, phone: QuickPhone, token: str = "") -> None:
        self.phone, self.stand_in = phone, Model()
        super().__init__(phone, Agent(phone, self.stand_in, token=token, patience=PATIENCE))
        self.outcome: Outcome | None = None
        self.cpu_s = 0.0

    async def work(self, run: Run) -> Outcome:
        self.outcome, began = None, time.process_time() - self.phone.cpu_s
        try:
            self.outcome = await super().work(run)
            return self.outcome
        finally:
            self.cpu_s += time.process_time() - self.phone.cpu_s - began

    def ending(self, steps: list[tuple[str | None, str]], replayed_steps: int) -> Ending:
        told, self.stand_in.was_told = self.stand_in.was_told, ""
        match self.outcome:
            case _ if told:
                return Ending("handed over", told, steps, replayed_steps)
            case Question(prompt=prompt):
                return Ending("handed over", prompt, steps, replayed_steps)
            case Done(summary=summary):
                return Ending("done", summary, steps, replayed_steps)
            case Failure(message=message):
                return Ending("failed", message, steps, replayed_steps)
        return Ending("failed", "The job did not end.", steps, replayed_steps)


def answer_to(outcome: Outcome | None, scene: Scene) -> Answer | None:
    """The person approves whatever the guard stops, so it hides no mistake, and gives the login. They do not help."""
    if not isinstance(outcome, Question):
        return None
    if outcome.control_type == "needs_confirmation" and outcome.guarded:
        return Answer(kind="approve")
    if outcome.control_type == "need_login_details" and outcome.fields and scene.login:
        return Answer(kind="fields", fields={field.name: known(field, scene.login) for field in outcome.fields})
    return None


class Dispatcher(ABC):
    """Holds one routine."""

    @abstractmethod
    def connect(self, phone: QuickPhone) -> AbstractAsyncContextManager[Handset]: ...

    @abstractmethod
    async def run_prompt(self, handset: Handset, scene: Scene, prompt: str) -> Ending: ...

    @abstractmethod
    async def save_routine(self, template: str) -> None:
        """From the last job. Raises `NotLearnt`."""

    @abstractmethod
    async def run_routine(self, handset: Handset, scene: Scene, inputs: Inputs) -> Ending: ...
