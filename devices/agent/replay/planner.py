"""A routine as the planner. Where the screen differs it hands over: to the model or, without one, to a person."""

import asyncio
import json
import time
from dataclasses import replace

from pydantic import ValidationError

from devices.agent.actions import Action, Ask, Finish
from devices.agent.clipping import clip
from devices.agent.guard import Guard
from devices.agent.handoffs.answers import ParsedAnswer
from devices.agent.handoffs.memory import Memory
from devices.agent.observer import Patience
from devices.agent.planners.base import Meter, NoModel, Planner, PlannerError, Situation
from devices.agent.replay import rejoining
from devices.agent.replay.moves import Differs
from devices.agent.replay.player import Player
from devices.agent.replay.position import Position
from devices.agent.replay.recorder import snapshot
from devices.agent.replay.results import nested
from devices.agent.replay.signing_in import UntaughtLogin
from devices.agent.screen.listing import quoted
from devices.consent import acknowledgement, exact_acknowledgement
from devices.protocol import AssignedTask, ControlType, explain
from devices.routines import Routine, RoutineError
from devices.routines.finding import Finder
from devices.routines.forms import as_taught
from devices.routines.patterns import Matcher
from devices.routines.records import RecordedStep, Snapshot

WAIT_S = 10  # for a screen, beyond what the job that taught waited
FEWEST_LOOKS = 3
REFUSALS = 2  # of one step
STEPS_TOLD = 12

WORDS = "A person has said something, which a routine cannot follow."


class RoutinePlanner:
    def __init__(self, task: AssignedTask, memory: Memory, fallback: Planner, guard: Guard, patience: Patience) -> None:
        try:
            routine = Routine.model_validate(task.routine)
            inputs = routine.values(task.inputs)
        except ValidationError as error:
            raise PlannerError(
                f"This agent cannot read the routine, and may need upgrading: {explain(error)}"
            ) from None
        except RoutineError as error:
            raise PlannerError(str(error)) from None
        self._memory, self._fallback, self._patience = memory, fallback, patience
        self._position = memory.position = memory.position or Position()
        self._player = Player(routine, inputs, self._position, task.output_schema)
        self._login = UntaughtLogin(self._position, guard)
        self._matcher = Matcher(inputs)
        self._answer: ParsedAnswer | None = None
        self._waiting_since, self._looks, self._refusals = 0.0, 0, 0

    @property
    def fell_back_at(self) -> int | None:
        return self._position.stopped_at + 1 if self._position.stopped_because else None

    def hear(self, asked: ControlType, answer: ParsedAnswer) -> None:
        position, self._answer = self._position, answer
        given = {secret.answers for secret in answer.secrets}
        position.spent_secrets = [name for name in position.spent_secrets if name not in given]
        is_a_verdict = asked == "needs_confirmation" and answer.agreed is not None
        position.person_acted |= not (is_a_verdict or answer.secrets)

    def interrupted(self) -> None:
        """A person may have taken over meanwhile."""
        self._position.person_acted = True
        self._player.go_to(self._position.step)

    def refused(self, problem: str) -> None:
        self._refusals += 1
        if self._refusals == REFUSALS and not self._position.stopped_because:
            self._stop(f"it could not be carried out ({problem})")

    def took(self, record: RecordedStep) -> bool:
        """Follows every step of the task. True for one of its own."""
        position = self._position
        self._looks = self._refusals = 0
        if record.secret:
            field = record.screen.item(record.target)
            position.typed_secrets.append(record.secret.name)
            position.tries.append("password" if field and field.password else record.secret.name)
        elif record.action not in ("type", "scroll") and record.arguments.get("key") != "back":
            position.spent_secrets, position.typed_secrets = [*{*position.spent_secrets, *position.typed_secrets}], []
        if position.stopped_because:
            rejoining.follow(self._player, record, self._finder(record.screen))
            return False
        position.person_acted = False
        if position.login:
            del position.login[0]
        else:
            self._player.took(record)
        return True

    async def plan(self, situation: Situation, meter: Meter) -> Action | None:
        """None to look at the screen again."""
        position, finder = self._position, self._finder(snapshot(situation.screen))
        if ending := self._after_a_person(situation):
            return ending
        has_new_words = self._memory.remarks > position.remarks_heard
        if situation.declined and not has_new_words:
            return Finish(success=False, summary="Stopped, as you asked.")
        if has_new_words:
            self._stop(WORDS)
        elif position.stopped_because:
            self._rejoin(finder)
        if not position.stopped_because:
            try:
                return self._replayed(situation, finder)
            except Differs as differs:
                if differs.may_pass and await self._waited():
                    return None
                is_elsewhere = differs.may_pass and not self._player.sees_its_element(finder)
                if is_elsewhere and (ask := self._login.begin(situation)):
                    return ask
                self._stop(str(differs), may_retry=differs.may_retry)
                position.looked_done = not position.person_acted and self._player.looks_done(finder)
                if differs.may_pass and self._rejoin(finder):  # a person may have taken the step by hand
                    return None
                position.person_acted = False
        try:
            return await self._fallback.plan(replace(situation, routine=self._told()), meter)
        except NoModel:
            return self._ask_a_person(situation)

    def _finder(self, screen: Snapshot) -> Finder:
        return Finder(as_taught(screen, self._player.routine.forms), self._matcher)

    def _replayed(self, situation: Situation, finder: Finder) -> Action:
        step = self._player.step
        if step and not finder.difference(step.screen) and rejoining.may_be_done_by_hand(self._player, finder):
            raise Differs("the job may have been finished by hand")
        action = self._login.go_on(situation) if self._position.login else None
        return action or self._player.action(situation, finder)

    async def _waited(self) -> bool:
        if self._looks == 0:
            self._waiting_since = time.monotonic()
        self._looks += 1
        taught_s = (self._player.step or self._player.routine.end).wait_s
        is_overdue = time.monotonic() - self._waiting_since >= (WAIT_S + taught_s) * self._patience.wait_scale
        if is_overdue and self._looks >= FEWEST_LOOKS:
            return False
        await asyncio.sleep(self._patience.retry_s / 4)
        return True

    # Handing over, and back

    def _stop(self, why: str, *, may_retry: bool = False) -> None:
        position = self._position
        position.may_retry, position.is_aside = may_retry, False
        if not position.stopped_because:
            position.stopped_at, position.others_acted, position.login = position.step, False, []
        position.stopped_because = clip(f"{why[:1].upper()}{why[1:].removesuffix('.')}.", 600)

    def _rejoin(self, finder: Finder) -> bool:
        position = self._position
        place = rejoining.place_to_rejoin(self._player, finder)
        if place is None:
            return False
        if place != position.stopped_at:
            self._looks = 0
        self._player.go_to(place)
        position.stopped_because, position.asked_for, position.person_acted = "", "", False
        return True

    def _told(self) -> list[str]:
        player, position = self._player, self._position
        steps = player.routine.steps
        stopped_at = (steps[position.stopped_at] if position.stopped_at < len(steps) else player.routine.end).words
        left = [quoted(step.words) for step in steps[position.step :]]
        return [
            "A routine was replaying this task. What is under Latest steps has been done: do not do it again. "
            "Go on from this screen. The routine takes over again at a screen that it knows.",
            f"It stopped at {quoted(stopped_at)}: {quoted(position.stopped_because)}",
            *[f"When it was taught, on other inputs, it went on: {', '.join(left[:STEPS_TOLD])}"] * bool(left),
            *(f"{{{quoted(name)[1:-1]}}} is {quoted(value)}" for name, value in self._matcher.inputs.items()),
            *[f"It has read: {json.dumps(nested(dict(position.values)))}"] * bool(position.values),
        ]

    # With no model

    def _ask_a_person(self, situation: Situation) -> Action:
        position, step = self._position, self._player.step
        if situation.declined:
            return Finish(success=False, summary="Stopped, as you asked.")
        if self._memory.remarks > position.remarks_heard:
            position.remarks_heard, position.asked_for = self._memory.remarks, position.asked_for or "leave"
            return _question(f"{WORDS} Do that on the phone, then answer “done” to go on, or “no” to stop.")
        if step is None and position.asked_for == "step":
            return self._not_done(f"The routine could not confirm that the job is done. {position.stopped_because}")
        position.asked_for = "step"
        if step is None:
            what = (
                "Reply with the job's result"
                if self._player.routine.end.untraced
                else "Finish the job on the phone, then answer “done”"
            )
            return _question(f"The routine cannot confirm that the job is done.\n{position.stopped_because} {what}.")
        what = "Reply with the value" if step.reading else "Take this step on the phone yourself, then answer “done”"
        words = step.words
        for name in step.inputs:
            words = words.replace(f"{{{name}}}", clip(self._matcher.inputs[name], 200))
        return _question(
            f"The routine needs you for step {position.step + 1}: {words}.\n"
            f"{position.stopped_because} {what}, or “no” to stop."
        )

    def _after_a_person(self, situation: Situation) -> Finish | None:
        """What their answer to the routine's own question settles."""
        answer, self._answer = self._answer, None
        position, step = self._position, self._player.step
        if answer is None or not position.asked_for:
            return None
        wants_a_value = position.asked_for == "step" and (step.reading if step else self._player.routine.end.untraced)
        meaning = exact_acknowledgement(answer.words) if wants_a_value else acknowledgement(answer.words)
        meaning = "by_hand" if answer.kind == "by_hand" else meaning
        if answer.agreed is False or meaning == "decline":
            return self._not_done(f"A person stopped the routine at step {position.step + 1}.")
        if not (wants_a_value and answer.words) or meaning == "by_hand":
            return None
        if step is None:
            return Finish(success=True, summary=answer.words)
        if step.reading:
            position.remarks_heard = self._memory.remarks
            try:
                position.values = [each for each in position.values if each[0] != step.reading.path]
                self._player.results.keep(step.reading.model_copy(update={"decimal_mark": ""}), answer.words)
            except Differs as differs:
                position.person_acted = False
                self._stop(str(differs))
        return None

    def _not_done(self, why: str) -> Finish:
        return Finish(success=False, summary=why, data=nested(dict(self._position.values)))


def _question(text: str) -> Ask:
    return Ask(control_type="message_user", question=clip(text, 2000))
