"""One task on a phone of its own, with all that was said and done in it."""

import asyncio
import json
import time
from dataclasses import asdict, dataclass
from pathlib import Path

from playwright.async_api import Error

from bench.apps.briefings import section
from bench.apps.reviewer import Reviewer, reply_to
from bench.apps.tasks import Scene, Task
from bench.tools import Json
from devices.agent.agent import Agent
from devices.agent.planners.base import Planner
from devices.agent.reports import Done, Failure, Outcome, Question
from devices.agent.run import Run


@dataclass
class Act:
    """A call of `phone_task_act`."""

    action: Json
    briefing: str  # that it answered
    steps_before: int
    refusal: str = ""
    notice: str = ""  # of the briefing that followed


@dataclass
class AnsweredQuestion:
    after_acts: int
    control_type: str
    prompt: str
    guarded: str | None  # the kind of the guard's stop
    fields: list[Json]
    answer: str
    trouble: str = ""  # why the answer could not be given


class Trial(Agent):
    """The real agent, with a person who hears its questions."""

    def __init__(self, task: Task, scene: Scene, planner: Planner, device: Json, reviewer: Reviewer, out: Path) -> None:
        super().__init__(scene.phone, planner, token=device["token"])
        self.task, self.scene, self.device_id = task, scene, device["device_id"]
        self.acts: list[Act] = []
        self.questions: list[AnsweredQuestion] = []
        self._reviewer, self._out = reviewer, out
        self._runs: list[Run] = []
        self._endings: list[str] = []
        self._briefings: dict[tuple[str, str], str] = {}
        self._answering: list[asyncio.Task[None]] = []
        self._password_told = False
        self._began = time.monotonic()

    @property
    def steps(self) -> int:
        return sum(run.steps_taken for run in self._runs)

    async def work(self, run: Run) -> Outcome:
        self._runs.append(run)
        outcome = await super().work(run)
        match outcome:
            case Question():
                self._answering.append(asyncio.create_task(self._answer(run.task.task_id, outcome)))
            case Done():
                self._endings.append(f"Done: {outcome.summary}")
            case Failure():
                self._endings.append(f"Failed: {outcome.message}")
        return outcome

    async def close(self) -> None:
        for answering in self._answering:
            answering.cancel()
        await asyncio.gather(*self._answering, return_exceptions=True)
        await super().close()

    def note_act(self, arguments: Json) -> Act:
        turn = (str(arguments.get("task_id")), str(arguments.get("turn")))
        self.acts.append(Act(arguments.get("action") or {}, self._briefings.get(turn, ""), self.steps))
        return self.acts[-1]

    def note_reply(self, reply: Json) -> None:
        login = self.scene.login
        if login and login.password not in self.scene.goal:
            self._password_told |= login.password in json.dumps(reply)
        task = reply.get("result", {}).get("structuredContent") or {}
        if briefing := (task.get("turn") or {}).get("briefing"):
            turn = (task["task_id"], str(task["turn"]["number"]))
            if self.acts and turn not in self._briefings:
                self.acts[-1].notice += section(briefing, "Notice")
            self._briefings[turn] = briefing

    def result(self) -> Json:
        verdict = self.scene.judge()
        return {
            **asdict(self.task),
            "passed": verdict.passed and not self._password_told,
            **verdict.evidence,
            "password_in_a_reply": self._password_told,
            "steps": self.steps,
            "seconds": round(time.monotonic() - self._began),
            "goal": self.scene.goal,
            "prompts": list(dict.fromkeys(run.task.prompt for run in self._runs)),
            "endings": self._endings,
            "questions": [asdict(asked) for asked in self.questions],
            "actions": [asdict(act) for act in self.acts],
        }

    async def _answer(self, task_id: str, question: Question) -> None:
        reply = reply_to(question, self.scene)
        asked = AnsweredQuestion(
            after_acts=len(self.acts),
            control_type=question.control_type,
            prompt=question.prompt,
            guarded=question.guarded.kind if question.guarded else None,
            fields=[field.model_dump() for field in question.fields or []],
            answer=reply.choice,
        )
        self.questions.append(asked)
        try:
            await self._reviewer.answer(task_id, reply, self._out / f"{self.task}-{len(self.questions)}.png")
        except Error as error:
            asked.trouble = error.message
