"""The agent of one phone: it carries out tasks, and serves a person who takes over."""

from dataclasses import asdict, replace

from pydantic import JsonValue, ValidationError

from devices.agent.context import Context, Equipment
from devices.agent.drivers.base import Driver, DriverError, MaybeDone, NotDone, SecretNotSent, Unreachable
from devices.agent.guard import Guard
from devices.agent.guard.topics import SECRET_KINDS
from devices.agent.handoffs.memory import UnreadableMemo
from devices.agent.loop import Loop
from devices.agent.observer import HASTY, Patience
from devices.agent.planners.base import Planner, PlannerError
from devices.agent.power import Power
from devices.agent.reports import Failure, Outcome, Question
from devices.agent.run import Refused, Run
from devices.agent.screen.pictures import encoded
from devices.agent.secrets.seal import Seal
from devices.agent.secrets.vault import Vault
from devices.agent.view import NO_SCREENSHOT
from devices.protocol import Request, explain
from devices.takeover import Input, KeyInput, LiveElement, LiveScreen, SwipeInput, TapInput, TextInput, inputs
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
        self._equipment = Equipment(driver, planner, guard or Guard(), Vault(), Seal(token), patience)
        self._power = Power(driver)
        self.driver, self.model, self.kind = driver, driver.model, driver.kind
        self.run: Run | None = None  # the task in hand

    @property
    def takes_logins(self) -> bool:
        return self.driver.private_link

    async def work(self, run: Run) -> Outcome:
        self.run = run
        try:
            async with self._power.awake():
                outcome = await self._carry_out(run)
                if isinstance(outcome, Question):
                    self.expect_person(True)
                return outcome
        finally:
            self.run = None

    def expect_person(self, expected: bool) -> None:
        self._power.expect_person(expected)

    async def close(self) -> None:
        await self._power.close()
        await self.driver.close()

    async def _carry_out(self, run: Run) -> Outcome:
        equipment = self._equipment
        try:
            equipment.state = (
                await run.unless_interrupted(equipment.observer().patiently(equipment.driver.state)) or equipment.state
            )
        except Unreachable:  # the loop meets the same fault and knows what to do, but need not wait it out again
            equipment = replace(equipment, patience=replace(equipment.patience, unplugged_s=0))
        except DriverError:
            pass  # a task can do without the list of apps and the time
        try:
            loop = Loop(Context(run, equipment))
        except (PlannerError, UnreadableMemo) as error:  # its routine or its memo cannot be read
            return Failure(str(error))
        return await loop.carry_out()

    # A caller's or a person's requests

    async def answer(self, request: Request) -> dict[str, JsonValue]:
        try:
            match request.method:
                case "get_state":
                    return asdict(await self.driver.state())
                case "screenshot":
                    with self._power.in_use():
                        return (await self.live_screen()).model_dump(mode="json")
                case "input":
                    with self._power.in_use():
                        await self._input(inputs.validate_python(request.params))
                    return {}
        except ValidationError as error:
            raise Refused(explain(error)) from None
        except MaybeDone as error:
            raise Refused(f"{error} It may have happened: look before you try again.") from None
        except SecretNotSent as why:
            raise Refused(f"{why} Type it on the phone itself.") from None
        except DriverError as error:
            raise Refused(str(error)) from None
        raise Refused(f"This agent does not know the request {request.method[:50]!r}.")

    async def type_for_person(self, text: str) -> None:
        """Type into the focused field. What goes into a login's field is scrubbed from then on."""
        equipment = self._equipment
        screen = (await self._equipment.observer().glance()).screen
        purpose = equipment.guard.purpose(screen.focused, screen) if screen.focused else None
        if purpose in SECRET_KINDS or purpose == "identity":
            equipment.vault.hand_login_to_a_person()
            equipment.vault.hide(purpose, text, lasting=purpose != "identity")
        await equipment.driver.set_secret(text)  # whatever the field, a person's text may be one

    async def live_screen(self) -> LiveScreen:
        """The screen for a person who takes over, with known secrets blanked."""
        view = await self._equipment.observer().glance(picture=True)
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

    async def _input(self, given: Input) -> None:
        match given:
            case TextInput():
                await self.type_for_person(given.text)
            case KeyInput():
                await self.driver.press(given.key)
            case TapInput():
                await self.driver.tap(*_pixel(given.x, given.y, await self.driver.size()))
            case SwipeInput():
                size = await self.driver.size()
                await self.driver.swipe(*_pixel(given.x, given.y, size), *_pixel(given.to_x, given.to_y, size))


def _pixel(x: float, y: float, size: tuple[int, int]) -> tuple[int, int]:
    width, height = size
    return min(int(x * width), width - 1), min(int(y * height), height - 1)
