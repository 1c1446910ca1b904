"""The agent of one phone."""

from dataclasses import replace

from devices.agent.drivers.base import Driver, DriverError, NotDone, Unreachable
from devices.agent.guard import Guard
from devices.agent.guard.topics import SECRET_KINDS
from devices.agent.handoffs.memory import UnreadableMemo
from devices.agent.loop import Loop, Parts
from devices.agent.observer import HASTY, Patience
from devices.agent.planners.base import Planner, PlannerError
from devices.agent.reports import Failure, Outcome, Question
from devices.agent.run import Run
from devices.agent.screen.pictures import encoded
from devices.agent.secrets.seal import Seal
from devices.agent.secrets.vault import Vault
from devices.agent.view import NO_SCREENSHOT
from devices.takeover import LiveElement, LiveScreen
from devices.values import clip


class Agent:
    def __init__(
        self,
        driver: Driver,
        planner: Planner,
        *,
        token: str = "",
        guard: Guard | None = None,
        patience: Patience | None = None,
    ) -> None:
        """With the device's `token`, approvals and the scrubbing of secrets outlast a restart."""
        patience = patience or (HASTY if driver.kind == "simulated" else Patience())
        self._parts = Parts(driver, planner, guard or Guard(), Vault(), Seal(token), patience)

    async def work(self, run: Run) -> Outcome:
        parts = self._parts
        try:
            parts.state = await run.unless_interrupted(parts.observer().patiently(parts.driver.state)) or parts.state
        except Unreachable:  # the loop meets the same fault and knows what to do, but need not wait it out again
            parts = replace(parts, patience=replace(parts.patience, unplugged_s=0))
        except DriverError:
            pass  # a task can do without the list of apps and the time
        try:
            loop = Loop(run, parts)
        except (PlannerError, UnreadableMemo) as error:  # its routine or its memo cannot be read
            return Failure(str(error))
        outcome = await loop.carry_out()
        if isinstance(outcome, Question) and outcome.login:
            return replace(outcome, login=self._parts.vault.give_back_untyped(outcome.login))
        return outcome

    async def type_for_person(self, text: str) -> None:
        """Typing during a takeover. What goes into a login's field is scrubbed from then on."""
        parts = self._parts
        screen = (await self._parts.observer().glance()).screen
        purpose = parts.guard.purpose(screen.focused, screen) if screen.focused else None
        if purpose in SECRET_KINDS or purpose == "identity":
            parts.vault.hide(purpose, text, lasting=purpose != "identity")
        await parts.driver.set_secret(text)  # whatever the field, a person's text may be one

    async def live_screen(self) -> LiveScreen:
        """The screen for a person who takes over, with known secrets blanked."""
        view = await self._parts.observer().glance(picture=True)
        if view.no_image in ("timeout", "corrupt"):
            raise NotDone(NO_SCREENSHOT[view.no_image])
        if view.has_moved_a_secret:
            raise NotDone("A secret is moving on the screen, so it cannot be hidden. Try again once it is still.")
        elements = [e for e in view.safe.elements if e.role != "list" and not e.is_container]
        return LiveScreen(
            image=await encoded(view.live_picture, view.screen),
            width=view.screen.width,
            height=view.screen.height,
            elements=[LiveElement(label=clip(e.label or e.value or e.id), bounds=e.bounds) for e in elements],
        )
