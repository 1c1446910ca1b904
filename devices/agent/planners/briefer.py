"""Gathers what a planner is to be told next."""

import time
from contextlib import suppress
from datetime import datetime, timedelta

from devices.agent.context import Context
from devices.agent.planners.base import Situation
from devices.agent.screen.listing import texts_beyond
from devices.agent.secrets.owners import owner_of
from devices.agent.view import View


class Briefer:
    def __init__(self, context: Context) -> None:
        self._run, self._task, self._memory, self._keyring = context.run, context.task, context.memory, context.keyring
        self._state = context.equipment.state
        self._state_read_at = time.monotonic()
        # For the next plan only:
        self.notices: list[str] = []
        self.reading = ""
        self.picture_asked = False

    def clear(self) -> None:
        self.notices, self.reading, self.picture_asked = [], "", False

    def situation(self, view: View) -> Situation:
        memory, notices = self._memory, list(self.notices)
        if view.no_image == "secure":
            notices.append("This is a secure window, so there is no picture of it.")
        elif self.picture_asked and view.picture is None:
            notices.append("There is no picture: it failed, or a secret might show in it.")
        if memory.approval:
            notices.append(f"Approved but not yet done, and only on the same screen: {memory.approval.what}")
        return Situation(
            prompt=self._task.prompt,
            screen=view.safe,
            picture=view.planners_picture,
            picture_asked=self.picture_asked,
            beyond={str(way): count for way, count in texts_beyond(view.screen).items()},
            apps=self._state.apps if self._state else [],
            clock=self._clock(),
            earlier=memory.earlier,
            plan=memory.plan,
            notes=dict(memory.notes),
            steps=list(memory.steps),
            milestones=list(memory.milestones),
            guidance=list(memory.guidance),
            secrets={name: secret.answers for name, secret in self._keyring.secrets.items()},
            just_answered=self._task.continues is not None and self._run.steps_taken == 0,
            declined=[declined.what for declined in memory.declined],
            reading=self.reading,
            notice=" ".join(dict.fromkeys(notices)),
            shape=self._task.output_schema,
            standing_notes=[note.text for note in self._task.notes if not note.app],
            app_notes=[note.text for note in self._task.notes if note.app and _is_showing(note.app, view)],
        )

    def _clock(self) -> str:
        if self._state is None:
            return ""
        facts = {"Time": "", "Zone": self._state.time_zone, "Locale": self._state.locale}
        with suppress(ValueError):
            now = datetime.fromisoformat(self._state.time) + timedelta(seconds=time.monotonic() - self._state_read_at)
            facts["Time"] = f"{now:%A %Y-%m-%d %H:%M} (UTC{now:%z})"
        return ". ".join(f"{name}: {fact}" for name, fact in facts.items() if fact)


def _is_showing(app: str, view: View) -> bool:
    """Whether this package or site is on screen. A site is known by its registrable domain."""
    owner, name = owner_of(view.screen), app.casefold()
    return name == view.screen.app.casefold() or bool(owner and owner.site and f".{name}".endswith(f".{owner.site}"))
