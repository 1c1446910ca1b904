"""What the parts of the loop share: some of it for the agent's life, and some for one task."""

from dataclasses import dataclass

from devices.agent.drivers.base import Driver, PhoneState
from devices.agent.guard import Guard
from devices.agent.handoffs.answers import read_answer
from devices.agent.handoffs.memory import Memory, Pending
from devices.agent.observer import Observer, Patience
from devices.agent.planners.base import Planner
from devices.agent.run import Run
from devices.agent.secrets.owners import owner_of
from devices.agent.secrets.seal import Seal
from devices.agent.secrets.vault import Vault
from devices.agent.view import View


@dataclass
class Equipment:
    """What outlasts a task."""

    driver: Driver
    planner: Planner
    guard: Guard
    vault: Vault
    seal: Seal
    patience: Patience
    state: PhoneState | None = None  # as it was last read

    def observer(self) -> Observer:
        locale = self.state.locale if self.state else ""
        return Observer(self.driver, self.guard, self.vault.scrubber, self.patience, locale)


class Context:
    """One task, with what its job remembers and the answer that it goes on from. Raises `UnreadableMemo`."""

    def __init__(self, run: Run, equipment: Equipment) -> None:
        task, vault, seal = run.task, equipment.vault, equipment.seal
        self.run, self.task, self.equipment = run, task, equipment
        self.guard, self.vault, self.seal = equipment.guard, vault, seal
        self.apps = equipment.state.apps if equipment.state else []

        continues = task.continues
        self.memory = Memory.from_memo(continues.memo) if continues else Memory(earlier=task.earlier)
        self.asked = self.memory.pending or Pending(question=continues.prompt if continues else "")
        self.memory.pending = None
        self.answer = read_answer(continues, self.asked, self.guard) if continues else None

        self.keyring = vault.open(self.memory.chain, seal.open(self.memory.sealed_marks), task.prompt)
        self.servers_names = seal.open(task.sealed_names)
        vault.recall(self.servers_names)
        for secret in self.answer.secrets if self.answer else []:
            vault.add(secret)
        self.scrubber = vault.scrubber
        self.memory.scrub(self.scrubber)
        self.observer = equipment.observer()

    def app_name(self, view: View) -> str:
        """The app or site on screen, as a question names it."""
        package, owner = view.screen.app, owner_of(view.screen)
        name = next((app.name for app in self.apps if app.package == package), "") or package or "this app"
        return self.scrubber.text(f"{owner.site} ({name})") if owner and owner.site else name
