"""What every action has, and what one that works the phone owes."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Annotated, ClassVar, Literal, NamedTuple, Protocol

from pydantic import BaseModel, ConfigDict, Field, JsonValue

from devices.agent.actions.risks import Risk
from devices.agent.drivers.base import App, Driver
from devices.agent.screen import Element, Point, Screen
from devices.kinds import DeedKind
from devices.protocol import Text

Index = Annotated[int, Field(ge=0, le=10**6)]
Pixel = Annotated[int, Field(ge=0, le=10**6)]
Effect = Literal["none", DeedKind, "other"]


class BadMove(Exception):
    """The action cannot be carried out. The message is for the planner."""


class Action(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", hide_input_in_errors=True, allow_inf_nan=False)

    name: ClassVar[str]

    effect: Effect = "none"
    thought: Text = ""
    plan: Text = ""
    remember: Text = ""
    forget: list[Index] = Field(default=[], max_length=1000)
    then: tuple["Action", ...] = ()

    @property
    def arguments(self) -> dict[str, JsonValue]:
        """All that decides what it does, without the planner's notes."""
        return self.model_dump(mode="json", exclude={*Action.model_fields} - {"effect"}, exclude_defaults=True)

    def sequel(self, before: Screen, after: Screen) -> "Action | None":
        """The next step of an action that takes several, asked after each that had no shortfall."""
        return None


class Wording(NamedTuple):
    to_do: str
    done: str

    @classmethod
    def of(cls, to_do: str, done: str, rest: str) -> "Wording":
        return cls(f"{to_do} {rest}", f"{done} {rest}")


@dataclass(frozen=True)
class Move:
    """An action tied to the pixels that it will touch. The guard judges, and the driver gets, the same move."""

    action: "PhoneAction"
    risk: Risk
    target: Element | None = None
    at: Point | None = None
    to: Point | None = None
    seen_at: Point | None = None  # in a planner's pixels, for a target that only its place tells from others

    @property
    def path(self) -> tuple[int, int, int, int]:
        assert self.at
        assert self.to
        return *self.at, *self.to

    @property
    def wording(self) -> Wording:
        to_do, done = self.action.wording(self.target)
        place = " at {},{}".format(*self.seen_at) if self.seen_at else ""
        return Wording(to_do + place, done + place)


class Controls(Protocol):
    """What an action is carried out with."""

    driver: Driver
    apps: list[App]

    async def settled(self) -> Screen: ...

    async def sleep(self, seconds: float) -> None: ...

    def secret_for(self, name: str, field: Element, screen: Screen) -> str:
        """Its value, or `BadMove` if it does not belong there."""

    def holds_secret(self, field: Element, screen: Screen) -> bool: ...

    def stop_for(self, move: Move, screen: Screen) -> str | None:
        """The kind of stop that the guard would make."""


class PhoneAction(Action, ABC):
    """An action that counts as a step."""

    needs_effect: ClassVar[bool] = True
    needs_its_screen: ClassVar[bool] = False  # true if any change to the screen's words makes it stale
    needs_its_target: ClassVar[bool] = True  # false if it does the same whatever is under the finger

    @abstractmethod
    def aim(self, screen: Screen) -> Move:
        """Where it lands and what it risks there, or `BadMove`."""

    @abstractmethod
    def wording(self, target: Element | None) -> Wording: ...

    @abstractmethod
    async def perform(self, move: Move, screen: Screen, controls: Controls) -> None: ...

    def shortfall(self, move: Move, before: Screen, after: Screen) -> str:
        """What the screen shows to have gone otherwise than asked. Neither screen holds a secret."""
        return ""
