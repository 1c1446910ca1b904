"""Stands in for the agent's model: it plays a script while a job is taught, and after that only gives up."""

import asyncio

from bench.apps.briefings import ListedElement, find
from bench.apps.callers import FINISH
from bench.apps.trial import Json
from devices.agent.actions import Action, Look, Move, PhoneAction, parse_action
from devices.agent.planners.base import Meter, Situation
from devices.agent.planners.briefing import briefing
from devices.agent.screen import Bounds

LOOK_AGAIN_S = 0.2
NOT_CARRIED_OUT = "Your last action was not carried out"


class Teacher:
    def __init__(self, script: list[Json]) -> None:
        self.moves: list[Move] = []  # where each action landed
        self.plans = 0
        self._script = script

    async def plan(self, situation: Situation, meter: Meter) -> Action:
        if NOT_CARRIED_OUT in situation.notice:
            self.plans -= 1
            self.moves.pop()
        planned: Json = self._script[self.plans] if self.plans < len(self._script) else FINISH
        if "element" in planned:
            role, label, box = planned["element"]
            if (number := find(ListedElement(role, label, Bounds(*box)), briefing(situation))) is None:
                await asyncio.sleep(LOOK_AGAIN_S)  # it may not have been drawn yet
                return Look()  # the loop ends a job that only looks
            planned = planned | {"element": number}
        action = parse_action(planned)
        self.plans += 1
        if isinstance(action, PhoneAction):
            self.moves.append(action.aim(situation.screen))
        return action
