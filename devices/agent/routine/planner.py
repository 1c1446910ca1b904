"""A routine as the planner. Where it is not sure, it hands that one part to the phone's model or to a person."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from datetime import UTC, datetime

from pydantic import JsonValue

from devices.agent.actions import Action, Finish, Move, PhoneAction, Type
from devices.agent.actions.commit import Commit
from devices.agent.context import Context
from devices.agent.drivers.base import PhoneState
from devices.agent.handoffs.answers import ParsedAnswer
from devices.agent.planners.base import NoModel, PlannerError
from devices.agent.reports import Done, Failure
from devices.agent.routine import handing_over, rehearsing
from devices.agent.routine.eyes import Eyes, Last, Work
from devices.agent.routine.handing_over import CHANGED, NEEDS_THE_SCREEN, STILL_UNDONE, WORDS
from devices.agent.routine.journal import Handover, Journal
from devices.agent.routine.running import Running
from devices.agent.routine.scrolling import Nudge
from devices.agent.routine.verbs import StartOver, Verbs
from devices.agent.view import View
from devices.consent import SECRET_ANSWERS, acknowledgement, exact_acknowledgement
from devices.protocol import ControlType
from devices.routines import dates
from devices.routines.calls import READS, Call
from devices.routines.errors import ProgramError, RoutineError, Unsure
from devices.routines.page import SeveralMatch
from devices.routines.program import read_program
from devices.routines.reading import shaped, value_read
from devices.routines.sandbox import Returned
from devices.shapes import misfit

REFUSALS = 4  # of one call's actions
POP_UPS = 5  # that one call may meet
MODELS_STEPS = 15  # for a part that the program was meant to do
FROM_ANOTHER_VERSION = (
    "This job's routine was begun by an earlier version of Handrail, and its place cannot be taken up. "
    "Nothing more was done. Check the phone before you start it again."
)

Model = Callable[[list[str], bool], Awaitable[Action]]  # given what it is told, and whether the result is its to give
Planned = Action | Done | Failure | None  # None asks for another look


class RoutinePlanner:
    def __init__(self, context: Context) -> None:
        task, memory, state = context.task, context.memory, context.equipment.state
        assert task.routine
        if task.continues and memory.journal is None:
            raise PlannerError(FROM_ANOTHER_VERSION)
        self._context, self._assigned, self._memory = context, task.routine, memory
        self._journal = memory.journal = memory.journal or Journal(began_at=_now(state))
        try:
            self._program = read_program(task.routine.source)
            self._running = Running(self._program, task.inputs, self._journal)
        except RoutineError as error:
            raise PlannerError(f"The routine cannot be run. {error}") from None
        self._locale = dates.locale_of(state.locale) if state else None
        self._eyes: Eyes | None = None
        self._work: Work[JsonValue] | None = None
        self._proposed: Action | None = None  # by the program, and not yet carried out
        self._words = ""  # of the latest answer
        self._was_paused = False
        self._refusals = self._pop_ups = 0
        self._refusal = ""
        self.line: int | None = None  # of the call in hand
        self.stopped = ""  # why it is handed over

    @property
    def fell_back_at(self) -> int | None:
        return self.line if self.stopped else None

    # What the loop tells it

    def answered(self, asked: ControlType, answer: ParsedAnswer) -> None:
        journal, call_was_given = self._journal, self._journal.handover is not None
        given = {secret.answers for secret in answer.secrets}
        journal.spent_secrets = [name for name in journal.spent_secrets if name not in given]
        journal.answer, self._words = answer.kind, answer.words
        if asked == "message_user" and answer.kind == "text" and not call_was_given:
            journal.answer = acknowledgement(answer.words) or "text"
        if asked in SECRET_ANSWERS and answer.kind == "by_hand":
            journal.ends_it = False  # they have only cleared the way
        if asked == "needs_confirmation" and answer.kind != "text" and answer.says_more:
            journal.remarks_heard += 1  # a note beside a verdict is for the record
        if asked == "message_user" and (
            journal.answer != "text" or (journal.handover and journal.handover.to == "person")
        ):
            journal.remarks_heard = self._memory.remarks

    def interrupted(self) -> None:
        self._work, self._was_paused = None, True

    def refused(self, problem: str) -> None:
        self._work, self._refusals, self._refusal = None, self._refusals + 1, problem

    def stepped(self, move: Move) -> bool:
        """Hear of a step that was carried out. Returns whether it was the program's."""
        journal, action, call = self._journal, move.action, self._running.call
        journal.left_on = ""
        if journal.handover:
            journal.handover.steps, journal.is_helped = journal.handover.steps + 1, True
        if self._eyes and isinstance(action, Commit):
            self._eyes.acted("commit")
        elif self._eyes and not isinstance(action, Nudge):
            self._eyes.acted("type" if isinstance(action, Type) else "tap")
        if self._proposed is None or call is None:
            return False
        self._proposed, self._refusals = None, 0
        if journal.ends_it:
            self._reply(call, None)
        return True

    # Planning

    async def plan(self, view: View, model: Model) -> Planned:
        self._see(view)
        try:
            while True:
                at = await self._running.catch_up(self._verbs.note)
                call = None if isinstance(at, Returned) else at.call
                self.line = call.line if call else self.line
                replies, restarts = len(self._journal.replies), self._journal.restarts
                planned = await self._plan(call, at.data if isinstance(at, Returned) else None, model)
                if planned is not None or (replies, restarts) == (len(self._journal.replies), self._journal.restarts):
                    break
        except ProgramError as error:
            self.line, self.stopped = error.line, error.cause
            return self._give_up(f"The routine failed at line {error.line}: {error.cause}.")
        if planned is None:
            await asyncio.sleep(self._context.equipment.patience.retry_s / 10)
        return planned

    def _see(self, view: View) -> None:
        context, equipment = self._context, self._context.equipment
        if self._eyes is None:
            self._eyes = Eyes(view, self._program.fixed_words, equipment.patience, equipment.driver.tells_loading)
            self._verbs = Verbs(self._eyes, context.guard, context.keyring, self._journal, self._locale)
        if self._proposed is not None:  # it was not carried out, so the call begins again on what shows now
            self._proposed = self._work = self._eyes.scrolled = None
        self._eyes.see(view)
        self._sight = self._eyes.sight

    async def _plan(self, call: Call | None, data: JsonValue, model: Model) -> Planned:
        journal, replies = self._journal, len(self._journal.replies)
        if self._memory.declined and self._memory.remarks == journal.remarks_heard:
            return Done("Stopped, as you asked.")
        if ending := self._take_up(call):
            return ending
        if len(journal.replies) != replies:
            return None
        if journal.handover:
            return await self._hand_over(call, model)
        if call and call.name == "commit" and self._assigned.rehearse:
            return self._rehearse_commit(call)
        try:
            return self._go_on(call)
        except StopIteration as end:
            return await self._done(call, end.value, data)
        except StartOver:
            self._start_over()
        except Unsure as unsure:
            return self._stop(call, unsure)
        return None

    def _go_on(self, call: Call | None) -> Action | None:
        """Take the call's work one action further. Raises `StopIteration` with its value."""
        journal = self._journal
        if call and (handler := self._pop_up_in(call)) is not None:
            self._work = None
            journal.add(call, {"handler": handler})
            return None
        if self._refusals >= REFUSALS:
            raise Unsure(f"It could not be carried out: {self._refusal}")
        self._work = self._work or (self._verbs.work(call) if call else self._verbs.finish())
        wanted = next(self._work)
        self._proposed = wanted.action if isinstance(wanted, Last) else wanted
        journal.ends_it, journal.left_on = isinstance(wanted, Last), self._fingerprint if wanted else ""
        return self._proposed

    def _pop_up_in(self, call: Call) -> int | None:
        for number, locator in enumerate(call.pop_ups):
            with suppress(Unsure):
                shown = filter(None, map(self._sight.on_screen, self._sight.page.all(locator)))
                if all(each.covered for each in shown):
                    continue
                self._pop_ups += 1
                if self._pop_ups <= POP_UPS:
                    return number
            if self._pop_ups > POP_UPS:
                raise Unsure(f"The pop-up with {locator.words} does not go away.")
        return None

    def _reply(self, call: Call, value: JsonValue) -> None:
        self._journal.add(call, {} if value is None else {"value": value})
        self._work, self._refusals, self.stopped = None, 0, ""
        self._pop_ups = self._pop_ups if call.in_handler else 0

    def _start_over(self) -> None:
        self._journal.start_over()
        self._running.forget()
        self._memory.approval = self._work = None  # what was approved may since have been done by hand

    @property
    def _fingerprint(self) -> str:
        return self._context.seal.fingerprint(self._sight.state)

    # Endings

    async def _done(self, call: Call | None, value: JsonValue, data: JsonValue) -> Planned:
        if call and call.name != "skip":
            self._reply(call, value)
            return None
        if self._assigned.rehearse:
            return self._rehearsed("skipped" if call else "returned", call.value if call else "", data)
        if call:
            return Done(call.value or "Skipped.", skipped=True)
        schema = self._context.task.output_schema
        try:
            data = shaped(data, schema, self._sight.page, self._verbs.locale_of(self._sight.page))
        except Unsure as unsure:
            return self._give_up(f"The routine's result cannot be read as it was asked for. {unsure}")
        if schema and (problem := await asyncio.to_thread(misfit, schema, data)):
            return self._give_up(f"The routine's result does not fit its schema: {problem}.", data)
        return Done("Done by the routine.", data)

    def _give_up(self, why: str, data: JsonValue = None) -> Done | Failure:
        if self._assigned.rehearse:
            return self._rehearsed("stopped", why)
        return Failure(why + handing_over.already_done(self._journal), data=data, own_fault=True)

    def _rehearse_commit(self, call: Call) -> Planned:
        """Go as far as the finger, so that the commit's own locators are tried too."""
        try:
            action = self._go_on(call)
        except Unsure as unsure:
            return self._stop(call, unsure)
        except StartOver:
            self._start_over()
            return None
        if not isinstance(action, Commit):
            return action
        facts = action.facts.model_dump(include={"amount", "recipient", "text"}, exclude_none=True)
        return self._rehearsed("commit", f"It would now commit ({call.value}): {call.words}.", facts or None)

    def _rehearsed(self, ended: str, why: str, result: JsonValue = None, unsure: Unsure | None = None) -> Done:
        return rehearsing.report(ended, self.line, why, result, self._running.trace, self._sight, unsure)

    # Handing over, and back

    def _stop(self, call: Call | None, unsure: Unsure) -> Planned:
        journal, why = self._journal, str(unsure)
        self._work, self._refusals, self.stopped = None, 0, why
        if self._assigned.rehearse:
            return self._rehearsed("stopped", why, unsure=unsure)
        if journal.helpers.count("person") > 1:
            return self._give_up(handing_over.stopped(call, self._verbs.unconfirmed, why))
        # A model would have to guess between namesakes, and might repeat a commit that it cannot see.
        is_for_a_person = isinstance(unsure, SeveralMatch) or journal.helpers or why == CHANGED
        is_delicate = call is None or call.name == "commit" or (self._verbs.unconfirmed and call.name != "decide")
        journal.handover = Handover(why=why, to="person" if is_for_a_person or is_delicate else "model")
        return None

    async def _hand_over(self, call: Call | None, model: Model) -> Planned:
        journal, handover = self._journal, self._journal.handover
        assert handover
        self.stopped = handover.why
        if handover.to == "model":
            with suppress(NoModel):
                action = await model(handing_over.briefing(call, journal), handover.is_rest)
                if handover.is_rest or call is None:
                    return action
                if isinstance(action, Finish):
                    return self._take_back(call, action)
                if call.name == "decide" or (handover.steps < MODELS_STEPS and not self._may_commit(action)):
                    return action
            handover.to = "person"
        unconfirmed = None if call and call.name == "decide" else self._verbs.unconfirmed
        if self._assigned.note_stops and handover.why != WORDS:
            return self._give_up(handing_over.stopped(call, unconfirmed, handover.why))
        journal.left_on, journal.ends_it, handover.times_asked = self._fingerprint, False, handover.times_asked + 1
        why = f"{STILL_UNDONE} {handover.why}" if handover.times_asked > 1 and handover.why != WORDS else handover.why
        return handing_over.question(call, journal, unconfirmed, why)

    def _may_commit(self, first: Action) -> bool:
        """Whether the model is about to do what the program will do itself."""
        controls, elements = {commit.control for commit in self._program.commits}, self._sight.screen.elements
        for action in (first, *first.then):
            index = getattr(action, "element", None)
            is_its_control = index is not None and index < len(elements) and controls & {*elements[index].names}
            if isinstance(action, PhoneAction) and (action.effect != "none" or is_its_control):
                return True
        return False

    def _take_back(self, call: Call, finish: Finish) -> Planned:
        journal, handover = self._journal, self._journal.handover
        assert handover
        if not finish.success:
            why = f"{handover.why} The model could not do it either: {finish.summary}"
            return self._give_up(handing_over.stopped(call, None, why))
        journal.is_helped = True
        gives_value = call.name in READS and isinstance(finish.data, str | int | float)
        if call.name == "decide":
            self._reply(call, finish.data)
        elif gives_value:
            self._take_value(call, str(finish.data), "model")
        elif handover.steps and call.name not in (*READS, *NEEDS_THE_SCREEN):
            self._reply(call, None)
        else:
            self._try_again("model")
        return None

    def _take_value(self, call: Call, words: str, helper: str) -> None:
        try:
            self._reply(call, value_read(call, words, self._sight.page, self._locale))
        except Unsure as unsure:
            self._journal.helpers.append(helper)
            self._journal.handover = Handover(why=str(unsure), to="person")

    def _try_again(self, helper: str) -> None:
        self._journal.helpers.append(helper)
        self._journal.handover, self.stopped = None, ""

    def _take_up(self, call: Call | None) -> Done | Failure | None:
        """Act on a pause or an answer. Meanwhile a person, or another job, may have worked the phone."""
        journal, handover = self._journal, self._journal.handover
        answer, journal.answer = journal.answer, None
        was_paused, self._was_paused = self._was_paused, False
        has_changed = bool(journal.left_on) and journal.left_on != self._fingerprint
        if handover and handover.to == "person" and handover.times_asked and answer:
            return self._hear_a_person(call, answer, has_changed)
        if answer == "decline":
            return self._give_up("A person stopped the routine.")
        if self._memory.remarks > journal.remarks_heard:
            journal.remarks_heard = self._memory.remarks
            journal.handover = Handover(why=WORDS, to="model", is_rest=True)
        elif handover or call is None or not (has_changed and (answer or was_paused)):
            return None
        elif answer == "by_hand" and (journal.ends_it or call.name == "type_secret"):
            journal.is_helped = True
            self._reply(call, None)
        elif answer and journal.may_start_over and (answer != "by_hand" or journal.is_signing_in):
            self._start_over()
        elif answer != "by_hand":
            self._memory.approval = None
            self._stop(call, Unsure(CHANGED))
        return None

    def _hear_a_person(self, call: Call | None, answer: str, has_changed: bool) -> Done | Failure | None:
        journal, handover = self._journal, self._journal.handover
        assert handover
        wants_value = call is not None and call.name in (*READS, "decide") and handover.why != WORDS
        if answer == "text":
            answer = (exact_acknowledgement if wants_value else acknowledgement)(self._words) or "text"
        if answer == "decline":
            told = handing_over.stopped(call, self._verbs.unconfirmed, handover.why)
            return self._give_up(f"A person stopped the routine. {told}")
        journal.is_helped = True
        if answer == "text" and not wants_value:
            return None  # it is asked again
        if handover.why == WORDS:
            journal.handover, self.stopped = None, ""
        elif call is None:
            self._verbs.unconfirmed = journal.handover = None
        elif call.name == "decide":
            self._reply(call, self._words if answer == "text" else None)
        elif answer == "text":
            self._take_value(call, self._words, "person")
        elif call.name == "expect" and self._verbs.unconfirmed:
            self._reply(call, None)
        elif call.name in (*READS, *NEEDS_THE_SCREEN):
            self._try_again("person")
        elif has_changed or handover.times_asked > 1:
            self._reply(call, None)
        return None


def _now(state: PhoneState | None) -> str:
    with suppress(ValueError):
        return datetime.fromisoformat(state.time if state else "").isoformat()
    return datetime.now(UTC).astimezone().isoformat()
