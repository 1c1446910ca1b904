"""A routine's commit. It is in no catalogue, so no model or caller can pass an action off as one."""

from pydantic import Field

from devices.agent.actions.base import PhoneAction
from devices.agent.actions.gestures import Tap
from devices.agent.actions.navigation import Press
from devices.agent.screen import Bounds
from devices.protocol import CommitFacts


class Commit(PhoneAction):
    needs_its_screen = True

    facts: CommitFacts
    marks: dict[str, Bounds] = Field(default={}, exclude=True)  # where the facts show. A yes does not depend on it


class CommitByTap(Commit, Tap):
    pass


class CommitByEnter(Commit, Press):
    pass
