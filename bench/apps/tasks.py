"""What a trial needs of an app."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field

from devices.agent.drivers.browser import BrowserPhone


@dataclass(frozen=True)
class Task:
    name: str
    seed: int
    language: str = "en"

    def __str__(self) -> str:
        return f"{self.name}-{self.seed}-{self.language}"


@dataclass(frozen=True)
class Login:
    username: str
    password: str = field(repr=False)


@dataclass(frozen=True)
class Verdict:
    passed: bool
    evidence: dict[str, object]


class Scene(ABC):
    """An app that is set up for one task, on a phone of its own."""

    phone: BrowserPhone
    goal: str
    login: Login | None = None  # what the person knows

    def approves(self) -> bool:
        """The person's answer to a confirmation, as things stand."""
        return True

    @abstractmethod
    def judge(self) -> Verdict:
        """From the app's own records, never from what the planner says."""
