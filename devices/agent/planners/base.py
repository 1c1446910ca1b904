"""What a planner is given, and what it owes."""

from dataclasses import dataclass, field
from typing import Protocol

from PIL.Image import Image
from pydantic import JsonValue

from devices.agent.actions import Action
from devices.agent.drivers.base import App
from devices.agent.screen import Screen
from devices.protocol import Earlier

NEEDS_A_PLANNER = (
    "This phone has no model. Start the phone with --model, "
    "or from an MCP client start the task with drive: true and plan its steps there."
)


@dataclass(frozen=True)
class Situation:
    """All that a planner ever learns. No secret's value is in it."""

    prompt: str
    screen: Screen
    picture: Image | None = None
    picture_asked: bool = False
    beyond: dict[str, int] = field(default_factory=dict)  # how many texts lie out of view, by direction
    apps: list[App] = field(default_factory=list)
    clock: str = ""  # the phone's date, time, zone and locale
    earlier: list[Earlier] = field(default_factory=list)
    plan: str = ""
    notes: dict[int, str] = field(default_factory=dict)
    steps: list[str] = field(default_factory=list)  # the latest, across the whole job
    milestones: list[str] = field(default_factory=list)  # questions, answers and approved actions
    guidance: list[str] = field(default_factory=list)
    secrets: dict[str, str] = field(default_factory=dict)  # by name: the field that each was asked for
    just_answered: bool = False  # no step has been taken since the person answered
    declined: list[str] = field(default_factory=list)
    reading: str = ""  # the whole text that it asked for
    notice: str = ""  # about the last plan or this screen
    shape: dict[str, JsonValue] | None = None  # the JSON Schema of the result's data
    standing_notes: list[str] = field(default_factory=list)  # the pool's
    app_notes: list[str] = field(default_factory=list)  # the pool's, for the app or site on screen
    routine: list[str] = field(default_factory=list)  # from a routine that has handed over

    @property
    def needs_picture(self) -> bool:
        return self.picture_asked or not self.screen.usable


@dataclass
class Meter:
    """Counts tokens and calls as they are spent, so that plans which fail or are discarded count too."""

    tokens: int = 0
    calls: int = 0

    def take(self) -> tuple[int | None, int | None]:
        spent = self.tokens or None, self.calls or None
        self.tokens = self.calls = 0
        return spent


class PlannerError(Exception):
    """No plan can be had. The message is for a person."""


class NoModel(PlannerError):
    """The phone has nothing that could plan this task."""


class Planner(Protocol):
    async def plan(self, situation: Situation, meter: Meter) -> Action: ...


class NoPlanner:
    """For a phone that takes only driven tasks."""

    async def plan(self, situation: Situation, meter: Meter) -> Action:
        raise NoModel(NEEDS_A_PLANNER)
