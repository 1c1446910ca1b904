"""What a planner is given, and what it owes."""

from dataclasses import dataclass, field
from typing import Protocol

from PIL.Image import Image

from devices.agent.actions import Action
from devices.agent.drivers.base import App
from devices.agent.screen import Screen


@dataclass(frozen=True)
class Situation:
    """All that a planner ever learns. No secret's value is in it."""

    prompt: str
    screen: Screen
    picture: Image | None = None
    apps: list[App] = field(default_factory=list)
    steps: list[str] = field(default_factory=list)  # the latest, across the whole chain of continuations
    milestones: list[str] = field(default_factory=list)  # questions, answers, approved actions and notes
    guidance: list[str] = field(default_factory=list)
    secrets: dict[str, str] = field(default_factory=dict)  # by name: the field that each was asked for
    just_answered: bool = False  # no step has been taken since the person answered
    declined: list[str] = field(default_factory=list)
    notice: str = ""  # about the last plan or this screen


@dataclass
class Meter:
    """Counts tokens as they are spent, so that plans which fail or are discarded count too."""

    tokens: int = 0

    def take(self) -> int | None:
        spent, self.tokens = self.tokens, 0
        return spent or None


class PlannerError(Exception):
    """No plan can be had. The message is for a person."""


class Planner(Protocol):
    async def plan(self, situation: Situation, meter: Meter) -> Action: ...
