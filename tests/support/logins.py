import asyncio
import json

from devices.agent.agent import Agent
from devices.agent.drivers.simulated import SimulatedPhone, bank
from devices.agent.planners.scripted import ScriptedPlanner
from devices.agent.reports import as_report
from devices.agent.run import Run
from tasks import lifecycle

BANK_LOGIN = {"username": bank.USERNAME, "password": bank.PASSWORD, "totp": bank.SEED}


class WithAgent:
    """The real agent and the real lifecycle, with no socket between them."""

    def __init__(self, phone, actor, planner=None, driver=None):
        self.phone, self.actor, self.frames = phone, actor, []
        self.driver = driver or SimulatedPhone(pace_s=0)
        self.agent = Agent(self.driver, planner or ScriptedPlanner(), token=phone.token)

    def do(self, prompt="Read the balance of account 1042"):
        self.phone.given(self.actor, prompt)
        return self.carry_on()

    def carry_on(self):
        """Until the job ends or waits for a person. Returns its last task."""
        offered = self.phone.task
        while offered:
            task_id, steps = offered.task_id, []
            self.phone.start()
            outcome = asyncio.run(self.agent.work(Run(offered, steps.append)))
            for seq, news in enumerate([*steps, outcome], start=2):
                self.frames.append(as_report(news, task_id, seq).model_dump_json())
                offered = self.phone.send(**json.loads(self.frames[-1])).assignment.task
        return lifecycle.read_task(self.actor, task_id)
