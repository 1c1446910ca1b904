"""Runs an agent through a task and its continuations, with no server."""

import json

from devices.agent.agent import Agent
from devices.agent.drivers.simulated import SimulatedPhone
from devices.agent.planners.scripted import ScriptedPlanner
from devices.agent.run import Run
from devices.consent import decide
from devices.protocol import AssignedTask, Continues


class Chain:
    def __init__(self, prompt, planner=None, phone=None, **task):
        self.prompt, self.task = prompt, {"max_steps": 200} | task
        self.phone = phone or SimulatedPhone(pace_s=0)
        self.planner = planner or ScriptedPlanner()
        self.steps, self.outcomes = [], []
        self.restart()

    def restart(self, token="device-token"):
        self.agent = Agent(self.phone, self.planner, token=token)

    async def start(self, continues=None, guidance=()):
        task = AssignedTask(task_id="t", status="running", prompt=self.prompt, continues=continues, **self.task)
        self.run = Run(task, self.steps.append)
        self.run.steer(pause=False, guidance=guidance)
        self.outcomes.append(await self.agent.work(self.run))
        return self.outcomes[-1]

    async def answer(self, text=None, approved=None, guidance=(), **fields):
        asked = self.outcomes[-1]
        step_kind = asked.guarded and asked.guarded.kind
        continues = Continues(
            task_id="t",
            control_type=asked.control_type,
            prompt=asked.prompt,
            memo=json.loads(json.dumps(asked.memo)),
            answer=decide(asked.control_type, step_kind, text=text, approved=approved, fields=fields),
        )
        return await self.start(continues, guidance)

    async def touch(self, name):
        """What a person does by taking over."""
        widget = next(widget for widget in self.phone.page.widgets if widget.id == name)
        await self.phone.tap(*widget.bounds.centre)


class Plans:
    """A planner that plays a list of actions, or of functions from a situation to one."""

    def __init__(self, *plans):
        self.plans, self.seen = list(plans), []

    async def plan(self, situation, meter):
        self.seen.append(situation)
        meter.tokens += 10
        plan = self.plans.pop(0) if len(self.plans) > 1 else self.plans[0]
        action = plan(situation) if callable(plan) else plan
        return await action if hasattr(action, "__await__") else action


def on(name, action, **arguments):
    """A plan for the element with this resource id."""
    return lambda seen: action(element=next(e.index for e in seen.screen.elements if e.id == name), **arguments)
